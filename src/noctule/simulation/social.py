"""Social calls in the four forms of Pfalzer and Kusch: squawks, trills, cheeps and song.

Only the songs in `SONGS` tell who sings. The other forms are shared by many species and their
numbers are broad guesses, so a model learns from them that a call is social and never whose it is.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from noctule.simulation.calls import STEPS, Call, Curve, decay, fade, harmonic_series


@dataclass(frozen=True, slots=True)
class Motif:
    """A run of like notes, each a sweep that ends in a hook."""

    notes: tuple[int, ...]
    """How many, drawn from these."""
    low_khz: float
    high_khz: float
    period_ms: float
    last_khz: float = 0.0
    """How much higher the last note ends."""
    after_ms: float = 0.0
    """The pause before it."""


SONGS = {
    "Pipistrellus pipistrellus": (Motif((3, 4, 4, 4, 4, 5), 15.0, 30, 7.7, 0.8),),
    "Pipistrellus pygmaeus": (Motif((2, 3, 3, 3, 3, 3, 4), 17.8, 39, 9.0, 2.2),),
    "Pipistrellus kuhlii": (Motif((2, 2, 3, 3, 3, 4), 11.8, 27, 12.0, 0.5),),
    "Pipistrellus nathusii": (
        Motif((5, 6, 6, 7, 8), 15.5, 33, 9.5),
        Motif((0, 1, 1), 32, 38, 14, after_ms=60),
        Motif((0, 2, 3, 4), 28, 50, 10, after_ms=45),
    ),
}


def social_calls(
    species: str, start_s: float, end_s: float, pitch_khz: float, rng: Generator
) -> list[Call]:
    """Phrases at uneven times. ``pitch_khz`` is the caller's echolocation frequency."""
    forms = (_any_song, _cheep, _chatter, _trill, _squawk, _warble)
    form = forms[rng.choice(len(forms), p=[0.06, 0.36, 0.28, 0.06, 0.18, 0.06])]
    sings = species in SONGS and rng.random() < 0.4
    if sings:
        form = partial(_song, SONGS[species])
    calls: list[Call] = []
    time_s = rng.uniform(start_s, (start_s + end_s) / 2)
    seed = rng.integers(2**32)
    while time_s < end_s:
        phrase = form(time_s, pitch_khz, np.random.default_rng(seed))
        calls += [replace(call, kind="song") for call in phrase] if sings else phrase
        if rng.random() < (0.1 if sings else 0.5):
            seed = rng.integers(2**32)
        pause_s = rng.uniform(0.3, 0.9) if sings else 0.04 * 20 ** rng.random()
        time_s = phrase[-1].time_s + phrase[-1].duration_s + pause_s
    return [call for call in calls if call.time_s < end_s]


def _note(
    time_s: float, duration_s: float, khz: Curve, overtone_db: float, rng: Generator, db: float = 0
) -> Call:
    levels = fade(rng.uniform(0.1, 0.5), rng.uniform(0.08, 0.35)) + db + rng.uniform(-3, 3)
    levels -= rng.uniform(0, 10) * np.log2(khz / khz.min())
    return Call(time_s, duration_s, khz * 1000, levels, harmonic_series(1, overtone_db), "social")


def _song(motifs: tuple[Motif, ...], time_s: float, _: float, rng: Generator) -> list[Call]:
    """Type D: quick runs of low hooked notes, as pipistrelles sing in flight."""
    pitch, width, tempo = np.exp(rng.normal(0, (0.06, 0.14, 0.09)))
    filled, hook, curvature = rng.uniform(0.55, 0.92), rng.uniform(0, 0.4), rng.uniform(1.2, 4)
    overtone_db, swell_db = rng.uniform(-22, -3), rng.uniform(0, 4)
    notes = []
    for motif in motifs:
        count, period_s = rng.choice(motif.notes), motif.period_ms * tempo / 1000
        time_s += motif.after_ms / 1000 * rng.uniform(0.6, 1.5)
        for left in reversed(range(count)):
            low = motif.low_khz * pitch * rng.uniform(0.97, 1.03)
            low += (not left) * motif.last_khz * rng.uniform(0.3, 1.6)
            span = (motif.high_khz - motif.low_khz) * pitch * width * rng.uniform(0.9, 1.15)
            khz = low + span * decay(np.minimum(STEPS / 0.8, 1), curvature)
            khz += low * hook * rng.uniform(0.3, 1.3) * np.maximum(STEPS / 0.3 - 2.333, 0) ** 2
            duration_s = period_s * filled * rng.uniform(0.85, 1.1) * (1 if left else 1.2)
            notes.append(
                _note(time_s, duration_s, khz, overtone_db, rng, 4 - swell_db * min(left, 2))
            )
            time_s += period_s * rng.uniform(0.93, 1.07)
    return notes


