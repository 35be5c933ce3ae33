"""Paths as tables hold them: text, perhaps from another machine."""

import re
from unicodedata import normalize


def joined(*parts: str) -> str:
    """A path from folder and file cells. Empty without a file; an absolute part starts afresh."""
    path = ""
    for part in filter(None, parts):
        path = part if not path or is_absolute(part) else f"{path}/{part}"
    return path if parts[-1] else ""


def is_absolute(path: str) -> bool:
    return re.match(r"[A-Za-z]:|[\\/]", path) is not None


def path_parts(path: str) -> tuple[str, ...]:
    """Its names, with no regard to case, kind of slash or how accents are stored."""
    names = normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return tuple(name.strip() for name in names if name not in ("", "."))
