"""``classify``: find the recordings, identify those that need it, and save as it goes."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from noctule.classifying.copies import mark_copies, move_to_copies
from noctule.classifying.job import UNSEEN, Classifier, Job, Redecider
from noctule.classifying.listing import Listing, Scope, Task
from noctule.classifying.notes import notes_on, redoing
from noctule.classifying.reconcile import Reconciler
from noctule.classifying.settings import Choice, Options, PathLike, changes
from noctule.classifying.sites import forget_origins, update_origins
from noctule.classifying.staleness import Staleness
from noctule.errors import NoctuleError
from noctule.parallel import IN_PROCESS, Fault, map_batches, read_ahead
from noctule.progress import Progress, quiet
from noctule.results import Failure, Survey, holds_results, queries, write_tables
from noctule.results.database import transaction
from noctule.results.layout import DeploymentsTable, load_settings, save_settings
from noctule.results.rows import Entry
from noctule.results.tables import check_tables
from noctule.results.values import pack_path, unpack_path, within
from noctule.results.writer import Writer, writing

if TYPE_CHECKING:
    import polars

# Below these, starting worker processes takes longer than the work.
_HANDFUL_FILES = 16
_HANDFUL_BYTES = 100_000_000
_HANDFUL_REDECISIONS = 3000
_DUE = "EXISTS (SELECT 1 FROM listed WHERE recording = recordings.id AND stale)"
_LISTED = "EXISTS (SELECT 1 FROM listed WHERE recording = recordings.id AND NOT stale)"


@dataclass(frozen=True, slots=True)
class Classified:
    """What one run did. ``survey`` holds the results of this run and any before it."""

    survey: Survey
    classified: int
    """Recordings given a new answer."""
    reused: int
    """Listed recordings whose earlier answer still holds."""
    failures: tuple[Failure, ...]
    notes: tuple[str, ...]
    """Anything that the user should know about the results."""
    redecided: int = 0
    """How many of those classified needed no audio."""

    def to_polars(self) -> "polars.DataFrame":  # noqa: UP037
        """The rows of ``files.csv``."""
        return self.survey.to_polars()


def classify(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    model: PathLike | Classifier | None = None,
    species: str | Sequence[str] | None = None,
    precision: float | None = None,
    time_expansion: float | None = None,
    deployments: PathLike | None = None,
    zone: str | None = None,
    pass_gap_s: float | None = None,
    forget: str | Iterable[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
    announce: Callable[[str], None] | None = None,
) -> Classified:
    """Identify every recording under ``paths``, and keep the results in the folder ``out``.

    A second run does only what is new or changed. The settings from ``model`` (a file or a loaded
    model; at first one that fits) to ``pass_gap_s`` are remembered until given again, or named in
    ``forget``. With no paths, the settings are applied to the recordings already in ``out``.
    What changes, and what will be redone, goes to ``announce`` first, or else into the notes.

    Files that cannot be read are listed, not raised. `NoctuleError` means that nothing could be
    done, or that the run had to stop. ``progress`` may raise to stop it. Finished work is saved.
    """
    if workers is not None and workers < 1:
        raise NoctuleError(f"{workers} workers can do nothing. Give 1 or more, or leave it out.")
    if workers is not None and scheduler is not None:
        raise NoctuleError("Give --workers or --scheduler, not both: a cluster has its own.")
    table = DeploymentsTable.read(Path(deployments)) if deployments is not None else None
    names = ",".join([forget] if isinstance(forget, str) else forget).replace("_", "-").split(",")
    forgotten = frozenset(name.strip().lower().removesuffix("-s") for name in names if name)
    options = Options(model, species, precision, time_expansion, table, zone, pass_gap_s, forgotten)
    folder, is_new = Path(out), not holds_results(Path(out))
    named = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if is_new and not named:
        raise NoctuleError(f"No recordings were given, and {folder} holds no results. Give a PATH.")
    scope = Scope(named) if named else None
    check_tables(folder)
    first_choice = options.choice(None, named) if is_new else None  # A bad model leaves nothing.
    with writing(folder) as writer:
        choice = first_choice or options.choice(writer.database, named)
        scope = scope or Scope(Staleness(writer, choice.model).files_to_read(), may_be_empty=True)
        return _Run(writer, scope, choice, progress).finish(options, workers, scheduler, announce)


def apply_model(
    out: PathLike, model: Classifier, *, workers: int | None = None, progress: Progress = quiet
) -> Classified:
    """Make ``model``, exactly as it is, the folder's own, and answer again with no audio.

    Recordings that another encoder classified keep their answers, and the notes count them. To
    undo it, apply the model that `Survey.load_model` gave before.
    """
    with writing(Survey(Path(out)).folder) as writer:
        scope, choice = Scope([], may_be_empty=True), Choice.exactly(model, writer.database)
        return _Run(writer, scope, choice, progress).finish(Options(), workers, None, None)


class _Run:
    """The steps of one run. Each leaves the database whole, so it may stop anywhere."""

    def __init__(self, writer: Writer, scope: Scope, choice: Choice, progress: Progress) -> None:
        self._writer, self._database, self._scope = writer, writer.database, scope
        self._choice, self._progress = choice, progress
        self._listing = Listing(writer.database, scope, progress)
        self._staleness = Staleness(writer, choice.model)
        self._is_remembered = False

    def finish(
        self,
        options: Options,
        workers: int | None,
        scheduler: str | None,
        announce: Callable[[str], None] | None,
    ) -> Classified:
        writer, listing, notes = self._writer, self._listing, list[str]()
        saved = load_settings(self._database)
        was_cut_short = bool(saved.get("running"))
        mark_copies(writer)  # A killed run may have left some unmarked.
        Reconciler(writer, listing, self._progress).run(drop_absent="missing" in options.forget)
        for sentence in self._prepare(options):
            (announce or notes.append)(sentence)
        if listing.files:
            paths = hashlib.sha256(pack_path("\n".join(self._scope.paths))).hexdigest()
            writer.run += not (was_cut_short and saved.get("paths") == paths)
            save_settings(self._database, run=writer.run, paths=paths, running=True)

        due, due_bytes = listing.due_size()
        reused = listing.files - due - self._staleness.count_redecidable(_LISTED)
        # After a run that ended abruptly, even a handful goes to workers: one may be the cause.
        is_handful = due <= _HANDFUL_FILES and due_bytes <= _HANDFUL_BYTES and not was_cut_short
        readers = IN_PROCESS if is_handful and workers in (None, 1) else workers
        if due < listing.files or not due:  # Otherwise the first answer must prove the settings.
            self._remember()
        try:
            failed = self._read_audio(readers, scheduler) if due else 0
        finally:
            mark_copies(writer)
            move_to_copies(writer)
        if "time-expansion" in options.forget:  # Even if every file then failed, as too slow.
            save_settings(self._database, time_expansion=self._choice.time_expansion)
        self._update_layout(options)
        redecided = self._redecide(workers)
        if listing.files:
            save_settings(self._database, running=False, expanding=False)
        elif not saved.get("expanding"):
            save_settings(self._database, expanding=False)

        survey = Survey(writer.folder)
        notes += [*write_tables(survey), *notes_on(writer, self._scope)]
        failures = queries.failures(
            self._database, writer.layout, "path IN (SELECT path FROM listed)"
        )
        if failed and failed == listing.files:
            raise NoctuleError(
                f"No recording could be classified. {failures[0].file}: {failures[0].reason}"
                + f"\nAll {failed} are listed in {writer.folder / 'failures.csv'}." * (failed > 1)
            )
        classified = due - failed + redecided
        return Classified(survey, classified, reused, tuple(failures), tuple(notes), redecided)

    def _prepare(self, options: Options) -> list[str]:
        """Apply the layout and find what is due. Returns what changes, in sentences."""
        writer, choice = self._writer, self._choice
        said = changes(self._database, choice, writer.layout, options.layout(writer.layout))
        self._database.execute("DELETE FROM failures WHERE in_scope(path)")
        move_to_copies(writer)
        self._update_layout(options)
        if "sites" in options.forget:
            forget_origins(writer)
            said.append("Sites are taken afresh from the folders where the recordings are now.")
        from_audio = self._staleness.mark_listed(choice.time_expansion, choice.is_new_expansion)
        from_evidence = self._staleness.count_redecidable(f"NOT {_DUE}")
        return said + redoing(from_audio, from_evidence, bool(said))

    def _update_layout(self, options: Options) -> None:
        """The roots are those given now, and earlier ones that still have results or failures."""
        writer, execute = self._writer, self._database.execute

        def holds(table: str, root: str, where: str = "1") -> bool:
            query = f"SELECT 1 FROM {table} WHERE path BETWEEN ? AND ? AND {where} LIMIT 1"
            return execute(query, within(root)).fetchone() is not None

        roots = list(self._scope.roots)
        self._database.create_function("is_there", 1, lambda at: os.path.lexists(unpack_path(at)))
        for root in writer.layout.roots:
            if not holds("recordings", root, "NOT missing"):
                gone = "DELETE FROM failures WHERE path BETWEEN ? AND ? AND NOT is_there(path)"
                execute(gone, within(root))
                if not holds("failures", root):
                    continue
            roots.append(root)
        # The last root stays even if it is empty, because later ones follow its way of naming.
        writer.use_layout(options.layout(writer.layout).with_roots(roots or writer.layout.roots))
        update_origins(writer)

    def _remember(self) -> None:
        if not self._is_remembered:
            with transaction(self._database):
                self._choice.remember(self._database)
            self._is_remembered = True

    def _read_audio(self, workers: int | None, scheduler: str | None) -> int:
        """Classify the files that are due, saving each batch. Returns how many failed."""
        writer, listing, choice = self._writer, self._listing, self._choice
        rates = self._database.execute(
            """SELECT DISTINCT round(1.0 * sample_rate_hz / time_expansion) FROM recordings
            WHERE asked_expansion = ?1 AND time_expansion = ?1""",
            (choice.time_expansion,),
        )
        job = Job(choice.model, writer.layout, choice.time_expansion)
        if not choice.is_new_expansion:
            job = replace(job, expanded_rates_hz=frozenset(int(rate) for (rate,) in rates))
        is_local_pool = workers != IN_PROCESS and not scheduler
        due = read_ahead(listing.due_in_disk_order()) if is_local_pool else listing.due()
        tasks = (
            task._replace(earlier=writer.stored(task.recording)) if task.recording else task
            for task in due
        )
        done, failed = listing.files - listing.due_size()[0], 0
        self._progress("Classifying", done, listing.files)
        batches: Generator[list[tuple[Task, Entry | Fault]]]
        batches = map_batches(job, tasks, workers=workers, scheduler=scheduler)
        with closing(due), closing(batches):
            for batch in batches:
                faults = [(task, fault) for task, fault in batch if isinstance(fault, Fault)]
                if len(faults) < len(batch):
                    self._remember()
                with transaction(self._database):
                    for task, outcome in batch:
                        if not isinstance(outcome, Fault):
                            writer.put(outcome, task.recording)
                for task, fault in faults:
                    self._scope.require_connected(task.path)
                    if scheduler and fault == UNSEEN and os.path.lexists(task.path):
                        raise NoctuleError(
                            f"The cluster's workers cannot see {task.path}. Keep the recordings "
                            f"on storage that every node has at the same path."
                        )
                    writer.fail(pack_path(task.path), fault.reason)
                done, failed = done + len(batch), failed + len(faults)
                self._progress("Classifying", done, listing.files)
        return failed

    def _redecide(self, workers: int | None) -> int:
        """Renew every answer that the stored evidence allows, listed or not. Returns how many."""
        done, total = 0, self._staleness.count_redecidable()
        if not total:
            return 0
        if total <= _HANDFUL_REDECISIONS or workers == 1:
            workers = IN_PROCESS
        job = Redecider(self._choice.model, self._writer.layout.pass_gap_s)
        self._progress("Deciding again", done, total)
        with closing(map_batches(job, self._staleness.redecisions(), workers=workers)) as batches:
            for batch in batches:
                self._remember()
                with transaction(self._database):
                    for task, outcome in batch:
                        if isinstance(outcome, Fault):
                            raise NoctuleError(
                                f"The stored evidence of recording {task.recording} could not be "
                                f"used: {outcome.reason} Its earlier answer is kept."
                            )
                        self._writer.put_answer(outcome, task.recording)
                done += len(batch)
                self._progress("Deciding again", done, total)
        return done
