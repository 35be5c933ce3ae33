"""One recording, described from its headers."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from noctule.audio import flac, refusals, triggered
from noctule.audio.metadata import CHUNKS, audiomoth, gather
from noctule.audio.metadata.fields import Metadata, Position
from noctule.audio.riff import Riff
from noctule.audio.samples import (
    MAX_RATE_HZ,
    MIN_RATE_HZ,
    DamagedError,
    InMemory,
    Samples,
    Storage,
    Stretch,
)
from noctule.audio.wav import Pcm, parse_format
from noctule.errors import NoctuleError, RecordingError

_SHORT_SAMPLES = 2**22


@dataclass(frozen=True, slots=True)
class Recording:
    """A file of sound. The rate and duration are true values, whatever the header declares."""

    path: Path
    sample_rate_hz: int
    frames: int
    channels: int = 1
    time_expansion: float = 1
    timestamp: datetime | None = None
    """The start as recorded; it has a zone only if the file gives one."""
    position: Position | None = field(default=None, repr=False)
    device: str | None = None
    """The detector's model and serial number, as far as they are known."""
    manual_ids: tuple[str, ...] = ()
    auto_ids: tuple[str, ...] = ()
    serial: str | None = None
    warnings: tuple[str, ...] = ()
    """Oddities that did not stop the file being read."""
    storage: Storage = field(default_factory=flac.Flac, repr=False)
    make: str | None = None
    model: str | None = None
    temperature_c: float | None = None
    """From an outside sensor if there was one; most detectors measure inside their case."""
    file: FileIO | None = field(default=None, repr=False, compare=False)
    """If `describe` was given the file already open, all reading goes through that."""

    @property
    def duration_s(self) -> float:
        return self.frames / self.sample_rate_hz

    @property
    def header_rate_hz(self) -> int:
        """The rate at which other programs play the file."""
        return round(self.sample_rate_hz / self.time_expansion)

    @property
    def has_lost_zone(self) -> bool:
        """Whether it is from an AudioMoth, whose clock is often on UTC, and states no zone."""
        is_bare = self.timestamp is not None and self.timestamp.tzinfo is None
        return is_bare and (self.device or "").startswith(audiomoth.MODEL)

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        """The frames that were recorded: all of them, but for the gaps in a triggered file."""
        if isinstance(self.storage, triggered.Triggered):
            return self.storage.stretches
        return ((0, self.frames),)

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        """The frames from ``start`` up to ``stop`` or the end, shaped (frames, channels).

        A 16-bit file gives int16 as stored; any other gives float32 between -1 and 1.
        """
        stop = self.frames if stop is None else min(stop, self.frames)
        if start < 0 or stop < 0:
            raise ValueError(f"frames {start} to {stop} begin before {self.path} does")
        if start >= stop:
            start = stop = 0
        with as_recording_error(self.path):
            return self.storage.read(self.file or self.path, start, stop)

    def cached(self) -> Recording:
        """The same recording reading its file only once, if it is short and has no gaps."""
        if self.frames * self.channels > _SHORT_SAMPLES or self.stretches != ((0, self.frames),):
            return self
        load = partial(self.storage.read, self.file or self.path, 0, self.frames)
        return replace(self, storage=InMemory(load))


class _Header(NamedTuple):
    rate_hz: int
    channels: int
    frames: int
    storage: Storage
    chunks: dict[bytes, bytes]


@contextmanager
def as_recording_error(path: Path) -> Iterator[None]:
    """Turn a failure to read ``path`` into a `RecordingError` that names it."""
    try:
        yield
    except DamagedError as error:
        raise RecordingError(path, str(error)) from error
    except OSError as error:
        raise RecordingError(
            path,
            f"it cannot be read ({error.strerror}). "
            "Check that its drive is connected and that you have permission to open it.",
        ) from error


def check_time_expansion(factor: float | None) -> None:
    if factor is not None and not 1 <= factor <= MAX_RATE_HZ:  # NaN fails too
        raise NoctuleError(f"A time expansion of {factor:g} is impossible; 10 is usual.")


def describe(
    path: str | Path, time_expansion: float | None = None, file: FileIO | None = None
) -> Recording:
    """Read a file's headers, name and companion file, whatever its sample rate.

    ``time_expansion`` overrides the file's own factor, unless the file is plainly in real time.
    ``file`` is from `open_file`, for a caller that will keep it open while it reads.
    """
    check_time_expansion(time_expansion)
    path = path if isinstance(path, Path) else Path(path)
    with nullcontext(file) if file else open_file(path) as source, as_recording_error(path):
        header, warnings = _read_header(source)
        if not header.frames:
            raise DamagedError("it has a header but no sound, as after a flat battery. Remove it.")
        metadata = gather(path, header.chunks, header.rate_hz, header.frames)
        frames, storage = header.frames, header.storage
        if isinstance(storage, Pcm) and _may_have_gaps(path, storage, metadata):
            storage = triggered.restore_gaps(source, storage, frames)
            frames = storage.frames
    factor = _expansion(header.rate_hz, metadata, time_expansion)
    if metadata.time_expansion not in (None, 1, factor):
        warnings.append(
            f"It states a time expansion of {metadata.time_expansion:g}, but {factor} is used. "
            "If that is wrong, give the right factor with --time-expansion, or leave it out."
        )
    return Recording(
        path=path,
        sample_rate_hz=round(header.rate_hz * factor),
        frames=frames,
        channels=header.channels,
        time_expansion=factor,
        timestamp=metadata.timestamp,
        position=metadata.position,
        device=" ".join(filter(None, (metadata.model or metadata.make, metadata.serial))) or None,
        manual_ids=metadata.manual_ids,
        auto_ids=metadata.auto_ids,
        serial=metadata.serial,
        warnings=(*warnings, *metadata.warnings),
        storage=storage,
        make=metadata.make,
        model=metadata.model,
        temperature_c=metadata.temperature_c,
        file=file,
    )


