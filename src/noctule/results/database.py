"""Opening and locking the database, with its errors in plain words."""

import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from noctule.errors import NoctuleError
from noctule.results.upgrading import FORMAT_VERSION, format_of, upgrade

DATABASE_NAME = "results.sqlite"
_WAIT_FOR_WRITER_S = 60
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM)


def holds_results(folder: Path) -> bool:
    """Whether ``classify`` has written to this folder."""
    return (folder / DATABASE_NAME).is_file()


@contextmanager
def connect(folder: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Open a results folder's database, upgrading an older format.

    Statements commit at once, outside `transaction`. A read-only folder opens for reading.
    """
    path = folder / DATABASE_NAME
    if not create and not holds_results(folder):
        raise _no_results(folder)
    try:
        with closing(_open(path, create=True) if create else _open_existing(path)) as database:
            yield database
    except sqlite3.DatabaseError as error:
        if explained := _explain(path, error):
            raise explained from error
        raise


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Save everything done inside, or nothing."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


@contextmanager
def lock(path: Path, wait_s: float, refusal: str) -> Iterator[None]:
    """Hold an empty file against other processes. The system frees it if this one is killed."""
    try:
        with closing(sqlite3.connect(path, timeout=wait_s, isolation_level=None)) as held:
            try:
                held.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise NoctuleError(f"{path.parent}: {refusal}") from None
                raise
            yield
    except sqlite3.DatabaseError as error:
        raise _explain(path.parent, error) or error from None


def _open(path: Path, *, create: bool = False) -> sqlite3.Connection:
    database = _connection(path)
    try:
        version = format_of(database)
        if version > FORMAT_VERSION:
            raise NoctuleError(
                f"{path}: written by a newer Noctule (results format {version}; this one "
                f"reads format {FORMAT_VERSION}). Upgrade Noctule to open it."
            )
        if version == 0:
            if not create:
                raise _no_results(path.parent)
            if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise NoctuleError(
                    f"{path}: belongs to another program. Choose another --out folder."
                )
            # A write-ahead log lets reviews be read and saved while a run is writing.
            database.execute("PRAGMA journal_mode = WAL")
        if version < FORMAT_VERSION:
            with transaction(database):
                upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def _open_existing(path: Path) -> sqlite3.Connection:
    if os.access(path, os.W_OK):
        try:
            return _open(path)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
                raise
    # Even to read, SQLite writes beside a database, unless told that nothing will change it.
    log = path.with_name(f"{path.name}-wal")
    if not log.exists():
        database = _connection(path, "?immutable=1")
        if format_of(database) == FORMAT_VERSION:
            return database
        database.close()
    files = tuple((file, file.stat().st_mtime_ns) for file in (path, log) if file.exists())
    database = _open(Path(_private_copy(files).name, DATABASE_NAME))
    database.execute("PRAGMA query_only = ON")
    return database


@cache
def _private_copy(files: tuple[tuple[Path, int], ...]) -> tempfile.TemporaryDirectory[str]:
    """A copy to upgrade, or to replay a log in, which lasts until this process ends.

    ``files`` come with their modification times, so that changed ones are copied afresh.
    """
    folder = tempfile.TemporaryDirectory(prefix="noctule-", ignore_cleanup_errors=True)
    for file, _ in files:
        shutil.copyfile(file, Path(folder.name, file.name))
    return folder


def _connection(path: Path, options: str = "") -> sqlite3.Connection:
    # SQLite's URIs have no host, so a Windows share goes in the path: file:////server/share.
    uri = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri()) + options
    return sqlite3.connect(
        uri if options else path,
        timeout=_WAIT_FOR_WRITER_S,
        isolation_level=None,
        check_same_thread=False,
        uri=bool(options),
    )


def _no_results(folder: Path) -> NoctuleError:
    return NoctuleError(
        f"{folder}: holds no results. Give the folder that followed --out in `noctule classify`."
    )


def _explain(path: Path, error: sqlite3.DatabaseError) -> NoctuleError | None:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return NoctuleError(
            f"{path}: could not be saved or read ({error}). The disk may be full or unplugged. "
            f"Everything saved so far is safe: put that right, and the same command carries on."
        )
    if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
        return NoctuleError(
            f"{path}: is damaged, or is not Noctule's ({error}). "
            f"Restore it from a backup, or classify again into another folder."
        )
    if code in _CANNOT_WRITE:
        return NoctuleError(
            f"{path}: cannot be changed ({error}). To classify or review, copy the results "
            "to a folder that you may write to."
        )
    if code == sqlite3.SQLITE_BUSY:
        return NoctuleError(f"{path}: another program is changing it. Close that, and try again.")
    return None
