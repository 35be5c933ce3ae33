"""How paths, names and lists of labels are kept in the database."""

import os
from pathlib import Path

LABEL_SEPARATOR = "; "


def pack_path(path: Path | str) -> bytes:
    """A path as the database keeps it: the same on every system, with forward slashes."""
    return (path if isinstance(path, str) else path.as_posix()).encode("utf-8", "surrogatepass")


def unpack_path(packed: bytes) -> str:
    return packed.decode("utf-8", "surrogatepass")


def within(folder: str) -> tuple[bytes, bytes]:
    """The bounds, for SQL's BETWEEN, of the packed paths inside a folder."""
    start = pack_path(folder.rstrip("/") + "/")
    return start, start + b"\xff"


def carried(path: str, saved_in: bytes | None, folder: Path) -> Path | None:
    """Where a path is now, if it was moved or copied along with the results folder."""
    if saved_in is None or saved_in == pack_path(folder):
        return None
    try:
        now = Path(os.path.normpath(folder / os.path.relpath(path, unpack_path(saved_in))))
        return now if now != Path(path) and now.exists() else None
    except OSError, ValueError:  # On Windows, the two may have been on different drives.
        return None


def printable(text: str) -> str:
    """Text that may quote a file name, with any bytes that are not text escaped."""
    return text.encode("utf-8", "backslashreplace").decode()


def split_labels(joined: str) -> tuple[str, ...]:
    return tuple(joined.split(LABEL_SEPARATOR)) if joined else ()
