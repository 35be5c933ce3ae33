"""Made-up species, which teach an encoder and its heads how bats vary."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator

from noctule.simulation.species import REGIONS, CallType, Species, read_species
from noctule.simulation.strangers import stranger

_OTHER_FAMILIES = 0.15
_SPREAD = 0.03  # between individuals, as a share of the characteristic frequency
_RANGE_KHZ = (11, 135)


@cache
def world_templates() -> tuple[Species, ...]:
    """The species of every shipped table."""
    return tuple(one for table in sorted(REGIONS.glob("*.csv")) for one in read_species(table))


def made_up_species(templates: Sequence[Species], rng: Generator) -> Species:
    """One of ``templates``, or a bat of another family, rescaled in frequency and time."""
    if rng.random() < _OTHER_FAMILIES:
        other = stranger(templates, rng)
        spread = _SPREAD / 2 if other.main.shape.is_constant else _SPREAD
        spread_khz = spread * other.main.characteristic_khz.typical
        return replace(other, main=replace(other.main, spread_khz=spread_khz))
    template = templates[int(rng.integers(len(templates)))]
    khz = template.main.characteristic_khz.typical
    pitch = float(np.clip(khz * np.exp(rng.normal(0.03, 0.3)), *_RANGE_KHZ)) / khz
    length, pace, width, bend = np.exp(rng.normal((-0.15, -0.1, 0, 0), (0.38, 0.25, 0.25, 0.2)))

    def rescaled(call: CallType) -> CallType:
        main_khz = call.characteristic_khz.typical
        start = (main_khz + width * (call.start_khz.typical - main_khz)) / call.start_khz.typical
        return replace(
            call,
            start_khz=call.start_khz.scaled(pitch * start),
            characteristic_khz=call.characteristic_khz.scaled(pitch),
            end_khz=call.end_khz.scaled(pitch),
            peak_khz=call.peak_khz.scaled(pitch),
            duration_ms=call.duration_ms.scaled(length),
            interval_ms=call.interval_ms.scaled(pace),
            spread_khz=call.spread_khz * pitch,
            curvature=call.curvature * bend,
        )

    alternate = template.alternate and rescaled(template.alternate)
    return replace(template, main=rescaled(template.main), alternate=alternate, commonness=1.0)
