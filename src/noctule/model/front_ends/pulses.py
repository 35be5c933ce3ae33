"""The default front end: one small, sharp picture of each sound, and nothing in between."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from threading import get_ident
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import SerializerFunctionWrapHandler, model_serializer

from noctule.audio import MIN_RATE_HZ
from noctule.audio.sound import Sound
from noctule.model.front_ends.compiled import Kernel
from noctule.model.front_ends.gate import Gate
from noctule.model.front_ends.kernels.arguments import Indices, Spectrogram, Waveform
from noctule.model.front_ends.kernels.constants import (
    CHUNK,
    CONTEXT_FEATURES,
    OUTLINE,
    ROWS_PER_BAND,
    SEQUENCE_GAP_S,
    SURROUNDINGS,
)
from noctule.model.front_ends.onsets import OnsetDetector, between_onsets
from noctule.model.front_ends.patches import PatchCutter
from noctule.model.front_ends.settings import OnsetSettings, PatchSettings
from noctule.model.front_ends.spectra import Floats, waveform

_ONSETS, _PATCH = OnsetSettings(), PatchSettings()

OFFSETS_MS = np.array(_PATCH.offsets_ms, np.float32)
ROWS, RANGE_DB = _PATCH.rows, _PATCH.range_db
LEAST_RANGE, LOWEST_LEVEL = _PATCH.least_range, _PATCH.lowest_level
"""The default `PatchSettings`, for which the pulse network and its augmentations are written."""
SEQUENCE_PULSES = 16

_SHORTEST_S = 0.004
_BLOCK_S = 8.0
_MARGIN_S = 0.128
_kernel = cache(Kernel)


@dataclass(frozen=True, slots=True)
class Pulses:
    """The sounds in one block of one channel. A pulse may be a call, an echo or a noise."""

    patches: Floats
    """(pulses, frames, rows): level above the background, scaled from 0 to 1."""
    time_s: NDArray[np.float64]
    onset_hz: Floats
    """Where the sound rose most."""
    peak_db: Floats
    """The patch's highest level above the background."""
    power: Floats
    """The patches before the background was taken out, for measuring calls."""
    floor: Floats
    """(pulses, rows)"""
    frames: Indices
    bands: Indices
    """Each pulse's place in ``spectrogram``."""
    spectrogram: Spectrogram
    samples: Waveform
    sample_rate_hz: int
    channel: int
    outline: Floats | None = None
    """Of each pulse's surroundings, from a front end with a gate."""

    def __len__(self) -> int:
        return len(self.time_s)

    def sustained(self) -> NDArray[np.bool_]:
        """Low whistles that outlast any bat's call. A rat's begins just like a noctule's.

        A network that reads no outline cannot see this for itself.
        """
        found = np.empty(len(self), bool)
        _kernel("find_whistles")(self.spectrogram, self.frames, self.bands, self.onset_hz, found)
        return found

    def context(self) -> Floats:
        """Each pulse's loudness, rhythm and any outline: what a patch alone cannot show."""
        features = np.empty((len(self), CONTEXT_FEATURES), np.float32)
        _kernel("describe_context")(RANGE_DB, self.time_s, self.peak_db, self.onset_hz, features)
        return features if self.outline is None else np.concatenate([features, self.outline], 1)

    def inputs(self, lengths: list[int]) -> tuple[Floats, Floats, Indices, Indices]:
        """For the network, in sequences of these lengths."""
        return self.patches, self.context(), *pack(lengths)


def surroundings(spectrogram: Spectrogram, frames: Indices, bands: Indices) -> Floats:
    """What the gate reads of each onset."""
    features = np.zeros((len(frames), SURROUNDINGS), np.float32)
    _kernel("describe_surroundings")(spectrogram, frames, bands, features)
    return features


