"""Writing CSV that Excel opens."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from noctule.errors import NoctuleError
from noctule.files import replacing
from noctule.tables.sheets.cells import as_text


def write_csv(path: Path, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows as they come; ``path`` changes only once all are written. None is empty."""
    with _replacing(path) as partial:
        _write(partial, chain([headings], rows), "utf-8-sig")


def write_template(
    path: Path, headings: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """Fill in some of the columns of another program's table.

    Such programs take a byte-order mark for part of the first heading, so plain ASCII goes
    without one. Excel needs it for anything else.
    """
    cells = ([row.get(heading) for heading in headings] for row in rows)
    with _replacing(path) as partial:
        _write(partial, chain([headings], cells), "utf-8")
        if not (written := partial.read_bytes()).isascii():
            partial.write_bytes(codecs.BOM_UTF8 + written)


def _write(path: Path, rows: Iterable[Sequence[object]], encoding: str) -> None:
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    try:
        with replacing(path) as partial:
            yield partial
    except PermissionError:
        raise NoctuleError(
            f"{path} cannot be written. If it is open in Excel, close it and try again."
        ) from None
