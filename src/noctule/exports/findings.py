"""Turning stored results into `Finding` records, which the formats of other programs write."""

from collections.abc import Iterator
from math import fsum, isfinite
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from noctule.audio.metadata.audiomoth import is_triggered_name
from noctule.errors import RecordingError
from noctule.exports.job import Job
from noctule.model.identification import CallKind
from noctule.phrases import counted
from noctule.results import Failure, Result, Survey
from noctule.tables.findings import Finding, Mark, TypicalCall
from noctule.tables.gaps import Gaps

Detail = Literal["typical call", "passes", "calls"]

_EVENTS = {
    CallKind.ECHOLOCATION: "Echolocation",
    CallKind.BUZZ: "Feeding Buzz",
    CallKind.SOCIAL: "Social",
}
_SLACK_S = 1e-5


def findings(job: Job, detail: Detail, *, over_audio: bool = False) -> Iterator[Finding]:
    """Yield a finding for each recording, with as much ``detail`` as the format needs.

    ``over_audio`` is for programs that draw marks on the audio, which skip a triggered file's gaps.
    """
    in_utc = 0
    for result, calls in job.tracked(job.survey.results_with_calls()):
        marks: tuple[Mark, ...] = ()
        if detail in ("passes", "calls"):
            call_marks = _call_marks(result, calls)
            marks = _pass_marks(result, call_marks)
            if detail == "calls":
                with_calls = {mark.label for mark in call_marks}
                marks = (*call_marks, *(mark for mark in marks if mark.label not in with_calls))
        if over_audio and is_triggered_name(result.file.rpartition("/")[2]):
            try:
                marks = _with_gaps_closed(marks, Gaps.of(job.survey.audio(result)))
            except RecordingError as error:
                job.failures.append(Failure(result.file, error.reason))
                continue
        start = result.local_time or result.timestamp
        in_utc += start is not None and not result.is_local
        yield Finding(
            path=result.last_seen,
            file=result.file,
            duration_s=result.duration_s,
            sample_rate_hz=result.sample_rate_hz,
            time_expansion=result.time_expansion,
            time=start and start.replace(tzinfo=None),
            auto=auto_labels(result),
            confidence=result.model_confidence,
            manual=result.review.labels if result.review else (),
            reviewer=result.review.reviewer if result.review else "",
            calls=len(calls),
            marks=marks,
            typical_call=_typical_call(calls) if detail == "typical call" else None,
        )
    if in_utc and not over_audio:
        job.notes.append(
            f"Times are in UTC for {counted(in_utc, 'recording')}, for want of a time zone. "
            "Run classify again with --zone, then export again."
        )


def _with_gaps_closed(marks: tuple[Mark, ...], gaps: Gaps | None) -> tuple[Mark, ...]:
    if gaps is None:
        return marks
    return tuple(
        m._replace(start_s=gaps.close(m.start_s), end_s=gaps.close(m.end_s)) for m in marks
    )


def auto_labels(result: Result) -> tuple[str, ...]:
    return (result.model_label, *(presence.label for presence in result.presences[1:]))


def _call_marks(result: Result, calls: NDArray[Any]) -> list[Mark]:
    if not len(calls):
        return []
    labels = Survey.call_labels(result, calls)
    predicted = [(presence.label, presence.confidence) for presence in result.presences]
    starts_s = calls["time_s"]
    ends_s = np.fmin(starts_s + calls["duration_ms"].astype(float) / 1000, result.duration_s)
    boxes = np.array([starts_s, ends_s, *_bands(calls, result.sample_rate_hz / 2)]).T.tolist()
    codes = (calls[name].tolist() for name in ("presence", "channel", "kind"))
    return [
        Mark._make((label, *predicted[presence], *box, channel, _EVENTS[kind]))
        for label, box, presence, channel, kind in zip(labels, boxes, *codes, strict=True)
    ]


def _bands(calls: NDArray[Any], nyquist_hz: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each call's lowest and highest frequency, at least 1 kHz apart so that its box shows."""
    hz = 1000 * np.array([calls["start_khz"], calls["end_khz"], calls["peak_khz"]], float)
    low, high = np.fmin.reduce(hz), np.fmax.reduce(hz)
    padding = np.fmax(0, 1000 - (high - low)) / 2
    return np.fmin(np.fmax(0, low - padding), nyquist_hz), np.fmin(nyquist_hz, high + padding)


def _pass_marks(result: Result, calls: list[Mark]) -> tuple[Mark, ...]:
    """A box round each pass; round the whole recording if it has none."""
    calls_by_label: dict[str, list[Mark]] = {}
    for call in reversed(calls):
        calls_by_label.setdefault(call.label, []).append(call)
    predicted = {presence.label: presence.confidence for presence in result.presences}
    marks = []
    spans = [(each.label, each.start_s, each.end_s) for each in result.passes]
    for label, start_s, end_s in spans or [(result.label, 0.0, result.duration_s)]:
        queue, own = calls_by_label.get(label, []), []
        while queue and queue[-1].start_s <= end_s + _SLACK_S:
            own.append(queue.pop())
        auto = own[0].auto if own else label if label in predicted else result.model_label
        marks.append(
            Mark(
                label,
                auto,
                predicted.get(auto, result.model_confidence),
                start_s,
                min(end_s, result.duration_s),
                min((call.low_hz for call in own), default=0),
                max((call.high_hz for call in own), default=result.sample_rate_hz / 2),
                own[0].channel if own else 0,
            )
        )
    return tuple(sorted(marks, key=lambda mark: mark.start_s))


def _typical_call(calls: NDArray[Any]) -> TypicalCall | None:
    if not len(calls):
        return None
    own = calls[(calls["presence"] == 0) & (calls["kind"] == CallKind.ECHOLOCATION)]
    starts, ends = own["start_khz"].tolist(), own["end_khz"].tolist()
    return TypicalCall(
        len(own),
        _mean(own["characteristic_khz"].tolist()),
        _mean(list(map(max, starts, ends, strict=True))),
        _mean(list(map(min, starts, ends, strict=True))),
        _mean(own["duration_ms"].tolist()),
        _mean(own["interval_ms"].tolist()),
    )


def _mean(values: list[float]) -> float | None:
    known = list(filter(isfinite, values))
    return round(fsum(known) / len(known), 3) if known else None
