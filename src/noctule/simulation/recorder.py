"""A detector: its microphone, its own noise, and what sampling does to the sound."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from noctule.simulation.air import GRID_HZ
from noctule.simulation.calls import Curve

Samples = NDArray[np.float32]

_RATES_HZ = {
    96_000: 1,
    192_000: 10,
    250_000: 8,
    256_000: 22,
    288_000: 3,
    312_500: 8,
    320_000: 5,
    384_000: 32,
    441_000: 5,
    500_000: 9,
}


@dataclass(frozen=True, slots=True)
class Recorder:
    sample_rate_hz: int
    response_db: Curve
    """On ``GRID_HZ``. What is left of it above half the sample rate aliases."""
    noise_db: Curve
    """On ``GRID_HZ``: the background's power in each kilohertz."""
    headroom_db: float
    """From the background up to clipping."""
    softness: float
    """0 for hard clipping; above it, the amplifier bends first."""
    wraps: bool
    """An overload flips the sample's sign, which draws a line through the whole spectrum."""

    @classmethod
    def draw(cls, rng: Generator, sample_rate_hz: int | None = None) -> Recorder:
        shares = np.array(list(_RATES_HZ.values())) / sum(_RATES_HZ.values())
        rate = sample_rate_hz or int(rng.choice(list(_RATES_HZ), p=shares))
        khz = GRID_HZ / 1000 + 0.1
        microphone = -rng.exponential(0.2) * np.maximum(khz - rng.uniform(20, 75), 0)
        microphone = np.maximum(microphone, -45) + _bumps(khz, rng, 4, 5.5)
        if rng.random() < 0.4:  # the resonance of a MEMS microphone
            microphone += rng.uniform(4, 15) / (1 + ((khz - rng.uniform(17, 32)) / 6) ** 2)
        if rng.random() < 0.25:  # a case or a horn carves a comb
            comb = rng.uniform(0.2, 0.75) * np.exp(2j * np.pi * khz / rng.uniform(7, 40))
            microphone += 20 * np.log10(np.abs(1 + comb))
        filters = _low_pass(khz, rate / 2000 * rng.uniform(0.75, 1.1), int(rng.choice([2, 4, 12])))
        if rng.random() < 0.04:  # it was sampled more slowly, and resampled
            filters += _low_pass(khz, rng.uniform(85, 125), 40)
        high_pass = rng.random()
        if high_pass < 0.38:
            filters += _low_pass(1 / khz, 1 / rng.uniform(4, 17), int(rng.choice([1, 2, 4, 10])))
        elif high_pass < 0.52:  # set against insects, it takes the lowest calls of large bats too
            filters += _low_pass(1 / khz, 1 / rng.uniform(16, 25), int(rng.choice([4, 10, 14])))
        elif high_pass < 0.535:
            filters += _low_pass(1 / khz, 1 / rng.uniform(25, 42), int(rng.choice([2, 10, 40])))

        ambient = microphone + rng.uniform(-15, 8) - rng.uniform(0, 14) * np.log10(khz / 30)
        electric = _bumps(khz, rng, 2, 3) + np.zeros_like(khz)
        if rng.random() < 0.2:  # a converter that pushes its noise upwards
            electric += np.minimum(rng.uniform(0.05, 0.35) * np.maximum(khz - 55, 0), 22)
        noise = np.logaddexp(ambient / 4.343, electric / 4.343) * 4.343
        noise = np.maximum(noise + np.maximum(filters, -60) * rng.choice([0.3, 1]), -25)
        softness = rng.choice([0, 1]) * rng.random()
        return cls(
            rate,
            microphone + filters,
            noise,
            rng.triangular(34, 62, 80),
            softness,
            rng.random() < 0.1,
        )

    def background(self, frames: int, period: int, rng: Generator) -> Samples:
        """Noise that repeats after ``period`` frames, which is far quicker to make."""
        return np.resize(shaped_noise(self.noise_db, self.sample_rate_hz, period, rng), frames)

    def digitise(self, pressure: Samples) -> NDArray[np.int16]:
        scaled = pressure * np.float32(10 ** (-self.headroom_db / 20))
        if self.wraps and scaled.max() > 1:
            scaled[scaled > max(1, 0.93 * scaled.max())] = -1
        if self.softness and scaled.max() > 0.1:
            scaled = np.tanh(scaled + np.float32(0.1 * self.softness) * scaled * scaled.clip(-1, 1))
        np.clip(scaled, -1, 1, out=scaled)
        scaled *= 32767
        return np.rint(scaled, out=scaled).astype(np.int16)


def add_at(pressure: Samples, start: int, sound: Samples) -> None:
    """Add as much of ``sound`` as falls inside ``pressure``."""
    part = pressure[max(start, 0) : max(start + len(sound), 0)]
    part += sound[max(-start, 0) :][: len(part)]


def shaped_noise(level_db: Curve, sample_rate_hz: int, frames: int, rng: Generator) -> Samples:
    """Gaussian noise whose power in each kilohertz is ``level_db``, given on ``GRID_HZ``."""
    bins = frames // 2 + 1
    scale = 10 ** (level_db / 20) * np.sqrt(sample_rate_hz / 4000 / frames)
    gain = np.interp(np.linspace(0, sample_rate_hz / 2, bins), GRID_HZ, scale).astype(np.float32)
    spectrum = rng.standard_normal(2 * bins, np.float32).view(np.complex64) * gain
    return fft.irfft(spectrum, frames, norm="forward")


def _bumps(khz: Curve, rng: Generator, count: int, size_db: float) -> Curve:
    centres, widths = rng.uniform(10, 130, (count, 1)), rng.uniform(3, 22, (count, 1))
    return rng.normal(0, size_db, count) @ np.exp(-0.5 * ((khz - centres) / widths) ** 2)


def _low_pass(khz: Curve, corner: float, order: int) -> Curve:
    return -10 * np.log10(1 + (khz / corner) ** (2.0 * order))
