"""Loading sequences as a network's inputs, singly or as mixtures."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from noctule.model.front_ends.pulses import SEQUENCE_PULSES, pack
from noctule.model.front_ends.windows import SEQUENCE_FRAMES
from noctule.training.data.corpus import ANY_BAT, UNLABELLED, Corpus
from noctule.training.data.rows import Rows
from noctule.training.hardware import upload
from noctule.training.networks.bat import spectrograms

Indices = NDArray[np.intp]

_ECHO_WEIGHT = 0.3  # how likely it is that a pulse in a labelled recording is no call
_STRAY_WEIGHT = 0.005  # or that it is a bat which the label does not mention
_PULSE_STEP = 32  # batches are padded to a multiple, as each new size costs a kernel compilation


@dataclass(frozen=True, slots=True)
class Batch:
    inputs: tuple[Tensor, ...]
    present: Tensor
    allowed: Tensor
    pulse_prior: Tensor | None = None
    """(pulses, taxa): unnormalised prior weights, from its label."""
    kinds: Tensor | None = None
    extent: Tensor | None = None
    traits: Tensor | None = None
    """For a `WorldNetwork`, as in `pulse_row`. They are NaN where they are not known."""


def mixtures(corpus: Corpus, chosen: Indices, size: int, rng: Generator) -> list[Indices]:
    """Group each chosen sequence with up to ``size - 1`` random others of different classes."""
    groups = []
    for first in chosen:
        group, taken = [first], corpus.allowed[first]
        wanted = rng.integers(1, size + 1)
        for other in rng.integers(len(corpus), size=8 * size):
            if len(group) == wanted:
                break
            if not (corpus.allowed[other] & taken).any():
                group.append(other)
                taken = taken | corpus.allowed[other]
        groups.append(np.array(group))
    return groups


def load(corpus: Corpus, groups: Indices | list[Indices], device: torch.device) -> Batch:
    """One example for each sequence, or for each group of sequences to be mixed."""
    chosen = np.concatenate(groups) if isinstance(groups, list) else groups
    sizes = np.array([len(group) for group in groups] if isinstance(groups, list) else 1)
    sizes = np.broadcast_to(sizes, len(groups))
    starts = np.cumsum(sizes) - sizes
    present = np.logical_or.reduceat(corpus.present[chosen], starts)
    allowed = np.logical_or.reduceat(corpus.allowed[chosen], starts)
    labels = upload(present, device), upload(allowed, device)
    rows = Rows.of(corpus, chosen, device)
    if not corpus.has_pulses:
        waves = rows["wave"].reshape(-1, SEQUENCE_FRAMES)
        example = upload(np.repeat(np.arange(len(groups)), sizes), device)
        mixed = waves.new_zeros(len(groups), SEQUENCE_FRAMES).index_add_(0, example, waves)
        return Batch((spectrograms(mixed / upload(sizes[:, None].copy(), device)),), *labels)

    lengths = corpus.index["rows"][chosen]
    # Each pulse keeps the label of the sequence that it came from.
    sequence_of = np.repeat(np.arange(len(chosen)), lengths)
    if len(chosen) > len(groups):
        order, lengths = _interleaved(lengths, starts)
        rows, sequence_of = rows.picked(order), sequence_of[order]
    weights = upload(_label_weights(corpus.allowed[chosen]), device)[upload(sequence_of, device)]
    padding = -len(sequence_of) % _PULSE_STEP
    inputs = (
        pad(rows["patch"], (0, 0, 0, 0, 0, padding)) / 255,
        pad(rows["context"].float(), (0, 0, 0, padding)),
        *(upload(array, device) for array in pack(lengths)),
    )
    simulated = {"extent", "traits"} & set(corpus.row.names or ())
    return Batch(
        inputs,
        *labels,
        _pulse_prior(rows["taxon"], weights),
        rows["kind"].long(),
        **{name: rows[name].float() for name in simulated},
    )


def _interleaved(lengths: Indices, starts: Indices) -> tuple[Indices, Indices]:
    """The pulses of each mixture, and its length. They take turns, as calls seldom overlap."""
    turn = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    totals = np.add.reduceat(lengths, starts)
    example = np.repeat(np.arange(len(starts)), totals)
    order = np.lexsort((turn, example))
    place = np.arange(len(order)) - np.repeat(np.cumsum(totals) - totals, totals)
    most = max(SEQUENCE_PULSES, int(lengths.max()))  # a front end may make longer sequences
    return order[place < most], np.minimum(totals, most)


def _label_weights(allowed: NDArray[np.bool_]) -> NDArray[np.float32]:
    """(sequences, taxa): the prior weight of each taxon for a pulse, given its sequence's label."""
    weights = np.where(allowed, np.float32(1), np.float32(_STRAY_WEIGHT))
    if allowed.shape[1]:
        weights[allowed[:, -1], :-1] *= allowed[allowed[:, -1], :-1]  # "Noise" means no bat at all
        weights[:, -1] = np.maximum(weights[:, -1], _ECHO_WEIGHT)
    return weights


def _pulse_prior(truth: Tensor, label_weights: Tensor) -> Tensor:
    """What simulation knows of a pulse takes the place of its label's weights."""
    truth, taxa = truth[:, None], torch.arange(label_weights.shape[1], device=truth.device)
    is_true = (truth == taxa) | ((truth == ANY_BAT) & (taxa < len(taxa) - 1))
    return torch.where(truth == UNLABELLED, label_weights, is_true)
