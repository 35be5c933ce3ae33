"""Each queue's next recordings, read from the survey as it stands now."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Literal

import numpy as np

from noctule.app.queues import ordering
from noctule.app.queues.active_learning import label_next
from noctule.app.queues.presence import Questions, open_questions
from noctule.app.queues.similarity import Floats, clusters, most_similar
from noctule.results import Selection, Survey
from noctule.results.audit import draws
from noctule.taxonomy import BAT, NOISE, Rank

if TYPE_CHECKING:
    from noctule.learning.live import Relearned

QueueName = Literal["next", "unfamiliar", "presence", "audit", "all"]

PAGE = 12
"""As many as the grid shows."""
ANY_BAT = "bats"
"""As a species filter: everything but noise."""
_BAT_RANKS: tuple[Rank, ...] = ("species", "complex", "genus", "bat")
_MOST_CANDIDATES = 12_000
_MOST_COMPARED = 3_000


@dataclass(frozen=True, slots=True)
class Filters:
    species: str | None = None
    night: date | None = None
    site: str | None = None
    lowest: float | None = None
    highest: float | None = None
    status: Literal["reviewed", "unreviewed"] | None = None
    cluster: int | None = None
    half_hour: int | None = None
    """As `half_hour_of` counts them."""

    def allows(self, label: str) -> bool:
        return label != NOISE.name if self.species == ANY_BAT else self.species in (None, label)

    def selection(self, *, reviewed: bool | None) -> Selection:
        # The page shows whole percentages, so 80% takes in everything that rounds to it.
        return Selection(
            label=None if self.species == ANY_BAT else self.species,
            ranks=_BAT_RANKS if self.species == ANY_BAT else None,
            night=self.night,
            site=self.site,
            min_confidence=None if self.lowest is None else self.lowest - 0.005,
            max_confidence=None if self.highest is None else self.highest + 0.005,
            reviewed=reviewed,
        )


@dataclass(frozen=True, slots=True)
class Batch:
    recordings: list[int]
    further: int
    """How many more the queue holds."""
    cluster_of: dict[int, int] = field(default_factory=dict)
    cluster_sizes: list[int] = field(default_factory=list)
    asks: dict[int, Questions] = field(default_factory=dict)
    """In Nightly presence, what each recording is offered as evidence of."""


def half_hour_of(local_time: str) -> int:
    """The half hours from noon, when a night begins, to an ISO date and time."""
    return (int(local_time[11:13]) + 12) % 24 * 2 + (local_time[14] >= "3")


def next_batch(
    survey: Survey,
    queue: QueueName,
    filters: Filters,
    seen: Sequence[int],
    learned: Relearned | None = None,
) -> Batch:
    """The recordings to offer after those that the page has ``seen``, decided or not."""
    if queue == "next":
        return _label_next(survey, filters, seen, learned)
    return _QUEUES[queue](survey, filters, seen)


def similar_confirmed(survey: Survey, recording: int, count: int) -> list[int]:
    """The reviewed recordings that sound most like this one."""
    others = [each.recording for each in survey.reviews() if each.recording != recording]
    others = others[-_MOST_COMPARED:]
    embeddings = survey.embeddings([recording, *others])
    return [others[row] for row in most_similar(embeddings[0], embeddings[1:], count)]


def _first_unseen(order: Iterable[int], seen: Sequence[int], size: int = 2 * PAGE) -> Batch:
    passed = set(seen)
    fresh = [recording for recording in dict.fromkeys(order) if recording not in passed]
    return Batch(fresh[:size], len(fresh[size:]))


def _label_next(
    survey: Survey, filters: Filters, seen: Sequence[int], learned: Relearned | None
) -> Batch:
    passed = set(seen)
    rows = survey.columns(
        ["id", "model_label", "unfamiliar", "model_confidence", "top_species"],
        filters.selection(reviewed=False),
    )
    unreviewed = [row[0] for row in rows if row[0] in passed]
    rows = [row for row in rows if row[4] and row[0] not in passed]
    kinds = (
        (label, unfamiliar, int(confidence * 4)) for _, label, unfamiliar, confidence, _ in rows
    )
    candidates = [
        rows[row][0] for row in ordering.stratified_sample(kinds, _MOST_CANDIDATES).tolist()
    ]
    reviews = survey.reviews()
    waiting = unreviewed[-_MOST_COMPARED:]
    ids = [*(review.recording for review in reviews), *waiting, *candidates]
    scores, embeddings, variances = (
        _as_learned(learned, ids) if learned else _as_stored(survey, ids)
    )
    picks = label_next(
        scores,
        embeddings,
        {row: review.labels[0] for row, review in enumerate(reviews)},
        PAGE,
        waiting=range(len(reviews), len(reviews) + len(waiting)),
        variances=variances,
        p_unknown=scores[:, learned.model.taxa.index(BAT.name)] if learned else None,
        seed=len(reviews),
    )
    return Batch([ids[row] for row in picks], len(rows) - len(picks) if len(picks) else 0)


def _as_stored(survey: Survey, recordings: Sequence[int]) -> tuple[Floats, Floats, Floats]:
    return survey.scores(recordings), survey.embeddings(recordings), np.ones(len(recordings), "f4")


def _as_learned(learned: Relearned, recordings: Sequence[int]) -> tuple[Floats, Floats, Floats]:
    """The head's scores, embeddings and variances. One with no calls to learn from gets zeros."""
    rows = np.searchsorted(learned.ids, recordings).clip(max=len(learned.ids) - 1)
    is_there = (learned.ids[rows] == recordings)[:, None]
    return (
        learned.scores[rows] * is_there,
        learned.embeddings[rows] * is_there,
        learned.variances[rows],
    )


