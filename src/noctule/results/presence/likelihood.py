"""Two tests of presence on one night: a Bayes factor, and Britzke's maximum-likelihood p-value."""

import numpy as np
from numpy.typing import NDArray

from noctule.results.presence.confusions import Confusions, Floats

_COUNTS = np.geomspace(1e-3, 1e5, 28, dtype=np.float32)
"""The grid over which we integrate the expected number of recordings that sound like a species."""
_COUNT_EDGES = np.r_[0, np.sqrt(_COUNTS[1:] * _COUNTS[:-1], dtype=float), np.inf]
_ERROR_SHAPE = 0.5
"""Of the Weibull prior on a night's errors. One odd individual can repeat an error all night, so
the tail is long: five times the expected number comes one night in nine."""
_LEAST_ERRORS = 0.01
_UNHEARD_WEIGHT = 0.05
"""The pseudo-count of a species that was not otherwise heard that night."""
_ABUNDANCE_TAIL = 0.3
_CHUNK_ROWS = 4096
_MOST_EM_STEPS, _EM_TOLERANCE = 500, 1e-4


def log_bayes_factors(
    probabilities: NDArray[np.float32],
    reviewed_counts: Floats,
    candidates: NDArray[np.intp],
    confusions: Confusions,
) -> Floats:
    """For each candidate species, the log of how much better its presence explains the night.

    ``probabilities`` is (unreviewed recordings, species + 1), the last column being any other
    bat. Recordings that sound like the candidate are a Poisson process. If it is absent they are
    all errors, whose expected number follows from the other species heard; if it is present there
    are more, by an amount with a nearly log-uniform prior.
    """
    shares: NDArray[np.floating] = probabilities
    for _ in range(2):  # EM: lean each recording towards the species that the others show.
        shares = probabilities * (shares.sum(axis=0) + reviewed_counts + _UNHEARD_WEIGHT)
        shares /= shares.sum(axis=1, keepdims=True)
    counts = shares.sum(axis=0) + reviewed_counts
    support = (counts + _UNHEARD_WEIGHT - shares) * probabilities
    rivals = support.sum(axis=1, keepdims=True) - support[:, candidates] + 1e-9
    ratios = (probabilities[:, candidates] / rivals).astype(np.float32)
    log_likelihood = -_COUNTS.astype(float) + sum(
        np.log1p(ratios[first : first + _CHUNK_ROWS, :, None] * _COUNTS).sum(axis=0, dtype=float)
        for first in range(0, len(ratios), _CHUNK_ROWS)
    )
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))

    own = counts[:-1] * (confusions.unexplained - confusions.rates.diagonal())
    errors = (counts[:-1] @ confusions.rates + own)[candidates, None] + _LEAST_ERRORS
    if_absent = -np.diff(np.exp(-((_COUNT_EDGES / errors) ** _ERROR_SHAPE)))
    real = np.maximum(_COUNTS - errors, 0)
    if_present = -np.expm1(-real) * real / _COUNTS * (1 + real) ** -_ABUNDANCE_TAIL
    if_present /= if_present.sum(axis=1, keepdims=True) + 1e-30
    present, absent = ((likelihood * prior).sum(axis=1) for prior in (if_present, if_absent))
    return np.log(present + 1e-30) - np.log(absent + 1e-30)


def mle_p_values(counts: Floats, rates: Floats) -> Floats:
    """The p-value of each species' absence on each night (Britzke et al. 2002).

    ``counts`` is (nights, species): the recordings given each name. ``rates`` is (true species,
    named species). As in Kaleidoscope, the value is the greatest likelihood of the counts with the
    species held absent, over the greatest with it free. A species never named has 1.
    """
    p_values = np.ones(counts.shape)
    named = np.flatnonzero(counts.any(axis=0))
    # The sources considered are the species named somewhere in the survey.
    rates = (rates / rates.sum(axis=1, keepdims=True))[np.ix_(named, named)]
    for first in range(0, len(counts), _CHUNK_ROWS):
        some = counts[first : first + _CHUNK_ROWS, named]
        night, species = np.nonzero(some)
        start = some[night] + 0.1
        start[np.arange(len(night)), species] = 0
        free = _greatest_log_likelihood(some, some + 0.1, rates)
        held = _greatest_log_likelihood(some[night], start, rates)
        p_values[first + night, named[species]] = np.exp(np.minimum(held - free[night], 0))
    return p_values


def _greatest_log_likelihood(counts: Floats, start: Floats, rates: Floats) -> Floats:
    """Fit each row's true counts to its Poisson counts by EM. A zero in ``start`` stays zero."""
    true, moving = start.copy(), np.arange(len(counts))
    for _ in range(_MOST_EM_STEPS):
        before = true[moving]
        true[moving] = after = before * ((counts[moving] / (before @ rates + 1e-300)) @ rates.T)
        moving = moving[np.abs(after - before).max(axis=1, initial=0) > _EM_TOLERANCE]
        if not len(moving):
            break
    return (counts * np.log(true @ rates + 1e-300)).sum(axis=1) - true.sum(axis=1)
