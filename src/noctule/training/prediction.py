"""Running a network over a corpus, without gradients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from noctule.model.front_ends.spectra import Floats
from noctule.model.identification import CallKind
from noctule.training.data.batches import Batch, Indices, load
from noctule.training.data.corpus import Corpus
from noctule.training.hardware import mixed_precision
from noctule.training.networks.base import Network, Scores


@dataclass(frozen=True, slots=True)
class Prediction:
    probabilities: Floats
    """(sequences, taxa): independent sigmoids."""
    votes: Floats
    """(sequences, taxa): expected counts of echolocation calls, or a window's softmax."""
    embeddings: Floats


@torch.no_grad()
def predict(network: Network, corpus: Corpus, groups: list[Indices] | None = None) -> Prediction:
    """Score each sequence, or each of the mixtures in ``groups``."""
    network.eval()
    device = network.head.weight.device
    size = (64 if corpus.has_pulses else 8) * (8 if device.type == "cuda" else 1)
    examples = np.arange(len(corpus)) if groups is None else groups
    widths = (network.head.out_features, network.head.out_features, network.width)
    parts = [[torch.zeros(0, width, device=device) for width in widths]]
    for start in range(0, len(examples), size):
        batch = load(corpus, examples[start : start + size], device)
        with mixed_precision(device):
            scores = network.score(*batch.inputs)
        parts.append([scores.logits.sigmoid(), _votes(scores, batch), scores.embedding])
    return Prediction(*(torch.cat(part).cpu().numpy() for part in zip(*parts, strict=True)))


def _votes(scores: Scores, batch: Batch) -> torch.Tensor:
    if scores.pulses is None or scores.kinds is None:
        return scores.logits.softmax(1)
    probabilities = scores.pulses.exp()
    probabilities[:, :-1] *= scores.kinds.softmax(1)[:, CallKind.ECHOLOCATION, None]
    members = batch.inputs[2]
    return (probabilities[members] * (members >= 0)[:, :, None]).sum(1)


def single_label_sample(corpus: Corpus, max_sequences: int = 3000) -> Corpus:
    """At most ``max_sequences`` evenly spaced sequences with a label of exactly one taxon."""
    single = np.flatnonzero(corpus.present.sum(1) == 1)
    return corpus[single[:: len(single) // max_sequences + 1]]


def by_recording(corpus: Corpus, values: NDArray[Any]) -> tuple[Floats, NDArray[np.intp]]:
    """Sum the sequences' ``values`` by recording. Also return each sequence's row in the sums."""
    recording_of = np.unique(corpus.index["recording"], return_inverse=True)[1]
    sums = np.zeros((recording_of.max(initial=-1) + 1, values.shape[1]), np.float32)
    np.add.at(sums, recording_of, values)
    return sums, recording_of
