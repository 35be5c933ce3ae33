"""One call as it leaves the bat: how its frequency and loudness run."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from noctule.simulation.species import CallType, Shape

Curve = NDArray[np.float64]
Kind = Literal["echolocation", "buzz", "social", "song"]
"""A song is a social call that is particular to its species."""

STEPS = np.linspace(0, 1, 48)
"""The fractions of a call's duration at which its curves are given."""


@dataclass(frozen=True, slots=True)
class Call:
    time_s: float
    duration_s: float
    hz: Curve
    """The frequency of the loudest harmonic."""
    db: Curve
    harmonics: tuple[tuple[float, float], ...]
    """Each harmonic's frequency and level against the loudest, which comes first."""
    kind: Kind = "echolocation"


@dataclass(frozen=True, slots=True)
class Voice:
    """How one individual differs from its species' average."""

    pitch: float
    """In standard deviations."""
    end_factor: float
    knee_factor: float
    sweep: float
    length: float
    curvature: float
    bend: float
    emphasis: float
    focus: float
    knee: float
    hook_khz: float
    rise: float
    fall: float
    overtone_db: float
    hyperbolic: float
    """How far a sweep's shape lies from an exponential towards a hyperbola."""
    bluntness: float

    @classmethod
    def draw(cls, rng: Generator, variation: float = 1) -> Voice:
        z = variation * rng.standard_normal(10).clip(-2.6, 2.6)
        return cls(
            pitch=z[0],
            end_factor=np.exp(0.065 * z[1]),
            knee_factor=np.exp(0.04 * z[9] - 0.015),
            sweep=np.exp(0.17 * z[2]),
            length=np.exp(0.15 * z[3]),
            curvature=np.exp(0.24 * z[4]),
            bend=0.3 * z[8],
            emphasis=np.exp(0.09 * z[5]),
            focus=np.exp(0.4 * z[6]),
            knee=rng.uniform(0.72, 0.9),
            hook_khz=rng.choice([0, 0, 1, -1, -1]) * rng.exponential(1.0),
            rise=rng.uniform(0.08, 0.55),
            fall=rng.uniform(0.06, 0.45),
            overtone_db=8 * z[7],
            hyperbolic=rng.random(),
            bluntness=min(rng.uniform(0, 1.5), 1),
        )


def decay(u: Curve, curvature: float) -> Curve:
    """Fall from 1 to 0: straight at curvature 0, steep first above it, steep last below."""
    if abs(curvature) < 1e-3:
        return 1 - u
    return (np.exp(-curvature * u) - np.exp(-curvature)) / (1 - np.exp(-curvature))


def _curved(curvature: float, hyperbolic: float) -> Curve:
    """`decay`, blended with the hyperbola that meets it three tenths of the way along."""
    bend = (0.7 / float(decay(np.array(0.3), curvature)) - 1) / 0.3
    hyperbola = (1 - STEPS) / (1 + max(bend, 0) * STEPS)
    return hyperbolic * hyperbola + (1 - hyperbolic) * decay(STEPS, curvature)


def fade(rise: float, fall: float) -> Curve:
    """A level in dB that swells over a call's first ``rise`` and dies over its last ``fall``."""
    ramps = np.minimum(STEPS / rise, 1) * np.minimum((1 - STEPS) / fall, 1)
    return 20 * np.log10(np.sin(ramps * np.pi / 2) + 1e-3)


def harmonic_series(loudest: int, overtone_db: float) -> tuple[tuple[float, float], ...]:
    step_db = min(overtone_db * 0.7, -11)
    above = [((loudest + n + 1) / loudest, overtone_db + n * step_db) for n in range(2)]
    below = [(n / loudest, min(overtone_db, -6) - 7 * (loudest - n)) for n in range(1, loudest)]
    return ((1.0, 0.0), *above, *below)


def _spread(factor: float, usual: float, own: float | None) -> float:
    """An individual's factor, drawn with the usual spread of its logarithm, for a species with its
    own. A published spread rests on few bats, so it counts for half."""
    return factor if own is None else factor ** (0.5 + 0.5 * own / usual)


