"""From evidence to a recording's answer. Classifying, evaluating and learning all share it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noctule.model.clustering import same_pitch
from noctule.model.embeddings import Floats, softmax, unit
from noctule.model.evidence import Evidence
from noctule.model.identification import CallKind, Identification, Presence, Rows
from noctule.model.naming import Namer, Verdict
from noctule.taxonomy import BAT, NOISE

_SAME_CALL = 0.2  # the log ratio of peak frequencies within which overlapping pulses are one call


def decide_by_calls(evidence: Evidence, namer: Namer, veto: str) -> Identification:
    """Name each cluster of calls. ``veto``, if not empty, is why none may get a finer name."""
    if not len(evidence.calls):
        scores = evidence.scores * np.float32(evidence.p_bat)
        scores[-1] = 1 - evidence.p_bat
        return _no_bat(evidence, scores, namer, 1 - evidence.p_bat)

    clusters, p_bat = evidence.clusters, evidence.members["p_bat"]
    owners, kept = np.full(len(p_bat), -1), list[Verdict]()
    for number, cluster in enumerate(clusters):
        members = evidence.members["cluster"] == number
        verdict = namer.name(
            cluster["probabilities"],
            cluster["embedding"],
            evidence.sample_rate_hz,
            _p_noise(p_bat[members]),
        )
        owners[members] = _place(_vetoed(verdict, veto), kept, namer)
    if kept:
        scores = np.zeros(len(evidence.scores), np.float32)
        scores[:-1], embedding = clusters["probabilities"][0], clusters["embedding"][0].copy()
    else:
        scores, embedding = evidence.scores, unit(evidence.embedding)
        best = int(scores[: len(namer.species)].argmax())
        kept = [Verdict(BAT, 1.0, best, note="It holds only social calls or a feeding buzz.")]
        owners[:] = 0

    rows = _call_table(evidence.calls, owners, len(kept), namer.settings.buzz_gap_s)
    time_s, is_search = rows["time_s"], rows["kind"] == CallKind.ECHOLOCATION.value
    presences, end_s = [], _ends_s(rows)
    for number, verdict in enumerate(kept):
        own = rows["presence"] == number
        (searching,) = (own & is_search).nonzero()
        later, earlier = searching[1:], searching[:-1]
        rows["interval_ms"][later] = (time_s[later] - time_s[earlier]) * 1000
        confidence = verdict.confidence * (1 - _p_noise(p_bat[owners == number]))
        span_s = time_s.item(own.argmax()), max(end_s[own].tolist())
        presences.append(Presence(verdict.taxon.name, verdict.taxon.rank, confidence, *span_s))
    return _found(kept[0], presences, namer, scores, embedding, rows, evidence.sequences)


def decide_by_windows(evidence: Evidence, namer: Namer, veto: str) -> Identification:
    """Name the bats in a network's independent scores for whole windows."""
    scores, embedding = evidence.scores[: len(namer.species)], unit(evidence.embedding)
    noise = float(evidence.scores[len(namer.species) :].sum())
    if float(scores.max()) < max(namer.settings.window_bat_score, noise):
        return _no_bat(evidence, evidence.scores, namer, max(noise, 1 - float(scores.max())))

    def named(probabilities: Floats) -> Verdict:
        return _vetoed(namer.name(probabilities, embedding, evidence.sample_rate_hz), veto)

    kept = [named(window_probabilities(scores, namer.thresholds.temperature))]
    others = (scores > namer.settings.window_second_bat_score) & ~namer.related[kept[0].best]
    for other in np.flatnonzero(others):
        _place(named(np.eye(len(scores), dtype=np.float32)[other] * scores[other]), kept, namer)
    end_s = float(evidence.sequences["end_s"].max())
    presences = [
        Presence(v.taxon.name, v.taxon.rank, min(v.confidence, float(scores[v.best])), 0, end_s)
        for v in kept
    ]
    arrays = evidence.scores, embedding, evidence.calls, evidence.sequences
    return _found(kept[0], presences, namer, *arrays)


