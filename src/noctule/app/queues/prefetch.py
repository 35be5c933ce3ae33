"""Computing the first page's queue while the browser is still opening."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from noctule.app.queues.batches import Batch, Filters, QueueName, next_batch
from noctule.results import Survey

if TYPE_CHECKING:
    from noctule.learning.live import Relearned

_OPENING: tuple[QueueName, Filters, Sequence[int]] = ("next", Filters(), ())


class PrefetchedQueues:
    def __init__(self) -> None:
        self._prefetched: Future[Batch] | None = None

    def prefetch(self, survey: Survey) -> None:
        worker = ThreadPoolExecutor(1)
        self._prefetched = worker.submit(next_batch, survey, *_OPENING)
        worker.shutdown(wait=False)

    def discard(self) -> None:
        self._prefetched = None

    def next_batch(
        self,
        survey: Survey,
        queue: QueueName,
        filters: Filters,
        seen: Sequence[int],
        learned: Relearned | None,
    ) -> Batch:
        """The prefetched batch if the first request is for it, and a fresh one otherwise."""
        prefetched, self._prefetched = self._prefetched, None
        if prefetched and (queue, filters, tuple(seen)) == _OPENING:
            return prefetched.result()
        return next_batch(survey, queue, filters, seen, learned)
