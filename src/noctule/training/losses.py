"""The paper's equations, and the loss on single pulses."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, one_hot

from noctule.taxonomy import BAT, NOISE, genus_of


def asymmetric_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Asymmetric loss (Eq. 1) for each sequence and taxon, with detached focusing factors."""
    probability = logits.detach().sigmoid()
    positive = targets * (1 - probability) * logsigmoid(logits)
    negative = (1 - targets) * probability.square() * logsigmoid(-logits)
    return -(positive + negative)


def best_guess(logits: Tensor) -> Tensor:
    """The hard pseudo-label of Eq. 2: one-hot at the highest score."""
    return one_hot(logits.argmax(1), logits.shape[1]).float()


def congeners(taxa: Sequence[str]) -> Tensor:
    """(taxa, taxa): 1 where two different species share a genus."""
    genera = [name if name in (BAT.name, NOISE.name) else genus_of(name) for name in taxa]
    same = torch.tensor([[one == other for one in genera] for other in genera])
    return same.float().fill_diagonal_(0)


def smooth_by_genus(targets: Tensor, same_genus: Tensor, beta: float, *, keep_mass: bool) -> Tensor:
    """Genus label smoothing (Eq. 3). As published, a species with no congener loses ``beta``."""
    if keep_mass:
        counts = same_genus.sum(1, keepdim=True)
        spread = same_genus / counts.clamp(min=1) + (counts[:, 0] == 0).diag()
        return (1 - beta) * targets + beta * targets @ spread
    votes = targets @ same_genus
    shares = votes / votes.sum(1, keepdim=True).clamp(min=1)
    return (1 - beta) * targets + beta * targets.sum(1, keepdim=True) * shares


def smooth_uniformly(targets: Tensor, alpha: float) -> Tensor:
    return (1 - alpha) * targets + alpha * targets.mean(1, keepdim=True)


def pulse_targets(log_probabilities: Tensor, pulse_prior: Tensor) -> Tensor:
    """Soft targets for partial-label learning: the network's probabilities times the prior.

    A label names a recording, so any one pulse may yet be an echo or another bat, and a label may
    itself be a genus or an either-or.
    """
    return (log_probabilities.detach() + pulse_prior.log()).softmax(1)
