"""A head: a classifier in NumPy that reads the network's evidence. `learning` fits it.

It is a mixture. Each class has a Gaussian, and a kernel at each of its labelled examples. The
density of all bats stands behind them, and the network's own probabilities share that out among
the classes that the head inherits; any other part of it is "Unknown bat". So far from every
example, a head that inherits the network's species answers as the network does.
"""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.model.embeddings import Floats
from noctule.model.evidence import Evidence, cluster_dtype
from noctule.model.identification import SEQUENCE, Rows
from noctule.model.projection import Gaussians, Points, Prior, blocks
from noctule.model.settings import HeadSettings

_ONSET_S = 0.02  # how far a call's measured start may lie from its pulse


class Terms(NamedTuple):
    """The parts of a head's mixture that depend on its labels alone, each (points, classes)."""

    rest: Floats
    gain: Floats
    """The weight of each class's Gaussian."""


@dataclass(frozen=True)
class Head:
    """Its classes are the card's taxa: the species, then "Unknown bat", then "Noise"."""

    prior: Prior
    settings: HeadSettings
    heirs: NDArray[np.intp]
    """The class that gets each of the network's probabilities."""
    confusions: Floats
    """(network's taxa, classes): how far the network's naming the one allows the other. It has seen
    far more of its own species than their labels show, so it keeps a say in those."""
    examples: Rows
    """Of `example_dtype`: all that it learned from, so that it can go on learning."""
    centres: Gaussians
    weights: Floats
    """Of each class's own density, against that of all bats."""
    shares: Floats
    """How much commoner than expected each class was in the archive."""

    @property
    def inherits(self) -> bool:
        """Whether the network's own species are among its classes."""
        return bool(self._inheritance[:, :-2].any())

    def probabilities(self, points: Points, terms: Terms | None = None) -> Floats:
        """(points, classes). Pass `terms` to score the same points again more quickly."""
        joint = self.joint(points, terms)
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def joint(self, points: Points, terms: Terms | None = None) -> Floats:
        """Each class's weighted density."""
        rest, gain = terms or self.terms(points)
        joint = self.centres.density(points.position, points.variance)
        joint *= gain
        joint += rest
        joint *= self.shares
        return joint

    def terms(self, points: Points) -> Terms:
        settings = self.settings
        agreement = np.minimum(points.network @ self.confusions + settings.veto_floor, 1)
        gain = agreement**settings.veto_exponent * self.weights
        kernels, nearest = self._kernels(points)
        # At a labelled example, the label overrules the network.
        background = points.background * np.maximum(1 - nearest**settings.overrule_exponent, 1e-4)
        rest = points.network @ self._inheritance * background[:, None] + gain * kernels
        return Terms._make((rest, gain * (1 - self._kernel_shares)))

    def rescored(self, evidence: Evidence, regroup: Floats) -> Evidence:
        """The evidence over a model's taxa, without the clusters that the head takes for noise.

        ``regroup`` takes the head's classes to those taxa.
        """
        heirs = regroup.take(self._heirs_with_noise, axis=0)
        sequences = np.frombuffer(bytearray(evidence.sequences.tobytes()), SEQUENCE)
        sequences["taxon"] = heirs.argmax(axis=1).take(sequences["taxon"])
        dtype = cluster_dtype(regroup.shape[1], len(evidence.embedding))
        clusters = np.zeros(len(evidence.clusters), dtype)
        scores = evidence.scores @ heirs
        if not len(clusters):
            return replace(evidence, scores=scores, sequences=sequences, clusters=clusters)

        probabilities = self.probabilities(self.prior.project(evidence.clusters)) @ regroup
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        p_bat = np.maximum(1 - probabilities[:, -1], 1e-9)
        for name in ("embedding", "measures", "weight", "start_s", "end_s"):
            clusters[name] = evidence.clusters[name]
        clusters["probabilities"] = probabilities[:, :-1] / p_bat[:, None]
        calls, own = evidence.calls, evidence.members["cluster"]
        is_owned, is_bat = own >= 0, p_bat > 0.5
        _relabel(sequences, calls["time_s"][is_owned], own[is_owned], probabilities)
        members = np.empty(len(own), evidence.members.dtype)
        members["cluster"] = own
        members["p_bat"] = evidence.members["p_bat"] * np.where(is_owned, p_bat[own], 1)
        if np.count_nonzero(is_bat) < len(clusters):
            kept = np.append(is_bat, is_bat.any())[own]  # calls in no cluster go with the rest
            members["cluster"] = np.append(np.cumsum(is_bat) - 1, -1)[own]
            clusters, calls, members = clusters[is_bat], calls[kept], members[kept]
        found = clusters, scores, evidence.embedding, calls, members, sequences
        return Evidence(evidence.sample_rate_hz, max(p_bat.tolist()), *found)

    def _kernels(self, points: Points) -> tuple[Floats, Floats]:
        """Each class's kernel density, and each point's kernel to the nearest example, up to 1."""
        labelled, membership = self._labelled
        kernels = np.zeros((len(points.key), len(self.weights)), np.float32)
        nearest = np.zeros(len(points.key), np.float32)
        for rows in blocks(len(nearest)):
            each = labelled.density(points.position[rows], points.variance[rows])
            kernels[rows], nearest[rows] = each @ membership, each.max(axis=1, initial=0)
        return kernels, nearest

    @cached_property
    def _labelled(self) -> tuple[Gaussians, Floats]:
        """A kernel for each labelled example, and its weight in each class's density."""
        own = self.examples[self.examples["is_label"]]
        membership = np.zeros((len(own), len(self.weights)), np.float32)
        membership[np.arange(len(own)), own["taxon"]] = own["weight"]
        membership *= self._kernel_shares / np.maximum(membership.sum(axis=0), 1e-9)
        kernels = self.prior.kernels(own["position"], own["variance"])
        return kernels, membership * self.prior.kernel_peak

    @cached_property
    def _kernel_shares(self) -> Floats:
        """Unknown bats and noise are of many unrelated kinds, so they have kernels alone."""
        shares = np.zeros(len(self.weights), np.float32)
        shares[self.examples["taxon"][self.examples["is_label"]]] = self.settings.kernel_share
        shares[-2:] = 1
        return shares

    @cached_property
    def _heirs_with_noise(self) -> NDArray[np.intp]:
        return np.append(self.heirs, len(self.weights) - 1)

    @cached_property
    def _inheritance(self) -> Floats:
        return np.eye(len(self.weights), dtype=np.float32)[self.heirs]

    def to_bytes(self) -> bytes:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {f"centre_{name}": getattr(self.centres, name) for name in _CENTRES}
        packed = io.BytesIO()
        np.savez(packed, **self.prior.arrays(), **arrays)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes, settings: HeadSettings) -> Head:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            centres = Gaussians(*(arrays[f"centre_{name}"] for name in _CENTRES))
            own = {name: arrays[name] for name in _ARRAYS}
            return cls(Prior.from_arrays(arrays), settings, centres=centres, **own)


_ARRAYS = ("heirs", "confusions", "examples", "weights", "shares")
_CENTRES = ("mean", "variance", "log_peak")


def example_dtype(dimensions: int, network_taxa: int) -> np.dtype[np.void]:
    """One labelled cluster; or one class's mean in simulation, or in an archive."""
    return np.dtype(
        [
            ("position", "<f4", dimensions),
            ("variance", "<f4"),
            ("network", "<f4", network_taxa),
            ("key", "<i8"),  # of the cluster, or of the archive's first
            ("taxon", "<u2"),
            ("weight", "<f4"),  # in labels
            ("is_label", "?"),
            ("count", "<f4"),  # how many of an archive's clusters it stands for
        ]
    )


def _relabel(sequences: Rows, times_s: NDArray[np.float64], own: Rows, scores: Floats) -> None:
    """Give each sequence that has a call the best of the scores of its first call's cluster."""
    first = times_s.searchsorted(sequences["start_s"] - _ONSET_S)
    has_call = first < times_s.searchsorted(sequences["end_s"] + _ONSET_S)
    clusters = own[first[has_call]]
    best = scores.argmax(axis=1)[clusters]
    sequences["taxon"][has_call], sequences["score"][has_call] = best, scores[clusters, best]
