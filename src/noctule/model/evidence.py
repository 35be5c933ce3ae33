"""All that an encoder found in a recording. Stored, it lets another head or other thresholds
answer again without the audio."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noctule.model.clustering import CallCluster, Calls
from noctule.model.embeddings import Floats, unit
from noctule.model.identification import CALL, SEQUENCE, CallKind, Rows

MEASURES = ("duration_ms", "start_khz", "end_khz", "peak_khz", "characteristic_khz")
QUANTILES = (0.2, 0.5, 0.8)

_HEADER = struct.Struct("<3I3Hd")
_MEMBER = np.dtype([("cluster", "i1"), ("p_bat", "<f4")])
_NO_CALLS, _NO_MEMBERS = np.zeros(0, CALL), np.zeros(0, _MEMBER)


@cache
def cluster_dtype(taxa: int, width: int) -> np.dtype[Any]:
    """A row that sums up one cluster of calls, which is all that a head reads."""
    return np.dtype(
        [
            ("embedding", "<f4", width),  # the calls' weighted mean, at length 1
            ("probabilities", "<f4", taxa - 1),  # the network's, for each taxon but noise
            ("measures", "<f4", (len(QUANTILES), len(MEASURES) + 1)),  # and then interval_ms
            ("weight", "<f4"),
            ("start_s", "<f4"),
            ("end_s", "<f4"),
        ]
    )


@dataclass(frozen=True, slots=True)
class Evidence:
    sample_rate_hz: int
    """`AUDIO_RATE_HZ` if the sound holds no ultrasound."""
    p_bat: float
    """Where no calls were found, the probability that a bat was there all the same."""
    clusters: Rows
    """Of `cluster_dtype`, the heaviest first."""
    scores: Floats
    embedding: Floats
    """The two above are of the whole recording, for when there is no cluster."""
    calls: Rows
    """Of ``CALL``, in time order."""
    members: Rows
    """Each call's ``cluster``, or -1, and its ``p_bat``."""
    sequences: Rows

    def to_bytes(self) -> bytes:
        counts = len(self.calls), len(self.sequences), len(self.clusters)
        sizes = len(self.scores), len(self.embedding)
        vectors = self.scores.astype("<f4", copy=False), self.embedding.astype("<f4", copy=False)
        arrays = (self.clusters, *vectors, self.calls, self.members, self.sequences)
        header = _HEADER.pack(self.sample_rate_hz, *counts, *sizes, self.p_bat)
        return b"".join([header, *(array.tobytes() for array in arrays)])

    @classmethod
    def from_bytes(cls, packed: bytes) -> Evidence:
        rate_hz, calls, sequences, clusters, taxa, width, p_bat = _HEADER.unpack_from(packed)
        dtypes: list[Any] = [cluster_dtype(taxa, width), "<f4", "<f4", CALL, _MEMBER, SEQUENCE]
        arrays, at = [], _HEADER.size
        for dtype, count in zip(
            dtypes, (clusters, taxa, width, calls, calls, sequences), strict=True
        ):
            arrays.append(np.frombuffer(packed, dtype, count, at))
            at += arrays[-1].nbytes
        return cls(rate_hz, p_bat, *arrays)


def read_clusters(packed: Iterable[bytes], dtype: np.dtype[Any]) -> tuple[Rows, NDArray[np.intp]]:
    """The clusters in the stored evidence of many recordings, and how many each has."""
    joined, counts = bytearray(), []
    for each in packed:
        counts.append(_HEADER.unpack_from(each)[3])
        joined += each[_HEADER.size : _HEADER.size + counts[-1] * dtype.itemsize]
    return np.frombuffer(joined, dtype), np.array(counts, np.intp)


def heaviest_clusters(
    packed: Iterable[bytes], dtype: np.dtype[Any]
) -> tuple[Rows, NDArray[np.bool_]]:
    """The first cluster of each recording that has any, and which recordings those are."""
    clusters, counts = read_clusters(packed, dtype)
    return clusters[(np.cumsum(counts) - counts)[counts > 0]], counts > 0


def summarise(
    calls: Calls | None, clusters: Sequence[CallCluster], dtype: np.dtype[Any]
) -> tuple[Rows, Rows, Rows]:
    """The ``clusters``, ``calls`` and ``members`` of `Evidence`."""
    summaries = np.zeros(len(clusters), dtype)
    if calls is None:
        return summaries, _NO_CALLS, _NO_MEMBERS
    members = np.empty(len(calls.rows), _MEMBER)
    members["cluster"], members["p_bat"] = -1, calls.p_bat
    for number, cluster in enumerate(clusters):
        members["cluster"][cluster.members] = number
        # A head knows bats by their echolocation, so songs count only where there is no other.
        searching = cluster.members & (calls.rows["kind"] == CallKind.ECHOLOCATION.value)
        searching = searching if np.count_nonzero(searching) else cluster.members
        own = calls.rows.compress(searching)  # Indexing copies them field by field.
        time_s = np.sort(own["time_s"])
        summaries[number] = (
            unit((calls.weights * searching) @ calls.embeddings),
            cluster.probabilities,
            _quantiles(own, time_s),
            cluster.weight,
            time_s[0],
            time_s[-1],
        )
    order = calls.rows["time_s"].argsort(kind="stable")
    return summaries, calls.rows.take(order), members.take(order)


def _quantiles(calls: Rows, time_s: NDArray[np.float64]) -> Floats:
    """By nearest rank, which is many times quicker than NumPy's own. One call has no interval."""
    values = np.array([*(calls[name] for name in MEASURES), np.zeros(len(calls), np.float32)])
    if len(calls) > 1:
        values[-1, 1:] = (time_s[1:] - time_s[:-1]) * 1000
        values[-1, 0] = values[-1, len(calls) // 2]
    values.sort()
    return values.take([int(share * len(calls)) for share in QUANTILES], axis=1).T
