"""A recording and its identification as database rows.

Workers build these: they are small to send, and leave little for the one process that writes.
Each field is the column of that name, so a new column needs only a new field here.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.audio import Position, Recording, fingerprint
from noctule.model.identification import CALL, SEQUENCE, CallKind, Identification, Presence
from noctule.results.layout import Layout
from noctule.results.origins import Origin
from noctule.results.passes import Pass, model_passes
from noctule.results.values import LABEL_SEPARATOR, pack_path, unpack_path

VECTOR = np.dtype("<f4")
_FINGERPRINT_WINDOW_FRAMES = 8192


def stored_fingerprint(recording: Recording) -> str:
    """What the store knows a piece of audio by. Short windows keep it a small part of a run."""
    return fingerprint(recording, _FINGERPRINT_WINDOW_FRAMES)


class FileRow(NamedTuple):
    """What a file says of itself."""

    path: bytes
    size: int
    modified_ns: int
    fingerprint: str
    asked_expansion: float | None
    sample_rate_hz: int
    frames: int
    channels: int
    time_expansion: float
    timestamp: str | None
    own_latitude: float | None
    own_longitude: float | None
    device: str | None
    serial: str | None
    make: str | None
    temperature_c: float | None

    @classmethod
    def of(
        cls,
        recording: Recording,
        size: int,
        modified_ns: int,
        fingerprint: str,
        asked_expansion: float | None,
    ) -> FileRow:
        return cls(
            pack_path(recording.path),
            size,
            modified_ns,
            fingerprint,
            asked_expansion,
            recording.sample_rate_hz,
            recording.frames,
            recording.channels,
            recording.time_expansion,
            recording.timestamp.isoformat() if recording.timestamp else None,
            *_coordinates(recording.position),
            recording.device,
            recording.serial,
            recording.make,
            recording.temperature_c,
        )

    @property
    def header_rate_hz(self) -> int:
        return round(self.sample_rate_hz / self.time_expansion)

    @property
    def is_silent(self) -> bool:
        """Whether every sample is zero, so that the fingerprint covers only the length."""
        shape = f"{self.frames} {self.channels}".encode()
        return hashlib.sha256(shape).hexdigest().startswith(self.fingerprint)

    @property
    def has_metadata(self) -> bool:
        """Whether it tells more than a name does: a detector, or a time with its UTC offset."""
        return bool(self.device or (self.timestamp and self.timestamp[-6] in "+-"))

    def completed_by(self, earlier: FileRow) -> FileRow:
        """This row, with any metadata that an earlier file of the same sound had and it lacks.

        Converting to FLAC often strips the metadata, and leaves at most a time in the name.
        """
        filled = earlier._replace(**{k: v for k, v in self._asdict().items() if v is not None})
        agrees = (earlier.timestamp or "").startswith(self.timestamp or "")
        was_fuller = agrees or (earlier.has_metadata and not self.has_metadata)
        timestamp = (was_fuller and earlier.timestamp) or self.timestamp
        return filled._replace(timestamp=timestamp, asked_expansion=self.asked_expansion)

    def continuing(self, earlier: FileRow) -> FileRow:
        """`completed_by`, and with the time expansion under which ``earlier`` was answered."""
        return self.completed_by(earlier)._replace(
            asked_expansion=earlier.asked_expansion,
            time_expansion=earlier.time_expansion,
            sample_rate_hz=earlier.sample_rate_hz,
        )

    def outline(self) -> Recording:
        """Enough of the recording to place it, without opening its file."""
        return Recording(
            path=Path(unpack_path(self.path)),
            sample_rate_hz=self.sample_rate_hz,
            frames=self.frames,
            channels=self.channels,
            time_expansion=self.time_expansion,
            timestamp=datetime.fromisoformat(self.timestamp) if self.timestamp else None,
            position=position_of(self.own_latitude, self.own_longitude),
            device=self.device,
            serial=self.serial,
        )


class PlaceRow(NamedTuple):
    """What follows from a file, its origin and the layout."""

    origin: bytes
    origin_file: str
    layout: str
    file: str
    site: str
    night: str | None
    local_time: str | None
    is_local: bool
    deployment_line: int | None
    time_note: str
    latitude: float | None
    longitude: float | None

    @classmethod
    def of(cls, recording: Recording, layout: Layout, origin: Origin | None = None) -> PlaceRow:
        """``origin`` is None for a recording that is new to the store."""
        path = recording.path.as_posix()
        origin = origin or layout.origin_of(path)
        placed = layout.place(recording, origin)
        return cls(
            pack_path(origin.path),
            origin.file,
            layout.key,
            layout.name_of(path),
            placed.site,
            placed.night.isoformat() if placed.night else None,
            placed.local_time.isoformat() if placed.local_time else None,
            placed.is_local,
            placed.deployment.line if placed.deployment else None,
            placed.note,
            *_coordinates(placed.position),
        )


class Stored(NamedTuple):
    """A recording that the store holds, as far as is needed to recognise it in another file."""

    id: int
    origin: Origin
    file: FileRow

    @classmethod
    def of(cls, row: Sequence[Any]) -> Stored:
        """From a row that starts with the columns `STORED`."""
        file = FileRow(*row[3 : 3 + len(FileRow._fields)])
        return cls(row[0], Origin(unpack_path(row[1]), row[2]), file)


STORED = ", ".join(("id", "origin", "origin_file", *FileRow._fields))


class AnswerRow(NamedTuple):
    model: str
    outside_region: bool
    label: str
    rank: str
    confidence: float
    top_species: str
    other_labels: str
    unfamiliar: bool
    note: str
    calls: int
    buzzes: int
    social: int
    presences: str
    pass_gap_s: float
    passes: str
    warnings: str


class Answer(NamedTuple):
    """An identification as rows of the tables in `ANSWER_TABLES`."""

    row: AnswerRow
    vectors: tuple[bytes, bytes]
    timeline: tuple[bytes, bytes]
    evidence: tuple[bytes, ...]

    @classmethod
    def of(
        cls,
        found: Identification,
        model: str,
        pass_gap_s: float,
        outside_region: bool = False,
        warnings: str = "",
    ) -> Answer:
        """``warnings`` are about the file, and follow the model's note."""
        calls = found.calls
        kinds = calls["kind"].tobytes()
        buzzes = kinds.count(CallKind.BUZZ)
        presences = [
            (each.label, each.rank, float(each.confidence), float(each.start_s), float(each.end_s))
            for each in found.presences
        ]
        row = AnswerRow(
            model,
            outside_region,
            found.label,
            found.rank,
            float(found.confidence),
            found.top_species,
            LABEL_SEPARATOR.join(found.other_labels),
            bool(found.unfamiliar),
            f"{found.note} {warnings}".strip(),
            len(calls) - buzzes,
            buzzes,
            kinds.count(CallKind.SOCIAL),
            json.dumps(presences),
            pass_gap_s,
            pack_passes(model_passes(found.presences, calls, pass_gap_s)),
            warnings,
        )
        vectors = _packed(found.scores, VECTOR), _packed(found.embedding, VECTOR)
        timeline = _packed(calls, CALL), _packed(found.sequences, SEQUENCE)
        return cls(row, vectors, timeline, (found.evidence,))


