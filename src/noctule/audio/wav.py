"""Uncompressed samples in a WAV file."""

import struct
from dataclasses import dataclass, replace

import numpy as np

from noctule.audio.samples import INT16_SCALE, DamagedError, Samples, Source, opened

MAX_CHANNELS = 64
INTEGER, FLOAT = 1, 3

_EXTENSIBLE = 0xFFFE
_WIDTHS = {INTEGER: (1, 2, 3, 4), FLOAT: (4, 8)}


@dataclass(frozen=True, slots=True)
class Pcm:
    """Interleaved samples of ``width`` bytes each, beginning ``offset`` bytes into the file."""

    offset: int
    channels: int
    width: int
    is_float: bool = False
    full_scale: float = 1.0

    @property
    def frame_bytes(self) -> int:
        return self.channels * self.width

    def read(self, source: Source, start: int, stop: int) -> Samples:
        raw = np.empty((stop - start) * self.frame_bytes, np.uint8)
        with opened(source) as file:
            file.seek(self.offset + start * self.frame_bytes)
            empty = raw.data
            while empty and (filled := file.readinto(empty)):
                empty = empty[filled:]
        if empty:
            raise DamagedError("it shrank while in use. Let any copying finish, and try again.")
        return self._decode(raw).reshape(-1, self.channels)

    def _decode(self, raw: Samples) -> Samples:
        if self.is_float:
            values = raw.view(f"<f{self.width}")
            values[~np.isfinite(values)] = 0
            values.clip(-self.full_scale, self.full_scale, out=values)
            values /= self.full_scale
            return values.astype(np.float32, copy=False)
        if self.width == 2:
            return raw.view("<i2")
        if self.width == 1:
            return (raw.astype(np.float32) - 128) / 128
        if self.width == 3:
            wide = np.zeros((raw.size // 3, 4), np.uint8)
            for byte in range(3):
                wide[:, byte + 1] = raw[byte::3]
            raw = wide
        values = raw.view("<i4").astype(np.float32)
        values *= 2.0**-31
        return values

    def with_scale_found(self, source: Source, frames: int) -> Pcm:
        """Set ``full_scale`` for a float file that holds 16-bit counts, as scripts often save."""
        counts = replace(self, full_scale=INT16_SCALE)
        for sixteenth in (8, *range(16)):  # The middle, unless the sound was padded with silence.
            start = frames * sixteenth // 16
            look = counts.read(source, start, min(frames, start + 1024))
            if look.any():
                return counts if np.abs(look).mean() * INT16_SCALE > 2 else self
        return self


def parse_format(fmt: bytes, audio_offset: int) -> tuple[int, Pcm]:
    """The rate that a ``fmt `` chunk declares, and the layout of the samples."""
    if len(fmt) < 16:
        raise DamagedError("its header is incomplete. Copy it again from the card.")
    encoding, channels, rate_hz, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", fmt)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(fmt[24:26], "little")
    if encoding not in _WIDTHS:
        raise DamagedError(
            f"its audio is compressed (WAV encoding {encoding}), which distorts calls. "
            "Use the detector's original file, or save it as uncompressed (PCM) WAV."
        )
    width = (bits + 7) // 8
    if bits > 16 and frame_bytes == 4 * channels and encoding == INTEGER:
        width = 4  # 24 bits kept in four bytes
    if not (rate_hz and 0 < channels <= MAX_CHANNELS and width in _WIDTHS[encoding]):
        raise DamagedError(
            f"its header is damaged: it claims {channels} channels of {bits} bits at {rate_hz} Hz "
            f"(up to {MAX_CHANNELS} channels are read). Copy it again from the card."
        )
    return rate_hz, Pcm(audio_offset, channels, width, encoding == FLOAT)


def pack_format(rate_hz: int, channels: int, width: int) -> bytes:
    frame_bytes = channels * width
    return struct.pack(
        "<HHIIHH", INTEGER, channels, rate_hz, rate_hz * frame_bytes, frame_bytes, 8 * width
    )
