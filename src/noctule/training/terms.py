"""Loss terms. A stage sums the supervised term and at most one term on unlabelled data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from noctule.training import losses
from noctule.training.data.augment import augment, recolour
from noctule.training.data.batches import Batch
from noctule.training.data.corpus import UNLABELLED, Corpus
from noctule.training.hardware import upload
from noctule.training.networks.base import Network, Scores
from noctule.training.recipe import Recipe

_EXTENT_WEIGHTS = np.array([0.5, 0.5, 0.3, 0.3, 0.15, 1.0], np.float32)  # for each of `EXTENTS`


class Term(nn.Module):
    """A loss, summed over a batch. Its own parameters are trained and checkpointed too."""

    batches = 1
    """Its batch size, as a multiple of the recipe's. The loss is divided by the same."""

    def __init__(self, network: Network, recipe: Recipe, taxa: Sequence[str]) -> None:
        super().__init__()
        self.recipe, self.taxa = recipe, tuple(taxa)

    def forward(self, network: Network, batch: Batch) -> Tensor:
        raise NotImplementedError

    def augmented(self, batch: Batch, strength: float) -> Batch:
        """A random view of the batch. Every method takes its views from here."""
        return augment(batch, strength, self.recipe.front_end) if strength else batch

    def select(self, network: Network, archive: Corpus, labelled: Corpus) -> Corpus:
        """Choose, and perhaps pseudo-label, the unlabelled sequences for the next epoch."""
        return archive

    def after_update(self, network: Network) -> None:
        """Called after each optimiser step, for instance to update a moving average."""


class Supervised(Term):
    same_genus: Tensor

    def __init__(self, network: Network, recipe: Recipe, taxa: Sequence[str]) -> None:
        super().__init__(network, recipe, taxa)
        self.register_buffer("same_genus", losses.congeners(taxa), persistent=False)
        self.strength = float(recipe.augment)

    def forward(self, network: Network, batch: Batch) -> Tensor:
        return self.loss(network.score(*self.augmented(batch, self.strength).inputs), batch)

    def loss(self, scores: Scores, batch: Batch) -> Tensor:
        each = losses.asymmetric_loss(scores.logits, self.smooth(batch.present.float()))
        if not self.recipe.seek_calls:
            return each.sum()
        ambiguous = batch.allowed & ~batch.present
        ambiguous[:, -1] |= ~batch.present.any(1)
        ambiguous[:, -1] |= batch.present[:, -1] & batch.allowed[:, :-1].any(1)  # a mixture
        return (each * ~ambiguous).sum() + self.pulse_loss(scores, batch)

    def pulse_loss(self, scores: Scores, batch: Batch) -> Tensor:
        if scores.pulses is None or batch.pulse_prior is None:
            raise TypeError("Only the pulse backbone scores pulses.")
        targets = self.smooth(losses.pulse_targets(scores.pulses, batch.pulse_prior))
        return -(targets * scores.pulses).sum(1).mean() * len(batch.present)

    def smooth(self, targets: Tensor) -> Tensor:
        beta, keep_mass = self.recipe.genus_smoothing, self.recipe.keep_mass
        targets = losses.smooth_by_genus(targets, self.same_genus, beta, keep_mass=keep_mass)
        return losses.smooth_uniformly(targets, self.recipe.uniform_smoothing)


class Simulated(Supervised):
    """The loss on simulated pulses, which have true taxa, kinds and extents."""

    def augmented(self, batch: Batch, strength: float) -> Batch:
        return recolour(batch, strength) if strength else batch

    def loss(self, scores: Scores, batch: Batch) -> Tensor:
        if scores.kinds is None or batch.kinds is None:
            raise TypeError("Only the pulse backbone learns from simulation.")
        rest = nn.functional.cross_entropy(
            scores.kinds, batch.kinds, ignore_index=UNLABELLED, reduction="sum"
        )
        if scores.extents is not None and batch.extent is not None:
            known = ~batch.extent[:, :1].isnan()
            errors = nn.functional.smooth_l1_loss(
                scores.extents, batch.extent.nan_to_num(), reduction="none", beta=0.03
            )
            rest = rest + (errors * known * upload(_EXTENT_WEIGHTS, errors.device)).sum()
        return self.pulse_loss(scores, batch) + rest * len(batch.present) / len(batch.kinds)


@dataclass(frozen=True, slots=True)
class Stage:
    """One run of the training loop. A method is a sequence of stages."""

    name: str
    term: Callable[[Network, Recipe, Sequence[str]], Term] | None = None
    """Makes the loss term for unlabelled batches."""
    labels: bool = True
    simulated: type[Simulated] = Simulated


SUPERVISED = Stage("supervised")
