"""When a detector was listening, from the summary file that it wrote.

A Song Meter (SM4BAT, Mini Bat, SM5BAT) adds a line to ``NAME_Summary.txt`` at the end of each
minute that it is awake, and repeats the headings when it restarts. Times are its own clock's.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from noctule.audio import Position
from noctule.audio.metadata.fields import parse_position
from noctule.errors import NoctuleError

_FILE_NAME = re.compile(r"([^.].*?)(?:_[AB])?_Summary[^_]*(?:_\d)?\.(?:txt|csv)", re.IGNORECASE)
_HEADINGS = re.compile(r"^(?=.*POWER\W{1,2}V\b).*?([,;\t]).*", re.IGNORECASE | re.MULTILINE)
_RECORDINGS = re.compile(r"#(FS\d?)?FILES")  # not the zero-crossing, acoustic or scrubbed ones
_REMEDY = (
    "A spreadsheet may have changed the file: copy it again from the detector's card, "
    "or move it away from the recordings to do without it."
)
_MINUTE = timedelta(minutes=1)
_LONGEST_STEP = timedelta(seconds=150)  # a line comes late while a long recording is saved


@dataclass(frozen=True, slots=True)
class Spell:
    """A stretch of unbroken listening within one hour of the detector's clock."""

    start: datetime
    end: datetime
    recordings: int
    """How many full-spectrum files the detector saved."""


@dataclass(frozen=True, slots=True)
class DetectorLog:
    path: Path
    detector: str
    """The name with which the detector starts its recordings' names."""
    position: Position | None
    spells: tuple[Spell, ...]


def is_log_name(name: str) -> bool:
    """Whether a file is named like a summary file."""
    return _FILE_NAME.fullmatch(name) is not None


def read_detector_log(path: Path) -> DetectorLog | None:
    """Read a summary file; None if it is some other file with such a name."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    headings = _HEADINGS.search(text)
    if headings is None:
        return None
    names = [name.strip('" ').upper() for name in headings[0].split(headings[1])]
    if absent := [name for name in ("DATE", "TIME") if name not in names]:
        raise NoctuleError(f"{path}: it has no {absent[0]} column. {_REMEDY}")
    # An SM4 leaves the hemispheres' columns unnamed.
    for degrees, hemisphere in (("LAT", "NS"), ("LON", "EW")):
        if hemisphere not in names and degrees in names[:-1]:
            names[names.index(degrees) + 1] = hemisphere
    cells = pl.Series(text[headings.end() :].split("\n")).str.split_exact(headings[1], len(names))
    lines = pl.DataFrame(
        {name: cells.struct[index].str.strip_chars('" \0') for index, name in enumerate(names)}
    )
    counts = (
        pl.col(name).str.extract(r"^(\d{1,6})").cast(pl.Int64)
        for name in names
        if _RECORDINGS.fullmatch(name)
    )
    clock = pl.col("TIME").str.to_time("%H:%M:%S", strict=False)
    lines = lines.filter(pl.col("TIME").str.contains(":", literal=True)).with_columns(
        end=_dates(pl.col("DATE")).dt.combine(clock), recordings=pl.sum_horizontal(0, *counts)
    )
    # A failing battery garbles a line or two. More than that is another way of writing times.
    unread = lines.filter(pl.col("end").is_null())
    if len(unread) > min(len(lines) / 2, 2 + len(lines) / 100):
        raise NoctuleError(
            f"{path}: cannot read '{unread['DATE'][0]} {unread['TIME'][0]}' as a time such as "
            f"'2024-Jun-05 21:30:00'. {_REMEDY}"
        )
    lines = lines.drop_nulls("end")
    named = _FILE_NAME.fullmatch(path.name)
    return DetectorLog(path, named[1] if named else path.stem, _position(lines), _spells(lines))


def _dates(text: pl.Expr) -> pl.Expr:
    """Only spellings that cannot be misread: 05/06/2024 has two meanings."""
    spellings = ("%Y-%b-%d", "%Y-%m-%d", "%d-%b-%Y")
    dates = (text.str.to_date(spelling, strict=False) for spelling in spellings)
    return pl.coalesce(pl.when(date.dt.year() >= 1970).then(date) for date in dates)


def _position(lines: pl.DataFrame) -> Position | None:
    """The position on most lines; a detector that was never told has 0, 0."""
    columns = ["LAT", "NS", "LON", "EW"]
    if not set(columns) <= set(lines.columns):
        return None
    written = lines.group_by(columns).len().sort("len", *columns, descending=True)
    places = (" ".join(cells).upper() for *cells, _ in written.drop_nulls().iter_rows())
    return next(filter(None, map(parse_position, places)), None)


def _spells(lines: pl.DataFrame) -> tuple[Spell, ...]:
    end = pl.col("end")
    follows = (end.diff() <= _LONGEST_STEP).fill_null(False)
    start = pl.when(follows).then(end.shift()).otherwise(end - _MINUTE)
    new_hour = pl.col("start").dt.truncate("1h").diff() > timedelta(0)
    spells = (
        lines.select("end", "recordings")
        .sort("end")
        .with_columns(start=start, follows=follows)
        .group_by(spell=(~pl.col("follows") | new_hour).cum_sum(), maintain_order=True)
        .agg(pl.col("start").first(), end.last(), pl.col("recordings").sum())
    )
    return tuple(Spell(*row) for row in spells.drop("spell").iter_rows())
