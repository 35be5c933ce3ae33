"""Short scenes of every kind, in the mix that a model is trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from noctule.simulation.air import GRID_HZ, Site
from noctule.simulation.made_up import made_up_species, world_templates
from noctule.simulation.recorder import Recorder
from noctule.simulation.scene import Scene, Visit, render_scene
from noctule.simulation.social import SONGS
from noctule.simulation.species import Shape, Species
from noctule.simulation.strangers import stranger

_INTERFERENCE = {
    "insects": 0.34,
    "rain": 0.15,
    "rustle": 0.17,
    "rodents": 0.13,
    "birds": 0.045,
    "electronics": 0.13,
    "beeps": 0.035,
}
_MADE_UP = "A made-up bat"  # which may or may not sound like one of the fauna
_ALIASING_HZ = 192_000
_WEAK_OVERTONE_DB = -12  # a stronger one is a mark of the species
_MAY_CLIP = 0.25  # the share of recorders whose gain was not set for the bat that came
_MOST_HEADROOM_DB = 106  # with more, the background would be lost in rounding to 16 bits


def draw_species(fauna: Sequence[Species], rng: Generator) -> Species:
    shares = np.array([species.commonness for species in fauna])
    return fauna[rng.choice(len(fauna), p=shares / shares.sum())]


def draw_interference(count: int, loudest_db: float, rng: Generator) -> list[tuple[str, float]]:
    sources = rng.choice(list(_INTERFERENCE), count, p=list(_INTERFERENCE.values()))
    return [(str(source), 3 + (loudest_db - 3) * rng.random() ** 1.5) for source in sources]


def loudness_db(species: Species, rng: Generator) -> float:
    """A steep sweep spreads its power, so it must be louder to show as well."""
    return (19 if species.main.shape == Shape.FM else 13) + 60 * rng.beta(1.4, 2.1)


def varied_scene(fauna: Sequence[Species], rng: Generator) -> Scene:
    """A fresh site, recorder and cast: mostly one bat, sometimes two or none."""
    recorder, visits = Recorder.draw(rng), []
    duration_s = rng.uniform(0.3, 1.5)
    if species := _cast(fauna, rng):
        recorder = _recorder_for(species, recorder, rng)
        if species.lowest_rate_hz > _ALIASING_HZ and rng.random() < 0.06:
            recorder = Recorder.draw(rng, _ALIASING_HZ)
        calls = rng.uniform(1, 11) if rng.random() < 0.9 else rng.uniform(11, 26)
        duration_s = min(0.12 + species.main.interval_ms.typical / 1000 * calls, 3.2)
        visits.append(_visit(species, duration_s, rng))
        if rng.random() < 0.18:
            other = draw_species(fauna, rng) if rng.random() < 0.65 else species
            if recorder.sample_rate_hz >= other.lowest_rate_hz:
                visits.append(_visit(other, duration_s, rng))
    is_clip = rng.random() < (0.06 if visits else 0.15)
    duration_s = 0.4 if is_clip else duration_s
    visits = [replace(visit, end_s=duration_s) for visit in visits]
    count = int(rng.choice([0, 0, 0, 1, 1, 2] if visits else [1, 1, 2, 3]))
    interference = draw_interference(count, 32 if visits else 55, rng)
    scene = _render(duration_s, visits, interference, recorder, rng)
    if rng.random() < 0.04:  # triggered recorders and editors leave digital silence
        start = rng.integers(len(scene.samples))
        scene.samples[:start] = 0
        calls_left = (c for c in scene.calls if c.end_s > start / scene.sample_rate_hz + 0.002)
        scene = replace(scene, calls=tuple(calls_left))
    return _clip(scene, rng) if is_clip else scene


def _cast(fauna: Sequence[Species], rng: Generator) -> Species | None:
    """One of the fauna; a stranger, unlike them all; any of the world's bats; or none."""
    draw = rng.random()
    if draw < 0.54:
        return draw_species(fauna, rng)
    if draw < 0.61:
        return stranger(fauna, rng)
    if draw < 0.86:
        return replace(made_up_species(world_templates(), rng), name=_MADE_UP)
    return None


def _clip(scene: Scene, rng: Generator) -> Scene:
    """A call or two, or the loudest noise, as libraries of sounds cut them out."""
    rate = scene.sample_rate_hz
    length_s, at_s = 0.015 * 14 ** rng.random(), int(scene.samples.argmax()) / rate
    if scene.calls:
        at_s = max(scene.calls, key=lambda call: call.snr_db).start_s
    first = max(round((at_s - rng.uniform(0, 0.7) * length_s) * rate), 0)
    samples, first_s = scene.samples[first : first + round(length_s * rate)], first / rate
    calls = tuple(
        replace(
            call,
            start_s=max(call.start_s - first_s, 0),
            end_s=min(call.end_s - first_s, len(samples) / rate),
            emitted=(call.emitted[0] - first_s, call.emitted[1] - first_s),
        )
        for call in scene.calls
        if first_s < call.end_s and call.start_s < first_s + len(samples) / rate
    )
    return Scene(samples, rate, calls)


