"""The files that a run was asked for, held in a temporary table so that memory stays flat."""

import os
import sqlite3
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from noctule.audio.finding import find_names, is_audio_name
from noctule.errors import NoctuleError
from noctule.progress import Progress
from noctule.results.database import holds_results
from noctule.results.origins import outermost
from noctule.results.rows import Stored
from noctule.results.values import pack_path, unpack_path, within

_PAGE = 1000
_DUE = "recording IS NULL OR stale"
_INODE_MASK = 2**48 - 1  # above this, NTFS counts how often a file's number was reused
_FINDING = "Finding recordings"
_EXPORTS = "/exports/"


class Task(NamedTuple):
    """One listed file."""

    path: str
    size: int
    modified_ns: int
    recording: int | None
    """The recording in the store that has this audio, if any."""
    earlier: Stored | None = None
    """That recording as stored, for a worker."""


class Scope:
    """The folders and files that the user named, less any that hold no recordings."""

    def __init__(self, paths: Sequence[Path], *, may_be_empty: bool = False) -> None:
        find_names(paths, is_audio_name)  # Refuses a path that does not exist.
        folders = {path.resolve() for path in paths if path.is_dir()}
        files = {path.parent.resolve() / path.name for path in paths if not path.is_dir()}
        self.empty = sorted(folder for folder in folders if not any(_recordings([folder])))
        folders.difference_update(self.empty)
        if not (folders or files or may_be_empty):
            raise NoctuleError(
                f"No recordings were found in {', '.join(map(str, paths)) or 'an empty list'}. "
                f"Give a folder of WAV or FLAC files, and check that its drive is connected."
            )
        self.paths = outermost(path.as_posix() for path in folders | files)
        self.roots = outermost(path.as_posix() for path in folders | {f.parent for f in files})
        self._named = {path.rstrip("/"): path for path in self.paths}

    def holder(self, path: str) -> str | None:
        """The named path that is, or holds, this one."""
        while path not in self._named:
            path, slash, _ = path.rpartition("/")
            if not slash:
                return None
        return self._named[path]

    def holds(self, packed: bytes) -> bool:
        """Whether a path, as the database keeps it, is among those named or within one."""
        return self.holder(unpack_path(packed)) is not None

    def require_connected(self, path: str) -> None:
        """Stop the run if this file is gone because its whole drive is."""
        if os.path.lexists(path):
            return
        holder = Path(self.holder(path) or path)
        folder = holder.parent if holder == Path(path) else holder
        try:
            connected = any(folder.iterdir())
        except OSError:
            connected = False
        if not connected:
            raise NoctuleError(
                f"{folder} has disappeared: its drive may be unplugged. Finished work is saved. "
                f"Plug it in again, and the same command carries on."
            )


class Listing:
    """The table ``listed``. A file is due if it has no recording, or a stale one."""

    def __init__(self, database: sqlite3.Connection, scope: Scope, progress: Progress) -> None:
        self._database = database
        self.scope = scope
        self.files = 0
        database.create_function("in_scope", 1, scope.holds)
        database.execute(
            """CREATE TEMP TABLE listed (
                path BLOB PRIMARY KEY, size INTEGER, modified_ns INTEGER, inode INTEGER,
                recording INTEGER, stale INTEGER NOT NULL DEFAULT 0
            ) WITHOUT ROWID"""
        )
        database.execute("CREATE INDEX claims ON listed (recording) WHERE recording IS NOT NULL")
        found = map(_status, _recordings([Path(path) for path in scope.paths]))
        while page := list(islice(found, _PAGE)):
            database.execute("BEGIN")
            with database:
                self.files += database.executemany(
                    "INSERT OR IGNORE INTO listed VALUES (?, ?, ?, ?, NULL, 0)", page
                ).rowcount
            if len(page) == _PAGE:
                progress(_FINDING, self.files, self.files + _PAGE)
        if self.files >= _PAGE:
            progress(_FINDING, self.files, self.files)

    def tasks(self, where: str) -> Iterator[Task]:
        """The files that meet an SQL condition, by name. The table may change meanwhile."""
        query = f"""SELECT path, size, modified_ns, recording FROM listed
            WHERE path > ? AND ({where}) ORDER BY path LIMIT {_PAGE}"""
        last = b""
        while page := self._database.execute(query, (last,)).fetchall():
            last = page[-1][0]
            yield from (Task(unpack_path(path), *rest) for path, *rest in page)

    def due(self) -> Generator[Task]:
        yield from self.tasks(_DUE)

    def due_in_disk_order(self) -> Iterator[Task]:
        """Each folder's files by their numbers, which file systems give out as they write them."""
        execute = self._database.execute
        self._database.create_function("folder_of", 1, lambda path: path.rpartition(b"/")[0])
        execute(
            f"""CREATE TEMP TABLE due AS SELECT path, size, modified_ns, recording FROM listed
            WHERE {_DUE} ORDER BY folder_of(path), inode, path"""
        )
        query, done = f"SELECT * FROM due WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}", 0
        while page := execute(query, (done,)).fetchall():
            done += len(page)
            yield from (Task(unpack_path(path), *rest) for path, *rest in page)

    def due_size(self) -> tuple[int, int]:
        """How many files are due, and their bytes."""
        query = f"SELECT count(*), ifnull(sum(size), 0) FROM listed WHERE {_DUE}"
        return self._database.execute(query).fetchone()

    def claim(self, path: str, recording: int | None, *, stale: bool = False) -> None:
        self._database.execute(
            "UPDATE listed SET recording = ?, stale = ? WHERE path = ?",
            (recording, stale, pack_path(path)),
        )

    def claims_in(self, folder: str) -> tuple[int, int]:
        """How many of a folder's files are known and were not away, and their earliest run."""
        query = """SELECT count(*), min(run) FROM listed JOIN recordings AS r ON r.id = recording
            WHERE listed.path BETWEEN ? AND ? AND NOT away"""
        return self._database.execute(query, within(folder)).fetchone()


def _recordings(paths: Sequence[Path]) -> Iterator[str]:
    """Copies exported into a results folder are left out, unless asked for by name."""
    named = tuple(f"{path.as_posix()}/" for path in paths if _EXPORTS in f"{path.as_posix()}/")
    is_results: Callable[[str], bool] = lru_cache(lambda folder: holds_results(Path(folder)))
    for folder, names in find_names(paths, is_audio_name):
        start = folder.as_posix().rstrip("/") + "/"
        above, exported, _ = start.rpartition(_EXPORTS)
        for name in names:
            if not exported or not is_results(above) or f"{start}{name}/".startswith(named):
                yield start + name


def _status(path: str) -> tuple[bytes, int, int, int]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:  # Opening it will fail too, and give the reason.
        return pack_path(path), -1, -1, 0
    return pack_path(path), status.st_size, status.st_mtime_ns, status.st_ino & _INODE_MASK
