"""Label files of other programs, one module each, read into one type."""

from collections.abc import Sequence
from pathlib import Path

from noctule.errors import NoctuleError
from noctule.tables.labels import (
    audacity,
    batdetect2,
    bto,
    kaleidoscope,
    nabat,
    plain,
    raven,
    sonobat,
)
from noctule.tables.labels.entries import Entry, LabelTable
from noctule.tables.sheets import WORKBOOK_SUFFIXES, HeaderError, read_sheet

__all__ = ["SUFFIXES", "Entry", "LabelTable", "read_label_table"]

SUFFIXES = (".csv", ".tsv", ".txt", ".json", *WORKBOOK_SUFFIXES)

_HEADED = (raven, sonobat, bto, nabat, batdetect2, kaleidoscope, plain)


def read_label_table(path: Path) -> LabelTable:
    """Read a label file, whichever program wrote it. Labels stay as they are written.

    Raises ``HeaderError`` if the file is readable but holds no labels in any known form.
    """
    if not path.is_file():
        raise NoctuleError(f"{path}: there is no such label file. Check its name and folder.")
    if path.suffix.lower() == ".json":
        return batdetect2.read_json(path)
    try:
        sheet = read_sheet(path, _is_header)
    except HeaderError:
        if path.suffix.lower() not in WORKBOOK_SUFFIXES and (table := audacity.read(path)):
            return table
        raise HeaderError(
            f"{path}: no label table was found in it. It needs a row of headings with one column "
            "called 'file' and one called 'species'; or, from Audacity, a start, an end and a "
            "label on each line, with tabs between."
        ) from None
    return next(form for form in _HEADED if form.is_header(sheet.headings)).read(sheet)


def _is_header(headings: Sequence[str]) -> bool:
    return any(form.is_header(headings) for form in _HEADED)