def solo_scene(species: Species, rng: Generator) -> Scene:
    """One pass of one bat, at a fresh site and on a fresh recorder."""
    recorder = _recorder_for(species, Recorder.draw(rng), rng)
    duration_s = min(0.15 + species.main.interval_ms.typical / 1000 * rng.uniform(3, 14), 2.5)
    start_s, snr_db = rng.uniform(0, 0.05), loudness_db(species, rng) + 3
    visit = Visit(species, start_s, duration_s, snr_db, buzz_chance=0.05)
    interference = draw_interference(int(rng.choice([0, 0, 0, 1])), 25, rng)
    return _render(duration_s, [visit], interference, recorder, rng)


def _render(
    duration_s: float,
    visits: Sequence[Visit],
    interference: Sequence[tuple[str, float]],
    recorder: Recorder,
    rng: Generator,
) -> Scene:
    """Widen the usual conditions to those of real collections: most are louder, from quieter
    recorders, and yet seldom clip; many are duller, from the side of a microphone; many echo for
    longer; and large bats are mostly heard high in open air."""
    site, gain_db = Site.draw(rng), rng.choice([0, 1], p=[0.35, 0.65]) * rng.uniform(5, 30)
    if rng.random() < 0.25:
        site = replace(
            site, reverberation_db=rng.uniform(-9, 4), reverberation_decay_s=rng.uniform(0.04, 0.2)
        )
    visits = [
        replace(
            visit,
            calls_like=_beyond_table(visit.species, rng),
            gain_db=gain_db,
            in_open_air=visit.species.main.interval_ms.typical > 170 and rng.random() < 0.45,
        )
        for visit in visits
    ]
    dullness_db = rng.choice([0, 1]) * rng.uniform(0, 0.35) * (GRID_HZ / 1000).clip(40, 130)
    headroom_db = float(recorder.headroom_db + gain_db)
    if rng.random() >= _MAY_CLIP:
        headroom_db = max([headroom_db, *(_peak_db(visit, recorder) for visit in visits)])
    recorder = replace(
        recorder,
        response_db=recorder.response_db - dullness_db,
        headroom_db=min(headroom_db, _MOST_HEADROOM_DB),
    )
    return render_scene(duration_s, visits, interference, site, recorder, rng, 2**15)


def _peak_db(visit: Visit, recorder: Recorder) -> float:
    """A level that the visit's loudest call, with its echoes, stays under."""
    hz = 1000 * visit.species.main.peak_khz.typical
    return visit.snr_db + visit.gain_db + float(np.interp(hz, GRID_HZ, recorder.noise_db)) + 14


def _beyond_table(species: Species, rng: Generator) -> Species:
    """Many real calls show no other harmonic, however loud they are. And near a roost, or just
    released, a sweeping bat's calls are shorter than any table's."""
    call = species.main
    if call.overtone_db < _WEAK_OVERTONE_DB or call.shape.is_constant:
        call = replace(call, overtone_db=call.overtone_db - max(rng.uniform(-15, 25), 0))
    if call.shape == Shape.FM and rng.random() < 0.15:
        call = replace(call, duration_ms=call.duration_ms.scaled(rng.uniform(0.45, 0.8)))
    alternate = species.alternate
    if alternate:
        weaker_db = species.main.overtone_db - call.overtone_db
        alternate = replace(alternate, overtone_db=alternate.overtone_db - weaker_db)
    return replace(species, main=call, alternate=alternate)


def _recorder_for(species: Species, recorder: Recorder, rng: Generator) -> Recorder:
    """``recorder``, or the first one drawn that samples fast enough."""
    while recorder.sample_rate_hz < min(species.lowest_rate_hz, 500_000):
        recorder = Recorder.draw(rng)
    return recorder


def _visit(species: Species, duration_s: float, rng: Generator) -> Visit:
    social = rng.random() < (0.45 if species.name in SONGS else 0.09)
    return Visit(
        species,
        rng.uniform(-0.05, min(0.1, duration_s / 2)),
        duration_s,
        loudness_db(species, rng),
        buzz_chance=0.1,
        echolocates=not social or rng.random() < 0.6,
        social=social,
    )
