"""The text of one cell: numbers, missing values, and the guard against formulas."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-"})
"""What people and programs write for no value, in lower case."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GUARDED_STARTS = tuple(f"'{start}" for start in _FORMULA_STARTS)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3})")


def parse_number(text: str) -> float | None:
    """A finite number. A lone comma is a decimal mark; with a point as well, the last one is."""
    if not text.isascii():
        text = _THOUSANDS_SPACE.sub("", text).replace("\N{MINUS SIGN}", "-")
    if "," in text:
        grouping = "." if text.rfind(",") > text.rfind(".") else ","
        text = text.replace(grouping, "").replace(",", ".")
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and parse_number(cell) is None:
        return f"'{cell}"
    return cell


def tidy(cells: Iterable[str]) -> list[str]:
    """Trimmed, and without the apostrophe that `as_text` adds."""
    trimmed = map(str.strip, cells)
    return [cell[1:] if cell.startswith(_GUARDED_STARTS) else cell for cell in trimmed]
