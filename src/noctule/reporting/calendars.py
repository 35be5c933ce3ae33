"""Rows against nights: tables of numbers for a few nights, and shaded strips for a season."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

import polars as pl

from noctule.reporting import wording
from noctule.reporting.activity import with_zeros
from noctule.reporting.contents import Contents
from noctule.reporting.effort import Effort

SHADES_FROM = (0, 1, 3, 10, 30, 100)
"""The fewest passes in a night that earn each shade."""
EFFORT_STYLES = {
    Effort.LOGGED: ("logged", "", "Surveyed, by the detector's log"),
    Effort.SCHEDULED: ("scheduled", "", "Surveyed, by its schedule"),
    Effort.DEPLOYED: ("deployed", "", "Surveyed, by its dates"),
    Effort.PART: ("part", "p", "Part night (p)"),
    Effort.OFF: ("off", "x", "Not running (x)"),
    Effort.UNKNOWN: ("unknown", "?", "Unknown (?)"),
}
"""Each state's style, its letter and its name in the key."""

_MOST_NUMBERED = 62
_BEHAVIOURS = {"feeding_buzzes": "Feeding buzzes", "social_calls": "Social calls"}


class Cell(NamedTuple):
    style: str
    text: str
    reviewed: bool = False


class Row(NamedTuple):
    """A night that ``cells`` lacks is left empty."""

    name: str
    cells: Mapping[date, Cell]
    is_taxon: bool = False


@dataclass(frozen=True)
class Calendar:
    rows: Sequence[Row]
    nights: Sequence[date]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Calendar:
        return cls(rows, sorted({night for row in rows for night in row.cells}))

    @property
    def numbered(self) -> bool:
        return len(self.nights) <= _MOST_NUMBERED

    @cached_property
    def slots(self) -> dict[date, int]:
        """Each night's place along the row. A break in the nights leaves one place empty."""
        slots = dict.fromkeys(self.nights[:1], 0)
        for before, night in pairwise(self.nights):
            slots[night] = slots[before] + min((night - before).days, 2)
        return slots

    @property
    def width(self) -> int:
        return self.slots[self.nights[-1]] + 1

    @property
    def months(self) -> list[list[date]]:
        return [list(nights) for _, nights in groupby(self.nights, lambda n: (n.year, n.month))]

    def blocks(self, most: int) -> Iterator[Calendar]:
        """Parts of at most so many nights, which split no run of nights that would fit."""
        blocks: list[list[date]] = [[]]
        for _, numbered in groupby(enumerate(self.nights), lambda e: e[1].toordinal() - e[0]):
            run = [night for _, night in numbered]
            size = ceil(len(run) / ceil(len(run) / most))
            for first in range(0, len(run), size):
                if len(blocks[-1]) + len(part := run[first : first + size]) > most:
                    blocks.append([])
                blocks[-1] += part
        for block in filter(None, blocks):
            yield Calendar([row for row in self.rows if any(n in row.cells for n in block)], block)

    def paths(self, row: Row) -> dict[str, str]:
        """A strip as one SVG outline for each style, so that a whole season stays a small file."""
        boxes: defaultdict[str, str] = defaultdict(str)
        marks = ""
        for night, x in self.slots.items():
            if cell := row.cells.get(night):
                boxes[cell.style] += f"M{x} 7h1v1h-1z" if cell == _NO_COUNT else f"M{x} 0h1v15h-1z"
                marks += f"M{x} 0h1v5h-1z" * cell.reviewed
        return {**boxes, "reviewed": marks} if marks else boxes


_NO_COUNT = Cell("no-count", wording.number(None))


def effort_rows(effort: pl.DataFrame) -> dict[str, Row]:
    """For each site, its nights' states, with their hours where a whole night's are known."""
    cells: defaultdict[str, dict[date, Cell]] = defaultdict(dict)
    for site, night, state, hours in effort["site", "night", "effort", "hours"].iter_rows():
        style, letter, _ = EFFORT_STYLES[state]
        cells[site][night] = Cell(style, letter or ("" if hours is None else f"{hours:.1f}"))
    return {site: Row(site, nights) for site, nights in cells.items()}


def site_calendars(found: Contents, effort: pl.DataFrame) -> dict[str, Calendar]:
    """For each site of ``effort`` that had bats: effort, each bat, buzzes and social calls."""
    heard = found.counts.drop_nulls("night")["site", "label"].unique()
    grid = with_zeros(found.counts, effort.join(heard, "site"))
    cells: defaultdict[tuple[str, str], dict[date, Cell]] = defaultdict(dict)
    for site, name, night, *counts in grid[
        "site", "label", "night", "passes", "reviewed_passes"
    ].iter_rows():
        cells[site, name][night] = _count(*counts)
    behaviour = found.behaviour.join(effort, ["site", "night"], "semi")
    for column, name in _BEHAVIOURS.items():
        noted = behaviour.filter(pl.col(column).sum().over("site") > 0)
        for site, night, count in noted["site", "night", column].iter_rows():
            cells[site, name][night] = _count(count)
    names = dict.fromkeys(found.species["label"], True) | dict.fromkeys(_BEHAVIOURS.values(), False)
    calendars = {}
    for site, hours in effort_rows(effort).items():
        if rows := [Row(n, cells[site, n], taxon) for n, taxon in names.items() if cells[site, n]]:
            calendars[site] = Calendar.of([Row("Effort", hours.cells), *rows])
    return calendars


def shade_key() -> list[tuple[str, str]]:
    ranges = [f"{least} to {above - 1}" for least, above in pairwise(SHADES_FROM[1:])]
    texts = ["0", *ranges, f"{SHADES_FROM[-1]} or more"]
    return [(_count(least).style, text) for least, text in zip(SHADES_FROM, texts, strict=True)]


@cache
def _count(count: int | None, reviewed: int = 0) -> Cell:
    if count is None:
        return _NO_COUNT
    return Cell(f"shade{bisect_right(SHADES_FROM, count) - 1}", f"{count:,}", reviewed > 0)