def echolocation_call(
    call_type: CallType, voice: Voice, time_s: float, clutter: float, rng: Generator
) -> Call:
    """Clutter from 0 to 1 spans search flight; on to 2 is an approach, and on to 3 a buzz."""
    shape, search = call_type.shape, min(clutter, 1)
    approach, buzz = min(max(clutter - 1, 0), 1), max(clutter - 2, 0)
    z = rng.standard_normal(5)
    typical_khz = call_type.characteristic_khz.at(search)
    wobble = 0.001 if shape.is_constant else 0.025 if shape == Shape.FM else 0.012
    main = typical_khz * (1 + wobble * z[0]) + voice.pitch * call_type.spread_khz
    end = main * call_type.end_khz.at(search) / typical_khz
    width = call_type.start_khz.at(search) - typical_khz
    duration_ms = (
        call_type.duration_ms.at(search)
        * _spread(voice.length, 0.15, call_type.duration_spread)
        * np.exp(0.09 * z[1])
    )
    shortest_ms = 9 if shape == Shape.FM_CF_FM else 1.4
    duration_ms *= min(1, shortest_ms / duration_ms) ** (0.75 * approach) * 0.45**buzz
    curvature = call_type.curvature * voice.curvature * np.exp(0.08 * z[2])

    if shape.is_constant:
        edge = min(0.3, (1.6 + voice.knee) / duration_ms)
        khz = main + voice.sweep * (
            min(width, 0) * np.maximum(1 - STEPS / edge, 0) ** 2
            + (end - main) * np.maximum(1 - (1 - STEPS) / edge, 0) ** 1.5
        )
        db = fade(edge + voice.rise / 2, edge * 0.6) - 12 * (main - khz) / max(main - end, 1)
        db += 2 * z[3] * np.sin(STEPS * (6 + 3 * z[4]))
    elif shape in (Shape.FM, Shape.CONVEX):
        # Published start frequencies are what survived the air, so the bat starts higher.
        own = call_type.start_spread and call_type.start_spread * (1 + typical_khz / max(width, 5))
        start = main + max(width, 1) * 1.08 * _spread(voice.sweep**0.75, 0.13, own) * np.exp(
            0.07 * z[3]
        )
        end *= _spread(voice.end_factor, 0.065, call_type.end_spread)
        end = min(end * (1 + 0.03 * z[4]), main * 0.99)
        main = max(main * voice.knee_factor, end * 1.01)
        knee = voice.knee if end < 0.86 * main else 0.5 + voice.knee / 2 - 0.06
        knee = min(call_type.knee + voice.knee - 0.81, 0.97) if call_type.knee else knee
        body = decay(np.minimum(STEPS / knee, 1), curvature * (1.45 - 0.9 * search) + voice.bend)
        tail = np.maximum((STEPS - knee) / (1 - knee), 0)
        khz = main + (start - main) * body - (main - end) * tail * (0.7 + 0.3 * tail)
        peak = call_type.peak_khz.at(search) * main / typical_khz * voice.emphasis
        reach = np.where(khz > peak, max(np.log(start / peak), 0.1), max(np.log(peak / end), 0.1))
        db = fade(0.1 + voice.rise / 4, 0.1) - 13 * voice.focus * (np.log(khz / peak) / reach) ** 2
    else:
        width = max(width * 1.1 * voice.sweep * np.exp(0.15 * z[3]), 0.02 * main)
        curvature *= (1.1 - 0.4 * search) * (1 - 0.55 * approach)
        # A nearly flat call has no sweep to swell in: it is often straight, and starts at once.
        flatness = max(1 - 4 * width / main, 0) * voice.bluntness
        curvature *= 1 - 0.8 * flatness
        slope = min(0.5, (0.2 + voice.knee - 0.72) * 0.12 * main / width)
        body = _curved(curvature, voice.hyperbolic)
        khz = main + width * ((1 - slope) * body + slope * (0.85 - STEPS))
        hook = (voice.hook_khz * main / 45 + (end - main) * 1.5) * np.exp(0.3 * z[4])
        khz += hook * np.maximum(STEPS / 0.14 - 0.86 / 0.14, 0) ** 2
        db = fade(voice.rise * 0.03 ** min(1.6 * flatness, 1), voice.fall)
        db -= 6 * flatness * STEPS
        db -= (9 - 5 * search) * voice.focus * (khz - main).clip(0) / max(width, 0.3 * main)

    if not shape.is_constant:  # no larynx follows a formula
        khz += 0.012 * np.ptp(khz) * rng.normal() * np.sin(STEPS * rng.uniform(4, 11) + z[4] * 3)
    if buzz and not shape.is_constant:
        khz = khz[-1] * (1 - 0.45 * buzz**2) + (khz - khz[-1]) * (1 - 0.65 * buzz)
    overtone_db = call_type.overtone_db + voice.overtone_db + 6 * search - 3 + 4 * approach
    return Call(
        time_s,
        duration_ms / 1000,
        np.maximum(khz, 4) * 1000,
        db - db.max() + call_type.level_db - 4 * search - 5 * approach - 7 * buzz,
        harmonic_series(call_type.harmonic, min(overtone_db, 5)),
        "buzz" if buzz else "echolocation",
    )
