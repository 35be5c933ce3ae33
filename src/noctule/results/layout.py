"""The settings that name and place recordings. Changing them never needs the audio again."""

import hashlib
import json
import sqlite3
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from noctule.audio import Place, Position, Recording, parse_zone
from noctule.results.origins import Naming, Origin, name_roots, outermost
from noctule.results.passes import DEFAULT_PASS_GAP_S
from noctule.results.values import printable
from noctule.tables.deployments import Deployment, Placement, place, read_deployments


@dataclass(frozen=True)
class DeploymentsTable:
    """The user's table. The store keeps the file itself, as the original may move."""

    suffix: str
    content: bytes
    rows: tuple[Deployment, ...]

    @classmethod
    def read(cls, path: Path) -> DeploymentsTable:
        rows = read_deployments(path)
        return cls(path.suffix, path.read_bytes(), rows)

    @staticmethod
    @lru_cache(maxsize=1)
    def restore(suffix: str, content: bytes) -> DeploymentsTable:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"deployments{suffix}")
            path.write_bytes(content)
            return DeploymentsTable.read(path)


@dataclass(frozen=True)
class Layout:
    """What applies to every recording in a results folder."""

    roots: tuple[str, ...] = ()
    """The folders classified, with forward slashes. None lies inside another."""
    table: DeploymentsTable | None = None
    zone: str | None = None
    pass_gap_s: float = DEFAULT_PASS_GAP_S
    namings: Mapping[str, Naming] = field(default_factory=dict)
    """For each root, and each former root inside one, whose sites stay as they were."""

    def __post_init__(self) -> None:
        if not self.namings:  # Format 1 kept none.
            object.__setattr__(self, "namings", name_roots(self.roots, {}, look=False))

    def with_roots(self, roots: Iterable[str]) -> Layout:
        """The layout for these roots, in which those that it had keep their names and sites."""
        roots = outermost(roots)
        kept = {
            folder: naming
            for folder, naming in self.namings.items()
            if any(PurePosixPath(folder).is_relative_to(root) for root in roots)
        }
        settled = {root: self.namings[root] for root in self.roots}
        return replace(self, roots=roots, namings=kept | name_roots(roots, settled))

    def with_root_moved(self, old: str, new: str) -> Layout:
        """The layout once a root has another path."""
        moved = {
            Path(new, Path(folder).relative_to(old)).as_posix(): naming
            for folder, naming in self.namings.items()
            if Path(folder).is_relative_to(old)
        }
        roots = outermost({*self.roots, new} - {old})
        return replace(self, roots=roots, namings={**moved, **self.namings}).with_roots(roots)

    @property
    def deployments(self) -> tuple[Deployment, ...]:
        return self.table.rows if self.table else ()

    @cached_property
    def key(self) -> str:
        """Changes whenever a recording's name, site or night might."""
        digest = hashlib.sha256(json.dumps([sorted(self._prefixes.items()), self.zone]).encode())
        digest.update(self.table.content if self.table else b"")
        return digest.hexdigest()[:8]

    def name_of(self, path: str) -> str:
        """A file's name in tables: its path within its root, after the root's prefix."""
        prefix, inner = _nearest(self._prefixes, path)
        return printable((prefix or "") + inner)

    def root_of(self, path: str) -> str | None:
        return next((root for root in self.roots if PurePosixPath(path).is_relative_to(root)), None)

    def origin_of(self, path: str) -> Origin:
        """The origin of a recording that is first found at this path."""
        naming, inner = _nearest(self._folders, path)
        origin = naming.origin(path, inner) if naming else Origin(path, PurePosixPath(path).name)
        return Origin(path, printable(origin.file))

    def place(self, recording: Recording, origin: Origin) -> Placement:
        """A recording's site, position and night.

        It is placed as if still at its origin, unless the table covers it where it is now.
        """
        path = recording.path.as_posix()
        if path != origin.path:
            if self.table and (placed := self.place(recording, self.origin_of(path))).deployment:
                return placed
            recording = replace(recording, path=Path(origin.path))
        return place(recording, origin.file, self.deployments, self.zone)

    def evidence_of_place(
        self, position: Position | None, deployment_line: int | None, offset: timedelta | None
    ) -> Place:
        """For a placed recording, whose own timestamp has this UTC ``offset``."""
        zone = self._zones.get(deployment_line) or (parse_zone(self.zone) if self.zone else None)
        return Place(position, zone, offset)

    @cached_property
    def _zones(self) -> dict[int | None, tzinfo | None]:
        return {row.line: row.zone for row in self.deployments}

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        return {root.rstrip("/"): self.namings[root].prefix for root in self.roots}

    @cached_property
    def _folders(self) -> dict[str, Naming]:
        return {folder.rstrip("/"): naming for folder, naming in self.namings.items()}

    def save(self, database: sqlite3.Connection) -> None:
        save_settings(
            database,
            roots=json.dumps(self.roots),
            namings=json.dumps(self.namings),
            zone=self.zone,
            pass_gap_s=self.pass_gap_s,
            deployments_suffix=self.table and self.table.suffix,
            deployments=self.table and self.table.content,
        )

    @classmethod
    def load(cls, database: sqlite3.Connection) -> Layout:
        saved = load_settings(database)
        if "roots" not in saved:
            return cls()
        table = None
        if saved["deployments"] is not None:
            table = DeploymentsTable.restore(saved["deployments_suffix"], saved["deployments"])
        roots = tuple(json.loads(saved["roots"]))
        namings = {
            root: Naming(*each) for root, each in json.loads(saved.get("namings", "{}")).items()
        }
        return cls(roots, table, saved["zone"], saved["pass_gap_s"], namings)


def _nearest[Value](folders: Mapping[str, Value], path: str) -> tuple[Value | None, str]:
    """The value of the innermost folder that holds a path, and the path within that folder."""
    folder = path
    while "/" in folder:
        folder = folder.rpartition("/")[0]
        if folder in folders:
            return folders[folder], path[len(folder) + 1 :]
    return None, path


def saved_species(settings: Mapping[str, Any]) -> str | list[str] | None:
    """From `load_settings`: the species as they were given, or None."""
    return json.loads(settings.get("species") or "null")


def load_settings(database: sqlite3.Connection) -> dict[str, Any]:
    return dict(database.execute("SELECT name, value FROM settings"))


def save_settings(database: sqlite3.Connection, **values: object) -> None:
    database.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", values.items())
