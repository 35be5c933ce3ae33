"""A results folder, as the review app, the report, exports and retraining see it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from noctule.audio import Recording, open_recording
from noctule.errors import NoctuleError, RecordingError
from noctule.model.identification import CALL, SEQUENCE
from noctule.results import models, queries, reviews
from noctule.results.database import connect
from noctule.results.layout import Layout, load_settings, saved_species
from noctule.results.passes import reviewed_labels
from noctule.results.queries import Column, Order
from noctule.results.records import (
    Count,
    Failure,
    ModelCard,
    Result,
    Review,
    Selection,
    Settings,
)
from noctule.results.reviews import Seen
from noctule.results.rows import stored_fingerprint
from noctule.results.tables import files_frame, write_tables
from noctule.results.values import carried
from noctule.tables.deployments import Deployment

if TYPE_CHECKING:
    import polars

    from noctule.model.classifier import Model


class Survey:
    """Reads a results folder and saves reviews to it.

    Each method opens the database for itself, so one object serves many threads, needs no
    closing, and sees what a run in progress has saved so far. Opening costs about a
    millisecond: to visit many recordings, use the methods that take many.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder).resolve()
        with connect(self.folder) as database:
            self._saved_in = load_settings(database).get("folder")

    def __repr__(self) -> str:
        return f"Survey({str(self.folder)!r})"

    # The run

    def settings(self) -> Settings:
        """What the folder remembers, and whether its latest run finished."""
        with connect(self.folder) as database:
            layout, saved = Layout.load(database), load_settings(database)
        for root in layout.roots:
            if moved := carried(root, self._saved_in, self.folder):
                layout = layout.with_root_moved(root, moved.as_posix())
        species = saved_species(saved)
        return Settings(
            tuple(map(Path, layout.roots)),
            layout.zone,
            layout.pass_gap_s,
            not saved.get("running"),
            tuple(species) if isinstance(species, list) else species,
            saved.get("time_expansion"),
            layout,
        )

    def layout(self) -> Layout:
        """How files are named and placed, for the folders where they are now."""
        return self.settings().layout

    def deployments(self) -> tuple[Deployment, ...]:
        """The rows of the deployments table last given, if any."""
        return self.layout().deployments

    def model(self) -> ModelCard:
        """The model of the latest run."""
        if not (cards := self.models()):
            raise NoctuleError(f"{self.folder}: holds no results yet. Run `noctule classify`.")
        return cards[0]

    def load_model(self, digest: str | None = None) -> "Model":  # noqa: UP037
        """The model of the latest run, or an earlier one, with its species and precision."""
        wanted = digest or self.model().digest
        with connect(self.folder) as database:
            for card in models.cards(database):
                if card.digest == wanted:
                    return models.load(database, card)
        raise NoctuleError(f"{self.folder}: no model with the digest {digest} has run here.")

    def models(self, *, in_use: bool = False) -> list[ModelCard]:
        """Every model run here, latest first; or only those whose answers still stand.

        Several stand when different folders were classified with different models.
        """
        where = "digest IN (SELECT model FROM results)" if in_use else "1"
        with connect(self.folder) as database:
            return models.cards(database, where)

    def failures(self) -> list[Failure]:
        """The files that the latest attempt could not use."""
        with connect(self.folder) as database:
            return queries.failures(database, Layout.load(database))

    # Recordings

    def results(
        self,
        selection: Selection | None = None,
        *,
        order: Order = "file",
        limit: int | None = None,
        offset: int = 0,
    ) -> Iterator[Result]:
        """The chosen recordings, one at a time."""
        with connect(self.folder) as database:
            yield from queries.results(database, selection, order, limit, offset)

    def result(self, recording: int) -> Result:
        for result in list(self.results(Selection(ids=(recording,)))):
            return result
        raise reviews.no_such_recording(recording)

    def count(self, selection: Selection | None = None) -> int:
        with connect(self.folder) as database:
            return queries.select(database, "count(*)", selection).fetchone()[0]

    def columns(
        self, names: Sequence[Column], selection: Selection | None = None, *, order: Order = "id"
    ) -> list[tuple[Any, ...]]:
        """A few fields of very many recordings, some twenty times quicker than `results`.

        Values are as stored: dates and times are ISO text, truth is 0 or 1, and
        ``other_labels`` is one text with "; " between labels.
        """
        with connect(self.folder) as database:
            return queries.select(database, ", ".join(names), selection, order).fetchall()

    def sites(self) -> list[str]:
        return self._distinct("site")

    def nights(self) -> list[date]:
        return [date.fromisoformat(night) for night in self._distinct("night")]

    def _distinct(self, column: Column) -> list[str]:
        with connect(self.folder) as database:
            rows = database.execute(
                f"SELECT DISTINCT {column} FROM recordings WHERE NOT missing AND copy_of IS NULL"
            )
            return sorted(value for (value,) in rows if value is not None)

    def counts(self, selection: Selection | None = None) -> list[Count]:
        """Recordings and passes for each final label, commonest first."""
        with connect(self.folder) as database:
            return queries.counts(database, selection)

    def to_polars(self) -> "polars.DataFrame":  # noqa: UP037
        """The rows of ``files.csv``, with reviews as they stand now."""
        return files_frame(self.folder)

    # Arrays

    def calls(self, recording: int) -> NDArray[Any]:
        """Rows of ``CALL``. `call_labels` names them."""
        with connect(self.folder) as database:
            return queries.timeline(database, recording, "calls", CALL)

    def results_with_calls(
        self, selection: Selection | None = None
    ) -> Iterator[tuple[Result, NDArray[Any]]]:
        """The chosen recordings by file name, each with its rows of ``CALL``."""
        with connect(self.folder) as database:
            for result in queries.results(database, selection, "file"):
                yield result, queries.timeline(database, result.id, "calls", CALL)

    @staticmethod
    def call_labels(result: Result, calls: NDArray[Any]) -> list[str]:
        """The final label of each of a recording's calls."""
        if (review := result.review) is None:
            return [result.presences[bat].label for bat in calls["presence"].tolist()]
        taxa = queries.taxa_of(review.labels)
        return reviewed_labels(taxa, result.presences, calls, review.calls).tolist()

    def sequences(self, recording: int) -> NDArray[Any]:
        """Rows of ``SEQUENCE``: the scores over time."""
        with connect(self.folder) as database:
            return queries.timeline(database, recording, "sequences", SEQUENCE)

    def scores(self, recordings: Iterable[int]) -> NDArray[np.float32]:
        """A row for each id, in the order of ``model().taxa``; zeros if another model answered."""
        with connect(self.folder) as database:
            return queries.vectors(database, "scores", recordings, self.model().digest)

    def embeddings(self, recordings: Iterable[int]) -> NDArray[np.float32]:
        """A row for each id; zeros where nothing was heard or another encoder was used."""
        latest = self.model()
        with connect(self.folder) as database:
            return queries.vectors(database, "embedding", recordings, latest.digest, latest.encoder)

    def evidence(
        self, selection: Selection | None = None, *, encoder: str | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """Ids, ascending, each with what `Model.redecide` and `Evidence.from_bytes` read.

        It leaves out recordings that have none from ``encoder``, by default the latest model's.
        """
        encoder = encoder or self.model().encoder
        digests = {card.digest for card in self.models() if card.encoder == encoder}
        columns = "id, model, (SELECT evidence FROM evidence WHERE id = results.id)"
        with connect(self.folder) as database:
            for recording, digest, packed in queries.select(database, columns, selection):
                if packed and digest in digests:
                    yield recording, packed

    # Audio

    def audio_path(self, result: Result) -> Path:
        """Where a recording's file is now. It is followed if it moved along with the results."""
        if found := self._find(result.last_seen):
            return found
        raise RecordingError(
            Path(result.last_seen),
            "is not there. Plug in its drive or, if it has moved, run `noctule classify` on "
            "the new folder with the same --out: results and reviews are kept.",
        )

    def audio(self, result: Result) -> Recording:
        """Open a recording as it was classified. Other audio under its name is refused."""
        recording = open_recording(self.audio_path(result), result.time_expansion)
        if stored_fingerprint(recording) != result.fingerprint:
            raise RecordingError(
                recording.path,
                "is not the sound that was classified. Plug in the card that it came from or, "
                "if it was edited, run `noctule classify` again.",
            )
        return recording

    def _find(self, last_seen: str) -> Path | None:
        path = carried(last_seen, self._saved_in, self.folder) or Path(last_seen)
        return path if path.exists() else None

    # Reviews

    def review(
        self,
        recordings: Iterable[int],
        labels: str | Iterable[str] | None = None,
        *,
        reviewer: str,
        note: str | Mapping[int, str] = "",
        calls: Mapping[str, str] | None = None,
        queue: str = "",
        seen: Seen | None = None,
        seen_labels: Mapping[int, Sequence[str]] | None = None,
        update_tables: bool = True,
    ) -> int:
        """Save one decision on some recordings, durably, and return its number for `undo`.

        ``labels`` is whatever `noctule.taxonomy.parse_label` reads, or several such. None
        accepts each recording's labels as they stand, and keeps its note unless one is given.
        ``note`` is one for all, or one for each id. ``calls`` gives some of one recording's
        `call_keys` one of its labels, or Noise. Its other calls follow their bat.

        ``seen`` maps ids to the `Result.decision` that the caller read, and ``seen_labels`` to its
        `Result.labels`. If any has changed, `ReviewConflictError` is raised and nothing is saved.

        ``update_tables`` rewrites ``files.csv``, which takes seconds for a large survey. In a
        loop, pass False and call `write_tables` at the end.
        """
        ids, taxa = dict.fromkeys(map(int, recordings)), self.model().taxa
        if calls and len(ids) > 1:
            raise NoctuleError("Single calls can be labelled in only one recording at a time.")
        with connect(self.folder) as database:
            decision = reviews.save(
                database,
                ids,
                labels,
                taxa,
                reviewer=reviewer,
                note=note,
                queue=queue,
                seen=seen or {},
                seen_labels=seen_labels or {},
                calls=calls or {},
            )
        if update_tables:
            self._try_tables()
        return decision

    def undo(
        self,
        decision: int | None = None,
        *,
        reviewer: str | None = None,
        seen: Seen | None = None,
        update_tables: bool = True,
    ) -> list[int]:
        """Take back a decision, by default the latest (of one reviewer), and return its ids.

        Each recording goes back to its review before that, or to the model's answer. ``seen``
        and ``update_tables`` are as for `review`.
        """
        with connect(self.folder) as database:
            recordings = reviews.undo(database, decision, reviewer, seen or {})
        if update_tables:
            self._try_tables()
        return recordings

    def write_tables(self) -> None:
        """Bring ``files.csv`` and ``failures.csv`` up to date with the results and reviews."""
        for note in write_tables(self):
            logging.getLogger(__name__).warning(note)

    def _try_tables(self) -> None:
        """The decision is saved, so a table that Excel holds must not make it look refused."""
        try:
            self.write_tables()
        except NoctuleError as error:
            logging.getLogger(__name__).warning("%s", error)

    def ever_reviewed(self) -> list[int]:
        """The ids of the recordings that have a review, even one that was undone."""
        with connect(self.folder) as database:
            return [row[0] for row in database.execute("SELECT DISTINCT recording FROM reviews")]

    def reviews(self, *, superseded: bool = False) -> list[Review]:
        """The reviews in force, oldest first; optionally also those that a later one replaced."""
        where = (
            "NOT undone AND EXISTS (SELECT 1 FROM results WHERE results.id = recording)"
            if superseded
            else "id = (SELECT review FROM results WHERE results.id = recording)"
        )
        with connect(self.folder) as database:
            return reviews.read(database, where)
