"""Which recordings sound alike, judged by the distance between their embeddings."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from noctule.model.embeddings import unit

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_FURTHEST_ALIKE = 0.5
_POOL = 1500
_LANDMARKS = 96
_LANDMARKS_AT_ONCE = 32
_MOST_CLUSTERS = 12
_LEAST_CLUSTER_GAIN = 0.02
"""A further cluster must explain this share of the spread about a single centre."""
_LEAST_CLOSING = 0.3
"""And it must bring its members this much closer to a centre, or it only splits a crowd."""


def distances(points: Floats, others: Floats) -> Floats:
    """Half the squared distance from each point to each other: for unit rows, cosine distance."""
    halves = [np.einsum("ij,ij->i", each, each) / 2 for each in (points, others)]
    return np.maximum(halves[0][:, None] + halves[1] - points @ others.T, 0)


def most_similar(embedding: Floats, others: Floats, count: int) -> Rows:
    """The rows of ``others`` that are like one embedding, the most alike first."""
    gaps = 1 - unit(others) @ unit(embedding)
    nearest = np.argsort(gaps, kind="stable")[:count]
    return nearest[gaps[nearest] <= _FURTHEST_ALIKE]


def diverse_sample(points: Floats, seed: int) -> Rows:
    """A sample of rows that is small enough for all pairwise distances, and rich in rare sounds.

    A uniform sample of a season would hold little but its commonest bat. So landmarks are drawn
    as in k-means++ (by squared distance), and the rows are weighted by them.
    """
    if len(points) <= _POOL:
        return np.arange(len(points))
    random = np.random.default_rng(seed)
    probabilities = np.full(len(points), 1 / len(points))
    gaps, nearest = np.full(len(points), np.inf), np.zeros(len(points), np.intp)
    for first in range(0, _LANDMARKS, _LANDMARKS_AT_ONCE):
        landmarks = points[random.choice(len(points), _LANDMARKS_AT_ONCE, p=probabilities)]
        to_landmarks = distances(points, landmarks)
        closest = to_landmarks.min(axis=1)
        nearest = np.where(closest < gaps, first + to_landmarks.argmin(axis=1), nearest)
        gaps = np.minimum(gaps, closest)
        probabilities = (gaps + 1e-6) ** 2
        probabilities /= probabilities.sum()
    # Half goes to sounds far from every landmark, and half in equal shares to the landmarks.
    shares = 1 / np.bincount(nearest)[nearest]
    probabilities = (probabilities + shares / shares.sum()) / 2
    return np.sort(random.choice(len(points), _POOL, replace=False, p=probabilities))


def representatives(
    between: Floats, gaps: Floats, weights: Floats, clarity: Floats | float = 1
) -> Iterator[tuple[int, float]]:
    """Pick points one by one, each the one that most shortens the way to a picked point.

    ``between`` holds the distances among the points and ``gaps`` each one's distance from anything
    picked before. This is greedy facility location. A point earns nothing for itself, so a typical
    member of a neglected cluster beats a lone oddity. Gains count in proportion to
    each point's own ``clarity``. Yields each row with its weighted gain.
    """
    gaps = gaps.copy()
    gains = np.maximum(gaps - between, 0) @ weights - gaps * weights
    for _ in range(len(gaps)):
        best = int((gains * clarity).argmax())
        yield best, float(gains[best])
        moved = np.flatnonzero(between[best] < gaps)
        before, after = gaps[moved], between[best, moved]
        lost = np.clip(between[moved], after[:, None], before[:, None])
        gains -= weights[moved] @ (before[:, None] - lost)
        gains[moved] += (before - after) * weights[moved]
        gains[best] = -np.inf
        gaps[moved] = after


def clusters(embeddings: Floats) -> list[Rows]:
    """Cluster by k-medoids. Returns each cluster's rows, largest cluster and most typical first."""
    if not len(embeddings):
        return []
    points = unit(embeddings)
    sample = points[diverse_sample(points, seed=0)]
    between = distances(sample, sample)
    far, alike = np.full(len(sample), between.max()), np.ones(len(sample), np.float32)
    most = min(_MOST_CLUSTERS, (len(sample) + 1) // 2)
    centres = [row for row, _ in islice(representatives(between, far, alike), most)]
    least_gain = max(_LEAST_CLUSTER_GAIN * float(between.sum(axis=1).min()), 1e-4)
    while len(centres) > 1 and (idle := _redundant(between, centres, least_gain)) is not None:
        del centres[idle]
    to_centres = distances(points, sample[centres])
    nearest = to_centres.argmin(axis=1)
    typical_first = np.argsort(to_centres.min(axis=1), kind="stable")
    groups = [typical_first[nearest[typical_first] == centre] for centre in np.unique(nearest)]
    return sorted(groups, key=len, reverse=True)


def _redundant(between: Floats, centres: list[int], least_gain: float) -> int | None:
    """The index of the centre that helps its members least, if that is too little to keep it."""
    to_centres = np.delete(between[:, centres], centres, axis=0)
    own, next_best = np.sort(to_centres, axis=1)[:, :2].T
    nearest = to_centres.argmin(axis=1)
    without = np.bincount(nearest, next_best, len(centres))
    gains = without - np.bincount(nearest, own, len(centres))
    idle = np.flatnonzero(gains <= np.maximum(least_gain, _LEAST_CLOSING * without))
    return int(idle[gains[idle].argmin()]) if len(idle) else None