ANSWER_TABLES = {
    "answers": AnswerRow._fields,
    "vectors": ("scores", "embedding"),
    "timelines": ("calls", "sequences"),
    "evidence": ("evidence",),
}


class Entry(NamedTuple):
    """Everything to be saved for one readable file."""

    file: FileRow
    place: PlaceRow
    answer: Answer


def _packed(array: NDArray[Any], dtype: np.dtype[Any]) -> bytes:
    return array.astype(dtype, copy=False).tobytes()


def pack_passes(passes: Iterable[Pass]) -> str:
    return json.dumps(
        [
            (
                each.label,
                each.rank,
                round(float(each.start_s), 6),
                round(float(each.end_s), 6),
                each.calls,
            )
            for each in passes
        ]
    )


def unpack_passes(packed: str) -> tuple[Pass, ...]:
    return () if packed == "[]" else tuple([Pass(*fields) for fields in json.loads(packed)])


def unpack_presences(packed: str) -> tuple[Presence, ...]:
    return () if packed == "[]" else tuple([Presence(*fields) for fields in json.loads(packed)])


def position_of(latitude: float | None, longitude: float | None) -> Position | None:
    return None if latitude is None or longitude is None else Position(latitude, longitude)


def _coordinates(position: Position | None) -> tuple[float | None, float | None]:
    return (position.latitude, position.longitude) if position else (None, None)
