"""Choosing which unlabelled sequences get pseudo-labels, and estimating their class priors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noctule.model.embeddings import unit
from noctule.model.front_ends.spectra import Floats
from noctule.training.data.corpus import Corpus
from noctule.training.networks.base import Network
from noctule.training.prediction import Prediction, by_recording, predict, single_label_sample

Mask = NDArray[np.bool_]

_MIN_CALLS = 1.0  # a recording with fewer calls than this gets no species
_NOISE_SHARE = 0.7  # a sequence is noise if this much of it is, and the rest is under two calls
_FAMILIAR_COSINE = 0.7
_SHARPENING_POWER = 3
_PRIOR_VARIANCE = 0.15  # the variance of log priors that a network's mistakes can explain


@dataclass(frozen=True, slots=True)
class ArchiveFilter:
    familiar: Mask
    """The sequences that hold a bat like those which the network knows."""
    noise: Mask
    priors: Floats
    """Each taxon's share of the familiar recordings."""


def filter_archive(
    network: Network, archive: Corpus, predicted: Prediction, labelled: Corpus, is_bat: Mask
) -> ArchiveFilter:
    """Mark known bats and noise in ``archive``, given the network's prediction for it."""
    labelled = single_label_sample(labelled)
    labels = by_recording(labelled, labelled.present * is_bat)[0] > 0
    votes, recording_of = by_recording(archive, predicted.votes * is_bat)
    bats = votes.sum(1) >= _MIN_CALLS
    if bats.any():
        prototypes = labels.T @ _embeddings(labelled, predict(network, labelled), is_bat)
        embeddings = _embeddings(archive, predicted, is_bat)[bats]
        bats[bats] = is_familiar(embeddings, _normalise(votes[bats]), prototypes)
    calls, noises = (predicted.votes[:, columns].sum(1) for columns in (is_bat, ~is_bat))
    sounds = archive.index["rows"] if archive.has_pulses else 1
    return ArchiveFilter(
        bats[recording_of] & (calls > _MIN_CALLS / 2),
        ~bats[recording_of] & (noises > _NOISE_SHARE * sounds) & (sounds - noises < 2),
        estimate_priors(sharpen(votes[bats]).sum(0), labels.sum(0, dtype=np.float32)),
    )


def sharpen(votes: Floats) -> Floats:
    """Turn each row of votes into probabilities, at a temperature that favours the best guess."""
    return _normalise((_normalise(votes + 1e-9) + 1e-6) ** _SHARPENING_POWER)


def is_familiar(embeddings: Floats, probabilities: Floats, prototypes: Floats) -> Mask:
    """Whether each embedding is near the probability-weighted mean of the class prototypes.

    A species with no labels, whose prototype is zero, takes the mean of its own recordings.
    The nearer half always passes, however much the archive's detector differs.
    """
    centres = np.where(prototypes.any(1, keepdims=True), prototypes, probabilities.T @ embeddings)
    cosines = (embeddings * unit(probabilities @ unit(centres))).sum(1)
    return cosines >= min(_FAMILIAR_COSINE, np.median(cosines))


def estimate_priors(predicted: Floats, labels: Floats) -> Floats:
    """Class priors from predicted counts, moved towards the label counts as far as they agree.

    People often label equal numbers of common and rare bats, and then the labels say nothing.
    """
    predicted = _normalise(predicted + 1e-6)
    labelled = _normalise(np.where(labels > 0, labels, predicted))
    log_ratio = np.log(labelled / predicted)
    weight = min(1, _PRIOR_VARIANCE / ((labelled + predicted) / 2 @ log_ratio**2 + 1e-9))
    return _normalise(predicted * np.exp(weight * log_ratio))


def align_distribution(probabilities: Floats, priors: Floats) -> Floats:
    """Rescale classes until their means equal ``priors`` (Sinkhorn-Knopp), to protect rare ones."""
    for _ in range(50):
        probabilities = _normalise(probabilities * priors / probabilities.mean(0))
    return probabilities


def _embeddings(corpus: Corpus, predicted: Prediction, is_bat: Mask) -> Floats:
    """Each recording's unit embedding, its sequences weighted by their number of calls."""
    calls = predicted.votes[:, is_bat].sum(1, keepdims=True)
    return unit(by_recording(corpus, predicted.embeddings * calls)[0])


def _normalise(values: Floats) -> Floats:
    return values / values.sum(-1, keepdims=True)
