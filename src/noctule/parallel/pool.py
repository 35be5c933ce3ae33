"""One parallel map for the whole product: in this process, on every core, or on a Dask cluster.

::

    for batch in map_batches(function, items, workers=None):
        for item, outcome in batch:
            if isinstance(outcome, Fault): ...

Items are drawn lazily and only a few batches are under way at once, so memory does not grow
with their number. Results come in the order in which they finish.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from noctule.parallel.batches import BATCH_S, Backend, Batch, Fault, Reply, run_batch
from noctule.parallel.steps import Steps

IN_PROCESS = 0
"""The number of workers that means: start none."""

_LARGEST_BATCH = 128
_CRASH = (
    "the process working on it stopped, even when given this file alone. The file may be damaged, "
    "or memory may be short: check that it plays, and close other programs."
)


def map_batches[Item, Outcome](
    function: Callable[[Item], Steps[Outcome | Fault]] | Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[list[tuple[Item, Outcome | Fault]]]:
    """Apply ``function`` to each item, and yield the pairs in batches of a fraction of a second.

    The function may be a generator of `Steps`, of which the first should be quick.
    ``workers`` defaults to one process for each core; `IN_PROCESS` starts none. With a Dask
    ``scheduler`` address, the cluster's workers are used instead. The function is pickled once
    for each worker. Workers stop when the generator is exhausted or closed, or the caller dies.
    """
    backend: Backend
    if scheduler is not None:
        from noctule.parallel.cluster import Cluster

        backend = Cluster(function, scheduler)
    elif workers == IN_PROCESS:
        backend = _InProcess(function)
    else:
        from noctule.parallel.processes import Processes

        backend = Processes(function, workers)
    with closing(backend):
        yield from _drive(backend, iter(items))


def _drive(backend: Backend, items: Iterator[Any]) -> Iterator[list[tuple[Any, Any]]]:
    again: deque[Batch] = deque()
    suspects: deque[Batch] = deque()
    size, under_way = 1, 0
    done: list[tuple[Any, Any]] = []
    while True:
        while backend.has_room():
            deadline = time.perf_counter() + BATCH_S
            batch = again.popleft() if again else Batch(_draw(items, size, deadline))
            if not batch.items:
                break
            is_starved = time.perf_counter() > deadline
            backend.send(batch)
            under_way += 1
            if is_starved:  # Items come slowly, as from a card, so results must not wait for more.
                break
        if not under_way and suspects:
            # An item's last chance comes alone, so that no other can be to blame.
            backend.send(suspects.popleft())
            under_way += 1
        if done:
            yield done
        if not under_way:
            return
        batch, reply = backend.receive()
        under_way -= 1
        done = []
        if reply is not None:
            done = list(zip(batch.items, reply.outcomes, strict=False))
            rest = batch.items[len(done) :]
            fitting = int(BATCH_S * len(done) / max(reply.elapsed_s, 1e-6))
            size = max(1, min(fitting, 2 * size, _LARGEST_BATCH))
            again.extend(Batch(rest[at : at + size]) for at in range(0, len(rest), size))
        elif batch.losses == 0:
            again.extend(Batch([item], losses=1) for item in batch.items)
        elif batch.losses == 1:
            suspects.append(Batch(batch.items, losses=2))
        else:
            done = [(item, Fault(_CRASH)) for item in batch.items]


def _draw(items: Iterator[Any], most: int, deadline: float) -> list[Any]:
    drawn = []
    for item in islice(items, most):
        drawn.append(item)
        if time.perf_counter() > deadline:
            break
    return drawn


class _InProcess:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._waiting: list[Batch] = []

    def has_room(self) -> bool:
        return not self._waiting

    def send(self, batch: Batch) -> None:
        self._waiting.append(batch)

    def receive(self) -> tuple[Batch, Reply | None]:
        batch = self._waiting.pop()
        return batch, run_batch(self._function, batch.items)

    def close(self) -> None:
        self._waiting.clear()
