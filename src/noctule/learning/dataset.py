"""What a head learns from: the encoder's evidence for labelled recordings and for an archive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.errors import RecordingError
from noctule.learning.machines import rhythms
from noctule.learning.start import Start
from noctule.model.evidence import read_clusters
from noctule.model.identification import Rows
from noctule.model.projection import Points
from noctule.tables.labelled import Labelled

_RECORDINGS_AT_ONCE = 4096


class Encoded(NamedTuple):
    item: Labelled
    evidence: bytes


class Archive(NamedTuple):
    """The clusters of calls in many recordings. Each field has a row for each cluster."""

    points: Points
    recording: NDArray[np.intp]
    """The number of its recording. Each recording's heaviest cluster comes first."""
    rhythm: Rows
    """Of ``RHYTHM``"""

    @classmethod
    def of(cls, start: Start, evidence: Iterable[tuple[int, bytes]]) -> Archive:
        """Project numbered recordings as they come, which leaves some 300 bytes of each."""
        parts, rest = list[Archive](), iter(evidence)
        while (some := dict(islice(rest, _RECORDINGS_AT_ONCE))) or not parts:
            clusters, counts = read_clusters(some.values(), start.encoder.cluster_dtype)
            recording = np.repeat(np.fromiter(some, np.intp), counts)
            parts.append(cls(start.prior.project(clusters), recording, rhythms(clusters)))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence[Archive]) -> Archive:
        points, *others = zip(*parts, strict=True)
        columns = map(np.concatenate, zip(*points, strict=True))
        return cls(Points(*columns), *map(np.concatenate, others))

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> Archive:
        return Archive(self.points.take(rows), self.recording[rows], self.rhythm[rows])

    def in_order(self) -> Archive:
        """By recording, with each one's clusters in the order that they had."""
        return self.take(np.argsort(self.recording, kind="stable"))

    def keys_of(self, recordings: Sequence[int]) -> NDArray[np.int64]:
        return self.points.key[np.isin(self.recording, recordings)]

    def heaviest(self) -> Archive:
        """One cluster for each recording that has any."""
        return self.take(np.diff(self.recording, prepend=-1) != 0)


@dataclass(frozen=True)
class Dataset:
    labelled: Sequence[Encoded]
    archive: Archive
    failures: tuple[RecordingError, ...] = ()
    notes: tuple[str, ...] = ()
    withdrawn: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """The keys of clusters whose reviews were undone, which an earlier head may have learned."""
