"""What the night does to a call between the bat and the microphone."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from noctule.simulation.calls import Curve

SOUND_M_S = 340.0
GRID_HZ = np.linspace(0, 500_000, 501)
"""The frequencies at which responses are tabled."""


def absorption_db_per_m(hz: Curve, celsius: float, humidity_percent: float) -> Curve:
    """ISO 9613-1, at sea level."""
    kelvin = celsius + 273.15
    warmth = kelvin / 293.15
    vapour = humidity_percent * 10 ** (4.6151 - 6.8346 * (273.16 / kelvin) ** 1.261)
    oxygen_hz = 24 + 40_400 * vapour * (0.02 + vapour) / (0.391 + vapour)
    nitrogen_hz = (9 + 280 * vapour * np.exp(-4.17 * (warmth ** (-1 / 3) - 1))) / warmth**0.5
    oxygen = 0.01275 * np.exp(-2239.1 / kelvin) / (oxygen_hz + hz**2 / oxygen_hz)
    nitrogen = 0.1068 * np.exp(-3352 / kelvin) / (nitrogen_hz + hz**2 / nitrogen_hz)
    return 8.686 * hz**2 * (1.84e-11 * warmth**0.5 + (oxygen + nitrogen) / warmth**2.5)


@dataclass(frozen=True, slots=True)
class Site:
    """The weather and the surfaces round a detector."""

    absorption_db_per_m: Curve
    reflections: tuple[tuple[float, float], ...]
    """The delay in seconds and the strength of each echo off ground, water or walls."""
    reverberation_db: float
    """The energy scattered back by vegetation, against the direct sound."""
    reverberation_delay_s: float
    reverberation_decay_s: float
    """The time in which it would fall by 8.7 dB if the air took nothing."""

    @classmethod
    def draw(cls, rng: Generator) -> Site:
        reflections = []
        for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2])):  # near surfaces carve notches in calls
            reflections.append((np.exp(rng.uniform(-10.3, -6.5)), rng.uniform(0.1, 0.8)))
        for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
            reflections.append((np.exp(rng.uniform(-6.5, -3.4)), 10 ** rng.uniform(-1.5, -0.25)))
        return cls(
            absorption_db_per_m(GRID_HZ, rng.uniform(6, 28), rng.uniform(35, 98)),
            tuple(reflections),
            rng.triangular(-28, -3, 5) if rng.random() < 0.88 else -np.inf,
            rng.uniform(0, 0.003) if rng.random() < 0.5 else rng.uniform(0.002, 0.012),
            np.exp(rng.uniform(np.log(0.005), np.log(0.1))),
        )


@dataclass(frozen=True, slots=True)
class Flight:
    """A straight fly-by."""

    nearest_m: float
    nearest_s: float
    speed_m_s: float

    def distance_m(self, time_s: float) -> float:
        return float(np.hypot(self.nearest_m, self.speed_m_s * (time_s - self.nearest_s)))

    def facing(self, time_s: float) -> float:
        """The cosine of the angle between the bat's heading and the microphone."""
        return self.speed_m_s * (self.nearest_s - time_s) / self.distance_m(time_s)

    def doppler(self, time_s: float) -> float:
        return SOUND_M_S / (SOUND_M_S - self.speed_m_s * self.facing(time_s))
