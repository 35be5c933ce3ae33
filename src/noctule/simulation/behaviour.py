"""What a bat utters during one pass: searching, closing in on prey, and the feeding buzz."""

import numpy as np
from numpy.random import Generator

from noctule.simulation.calls import Call, Voice, echolocation_call
from noctule.simulation.species import Shape, Species


def pass_calls(
    species: Species,
    start_s: float,
    end_s: float,
    rng: Generator,
    buzz_chance: float,
    *,
    in_open_air: bool = False,
) -> list[Call]:
    """Bandwidth, duration and interval move together as the bat drifts in and out of clutter."""
    voice = Voice.draw(rng, species.variation)
    habitat = rng.beta(1.5, 1.6) * 1.25 - 0.1 if rng.random() < 0.9 else rng.uniform(0.9, 1.5)
    habitat *= 0.45 if in_open_air else 1
    habitat += (1 - species.variation) * (0.5 - habitat)
    tempo = np.exp(rng.normal(0, 0.13 * species.variation))
    alternation = rng.choice([0.5, 0.9, 1], p=[0.3, 0.52, 0.18])
    alternation *= rng.random() < species.alternate_share
    skipping = rng.choice([0, 0.1, 0.35])
    attack_s = rng.uniform(start_s - 0.2, end_s - 0.4) if end_s - start_s > 0.3 else np.inf
    if rng.random() >= buzz_chance:
        attack_s = np.inf

    calls: list[Call] = []
    clutter, alternate, time_s = habitat, bool(rng.integers(2)), start_s
    while time_s < end_s:
        if time_s > attack_s and calls:
            calls += _attack(species, voice, time_s, clutter, rng)
            time_s, attack_s = calls[-1].time_s + rng.uniform(0.06, 0.3), np.inf
            continue
        clutter = min(max(clutter + 0.2 * (habitat - clutter) + rng.normal(0, 0.06), -0.1), 1.6)
        alternate = alternation == 1 or (not alternate and rng.random() < float(alternation))
        call_type = species.main
        # A call that is much the quieter of the two is never used alone.
        if species.alternate and alternate and clutter < 0.75:
            alone = alternation == 1 and species.alternate.level_db < -3
            call_type = species.main if alone else species.alternate
        calls.append(echolocation_call(call_type, voice, time_s, clutter, rng))
        interval_s = call_type.interval_ms.at(min(clutter, 1)) / 1000 * tempo
        interval_s *= np.exp(rng.normal(0, 0.1 + 0.15 * max(clutter, 0)) - max(clutter - 1, 0))
        if not call_type.shape.is_constant and rng.random() < skipping * (1.1 - clutter):
            interval_s *= 2  # a wingbeat without a call
        time_s += max(interval_s, calls[-1].duration_s * 1.25)
    return [call for call in calls if call.time_s < end_s]


def _attack(
    species: Species, voice: Voice, time_s: float, clutter: float, rng: Generator
) -> list[Call]:
    """Calls shorten and quicken to some 200 a second, and the last ones drop in frequency."""
    calls = []
    approach = int(rng.integers(5, 12))
    search_s = species.main.interval_ms.at(min(clutter + 0.2, 1)) / 1000
    buzz_s = 0.013 if species.main.shape == Shape.FM_CF_FM else rng.uniform(0.005, 0.0075)
    first_s = max(buzz_s * 1.3, rng.uniform(0.009, 0.012))
    intervals_s = np.geomspace(search_s, first_s * 1.6, approach)
    stages = np.linspace(max(clutter, 0.5), 2, approach)
    buzz = int(rng.integers(10, 28))
    intervals_s = np.append(intervals_s, np.maximum(np.linspace(first_s, 0, buzz), buzz_s))
    stages = np.append(stages, np.linspace(2.01, rng.uniform(2.5, 3), buzz))
    for interval_s, stage in zip(intervals_s, stages, strict=True):
        calls.append(echolocation_call(species.main, voice, time_s, stage, rng))
        time_s += max(interval_s * np.exp(rng.normal(0, 0.06)), calls[-1].duration_s * 1.15)
    return calls