def window_probabilities(scores: Floats, temperature: float) -> Floats:
    """Independent scores for each species, as probabilities that sum to 1."""
    scores = scores.clip(1e-6, 1 - 1e-6)
    return softmax(np.log(scores / (1 - scores)) / temperature)


def _p_noise(p_bat: Floats) -> float:
    """Neighbouring pulses share their errors, so only the surest two count as evidence of a bat."""
    surest = sorted(p_bat.tolist())[-2:]
    return 1 - sum(surest) / len(surest)


def _vetoed(verdict: Verdict, veto: str) -> Verdict:
    return replace(verdict, taxon=BAT, confidence=1.0, note=veto) if veto else verdict


def _place(verdict: Verdict, kept: list[Verdict], namer: Namer) -> int:
    """Add the verdict to ``kept`` unless it may mean a bat already there, and return its index."""
    for number, earlier in enumerate(kept):
        if verdict.taxon == earlier.taxon or verdict.taxon.covers(namer.species[earlier.best]):
            return number
    kept.append(verdict)
    return len(kept) - 1


def _call_table(calls: Rows, owners: NDArray[np.int_], bats: int, buzz_gap_s: float) -> Rows:
    """The calls with their bats: each call once, and each feeding buzz as one row."""
    time_s, end_s, buzz = calls["time_s"], _ends_s(calls), calls["kind"] == CallKind.BUZZ.value
    gap_s = time_s[1:] - end_s[:-1]
    again = gap_s < 0
    if np.count_nonzero(again):
        again &= same_pitch(calls[1:], calls[:-1], _SAME_CALL)  # one long call, two pulses
    if np.count_nonzero(buzz):
        again |= buzz[1:] & buzz[:-1] & (gap_s < buzz_gap_s)
    if bats > 1:  # a buzz, social call or odd call belongs to the bat heard nearest to it
        owned = np.flatnonzero(owners >= 0)
        nearest = np.interp(time_s, time_s[owned], np.arange(len(owned)))
        owners = np.where(owners < 0, owners[owned[nearest.round().astype(int)]], owners)
        again &= owners[1:] == owners[:-1]
    (firsts,) = np.concatenate(([True], ~again)).nonzero()
    rows = calls.take(firsts)  # Indexing copies a structured array field by field.
    rows["presence"], rows["interval_ms"] = owners[firsts] if bats > 1 else 0, np.nan
    rows["duration_ms"] = (np.maximum.reduceat(end_s, firsts) - rows["time_s"]) * 1000
    return rows


def _ends_s(calls: Rows) -> NDArray[np.float64]:
    return calls["time_s"] + calls["duration_ms"] / 1000


def _found(
    verdict: Verdict,
    presences: list[Presence],
    namer: Namer,
    scores: Floats,
    embedding: Floats,
    calls: Rows,
    sequences: Rows,
) -> Identification:
    return Identification(
        label=presences[0].label,
        rank=presences[0].rank,
        confidence=presences[0].confidence,
        top_species=namer.species[verdict.best] if scores[verdict.best] else "",
        presences=tuple(presences),
        unfamiliar=verdict.unfamiliar,
        note=verdict.note,
        scores=scores,
        embedding=embedding,
        calls=calls,
        sequences=sequences,
    )


def _no_bat(evidence: Evidence, scores: Floats, namer: Namer, confidence: float) -> Identification:
    best = scores[: len(namer.species)].argmax()
    return Identification(
        label=NOISE.name,
        rank=NOISE.rank,
        confidence=confidence,
        top_species=namer.species[best] if scores[best] else "",
        presences=(),
        unfamiliar=False,
        note="",
        scores=scores,
        embedding=unit(evidence.embedding),
        calls=evidence.calls,
        sequences=evidence.sequences,
    )
