"""One simulated recording, and the truth about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from noctule.simulation.air import GRID_HZ, Flight, Site
from noctule.simulation.behaviour import pass_calls
from noctule.simulation.interference import SOURCES
from noctule.simulation.recorder import Recorder
from noctule.simulation.rendering import HeardCall, render_bat
from noctule.simulation.social import social_calls
from noctule.simulation.species import Species


@dataclass(frozen=True, slots=True)
class Visit:
    """One bat's time within earshot."""

    species: Species
    start_s: float
    end_s: float
    snr_db: float
    buzz_chance: float = 0.0
    echolocates: bool = True
    social: bool = False
    in_open_air: bool = False
    """It keeps well away from vegetation."""
    gain_db: float = 0.0
    """How much louder than ``snr_db`` it is at the same distance, as on a quiet recorder."""
    calls_like: Species | None = None
    """How it calls on this visit, if not as its species does."""


@dataclass(frozen=True, slots=True)
class Scene:
    samples: NDArray[np.int16]
    sample_rate_hz: int
    calls: tuple[HeardCall, ...]


def render_scene(
    duration_s: float,
    visits: Sequence[Visit],
    interference: Sequence[tuple[str, float]],
    site: Site,
    recorder: Recorder,
    rng: Generator,
    noise_period: int = 2**18,
) -> Scene:
    """``interference`` names other sounds, each with its level in dB over the background."""
    rate = recorder.sample_rate_hz
    pressure = recorder.background(round(duration_s * rate), noise_period, rng)
    for source, level_db in interference:
        SOURCES[source](pressure, recorder, 10 ** (level_db / 20), rng)
    truth: list[HeardCall] = []
    for visit in visits:
        pitch_khz = visit.species.main.characteristic_khz.typical
        calls = []
        if visit.echolocates:
            calls += pass_calls(
                visit.calls_like or visit.species,
                visit.start_s,
                visit.end_s,
                rng,
                visit.buzz_chance,
                in_open_air=visit.in_open_air,
            )
        if visit.social:
            calls += social_calls(visit.species.name, visit.start_s, visit.end_s, pitch_khz, rng)
        flight = _flight(visit, site, rng)
        truth += render_bat(
            pressure,
            visit.species,
            calls,
            flight,
            visit.snr_db + visit.gain_db,
            site,
            recorder,
            rng,
        )
    truth.sort(key=lambda call: call.start_s)
    return Scene(recorder.digitise(pressure), rate, tuple(truth))


def _flight(visit: Visit, site: Site, rng: Generator) -> Flight:
    """A faint bat is mostly a far one, and low calls carry further than high ones."""
    hz = visit.species.main.characteristic_khz.typical * 1000
    range_m = 22 / (np.interp(hz, GRID_HZ, site.absorption_db_per_m) + 0.25)
    if visit.species.main.duration_ms.typical < 5.2:
        range_m *= 0.55  # short calls are the quiet ones of bats that hunt near vegetation
    nearest_m = 0.7 + range_m * 10 ** (-(visit.snr_db - 10) / 45) * rng.uniform(0.15, 1.1)
    nearest_s = rng.uniform(visit.start_s - 0.3, visit.end_s + 0.6)
    return Flight(float(nearest_m), nearest_s, rng.uniform(1, 7))
