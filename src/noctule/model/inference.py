"""Running a network over a sound, block by block, and keeping what a decision needs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np

from noctule.audio.sound import Sound
from noctule.model.clustering import Calls
from noctule.model.embeddings import Floats, softmax
from noctule.model.front_ends import windows
from noctule.model.front_ends.bandwidth import lacks_ultrasound
from noctule.model.front_ends.pulses import PulseFrontEnd, sequence_lengths
from noctule.model.identification import SEQUENCE, SONG, CallKind, Rows
from noctule.model.measurement import measure
from noctule.model.settings import DecisionSettings
from noctule.parallel import Steps

Run = Callable[..., list[Floats]]

_WINDOWS_AT_ONCE = 2


@dataclass(frozen=True, slots=True)
class Inference:
    sequences: Rows
    """Of ``SEQUENCE``"""
    scores: Floats
    """For each taxon: the mean over windows, or over pulses weighted by p_bat."""
    embedding: Floats
    calls: Calls | None = None
    p_bat: float = 0.0
    """Where no calls were found, the probability that a bat was there all the same."""
    is_audio: bool = False
    """It was resampled from an audio rate, and holds no ultrasound."""


def _extended(calls: Calls, more: Calls) -> Calls:
    """In place, since joining blocks at the end would hold a swarm's calls twice."""
    for column, part in zip(calls, more, strict=True):
        column.resize((len(column) + len(part), *part.shape[1:]), refcheck=False)
        column[-len(part) :] = part
    return calls


def infer_pulses(
    front_end: PulseFrontEnd,
    run: Run,
    sound: Sound,
    regroup: Floats,
    width: int,
    settings: DecisionSettings,
) -> Steps[Inference]:
    """``regroup`` takes the network's taxa to the model's, of which the last is noise."""
    sequences, calls = [], None
    scores, embedding = np.zeros(regroup.shape[1], np.float32), np.zeros(width, np.float32)
    length = sound.frames / sound.sample_rate_hz / settings.single_call_clip_s
    needed = settings.bat_log_odds * min(1, 0.5 + 0.5 * length)
    most, is_audio, scanned = 0.0, front_end.is_world, False
    for block in front_end.scan(sound):
        is_audio, scanned = is_audio and lacks_ultrasound(block), True
        if not (pulses := block.pulses()):
            continue
        yield
        lengths = sequence_lengths(pulses.time_s, front_end.sequence_pulses)
        inputs = pulses.inputs(lengths)
        yield
        logits, kinds, *extents, embeddings = run(*inputs)
        yield
        probabilities = softmax(logits)
        p_noise = np.maximum(probabilities[:, -1], 1e-6)
        if not front_end.is_world and p_noise.min() < 0.5:
            p_noise[pulses.sustained()] = 1
        p_bat = np.maximum(1 - p_noise, 1e-6)
        probabilities = probabilities[:, :-1] @ regroup[:-1, :-1] + 1e-12
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        scores[:-1] += p_bat**settings.p_bat_exponent @ probabilities
        embedding += p_bat @ embeddings

        starts, time_s = [0, *accumulate(lengths[:-1])], pulses.time_s.tolist()
        each = np.minimum(np.maximum(np.log(p_bat / p_noise), 0), settings.max_log_odds)
        log_odds = np.add.reduceat(each, starts).tolist()
        is_call, most = p_bat > settings.call_p_bat, max(most, *log_odds)
        for start, count, odds in zip(starts, lengths, log_odds, strict=True):
            own = slice(start, start + count)
            if odds >= needed:
                sums = (p_bat[own] @ probabilities[own]).tolist()
                best = sums.index(max(sums)), max(sums) / sum(sums)
            else:
                best, is_call[own] = (len(scores) - 1, 1 - odds / needed / 2), False
            sequences.append((time_s[start], time_s[own.stop - 1], *best, pulses.channel))
        (chosen,) = is_call.nonzero()
        yield
        if len(chosen):
            rows = measure(front_end, pulses, chosen, *extents)
            kinds = softmax(kinds.take(chosen, axis=0))
            likeliest = kinds.argmax(axis=1)
            rows["kind"] = np.minimum(likeliest, CallKind.SOCIAL.value)
            telling = kinds[:, ::SONG].sum(axis=1) * (likeliest % SONG == 0)
            loudness = np.minimum(pulses.peak_db[chosen] / settings.full_weight_db, 1)
            p_bat = p_bat[chosen]
            found = Calls(
                rows,
                probabilities.take(chosen, axis=0),
                p_bat * telling * loudness,
                p_bat,
                embeddings.take(chosen, axis=0),
            )
            calls = _extended(calls, found) if calls else found
    scores /= max(float(scores.sum()), 1e-30)
    rows = np.array(sequences, SEQUENCE)
    return Inference(rows, scores, embedding, calls, most / needed / 2, is_audio and scanned)


def infer_windows(
    front_end: windows.WindowFrontEnd, run: Run, sound: Sound, regroup: Floats, width: int
) -> Inference:
    """The paper's score is the mean over a file. A taxon takes its best channel's."""
    rows, scores = [], np.zeros(regroup.shape[1], np.float32)
    embedding = np.zeros(width, np.float32)
    step_s = windows.INFERENCE_STRIDE / windows.RATE_HZ
    length_s = windows.SEQUENCE_FRAMES / windows.RATE_HZ
    for channel in range(sound.channels):
        waves = front_end.sequences(sound, channel, windows.INFERENCE_STRIDE)
        sigmoids: list[Floats] = []
        while some := [front_end.spectrogram(wave) for wave in islice(waves, _WINDOWS_AT_ONCE)]:
            logits, embeddings = run(np.stack(some))
            sigmoids += list(1 / (1 + np.exp(-logits)) @ regroup)
            embedding += embeddings.sum(axis=0)
        for number, window in enumerate(sigmoids):
            start_s = number * step_s
            end_s = min(start_s + length_s, sound.frames / sound.sample_rate_hz)
            rows.append((min(start_s, end_s), end_s, window.argmax(), window.max(), channel))
        if sigmoids:
            scores = np.maximum(scores, np.mean(sigmoids, axis=0))
    return Inference(np.array(rows, SEQUENCE), scores, embedding)
