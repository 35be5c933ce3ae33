"""Finding the labelled recordings and the unlabelled archive, before any slow work."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from noctule.audio import Recording, fingerprint, open_recording
from noctule.errors import NoctuleError, RecordingError
from noctule.learning.sources import archive_paths, labelled_of, reviewed_results
from noctule.results import Result, Selection, Survey, holds_results
from noctule.tables.labelled import Labelled, LabelledSet, read_labelled

_USUAL_S = 10  # of longer recordings, fewer are drawn


def gather(
    labelled: Path | None,
    table: Path | None,
    archives: Sequence[Path],
    most: int,
    time_expansion: int | None,
    seed: int,
) -> LabelledSet:
    """The labels, with a random draw of at most ``most`` other recordings as ``unlabelled``."""
    paths = archive_paths(archives)
    if labelled is None:
        found = LabelledSet()
    elif table is None and holds_results(labelled):
        found = _reviewed(labelled, most, seed)
    else:
        found = read_labelled(labelled, table, time_expansion=time_expansion)

    drawn, failures = list(found.unlabelled), list(found.failures)
    for path in _draw(paths, most, seed):
        try:
            drawn.append(open_recording(path, time_expansion))
        except RecordingError as error:
            failures.append(error)
    mean_s = sum(recording.duration_s for recording in drawn) / max(len(drawn), 1)
    most = max(1, round(most * _USUAL_S / max(mean_s, _USUAL_S)))
    unlabelled = _without_copies(_draw(drawn, most, seed), found.items)
    if not (found.items or unlabelled):
        raise NoctuleError(f"None of the recordings can be read. The first: {failures[0]}")
    return replace(found, unlabelled=unlabelled, failures=tuple(failures))


def _draw[Thing](things: Sequence[Thing], most: int, seed: int) -> list[Thing]:
    chosen = np.random.default_rng(seed).permutation(len(things))[:most]
    return [things[at] for at in sorted(chosen)]


def _without_copies(
    archive: Iterable[Recording], items: Sequence[Labelled]
) -> tuple[Recording, ...]:
    """A labelled recording that came back through the archive would leak into training."""
    lengths = {item.recording.frames for item in items}
    suspects = {recording.path: recording for recording in archive}.values()
    if not any(recording.frames in lengths for recording in suspects):
        return tuple(suspects)
    labelled = {fingerprint(item.recording) for item in items}
    return tuple(r for r in suspects if r.frames not in lengths or fingerprint(r) not in labelled)


def _reviewed(folder: Path, most: int, seed: int) -> LabelledSet:
    """A survey's reviews are the labels, and the rest of it is the archive."""
    survey = Survey(folder)
    failures: list[RecordingError] = []

    def opened(results: Iterable[Result]) -> Iterable[tuple[Result, Recording]]:
        for result in results:
            try:
                yield result, replace(survey.audio(result), position=result.position)
            except RecordingError as error:
                failures.append(error)

    items = [
        replace(labelled_of(survey, result), recording=recording)
        for result, recording in opened(reviewed_results(survey))
    ]
    if not items:
        raise NoctuleError(f"{folder}: no reviewed recording can be read. The first: {failures[0]}")
    rest = [row[0] for row in survey.columns(("id",), Selection(reviewed=False))]
    chosen = survey.results(Selection(ids=tuple(_draw(rest, most, seed))))
    unlabelled = tuple(recording for _, recording in opened(chosen))
    return LabelledSet(tuple(items), unlabelled, tuple(failures))
