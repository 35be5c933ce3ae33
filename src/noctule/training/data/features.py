"""Running a front end over recordings or simulated scenes, on every core, into a corpus."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from noctule.audio import Recording
from noctule.audio.sound import ArraySound
from noctule.errors import RecordingError
from noctule.model.front_ends import windows
from noctule.model.front_ends.kernels.constants import SURROUNDINGS
from noctule.model.front_ends.pulses import PulseFrontEnd, Pulses, sequence_lengths, surroundings
from noctule.parallel import IN_PROCESS, Fault, map_batches
from noctule.progress import Progress
from noctule.simulation.species import Species
from noctule.simulation.training_scenes import varied_scene
from noctule.training.data.corpus import (
    INDEX,
    UNLABELLED,
    WAVE_ROW,
    Corpus,
    Features,
    Table,
    cached_corpus,
    pulse_row,
)
from noctule.training.data.scene_labels import label_pulses, onset_labels

ARCHIVE_SEQUENCES = 8
"""The most sequences kept of one unlabelled recording."""

_FEW_ITEMS = 24  # fewer are done sooner than processes start
_ONSET_ROW = np.dtype([("surroundings", "<f2", SURROUNDINGS), ("is_call", "?")])


@dataclass(frozen=True, slots=True)
class Extractor:
    front_end: PulseFrontEnd | windows.WindowFrontEnd
    folder: Path
    progress: Progress
    scheduler: str | None = None

    def recordings(
        self, name: str, recordings: Sequence[Recording], most: int | None = None
    ) -> tuple[Corpus, list[RecordingError]]:
        """Keep at most ``most`` sequences of each recording, spread evenly through it."""
        job = partial(_of_recording, self.front_end, most)
        faults: dict[int, str] = {}
        features = self._run(f"Reading {name} recordings", job, recordings, faults)
        row = pulse_row(self.front_end) if isinstance(self.front_end, PulseFrontEnd) else WAVE_ROW
        corpus = cached_corpus(self.folder / f"{name}.rows", row, features)
        return corpus, [RecordingError(recordings[at].path, why) for at, why in faults.items()]

    def scenes(
        self, fauna: Sequence[Species], taxa: Sequence[str], count: int, seed: int
    ) -> Corpus:
        """Simulated pulses, each with its true taxon and kind."""
        front_end = self._pulse_front_end
        job = partial(_of_scene, front_end, tuple(fauna), tuple(taxa))
        return self._simulated("simulated", job, pulse_row(front_end), count, (seed,))

    def onsets(self, fauna: Sequence[Species], count: int, seed: int) -> tuple[Table, Table]:
        """The surroundings of each onset in other simulated scenes, and whether it is a call's."""
        job = partial(_onsets_of_scene, self._pulse_front_end, tuple(fauna))
        corpus = self._simulated("onsets", job, _ONSET_ROW, count, (seed, 2**31))
        rows = corpus.read(np.arange(len(corpus)))
        return rows["surroundings"].copy(), rows["is_call"].copy()

    @property
    def _pulse_front_end(self) -> PulseFrontEnd:
        if not isinstance(self.front_end, PulseFrontEnd):
            raise TypeError("Only the pulse front end learns from simulation.")
        return self.front_end

    def _simulated(
        self,
        name: str,
        job: Callable[..., Features],
        row: np.dtype[Any],
        count: int,
        seed: tuple[int, ...],
    ) -> Corpus:
        faults: dict[int, str] = {}
        features = self._run("Simulating calls", job, [(*seed, n) for n in range(count)], faults)
        corpus = cached_corpus(self.folder / f"{name}.rows", row, features)
        if faults:
            raise RuntimeError(f"Simulation failed: {next(iter(faults.values()))}")
        return corpus

    def _run(
        self, stage: str, job: Callable[..., Features], items: Sequence[Any], faults: dict[int, str]
    ) -> Iterator[Features]:
        workers = IN_PROCESS if len(items) < _FEW_ITEMS else None
        done = 0
        for batch in map_batches(job, enumerate(items), workers=workers, scheduler=self.scheduler):
            for (number, _), outcome in batch:
                if isinstance(outcome, Fault):
                    faults[number] = outcome.reason
                else:
                    outcome[1]["recording"] = number
                    yield outcome
            done += len(batch)
            self.progress(stage, done, len(items))


