"""Refitting a survey's head in the background after each decision, and applying the result."""

import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from noctule.errors import NoctuleError
from noctule.files import replacing
from noctule.progress import Progress
from noctule.results import Survey, holds_results
from noctule.results.values import printable

if TYPE_CHECKING:
    from noctule.learning.live import Learner, Relearned
    from noctule.model.classifier import Model

HISTORY_NAME = "noctule-learning.json"
"""Maps the digest of each model applied from the app to that of the model before, for undo."""
_QUIET_FITS, _LONGEST_QUIET_S = 3, 1.5
"""Counting what would change is slower than fitting, so it waits for a pause in the reviewing."""


class _Preview(NamedTuple):
    model: Model
    reviews: int
    named: int
    renamed: int
    unnamed: int


class LiveLearning:
    """``latest`` is what the reviews would teach. No answer changes until it is applied."""

    def __init__(self, folder: Path) -> None:
        self.latest: Relearned | None = None
        self._folder = folder
        self._learner: Learner | None = None
        self._preview: _Preview | None = None
        self._problem = ""
        self._asked = self._answered = self._round = 0
        self._worker = ThreadPoolExecutor(1)
        self._change = threading.Condition()

    def refit(self) -> None:
        """Call after any change to the reviews or results. Quick calls share one refit."""
        with self._change:
            self._asked += 1
            self._change.notify()
        self._worker.submit(self._refit)

    def status(self, survey: Survey) -> dict[str, Any]:
        fitting, digest = self._answered < self._asked, survey.model().digest
        preview = self._preview
        return {
            "model": digest,
            "fitting": fitting,
            "round": self._round,
            "problem": self._problem,
            "can_undo": digest in self._history(),
            "preview": preview and preview._asdict() | {"model": preview.model.digest},
        }

    def apply(self, digest: str, progress: Progress) -> None:
        """Make the model that the page previewed the survey's own."""
        preview, before = self._preview, Survey(self._folder).model().digest
        if not preview or preview.model.digest != digest:
            raise NoctuleError("It has learned more since. Look again, and apply that.")
        if digest != before:
            with replacing(self._folder / HISTORY_NAME) as partial:
                partial.write_text(json.dumps(self._history() | {digest: before}), "utf-8")
        self._use(preview.model, progress)

    def undo(self, progress: Progress) -> None:
        survey = Survey(self._folder)
        if not (before := self._history().get(survey.model().digest)):
            raise NoctuleError("There is no learning to undo.")
        self._use(survey.load_model(before), progress)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _use(self, model: Model, progress: Progress) -> None:
        from noctule.classifying.run import apply_model

        self._preview = None
        try:
            apply_model(self._folder, model, progress=progress)
        finally:
            self.refit()

    def _history(self) -> dict[str, str]:
        with suppress(FileNotFoundError, ValueError, TypeError):  # Damage costs only the undo.
            return dict(json.loads((self._folder / HISTORY_NAME).read_bytes()))
        return {}

    def _refit(self) -> None:
        if (asked := self._asked) == self._answered:
            return
        try:
            began = time.monotonic()
            self.latest = latest = self._relearned()
            self._round, self._problem = self._round + 1, ""
            if not latest:
                self._preview = None
            elif self._stays_quiet(asked, _QUIET_FITS * (time.monotonic() - began)):
                self._preview = _Preview(latest.model, latest.reviews, *latest.changes())
        except Exception as error:
            if not isinstance(error, NoctuleError):
                logging.getLogger(__name__).exception("Learning failed")
            self.latest = self._preview = None
            self._round, self._problem = self._round + 1, printable(str(error))
        self._answered = asked

    def _stays_quiet(self, asked: int, wait_s: float) -> bool:
        with self._change:
            return not self._change.wait_for(
                lambda: self._asked != asked, min(wait_s, _LONGEST_QUIET_S)
            )

    def _relearned(self) -> Relearned | None:
        from noctule.learning.live import Learner

        if not holds_results(self._folder):
            return None
        survey = Survey(self._folder)
        self._learner = self._learner or Learner(survey)
        if survey.reviews():
            return self._learner.refit()
        self._learner.prepare()
        return None
