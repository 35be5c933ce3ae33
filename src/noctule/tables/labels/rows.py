"""The rows of label files, matched to recordings and resolved to taxa before any audio is read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from noctule.errors import NoctuleError
from noctule.tables.labels import SUFFIXES, Entry, LabelTable, read_label_table
from noctule.tables.labels.entries import Clock, recording_beside
from noctule.tables.labels.matching import Matcher
from noctule.tables.sheets import HeaderError
from noctule.taxonomy import LabelError, Taxon, parse_label


@dataclass(frozen=True, slots=True)
class Claim:
    """One taxon that a row gives a recording."""

    taxon: Taxon
    start_s: float | None
    end_s: float | None
    clock: Clock
    source: str


@dataclass
class Claims:
    by_recording: dict[Path, list[Claim]] = field(default_factory=lambda: defaultdict(list))
    groups: dict[Path, list[str]] = field(default_factory=lambda: defaultdict(list))
    rows_outside: int = 0
    rows_automatic: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, table: LabelTable, entry: Entry, recording: Path) -> None:
        source = f"{table.path}, line {entry.line}"
        try:
            taxa = parse_label(entry.manual)
        except LabelError as error:
            raise NoctuleError(f"{source}: {error}") from None
        for taxon in taxa:
            claim = Claim(taxon, entry.start_s, entry.end_s, table.clock, source)
            self.by_recording[recording].append(claim)
        if entry.group:
            self.groups[recording].append(entry.group)
        self.rows_automatic += bool(entry.auto and not taxa)

    def noted(self) -> Claims:
        if self.rows_automatic:
            self.notes.append(f"{self.rows_automatic} automatic IDs were not taken as labels.")
        return self


def from_table(source: Path, folder: Path, recordings: Sequence[Path]) -> Claims:
    """From one label file, or a folder of them laid out like the recordings."""
    claims = Claims()
    if source.is_dir():
        files = sorted(path for path in source.rglob("*") if _may_hold_labels(path))
        rows = [
            (table, _below(entry, table.path.parent.relative_to(source)))
            for table in _label_tables(files, claims.notes)
            for entry in table.entries
        ]
    else:
        table = read_label_table(source)
        rows = [(table, entry) for entry in table.entries]
    for table, entry in rows:
        if entry.manual and not entry.file:
            raise NoctuleError(
                f"{table.path}, line {entry.line}: '{entry.manual}' has no file name beside it. "
                "Fill it in, or delete the row."
            )
    matcher = Matcher(folder, recordings)
    labelled = [entry for _, entry in rows if entry.manual]
    whole = matcher.match(
        dict.fromkeys(entry.file for _, entry in rows), {e.file for e in labelled}, source
    )
    cuts = matcher.match(
        dict.fromkeys(entry.cut for _, entry in rows), {e.cut for e in labelled}, source
    )
    for table, entry in rows:
        if entry.file in whole:
            claims.add(table, entry, whole[entry.file])
        if entry.cut in cuts and cuts[entry.cut] != whole.get(entry.file):
            piece = replace(entry, start_s=None, end_s=None)
            claims.add(table, piece, cuts[entry.cut])
        elif entry.file not in whole:
            claims.rows_outside += bool(entry.file)
    return claims.noted()


def from_sidecars(folder: Path, recordings: Sequence[Path]) -> Claims:
    """From label files that lie beside a recording and are named after it."""
    owners: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for path in recordings:
        for name in (path.name, path.stem):
            owners[path.parent, f"./{name.casefold()}"].append(path)
    sidecars = {
        path: owners[parent, name]
        for parent in dict.fromkeys(path.parent for path in recordings)
        for path in sorted(parent.iterdir())
        if _may_hold_labels(path) and (parent, name := recording_beside(path).casefold()) in owners
    }
    claims = Claims()
    for table in _label_tables(sidecars, claims.notes):
        # Raven names a table that spans several files after the first of them.
        several = len({entry.file for entry in table.entries}) > 1
        for entry in table.entries:
            name = entry.file.replace("\\", "/").rpartition("/")[2].casefold()
            meant = owners.get((table.path.parent, f"./{name}"), []) if several else None
            for recording in sidecars[table.path] if meant is None else meant:
                claims.add(table, entry, recording)
            claims.rows_outside += meant == []
    return claims.noted()


def _may_hold_labels(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$"))


def _label_tables(paths: Iterable[Path], notes: list[str]) -> Iterator[LabelTable]:
    others = []
    for path in paths:
        try:
            yield read_label_table(path)
        except HeaderError:
            others.append(path)  # Field notes, a detector's log or settings.
    if others:
        notes.append(f"{len(others)} files hold no labels in a known form, such as {others[0]}.")


def _below(entry: Entry, folder: Path) -> Entry:
    if not entry.file.startswith("./"):
        return entry
    return replace(entry, file=f"./{(folder / entry.file).as_posix()}")
