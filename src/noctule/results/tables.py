"""The CSV tables in a results folder, made afresh from the database."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from noctule.errors import NoctuleError
from noctule.files import Outputs, keep_previous, starts_with
from noctule.model.identification import CallKind
from noctule.results import queries
from noctule.results.database import connect, holds_results, lock
from noctule.results.records import Failure, Result
from noctule.results.values import LABEL_SEPARATOR
from noctule.tables.sheets import write_csv
from noctule.taxonomy import Rank

if TYPE_CHECKING:
    import polars

FILES_NAME = "files.csv"
FAILURES_NAME = "failures.csv"
_LOCK_NAME = ".tables.lock"
_WAIT_S = 300

FILE_COLUMNS: dict[str, type] = {
    "file": str,
    "label": str,
    "rank": str,
    "confidence": float,
    "top_species": str,
    "other_labels": str,
    "calls": int,
    "duration_s": float,
    "sample_rate_hz": int,
    "timestamp": str,
    "night": str,
    "site": str,
    "passes": int,
    "buzzes": int,
    "social": int,
    "unfamiliar": bool,
    "note": str,
    "model_label": str,
    "model_confidence": float,
    "review_label": str,
    "reviewer": str,
    "review_time": str,
    "review_note": str,
}
_FILE_SOURCES = """id, file, label, rank, confidence, top_species, other_labels, calls, duration_s,
    sample_rate_hz, timestamp, night, site, json_array_length(passes) AS passes, buzzes, social,
    unfamiliar, note, model_label, model_rank, model_confidence, review, presences, pass_gap_s"""
_UNREVIEWED = dict.fromkeys(("review_label", "reviewer", "review_time", "review_note"))
MEASUREMENTS = {
    "time_s": 4,
    "duration_ms": 1,
    "interval_ms": 1,
    "start_khz": 1,
    "end_khz": 1,
    "peak_khz": 1,
    "characteristic_khz": 1,
}
"""The fields of a call that tables show, with their decimal places."""
_HEADINGS = {FAILURES_NAME: ["file", "reason"], FILES_NAME: [*FILE_COLUMNS]}
_SAVED = "The results and reviews are saved."
CALL_COLUMNS = ("file", "label", "kind", "channel", *MEASUREMENTS)


class Source(Protocol):
    """What the tables are made from: the reading methods of a `Survey`."""

    folder: Path

    def failures(self) -> list[Failure]: ...

    def results_with_calls(self) -> Iterator[tuple[Result, NDArray[Any]]]: ...

    def call_labels(self, result: Result, calls: NDArray[Any]) -> list[str]: ...


def check_tables(folder: Path) -> None:
    """Refuse a folder in which a file of the user's own has the name of one of the tables."""
    outputs = _outputs(folder)
    outputs.check(*(name for name in _HEADINGS if not _was_edited(outputs, name)))


def write_tables(survey: Source) -> list[str]:
    """Bring ``files.csv`` and ``failures.csv`` up to date with the results and reviews.

    One that the user has edited is first kept under another name. Returns a sentence for each.
    """
    failures = ((failure.file, failure.reason) for failure in survey.failures())
    tables = {FAILURES_NAME: failures, FILES_NAME: file_rows(survey.folder)}
    notes = []
    # A run and the review app may both come to write them at once.
    with lock(survey.folder / _LOCK_NAME, _WAIT_S, "its tables are being written. Try again."):
        try:
            outputs = _outputs(survey.folder)
            for name, rows in tables.items():
                if _was_edited(outputs, name):
                    kept = keep_previous(survey.folder / name)
                    (survey.folder / name).unlink()
                    notes.append(f"{name} had been edited, so that version is kept as {kept}.")
                with outputs.writing(name) as partial:
                    write_csv(partial, _HEADINGS[name], rows)
        except NoctuleError as error:
            raise type(error)(f"{error} {_SAVED}") from error
        except OSError as error:
            raise NoctuleError(
                f"{survey.folder}: the tables could not be written ({error.strerror}). Close them "
                f"if they are open in Excel, or make room on the disk, and try again. {_SAVED}"
            ) from error
    return notes


def _outputs(folder: Path) -> Outputs:
    """Release 0.1 kept no list of its tables, so they are known by their headings."""
    headings = starts_with("file,label,rank,confidence,top_species,", "file,reason\r\n")
    is_results = holds_results(folder)
    return Outputs(folder, "classify", unlisted=lambda path: is_results and headings(path))


def _was_edited(outputs: Outputs, name: str) -> bool:
    """Whether a table of ours has been saved again, in any of a spreadsheet's dialects."""
    path, first = outputs.folder / name, _HEADINGS[name][:4]
    if not (holds_results(outputs.folder) and path.is_file()) or outputs.owns(name):
        return False
    dialects = (f"{q}{gap}{q}".join(first) for gap in ",;\t" for q in ("", '"'))
    return starts_with(*(q + text for text in dialects for q in ("", '"')))(path)


def file_rows(folder: Path, *more: str) -> Iterator[tuple[object, ...]]:
    """Every recording's values for `FILE_COLUMNS`, and for ``more`` columns of its result."""
    values_of, columns = itemgetter(*FILE_COLUMNS, *more), ", ".join((_FILE_SOURCES, *more))
    with connect(folder) as database:
        for row in queries.named(queries.select(database, columns, None, "file")):
            row |= _UNREVIEWED
            if row["review"]:
                review, passes = queries.reviewed(database, row)
                row["passes"] = len(passes)
                row["review_label"] = LABEL_SEPARATOR.join(review.labels)
                row["reviewer"], row["review_note"] = review.reviewer, review.note
                row["review_time"] = review.time.isoformat()
            row["confidence"] = _confidence(row["confidence"], row["rank"])
            row["model_confidence"] = _confidence(row["model_confidence"], row["model_rank"])
            row["duration_s"] = round(row["duration_s"], 6)
            row["unfamiliar"] = bool(row["unfamiliar"])
            yield values_of(row)


def _confidence(value: float | None, rank: Rank) -> float | None:
    """Empty for "Unknown bat", where being sure of a bat would read as being sure of a species."""
    return None if value is None or rank == "bat" else round(value, 3)


def call_rows(survey: Source) -> Iterator[tuple[object, ...]]:
    """Every call's values for `CALL_COLUMNS`, under its final label."""
    kinds = [kind.name.lower() for kind in CallKind]
    for result, calls in survey.results_with_calls():
        labels = survey.call_labels(result, calls)
        columns = [
            calls[name].astype(float).round(places).tolist()
            for name, places in MEASUREMENTS.items()
        ]
        codes = calls[["kind", "channel"]].tolist()
        for label, (kind, channel), *values in zip(labels, codes, *columns, strict=True):
            measured = [value if value == value else None for value in values]
            yield (result.file, label, kinds[kind], channel + 1, *measured)


def files_frame(folder: Path) -> polars.DataFrame:
    """The rows of ``files.csv`` as a data frame."""
    import polars

    frame = polars.DataFrame(list(file_rows(folder)), schema=FILE_COLUMNS, orient="row")
    return frame.with_columns(polars.col("night").str.to_date("%Y-%m-%d"))
