"""Loading sequences as a network's inputs, singly or as mixtures."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from noctule.model.front_ends.pulses import SEQUENCE_PULSES, pack
from noctule.model.front_ends.windows import SEQUENCE_FRAMES
from noctule.training.data.corpus import ANY_BAT, UNLABELLED, Corpus
from noctule.training.networks.bat import FRONT_END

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
            if len(group) < wanted and not (corpus.allowed[other] & taken).any():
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
    labels = [torch.from_numpy(array).to(device) for array in (present, allowed)]
    rows = corpus.read(chosen)
    if not corpus.has_pulses:
        waves = rows["wave"].reshape(-1, SEQUENCE_FRAMES)
        mixed = (waves[at : at + size].mean(axis=0) for at, size in zip(starts, sizes, strict=True))
        spectrograms = np.stack([FRONT_END.spectrogram(wave) for wave in mixed])
        return Batch((torch.from_numpy(spectrograms).to(device),), labels[0], labels[1])

    lengths = corpus.index["rows"][chosen]
    # Before mixing, so that each pulse keeps the label of the sequence that it came from.
    prior = _pulse_prior(rows["taxon"], np.repeat(corpus.allowed[chosen], lengths, axis=0))
    if len(chosen) > len(groups):
        order, lengths = _interleaved(lengths, starts)
        rows, prior = rows[order], prior[order]
    padding = -len(rows) % _PULSE_STEP
    patches = torch.zeros((len(rows) + padding, *corpus.row["patch"].shape), dtype=torch.uint8)
    patches.numpy()[: len(rows)] = rows["patch"]
    context = np.pad(rows["context"].astype(np.float32), ((0, padding), (0, 0)))
    rest = (torch.from_numpy(array).to(device) for array in (context, *pack(lengths)))
    return Batch(
        (patches.to(device).float().div_(255), *rest),
        labels[0],
        labels[1],
        torch.from_numpy(prior).to(device),
        torch.from_numpy(rows["kind"].astype(np.int64)).to(device),
        **{
            name: torch.from_numpy(rows[name].astype(np.float32)).to(device)
            for name in ("extent", "traits")
            if name in (rows.dtype.names or ())
        },
    )


def _interleaved(lengths: Indices, starts: Indices) -> tuple[Indices, Indices]:
    """The pulses of each mixture, and its length. They take turns, as calls seldom overlap."""
    turn = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    totals = np.add.reduceat(lengths, starts)
    example = np.repeat(np.arange(len(starts)), totals)
    order = np.lexsort((turn, example))
    place = np.arange(len(order)) - np.repeat(np.cumsum(totals) - totals, totals)
    most = max(SEQUENCE_PULSES, lengths.max())  # a front end may make longer sequences
    return order[place < most], np.minimum(totals, most)


def _pulse_prior(truth: Indices, allowed: NDArray[np.bool_]) -> NDArray[np.float32]:
    if not allowed.shape[1]:
        return np.zeros(allowed.shape, np.float32)
    weights = np.where(allowed, np.float32(1), np.float32(_STRAY_WEIGHT))
    weights[allowed[:, -1], :-1] *= allowed[allowed[:, -1], :-1]  # "Noise" means no bat at all
    weights[:, -1] = np.maximum(weights[:, -1], _ECHO_WEIGHT)
    weights[truth != UNLABELLED] = 0
    weights[truth == ANY_BAT, :-1] = 1
    known = np.flatnonzero(truth >= 0)
    weights[known, truth[known]] = 1
    return weights
