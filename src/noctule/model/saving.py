"""Saving a model where the user asked, without losing any file that was there."""

import zipfile
from pathlib import Path

from noctule.audio import is_audio_name
from noctule.errors import NoctuleError
from noctule.files import keep_previous, require_replaceable
from noctule.model.card import ModelFile


def check_model_path(out: Path) -> None:
    """Raise unless ``out`` is free or holds a model. Call it before any slow work."""
    if out.is_dir() or is_audio_name(out.name):
        raise NoctuleError(f"{out}: --out names the model file to write, such as my.noctule.")
    require_replaceable(out, _is_model)


def save_model(file: ModelFile, out: Path) -> tuple[str, ...]:
    """Write ``file`` to ``out``. Return a note of where any earlier model there was kept."""
    check_model_path(out)
    previous = keep_previous(out)
    file.write(out)
    return (f"The previous model is kept as {previous}",) if previous else ()


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            # A results database holds a copy of its model, which zipfile finds too.
            return archive.getinfo("card.json").header_offset == 0
    except zipfile.BadZipFile, KeyError:
        return False
