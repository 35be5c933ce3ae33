"""Simulated recordings as a detector would leave them on its card, with tables of the truth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.random import Generator

from noctule.audio import write_wav
from noctule.progress import Progress, quiet
from noctule.simulation.air import Site
from noctule.simulation.recorder import Recorder
from noctule.simulation.rendering import HeardCall
from noctule.simulation.scene import Scene, Visit, render_scene
from noctule.simulation.species import Species
from noctule.simulation.training_scenes import draw_interference, loudness_db
from noctule.tables.sheets import write_csv
from noctule.taxonomy import NOISE

TRUTH, TRUE_CALLS = "truth.csv", "true-calls.csv"

_AUDIBLE_DB = 12


@dataclass(frozen=True, slots=True)
class Station:
    """One detector in one place."""

    name: str
    site: Site
    recorder: Recorder


@dataclass(frozen=True, slots=True)
class Take:
    """One recording that is to be made. Each of its species is a fresh individual."""

    folder: str
    station: Station
    timestamp: datetime
    species: tuple[Species, ...]
    duration_s: float
    louder_db: float = 4
    """Than the starter model's training scenes, many of whose bats would trigger no detector."""

    @property
    def file(self) -> str:
        return f"{self.folder}/{self.station.name}_{self.timestamp:%Y%m%d_%H%M%S}.wav"

    def render(self, rng: Generator) -> Scene:
        visits = [
            Visit(
                species,
                rng.uniform(0, 0.15) * self.duration_s,
                rng.uniform(0.7, 1) * self.duration_s,
                loudness_db(species, rng) + self.louder_db,
                buzz_chance=0.08,
            )
            for species in self.species
        ]
        count = int(rng.choice([0, 0, 1] if visits else [1, 2]))
        interference = draw_interference(count, 25 if visits else 40, rng)
        site, recorder = self.station.site, self.station.recorder
        return render_scene(self.duration_s, visits, interference, site, recorder, rng, 2**17)


def write_takes(takes: Sequence[Take], out: Path, seed: int, progress: Progress = quiet) -> None:
    """Write the recordings under ``out``, with a table of their bats and one of their calls."""
    bats: list[tuple[object, ...]] = []

    def calls() -> Iterable[tuple[object, ...]]:
        for number, take in enumerate(takes):
            scene = take.render(np.random.default_rng([seed, number]))
            guano = {"Timestamp": take.timestamp.isoformat(), "Serial": take.station.name}
            guano |= {"Make": "Noctule", "Model": "simulator"}
            write_wav(out / take.file, scene.samples, scene.sample_rate_hz, guano)
            heard = [call for call in scene.calls if call.snr_db >= _AUDIBLE_DB]
            bats.extend((take.file, take.timestamp.isoformat(), *bat) for bat in _bats(heard))
            for call in heard:
                khz = (round(hz / 1000, 2) for hz in (call.peak_hz, call.low_hz, call.high_hz))
                times_s = round(call.start_s, 5), round(call.end_s, 5)
                yield take.file, call.species, call.kind, *times_s, *khz, round(call.snr_db, 1)
            progress("Simulating recordings", number + 1, len(takes))

    columns = ("kind", "start_s", "end_s", "peak_khz", "low_khz", "high_khz", "snr_db")
    write_csv(out / TRUE_CALLS, ("file", "species", *columns), calls())
    write_csv(out / TRUTH, ("file", "timestamp", "species", "calls"), bats)


def _bats(calls: Sequence[HeardCall]) -> list[tuple[str, int]]:
    names = [call.species for call in calls]
    return [(name, names.count(name)) for name in dict.fromkeys(names)] or [(NOISE.name, 0)]