def _of_recording(
    front_end: PulseFrontEnd | windows.WindowFrontEnd, most: int | None, item: tuple[int, Recording]
) -> Features:
    recording = item[1]
    if isinstance(front_end, PulseFrontEnd):
        parts, quiet = [], None
        for block in front_end.scan(recording):
            if pulses := block.pulses():
                parts.append(_of_pulses(front_end, pulses))
            if not most and not quiet:
                quiet = block.background()
        if quiet:
            parts.append(_thinned(_of_pulses(front_end, quiet, background=True), 2))
        return _thinned(_joined(parts, pulse_row(front_end)), most)
    parts = [_of_waves(front_end, recording, channel) for channel in range(recording.channels)]
    return _thinned(_joined(parts, WAVE_ROW), most)


def _of_pulses(front_end: PulseFrontEnd, pulses: Pulses, *, background: bool = False) -> Features:
    rows = np.empty(len(pulses), pulse_row(front_end))
    if front_end.is_world:
        rows["extent"] = rows["traits"] = np.nan
    rows["patch"] = pulses.patches * 255 + 0.5
    rows["context"] = pulses.context()
    rows["taxon"] = rows["kind"] = UNLABELLED
    lengths = sequence_lengths(pulses.time_s, front_end.sequence_pulses)
    index = np.zeros(len(lengths), INDEX)
    index["rows"], index["first"] = lengths, np.cumsum(lengths) - lengths
    index["start_s"] = pulses.time_s[index["first"]]
    index["end_s"] = pulses.time_s[index["first"] + index["rows"] - 1]
    for entry in index:
        loudest = entry["first"] + pulses.peak_db[entry["first"] :][: entry["rows"]].argmax()
        entry["peak_db"], entry["onset_hz"] = pulses.peak_db[loudest], pulses.onset_hz[loudest]
    index["background"] = background
    return rows, index


def _of_waves(front_end: windows.WindowFrontEnd, recording: Recording, channel: int) -> Features:
    whole = list(front_end.sequences(recording, channel, windows.SEQUENCE_FRAMES))
    rows = np.concatenate([np.zeros(0, np.float32), *whole]).view(WAVE_ROW)
    index = np.zeros(max(len(rows) - 3, 0), INDEX)
    index["first"], index["rows"] = np.arange(len(index)), 4
    index["start_s"] = index["first"] * windows.TRAINING_STRIDE / windows.RATE_HZ
    index["end_s"] = index["start_s"] + windows.SEQUENCE_FRAMES / windows.RATE_HZ
    return rows, index


def _joined(parts: Iterable[Features], row: np.dtype[Any]) -> Features:
    all_rows, indexes = [np.zeros(0, row)], [np.zeros(0, INDEX)]
    total = 0
    for rows, index in parts:
        index["first"] += total
        total += len(rows)
        all_rows.append(rows)
        indexes.append(index)
    return np.concatenate(all_rows), np.concatenate(indexes)


def _thinned(features: Features, most: int | None) -> Features:
    rows, index = features
    if most is None or len(index) <= most:
        return features
    index = index[np.linspace(0, len(index) - 1, most).round().astype(int)]
    rows = np.concatenate([rows[entry["first"] :][: entry["rows"]] for entry in index])
    index["first"] = np.cumsum(index["rows"]) - index["rows"]
    return rows, index


def _of_scene(
    front_end: PulseFrontEnd,
    fauna: tuple[Species, ...],
    taxa: tuple[str, ...],
    item: tuple[int, tuple[int, int]],
) -> Features:
    scene = varied_scene(fauna, np.random.default_rng(item[1]))
    parts = []
    for pulses in front_end.blocks(ArraySound.of(scene.samples, scene.sample_rate_hz)):
        rows, index = _of_pulses(front_end, pulses)
        label_pulses(rows, pulses, scene.calls, taxa)
        parts.append((rows, index))
    return _joined(parts, pulse_row(front_end))


def _onsets_of_scene(
    front_end: PulseFrontEnd, fauna: tuple[Species, ...], item: tuple[int, tuple[int, ...]]
) -> Features:
    scene = varied_scene(fauna, np.random.default_rng(item[1]))
    parts = []
    for pulses in front_end.blocks(ArraySound.of(scene.samples, scene.sample_rate_hz)):
        rows, index = np.empty(len(pulses), _ONSET_ROW), np.zeros(1, INDEX)
        rows["surroundings"] = surroundings(pulses.spectrogram, pulses.frames, pulses.bands)
        rows["is_call"], is_plain = onset_labels(pulses, scene.calls)
        rows = rows[is_plain]
        index["rows"] = len(rows)
        parts.append((rows, index))
    return _joined(parts, _ONSET_ROW)
