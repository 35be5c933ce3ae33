"""Grouping calls into passes, the unit that bat activity is counted in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noctule.model.identification import Presence
from noctule.taxonomy import Rank, Taxon, species_key

DEFAULT_PASS_GAP_S = 1.0

NamedCalls = Sequence[tuple[str, str]]
"""Pairs of one of `call_keys` and a reviewer's label for that call."""


@dataclass(frozen=True, slots=True)
class Pass:
    """A run of one taxon's calls. Times count from the start of the recording."""

    label: str
    rank: Rank
    start_s: float
    end_s: float
    calls: int


def pass_definition(gap_s: float) -> str:
    """The sentence to print beside any count of passes."""
    return (
        f"A pass is a run of calls of one taxon, within one recording, "
        f"with no silence longer than {gap_s:g} s."
    )


def model_passes(
    presences: Sequence[Presence], calls: NDArray[Any], gap_s: float
) -> tuple[Pass, ...]:
    """The passes of each presence. A presence with no calls is one pass."""
    passes = []
    for index, presence in enumerate(presences):
        runs = _runs(calls, calls["presence"] == index, gap_s)
        for run in runs or [(presence.start_s, presence.end_s, 0)]:
            passes.append(Pass(presence.label, presence.rank, *run))
    return tuple(passes)


def reviewed_passes(
    taxa: Sequence[Taxon],
    presences: Sequence[Presence],
    calls: NDArray[Any],
    gap_s: float,
    duration_s: float,
    named_calls: NamedCalls = (),
) -> tuple[Pass, ...]:
    """The passes once a reviewer has named ``taxa``. A bat with no calls is one pass."""
    labels = reviewed_labels(taxa, presences, calls, named_calls)
    return tuple(
        Pass(taxon.name, taxon.rank, *run)
        for taxon in taxa
        if taxon.rank != "none"
        for run in _runs(calls, labels == taxon.name, gap_s) or [(0.0, duration_s, 0)]
    )


def reviewed_labels(
    taxa: Sequence[Taxon], presences: Sequence[Presence], calls: NDArray[Any], named: NamedCalls
) -> NDArray[np.object_]:
    """Each call's label: the one that it was given, or else that of its bat's heir."""
    inherited = np.array([taxa[index].name for index in heirs(taxa, presences)], object)
    labels = inherited[calls["presence"]]
    if named:
        labels[:] = list(map(dict(named).get, call_keys(calls), labels, strict=True))
    return labels


def call_keys(calls: NDArray[Any]) -> list[str]:
    """A name for each call that outlasts a new model, which may sort the calls into other bats.

    It holds the peak frequency as well as the time, since two bats can call at once.
    """
    return [f"{s:.4f} s, {khz:.0f} kHz" for s, khz in calls[["time_s", "peak_khz"]].tolist()]


def heirs(taxa: Sequence[Taxon], presences: Sequence[Presence]) -> list[int]:
    """For each presence, the index of the reviewed taxon that takes over its calls.

    A presence that the reviewer confirmed keeps its calls. The others go, in order, to the
    taxa that the model had not named, and any left over go to the reviewer's first taxon.
    """
    named = {species_key(taxon.name): index for index, taxon in enumerate(taxa)}
    confirmed = [named.get(species_key(presence.label)) for presence in presences]
    spare = (index for index in range(len(taxa)) if index not in confirmed)
    return [next(spare, 0) if index is None else index for index in confirmed]


def _runs(
    calls: NDArray[Any], chosen: NDArray[np.bool_], gap_s: float
) -> list[tuple[float, float, int]]:
    runs: list[tuple[float, float, int]] = []
    first = last = 0.0
    count = 0
    times, durations = calls["time_s"][chosen].tolist(), calls["duration_ms"][chosen].tolist()
    for start, duration_ms in zip(times, durations, strict=True):
        if count and start - last > gap_s:
            runs.append((first, last, count))
            count = 0
        if not count:
            first = start
        end = start + duration_ms / 1000
        if end > last:
            last = end
        count += 1
    if count:
        runs.append((first, last, count))
    return runs