def _any_song(time_s: float, pitch_khz: float, rng: Generator) -> list[Call]:
    low = rng.uniform(10, 42)
    motif = Motif((2, 3, 4, 6, 9), low, low * rng.uniform(1.2, 2.8), rng.uniform(6, 25))
    return _song((motif,), time_s, pitch_khz, rng)


def _cheep(time_s: float, pitch_khz: float, rng: Generator) -> list[Call]:
    """Type C: one long curved sweep that ends below the echolocation calls."""
    low = max(10, min(pitch_khz, 55) * rng.uniform(0.35, 0.85))
    khz = low + low * rng.uniform(0.3, 2.2) * decay(STEPS, rng.uniform(0.5, 7))
    if rng.random() < 0.3:  # a walking stick, rising first
        khz *= 1 - rng.uniform(0.15, 0.5) * np.maximum(1 - STEPS / rng.uniform(0.1, 0.3), 0) ** 2
    if rng.random() < 0.4:
        khz *= 1 + rng.uniform(-0.1, 0.3) * STEPS**6
    return [_note(time_s, 0.006 * 4.5 ** rng.random(), khz, rng.uniform(-20, -3), rng)]


def _chatter(time_s: float, pitch_khz: float, rng: Generator) -> list[Call]:
    """Short cheeps from a colony, no two alike, at no steady pace."""
    calls, low, gap_s = [], rng.uniform(17, 30), 0.04 * 8 ** rng.random()
    for _ in range(rng.integers(2, 8)):
        khz = low * np.exp(rng.normal(0, 0.13))
        khz *= 1 + rng.uniform(0.1, 1.3) * decay(STEPS, rng.uniform(0, 6))
        duration_s = 0.003 * 5 ** rng.random()
        calls.append(_note(time_s, duration_s, khz, rng.uniform(-20, -3), rng, rng.normal(-5, 4)))
        time_s += duration_s + 0.01 + rng.exponential(gap_s)
    return calls


def _trill(time_s: float, pitch_khz: float, rng: Generator) -> list[Call]:
    """Type B: many short, rich sweeps, as in distress."""
    low, period_s = rng.uniform(12, 40), rng.uniform(0.006, 0.016)
    khz = low + low * rng.uniform(0.4, 1.5) * decay(STEPS, rng.uniform(0, 2.5))
    duration_s, overtone_db = period_s * rng.uniform(0.25, 0.6), rng.uniform(-8, 0)
    times_s = time_s + period_s * np.arange(rng.integers(5, 22))
    return [_note(t, duration_s, khz * rng.uniform(0.95, 1.05), overtone_db, rng) for t in times_s]


def _squawk(time_s: float, pitch_khz: float, rng: Generator) -> list[Call]:
    """Type A: low stacks of harmonics, often after a harsh rasp, as in a roost's chatter."""
    calls, peak_khz = [], rng.uniform(14, 26)
    roughness, overtone_db = rng.uniform(0.1, 0.25), rng.uniform(-25, -6)
    for _ in range(rng.choice([0, 2, 5, 10, 18])):
        rough = peak_khz * np.exp(roughness * rng.standard_normal(len(STEPS)))
        calls.append(_note(time_s, rng.uniform(0.008, 0.03), rough, overtone_db, rng, -3))
        time_s += calls[-1].duration_s * rng.uniform(0.6, 1.1)
    loudest = int(rng.integers(1, 4))
    for _ in range(rng.choice([1, 1, 2, 3])):
        khz = peak_khz * (1 + rng.uniform(-0.15, 0.2) * np.sin(STEPS * rng.uniform(2, 5)))
        khz *= 1 + 0.003 * 16 ** rng.random() * rng.standard_normal(len(STEPS))
        stack = [(n / loudest, -rng.uniform(2, 14) - 2 * n) for n in range(1, 7) if n != loudest]
        note = _note(time_s, rng.uniform(0.01, 0.04), khz, 0, rng)
        calls.append(replace(note, harmonics=((1, 0), *stack)))
        time_s += note.duration_s + rng.uniform(0.005, 0.05)
    return calls


def _warble(time_s: float, pitch_khz: float, rng: Generator) -> list[Call]:
    """A long, wavering whistle, as noctules and young bats give."""
    low, duration_s = rng.uniform(11, 30), rng.uniform(0.02, 0.07)
    khz = low * (1 + rng.uniform(0, 0.8) * decay(STEPS, rng.uniform(5, 14)))
    khz *= 1 + rng.uniform(0.03, 0.15) * np.sin(STEPS * rng.uniform(8, 35) + rng.uniform(0, 6))
    return [_note(time_s, duration_s, khz, rng.uniform(-20, -5), rng)]