def _unfamiliar(survey: Survey, filters: Filters, seen: Sequence[int]) -> Batch:
    # Reviewed and filtered-out recordings are clustered too, so that clusters keep their numbers.
    ids = np.array([id_ for (id_,) in survey.columns(["id"], Selection(unfamiliar=True))], int)
    groups = [ids[rows].tolist() for rows in clusters(survey.embeddings(ids))]
    chosen = replace(filters.selection(reviewed=False), unfamiliar=True)
    wanted = {id_ for (id_,) in survey.columns(["id"], chosen)}
    wanted.update(seen)
    pending = [
        [recording for recording in group if recording in wanted]
        for number, group in enumerate(groups)
        if filters.cluster in (None, number)
    ]
    return replace(
        _first_unseen(ordering.round_robin(pending, PAGE), seen),
        cluster_of={
            recording: number for number, group in enumerate(groups) for recording in group
        },
        cluster_sizes=[len(group) for group in groups],
    )


def _presence(survey: Survey, filters: Filters, seen: Sequence[int]) -> Batch:
    # A species' best evidence may bear a vaguer label, so that filter goes by what is asked.
    asks = open_questions(survey, replace(filters, species=None).selection(reviewed=None))
    asks = {
        recording: wanted
        for recording, questions in asks.items()
        if (wanted := {label: p for label, p in questions.items() if filters.allows(label)})
    }
    return replace(_first_unseen(asks, seen), asks=asks)


def _audit(survey: Survey, filters: Filters, seen: Sequence[int]) -> Batch:
    """Only the species filter applies: any other would make the sample unlike the survey."""
    chosen = [draw for draw in draws(survey) if filters.allows(draw.label)]
    order = ordering.balanced_order([d.recordings for d in chosen], [d.audited for d in chosen])
    return _first_unseen(order.tolist(), seen)


def _everything(survey: Survey, filters: Filters, seen: Sequence[int]) -> Batch:
    reviewed = None if filters.status is None else filters.status == "reviewed"
    rows = survey.columns(["id", "local_time"], filters.selection(reviewed=reviewed), order="time")
    if filters.half_hour is not None:
        rows = [row for row in rows if row[1] and half_hour_of(row[1]) == filters.half_hour]
    return _first_unseen((recording for recording, _ in rows), seen, 4 * PAGE)


_QUEUES: dict[QueueName, Callable[[Survey, Filters, Sequence[int]], Batch]] = {
    "unfamiliar": _unfamiliar,
    "presence": _presence,
    "audit": _audit,
    "all": _everything,
}
