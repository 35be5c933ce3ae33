"""The small space in which heads tell species apart, and the prior over species within it.

Both are learned from made-up species by few-label episodes (see `training.prior`), and so suit any
fauna. As in PLDA, a species is a Gaussian whose mean has a Gaussian prior.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.model.embeddings import Floats
from noctule.model.identification import Rows

_USUAL_INTERVAL_MS = 120  # stands in for the interval of a single call
_LIMITS = np.array([(0.5, 5, 5, 5, 5, 15), (120, 250, 250, 250, 250, 800)], np.float32)
_LEAST_LOG_DENSITY = -70  # float32 holds it, so that no row of probabilities is all zero
_ROWS_AT_ONCE = 256
_KEY_BITS = 2**62 - 1  # with a wider range, numpy.isin overflows in NumPy 2.0


class Points(NamedTuple):
    """Clusters of calls, as a head reads them. Each field has a row for each cluster."""

    position: Floats
    variance: Floats
    """How far it may lie from its species' mean: more for a few faint calls."""
    background: Floats
    """The density there of all bats, whatever their species."""
    network: Floats
    """The network's own probabilities."""
    key: NDArray[np.int64]
    """Equal for the same cluster of the same sound."""

    def take(self, rows: NDArray[Any] | slice) -> Points:
        return Points._make(column[rows] for column in self)


@dataclass(frozen=True)
class Gaussians:
    """Posterior predictive densities, a row each. A point's own variance scales theirs."""

    mean: Floats
    variance: Floats
    log_peak: Floats

    @cached_property
    def _quadratic(self) -> Floats:
        precision = 1 / self.variance
        constant = (self.mean**2 * precision).sum(axis=1)
        terms: Floats = np.column_stack([precision, -2 * self.mean * precision, constant])
        return terms.T * np.float32(-0.5)

    def density(self, position: Floats, variance: Floats) -> Floats:
        """(points, Gaussians), up to a factor for each point that all Gaussians share."""
        terms = np.column_stack([position**2, position, np.ones_like(variance)])
        logs = terms / variance[:, None] @ self._quadratic
        logs += self.log_peak
        return np.exp(np.maximum(logs, _LEAST_LOG_DENSITY, out=logs), out=logs)


@dataclass(frozen=True)
class Prior:
    layers: tuple[Floats, ...]
    """A perceptron with ReLUs from `features` to a position and its log variance. The last row
    of each layer is its bias."""
    between: Floats
    """The variance between species over that within one, in each dimension."""
    volume_exponent: float
    """How a Gaussian's peak falls as it widens. It would be a half, were dimensions independent."""
    bank_totals: Floats
    bank_weights: Floats
    """Made-up species, as `posterior` takes them. Their mixture is the density of all bats."""
    residuals: Floats
    """How one recording of each lay from its species' mean, then that recording's variance."""

    def posterior(
        self, totals: Floats, weights: Floats, prior_mean: Floats | float = 0
    ) -> Gaussians:
        """Each species' predictive density, from the sum of its examples' precisions (``weights``)
        and of their positions times those (``totals``)."""
        precision = 1 / self.between + weights[:, None]
        mean, variance = (totals + prior_mean / self.between) / precision, 1 + 1 / precision
        log_peak = -self.volume_exponent * np.log(variance).sum(axis=1)
        return Gaussians(*(each.astype(np.float32) for each in (mean, variance, log_peak)))

    @staticmethod
    def kernels(position: Floats, variance: Floats) -> Gaussians:
        """A Gaussian of peak 1 around each example. Times `kernel_peak`, it is a density."""
        variances = np.broadcast_to(1 + variance[:, None], position.shape)
        return Gaussians(position, variances, np.zeros_like(variance))

    @property
    def kernel_peak(self) -> float:
        return 2 ** (-self.volume_exponent * len(self.between))

    @cached_property
    def bank(self) -> Gaussians:
        return self.posterior(self.bank_totals, self.bank_weights)

    def background(self, position: Floats, variance: Floats) -> Floats:
        """The density of all bats."""
        density = np.empty_like(variance)
        for rows in blocks(len(density)):
            density[rows] = self.bank.density(position[rows], variance[rows]).mean(axis=1)
        return density

    def project(self, clusters: Rows) -> Points:
        """``clusters`` are rows of `cluster_dtype`."""
        outputs = np.empty((len(clusters), len(self.between) + 1), np.float32)
        for rows in blocks(len(clusters)):
            values = features(clusters[rows])
            for layer in self.layers[:-1]:
                values = np.maximum(values @ layer[:-1] + layer[-1], 0)
            outputs[rows] = values @ self.layers[-1][:-1] + self.layers[-1][-1]
        position, variance = outputs[:, :-1], np.exp(outputs[:, -1])
        background = self.background(position, variance)
        key = clusters["embedding"].view("<i8").sum(axis=1) & _KEY_BITS
        return Points(position, variance, background, clusters["probabilities"].copy(), key)

    def arrays(self) -> dict[str, Any]:
        """For ``numpy.savez``."""
        layers = {f"layer_{at}": layer for at, layer in enumerate(self.layers)}
        return layers | {name: getattr(self, name) for name in ("volume_exponent", *_ARRAYS)}

    def to_bytes(self) -> bytes:
        np.savez(packed := io.BytesIO(), **self.arrays())
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Prior:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            return cls.from_arrays(arrays)

    @classmethod
    def from_arrays(cls, arrays: Any) -> Prior:
        return cls(
            tuple(arrays[name] for name in sorted(arrays) if name.startswith("layer_")),
            volume_exponent=float(arrays["volume_exponent"]),
            **{name: arrays[name] for name in _ARRAYS},
        )


_ARRAYS = ("between", "bank_totals", "bank_weights", "residuals")


def blocks(rows: int) -> Iterator[slice]:
    """Few enough rows at a time for the temporaries to stay in the processor's cache."""
    return (slice(at, at + _ROWS_AT_ONCE) for at in range(0, rows, _ROWS_AT_ONCE))


def features(clusters: Rows) -> Floats:
    """Each cluster's embedding, then the logarithms of its measurements and of its weight."""
    measures = np.fmax(clusters["measures"], 0)
    intervals = measures[..., -1]
    intervals[intervals == 0] = _USUAL_INTERVAL_MS
    logs = np.log(measures.clip(*_LIMITS)).reshape(len(clusters), -1)
    return np.column_stack([clusters["embedding"], logs, np.log(clusters["weight"].clip(0.1, 15))])