def sequence_lengths(time_s: NDArray[np.float64], most: int = SEQUENCE_PULSES) -> list[int]:
    """Cut pulses into sequences at long silences, and long runs into near-equal parts."""
    gaps = enumerate(pairwise(time_s.tolist()), 1)
    breaks = [at for at, (before, after) in gaps if after - before > SEQUENCE_GAP_S]
    lengths = []
    for first, last in zip([0, *breaks], [*breaks, len(time_s)], strict=True):
        parts = -((first - last) // most)
        lengths += [(last - first + part) // parts for part in range(parts)]
    return lengths


def pack(lengths: list[int] | NDArray[np.intp]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each sequence's pulses, padded with -1, and each pulse's place in that table."""
    width, members, slots = max(lengths), [], list[int]()
    for row, length in enumerate(lengths):
        members.append([*range(len(slots), len(slots) + length), *[-1] * (width - length)])
        slots += range(row * width, row * width + length)
    return np.array(members, np.int64), np.array(slots, np.int64)


@dataclass(frozen=True)
class PulseFrontEnd:
    """Turns sound into `Pulses`. A model's card holds these fields."""

    kind: Literal["pulses"] = "pulses"
    low_hz: float = 8_000
    high_hz: float = 220_000
    threshold_db: float = 7.3
    """The rise over its band's past that makes a sound a pulse."""
    pulses_per_chunk: int = 7
    """The most pulses kept of each quarter of a second: the strongest."""
    onsets: OnsetSettings = _ONSETS
    patch: PatchSettings = _PATCH
    # These two stay out of the repr, which marks the evidence that results of format 2 hold.
    sequence_pulses: int = field(default=SEQUENCE_PULSES, repr=False)
    """The most pulses that the network hears together."""
    gate: Gate | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not (0 < self.low_hz < self.high_hz < np.inf and self.bands_hz[0] < MIN_RATE_HZ / 3):
            raise ValueError(f"{self.low_hz} to {self.high_hz} Hz is no band for bats")
        if not 0 < self.pulses_per_chunk <= CHUNK:
            raise ValueError(f"pulses_per_chunk is {self.pulses_per_chunk}, not 1 to {CHUNK}")
        if not 0 < self.sequence_pulses <= CHUNK:
            raise ValueError(f"sequence_pulses is {self.sequence_pulses}, not 1 to {CHUNK}")

    @model_serializer(mode="wrap")
    def _without_default_settings(self, serialise: SerializerFunctionWrapHandler) -> Any:
        """A card's JSON goes into its model's digest, and format 1 cards have no settings."""
        usual = {"onsets": self.onsets == _ONSETS, "patch": self.patch == _PATCH}
        usual |= {"sequence_pulses": self.sequence_pulses == SEQUENCE_PULSES, "gate": not self.gate}
        return {name: value for name, value in serialise(self).items() if not usual.get(name)}

    @cached_property
    def rows_hz(self) -> tuple[float, ...]:
        """By default about 1 kHz apart where most bats call, widening to 10 kHz at the top."""
        u = np.linspace(0, 1, self.patch.rows)
        warp = sum(weight * u**power for weight, power in self.patch.warp)
        return tuple(np.asarray(self.low_hz + (self.high_hz - self.low_hz) * warp).tolist())

    @property
    def bands_hz(self) -> tuple[float, ...]:
        """The coarse spectrogram's bands."""
        return self.rows_hz[ROWS_PER_BAND - 1 :: ROWS_PER_BAND]

    @property
    def is_world(self) -> bool:
        """Whether it feeds a `WorldNetwork`, which reads the outline that the gate makes of each
        pulse's surroundings, and says where its call lies."""
        return self.gate is not None

    @property
    def context_features(self) -> int:
        return CONTEXT_FEATURES + (OUTLINE if self.is_world else 0)

    def inputs(self, pulses: Pulses) -> tuple[Floats, Floats, Indices, Indices]:
        """For the network."""
        return pulses.inputs(sequence_lengths(pulses.time_s, self.sequence_pulses))

    def blocks(self, sound: Sound) -> Iterator[Pulses]:
        """Stream the pulses of each channel, a few seconds at a time."""
        return (pulses for block in self.scan(sound) if (pulses := block.pulses()))

    def scan(self, sound: Sound) -> Iterator[Block]:
        """Stream the onsets of each channel, a few seconds at a time, with no patch cut yet."""
        rate = sound.sample_rate_hz
        detector, cutter = _stages(self, rate, get_ident())
        if sound.frames < max(_SHORTEST_S * rate, detector.window, cutter.window):
            return
        count = max(1, round(sound.frames / rate / _BLOCK_S))
        margin = round(_MARGIN_S * rate)
        for index in range(count):
            start, stop = index * sound.frames // count, (index + 1) * sound.frames // count
            first = max(0, start - margin)
            read = sound.read(first, min(stop + margin, sound.frames))
            own = (detector.frame_from(start - first), detector.frame_from(stop - first))
            for channel in range(read.shape[1]):
                samples = waveform(read[:, channel])
                place = (rate, channel, first, own)
                yield Block(
                    self.gate, cutter, detector.bands_hz, samples, *place, *detector(samples)
                )


@lru_cache(maxsize=16)
def _stages(
    front_end: PulseFrontEnd, sample_rate_hz: int, thread: int
) -> tuple[OnsetDetector, PatchCutter]:
    rules = (
        front_end.onsets,
        front_end.bands_hz,
        front_end.threshold_db,
        front_end.pulses_per_chunk,
    )
    detector = OnsetDetector(*rules, sample_rate_hz, 1.5 * _BLOCK_S + 2 * _MARGIN_S)
    audible_hz = front_end.bands_hz[: detector.audible_bands]
    return detector, PatchCutter(front_end.patch, front_end.rows_hz, audible_hz, sample_rate_hz)


class Block(NamedTuple):
    """A few seconds of one channel, and the onsets in them."""

    gate: Gate | None
    cutter: PatchCutter
    bands_hz: Floats
    samples: Waveform
    sample_rate_hz: int
    channel: int
    first: int
    """Where ``samples`` begin in the sound."""
    own: tuple[int, int]
    """The frames that are not in a margin shared with the next or last block."""
    spectrogram: Spectrogram
    frames: Indices
    bands: Indices

    def pulses(self) -> Pulses | None:
        """A patch at each onset that passes the gate, if there is any."""
        return self._cut(self.frames, self.bands, gated=True)

    def background(self) -> Pulses | None:
        """Patches where nothing starts, to show training what no bat looks like."""
        return self._cut(*between_onsets(self.spectrogram, self.frames), gated=False)

    def _cut(self, frames: Indices, bands: Indices, *, gated: bool) -> Pulses | None:
        kept, spectrogram = slice(*frames.searchsorted(self.own).tolist()), self.spectrogram
        frames, bands, outline = frames[kept], bands[kept], None
        if self.gate and len(frames):
            features = surroundings(spectrogram, frames, bands)
            passed = self.gate.passed(features) if gated else np.arange(len(frames))
            frames, bands, outline = frames[passed], bands[passed], features[passed, :OUTLINE]
        if not len(frames):
            return None
        patches, peak_db, power, floor = self.cutter(self.samples, spectrogram, frames)
        centres = frames * spectrogram.hop + (self.first + spectrogram.window // 2)
        return Pulses(
            patches,
            centres / self.sample_rate_hz,
            self.bands_hz[bands],
            peak_db,
            power,
            floor,
            frames,
            bands,
            spectrogram,
            self.samples,
            self.sample_rate_hz,
            self.channel,
            outline,
        )
