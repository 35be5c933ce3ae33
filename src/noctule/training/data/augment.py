"""Data augmentation, limited to what can physically happen to a call. So there are no flips."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from noctule.model.front_ends import pulses
from noctule.model.front_ends.kernels import constants
from noctule.model.front_ends.windows import WindowFrontEnd
from noctule.training.data.batches import Batch
from noctule.training.hardware import upload

WEAK, STRONG = 0.5, 1.5

_OFFSETS_MS = pulses.OFFSETS_MS.astype(np.float32)
_GAPS_MS = np.pad(np.diff(_OFFSETS_MS), 1, "edge")
_LOG_PER_DB = float(np.log(10) / 10)  # the natural logarithm of a power ratio of 1 dB
_FLOOR_DB = float(10 * np.log10(pulses.LOWEST_LEVEL))
_MIN_RANGE_DB = float(10 * np.log10(pulses.LEAST_RANGE))
_NOISE_PATCHES = 512
_OUTLINE_JITTER = 0.08


class SequenceRandom:
    """Uniform random numbers for each spectrogram, shared by the pulses of one sequence."""

    def __init__(self, batch: Batch) -> None:
        spectrograms, self._sequences = batch.inputs[0], len(batch.present)
        self._sequence_of = torch.arange(len(spectrograms), device=spectrograms.device)
        if len(batch.inputs) > 1:
            members, slots = batch.inputs[2:]
            self._sequence_of.zero_()[: len(slots)] = slots // members.shape[1]

    def __call__(self, *shape: int) -> Tensor:
        drawn = torch.rand(self._sequences, *shape, device=self._sequence_of.device)
        return drawn[self._sequence_of]


def augment(
    batch: Batch, strength: float, front_end: pulses.PulseFrontEnd | WindowFrontEnd | None = None
) -> Batch:
    """Apply a random Doppler shift, microphone response and level to each sequence.

    ``strength`` 1 is about the difference between two detectors. Given a pulse ``front_end``,
    which fixes the patches' scales, it adds echoes, air absorption and background noise too.
    """
    rand, (spectrograms, *rest) = SequenceRandom(batch), batch.inputs
    if isinstance(front_end, pulses.PulseFrontEnd):
        with torch.autocast("cuda" if spectrograms.is_cuda else "cpu", enabled=False):
            changed, rest[0] = _propagate(spectrograms, rest[0], rand, strength, front_end)
    else:
        changed = _colour(_doppler(spectrograms, rand, strength), rand, strength)
    return replace(batch, inputs=(changed, *rest))


def recolour(batch: Batch, strength: float) -> Batch:
    """Change only levels, which leaves each call where it was: the microphone's response, and
    where along the call its energy lies, which is what a simulator knows least."""
    rand, (patches, context, *rest) = SequenceRandom(batch), batch.inputs
    knots = 0.7 * rand(1, 5, 10) + 0.3 * torch.rand_like(patches[:, None, :5, :10])
    emphasis = interpolate(knots, patches.shape[1:], mode="bilinear", align_corners=True)[:, 0]
    gain = 1 + 0.7 * strength * rand(1, 1) * (emphasis - 0.6)
    patches = _colour(patches, rand, 1.5 * strength).mul_(gain).clamp_(0, 1)
    context = context + 1.5 * _OUTLINE_JITTER * strength * torch.randn_like(context)
    return replace(batch, inputs=(patches, context, *rest))


def _colour(spectrograms: Tensor, rand: SequenceRandom, strength: float) -> Tensor:
    lost = 0.2 * strength * _microphone_loss(rand, spectrograms.shape[2], max_knots=30)
    gain = 1 + strength * (0.25 * rand(1, 1) - 0.05)
    return torch.addcmul(-0.2 * lost, spectrograms, gain * (1 - lost)).clamp_(0, 1)


def _doppler(spectrograms: Tensor, rand: SequenceRandom, strength: float) -> Tensor:
    """Shift by up to a third of a row, about 1% of the frequency."""
    shift = (rand(1, 1) - 0.5) * 0.66 * strength
    changed = spectrograms * (1 - shift.abs())
    changed[:, :, 1:].addcmul_(spectrograms[:, :, :-1], shift.clamp(min=0))
    changed[:, :, :-1].addcmul_(spectrograms[:, :, 1:], -shift.clamp(max=0))
    return changed


def _microphone_loss(rand: SequenceRandom, rows: int, max_knots: int) -> Tensor:
    """A random curve over the frequency rows, from 0 to 1."""
    knots = rand(1, int(torch.randint(5, max_knots, ())))
    return interpolate(knots, rows, mode="linear", align_corners=True).square()


def _propagate(
    patches: Tensor,
    context: Tensor,
    rand: SequenceRandom,
    strength: float,
    front_end: pulses.PulseFrontEnd,
) -> tuple[Tensor, Tensor]:
    """Return new patches and context. It works in linear power, where echoes and noise add."""
    loudness = context[:, constants.LOUDNESS, None, None]
    peak_db = (loudness + constants.LOUDNESS_OFFSET) * constants.LOUDNESS_UNIT_DB
    span = _LOG_PER_DB * (peak_db - _FLOOR_DB).clamp(_MIN_RANGE_DB, pulses.RANGE_DB)
    power = _doppler(_echoes(rand, strength) @ (patches * span).exp_(), rand, strength)

    pitch = context[:, constants.PITCH, None, None]
    onset_hz = constants.PITCH_CENTRE_HZ * (pitch / constants.PITCH_SCALE).exp()
    rows_hz = upload(np.array(front_end.rows_hz, np.float32), patches.device)
    above_khz = ((rows_hz - onset_hz) / 1000).clamp(-15, 80)
    loss_db = 12 * _microphone_loss(rand, pulses.ROWS, max_knots=40)
    loss_db += 0.3 * rand(1, 1).square() * above_khz  # air absorption rises with frequency
    loss_db -= loss_db.amin(2, keepdim=True)
    loss_db += 0.5 * rand(1, 1).square() * (peak_db - 15).clamp(0, 40)  # distance
    gain = (-_LOG_PER_DB * strength * loss_db).exp()

    # Noise is added as the signal is attenuated, so that the background keeps its level.
    clipped_db = (peak_db - _FLOOR_DB - pulses.RANGE_DB).clamp(min=0)
    background = (-_LOG_PER_DB * clipped_db).exp() / pulses.LOWEST_LEVEL
    drawn = torch.randint(_NOISE_PATCHES, (len(patches),), device=patches.device)
    noise = _noise(patches.device)[drawn]
    power.mul_(gain).addcmul_(noise, (1 - gain) * background)
    peak = power.amax((1, 2), keepdim=True).clamp(min=1)
    changed = power.clamp_(min=1).log_().div_(peak.clamp(min=pulses.LEAST_RANGE).log())

    context = context.clone()
    fainter = (patches.amax((1, 2), keepdim=True) * span - peak.log()).clamp(min=0).flatten()
    context[:, constants.LOUDNESS] -= fainter / _LOG_PER_DB / constants.LOUDNESS_UNIT_DB
    context[:, : constants.LOUDNESS] += 0.2 * strength * (rand(1) - 0.5)
    jitter = 0.3 * strength * torch.randn_like(context)
    jitter[:, constants.PITCH] /= 2
    jitter[:, constants.CONTEXT_FEATURES :] *= _OUTLINE_JITTER / 0.3
    context[:, constants.LOUDNESS :] += jitter[:, constants.LOUDNESS :]
    return changed, context


def _echoes(rand: SequenceRandom, strength: float) -> Tensor:
    """(pulses, frames, frames): mixes frames for a time stretch, reverberation and one echo."""
    stretch = 1 + 0.16 * strength * (rand(1) - 0.5)
    offsets_ms, gaps_ms = upload(_OFFSETS_MS, stretch.device), upload(_GAPS_MS, stretch.device)

    def resampled_at(times_ms: Tensor) -> Tensor:
        late_ms = times_ms[:, :, None] - offsets_ms
        return (1 - torch.maximum(-late_ms / gaps_ms[:-1], late_ms / gaps_ms[1:])).clamp_(min=0)

    times_ms = offsets_ms * stretch + 0.8 * strength * (torch.rand_like(stretch) - 0.5)
    direct = resampled_at(times_ms.clamp(offsets_ms[0], offsets_ms[-1]))

    lag_ms, decay_ms = offsets_ms[:, None] - offsets_ms, 3 + 12 * rand(1, 1)
    reverb = (lag_ms > 6 * rand(1, 1) ** 2) * (-lag_ms.clamp(min=0) / decay_ms).exp() / decay_ms
    reverb *= (
        (gaps_ms[:-1] + gaps_ms[1:]) / 2 * (rand(1, 1) < 0.5 * strength) * 10 ** (-2.2 * rand(1, 1))
    )
    ground = resampled_at(offsets_ms - 1 - 14 * rand(1) ** 2)
    ground *= (rand(1, 1) < 0.25 * strength) * 10 ** (-0.7 - 1.5 * rand(1, 1))
    return direct + reverb + ground


@cache
def _noise(device: torch.device) -> Tensor:
    """Patches of noise, drawn once. Neighbouring rows share FFT bins, so they vary together."""
    shape = (_NOISE_PATCHES, len(pulses.OFFSETS_MS), pulses.ROWS)
    noise = torch.from_numpy(np.random.default_rng(0).standard_exponential(shape, np.float32))
    return ((noise + noise.roll(1, 2)) / 2).to(device)
