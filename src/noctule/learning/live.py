"""Learning again and again from a results folder, while it is being reviewed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from noctule.errors import NoctuleError
from noctule.learning.dataset import Archive, Dataset
from noctule.learning.heads import Task
from noctule.learning.outlook import names_of, scores_of
from noctule.learning.sources import encoded_reviews, noting, reviewed_results
from noctule.learning.start import Start, takes_head
from noctule.model.classifier import Model
from noctule.model.embeddings import Floats
from noctule.results import Selection, Survey

_LEARNED = " + reviews"
_MOST_CHECKED = 1500


@dataclass(frozen=True, slots=True)
class Relearned:
    model: Model
    reviews: int
    changes: Callable[[], tuple[int, int, int]]
    """Counts the unreviewed recordings that would gain a species, change it, and lose it. That
    takes longer than the fit. Where very many would change, the counts come from a sample."""
    ids: NDArray[np.intp]
    """The recordings that hold echolocation calls, reviewed or not, in ascending order."""
    scores: Floats
    """For each of those, its main bat's probabilities over ``model.taxa``."""
    embeddings: Floats
    """Its position in the head's space, where one species' calls lie some 1 to 3 apart."""
    variances: Floats
    """How far that may lie from its species' mean: about 1, and more for a few faint calls."""


class Learner:
    """Keeps a survey's evidence in memory, and reads only what a run has added since."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._model: Model | None = None
        self._archive: Archive | None = None
        self._read: set[int] = set()

    def prepare(self) -> None:
        """Read the evidence ahead of the first review, which takes longer than any refit."""
        self._updated_archive(
            Start.of(self._current_model()), {each for (each,) in self._survey.columns(["id"])}
        )

    def refit(self) -> Relearned:
        """Fit a head to the reviews as they stand. Nothing is written."""
        survey, reviewed = self._survey, reviewed_results(self._survey)
        before = self._current_model()
        start = Start.of(before)
        answers = {row[0]: row[1:] for row in survey.columns(("id", "model_rank", "model_label"))}
        archive = self._updated_archive(start, set(answers))
        evidence = dict(survey.evidence(Selection(ids=tuple(r.id for r in reviewed))))
        labelled = encoded_reviews(survey, reviewed, evidence)
        if not labelled:
            raise NoctuleError("To learn from these reviews, classify their recordings again.")
        withdrawn = archive.keys_of(survey.ever_reviewed())
        name = before.name.removesuffix(_LEARNED) + _LEARNED
        task = Task.of(name, start, Dataset(labelled, archive, withdrawn=withdrawn))
        model = task.model(task.fit())
        ruled_out = set(before.card.species) - set(before.species) if before.card.head else set()
        species = tuple(name for name in model.species if name not in ruled_out)
        model = replace(model, species=species, precision=before.precision)

        main = archive.heaviest()
        scores = scores_of(model, main.points)
        old = np.array([*before.species, ""])[names_of(before, scores_of(before, main.points))]
        new = np.array([*model.species, ""])[names_of(model, scores)]
        is_due = (old != new) | (new != "") & (model.region != before.region)
        due = main.recording[is_due & ~np.isin(main.recording, list(evidence))]
        changes = partial(self._changes, model, due, answers)
        return Relearned(model, len(labelled), changes, main.recording, scores, *main.points[:2])

    def _current_model(self) -> Model:
        if not self._model or self._model.digest != self._survey.model().digest:
            model = self._survey.load_model()
            if not takes_head(model):
                raise NoctuleError(f"“{model.name}” has its own network, so it cannot learn here.")
            if self._model and self._model.encoder_digest != model.encoder_digest:
                self._archive, self._read = None, set()
            self._model = model
        return self._model

    def _updated_archive(self, start: Start, ids: set[int]) -> Archive:
        wanted = Selection(ids=tuple(ids - self._read)) if self._read else None
        archive = Archive.of(start, noting(self._survey.evidence(wanted), self._read))
        if self._archive:
            archive = Archive.joined([self._archive, archive]).in_order()
        self._archive = archive
        return archive.take(np.isin(archive.recording, list(ids)))

    def _changes(
        self, model: Model, due: NDArray[np.intp], answers: dict[int, tuple[str, str]]
    ) -> tuple[int, int, int]:
        """Decide in full those recordings whose scores say that their species may change."""
        step, counts = len(due) // _MOST_CHECKED + 1, Counter[tuple[bool, bool]]()
        for recording, evidence in self._survey.evidence(Selection(ids=tuple(due[::step]))):
            answer, (rank, label) = model.redecide(evidence), answers[recording]
            counts[rank == "species", answer.rank == "species"] += step * (answer.label != label)
        return counts[False, True], counts[True, True], counts[True, False]