def open_recording(path: str | Path, time_expansion: float | None = None) -> Recording:
    """Describe a file, and refuse it unless its true rate suits bat calls.

    ``time_expansion`` is the factor by which it was slowed, if the file does not say.
    """
    recording = describe(path, time_expansion)
    require_bat_rate(recording)
    return recording


def require_bat_rate(recording: Recording) -> None:
    rate_hz, factor = recording.sample_rate_hz, recording.time_expansion
    if MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        return
    if factor > 1:
        reason = (
            f"a time expansion of {factor} makes its sample rate {rate_hz} Hz, outside the "
            f"{MIN_RATE_HZ} to {MAX_RATE_HZ} Hz that can be used. "
            "Give the right factor with --time-expansion."
        )
    elif rate_hz > MAX_RATE_HZ:
        reason = f"it is sampled at {rate_hz} Hz. Resample a copy to {MAX_RATE_HZ} Hz or less."
    elif (recording.device or "").startswith("AudioMoth") and rate_hz in audiomoth.RATES_HZ:
        reason = (
            f"the AudioMoth sampled it at {rate_hz} Hz in real time, too slowly for bat calls, so "
            f"--time-expansion does not apply. Set it to {MIN_RATE_HZ} Hz or more; 384000 is best."
        )
    else:
        reason = (
            f"it is sampled at {rate_hz} Hz, too slowly for bat calls, and states no time "
            "expansion. If it was slowed, give the factor, as in --time-expansion 10; "
            f"otherwise record at {MIN_RATE_HZ} Hz or more."
        )
    raise RecordingError(recording.path, reason)


def open_file(path: Path) -> FileIO:
    """Open a file for `describe`, unless its name or its kind shows that it is no recording."""
    with as_recording_error(path):
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            os.scandir(path).close()  # Raises the reason, if this folder cannot be listed.
        if not stat.S_ISREG(mode):
            raise DamagedError("it is not an ordinary file. Give a WAV or FLAC file.")
        if reason := refusals.by_suffix(path.suffix[1:].lower()):
            raise DamagedError(reason)
        return FileIO(path)


def _read_header(source: FileIO) -> tuple[_Header, list[str]]:
    size = source.seek(0, os.SEEK_END)
    source.seek(0)
    file = Riff(source, size)
    if file.is_wav:
        return _wav_header(source, file), file.warnings
    if flac.is_flac(file):
        return _Header(*flac.open_flac(source, file), flac.wav_chunks(file)), file.warnings
    raise DamagedError(refusals.by_contents(file.head))


def _wav_header(source: FileIO, file: Riff) -> _Header:
    chunks = file.chunks()
    audio = next((chunk for chunk in chunks if chunk.name == b"data"), None)
    if audio is None:
        raise DamagedError(
            "its header is cut short or damaged, and no sound can be found. "
            "Copy it again from the card, or remove it."
        )
    metadata = {
        chunk.name: chunk
        for chunk in chunks
        if chunk.name in CHUNKS and (chunk.name != b"LIST" or file.at(chunk.offset, 4) == b"INFO")
    }
    contents = {name: file.contents(chunk) for name, chunk in metadata.items()}
    rate_hz, pcm = parse_format(contents.get(b"fmt ", b""), audio.offset)
    frames = audio.size // pcm.frame_bytes
    if pcm.is_float and frames:
        pcm = pcm.with_scale_found(source, frames)
    return _Header(rate_hz, pcm.channels, frames, pcm, contents)


def _may_have_gaps(path: Path, pcm: Pcm, metadata: Metadata) -> bool:
    if (pcm.channels, pcm.width) != (1, 2) or audiomoth.is_expanded_name(path.name):
        return False
    return metadata.is_triggered or audiomoth.is_triggered_name(path.name)


def _expansion(header_rate_hz: int, metadata: Metadata, given: float | None) -> float:
    """The user's factor, else the file's, skipping any that would give an impossible rate."""
    for factor in (None if metadata.is_real_time else given, metadata.time_expansion):
        if factor and (header_rate_hz < MIN_RATE_HZ or header_rate_hz * factor <= MAX_RATE_HZ):
            return int(factor) if factor % 1 == 0 else factor  # so that tables show 10, not 10.0
    return 1
