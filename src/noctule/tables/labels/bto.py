"""Results of the BTO Acoustic Pipeline, online and offline.

Its species are automatic. A person's label is read from a Manual ID column, if one was added.
"""

from collections.abc import Sequence

from noctule.tables.labels.entries import Entry, LabelTable
from noctule.tables.paths import joined
from noctule.tables.sheets import Sheet


def is_header(headings: Sequence[str]) -> bool:
    named = "original file name" in headings or {"filename", "classifier code"} <= set(headings)
    return named and "species" in headings


def read(sheet: Sheet) -> LabelTable:
    entries = (
        Entry(
            row.line,
            joined(row.get("upload directory"), row.get("original file name", "filename")),
            row.get("manual id", "species manual id", "manual", "verified id"),
            row.get("scientific name") or row.get("species"),
            timestamp=f"{row.get('actual date')} {row.get('time')}".strip(),
            night=row.get("survey date", "session date"),
        )
        for row in sheet
    )
    return LabelTable(sheet.path, "BTO Acoustic Pipeline", tuple(entries))
