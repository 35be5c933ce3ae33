"""The one training loop."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
from torch import nn, optim

from noctule.errors import NoctuleError
from noctule.files import replacing
from noctule.progress import Progress, quiet
from noctule.training.data.batches import load, mixtures
from noctule.training.data.corpus import Corpus
from noctule.training.data.schedule import Source, total_updates, updates_of
from noctule.training.hardware import mixed_precision
from noctule.training.muon import Muon
from noctule.training.networks.base import Network
from noctule.training.recipe import Recipe
from noctule.training.terms import Stage, Supervised, Term

_WARM_UP = 0.04
_MUON_LAYERS = (
    "network.convolutions",
    "network.project",
    "network.layers",
    "network.neighbours",
    "network.surroundings",
)


class Diverged(NoctuleError):
    """A loss or a weight is no longer finite."""


@dataclass(frozen=True, slots=True)
class TrainingRun:
    """Everything that the stages of one training run share."""

    recipe: Recipe
    taxa: Sequence[str]
    corpora: Mapping[Source, Corpus]
    folder: Path
    """For checkpoints, from which stages resume."""
    seed: int = 0
    progress: Progress = quiet


def fit(network: Network, stage: Stage, run: TrainingRun, name: str, *, fine_tuning: bool) -> None:
    """Train through one stage, with a checkpoint called ``name`` after each epoch."""
    recipe, device = run.recipe, network.head.weight.device
    torch.manual_seed(run.seed)
    supervised: dict[str, type[Term]] = {"labelled": Supervised, "simulated": stage.simulated}
    supervised = supervised if stage.labels else {}
    terms = nn.ModuleDict(
        {
            source: kind(network, recipe, run.taxa)
            for source, kind in (supervised | {"unlabelled": stage.term}).items()
            if kind and len(run.corpora.get(source, ()))  # type: ignore[call-overload]
        }
    ).to(device)
    corpora = {source: corpus for source, corpus in run.corpora.items() if source in terms}
    modules = nn.ModuleDict({"network": network, "terms": terms})
    optimisers = _optimisers(modules, recipe, fine_tuning=fine_tuning)
    total = total_updates(recipe, {source: len(corpus) for source, corpus in corpora.items()})
    epochs = min(recipe.epochs, total)
    checkpoint = run.folder / f"{name}.checkpoint"
    term = getattr(terms, "unlabelled", None)

    for epoch in range(_resume(checkpoint, modules, optimisers), epochs):
        span = range(epoch * total // epochs, (epoch + 1) * total // epochs)
        torch.manual_seed(run.seed * 100_003 + epoch)
        rng = np.random.default_rng([run.seed, epoch])
        if isinstance(term, Term):
            archive = run.corpora["unlabelled"]
            labelled = corpora.get("labelled", archive[np.arange(0)])
            corpora["unlabelled"] = term.select(network, archive, labelled)
        modules.train()
        epoch_loss = torch.zeros((), device=device)
        updates = updates_of(recipe, corpora, span, run.seed, term.batches if term else 1)
        for number, update in enumerate(updates, span.start):
            modules.zero_grad()
            for draw in update:
                corpus, groups = corpora[draw.source], draw.sequences
                mixed = draw.source == "labelled" and recipe.mixture_size > 1
                batch = load(
                    corpus,
                    mixtures(corpus, groups, recipe.mixture_size, rng) if mixed else groups,
                    device,
                )
                with mixed_precision(device):
                    loss = terms[draw.source](network, batch)
                (draw.weight * loss).backward()
                epoch_loss += loss.detach()
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * _cosine_schedule(recipe, number / total)
                optimiser.step()
            if isinstance(term, Term):
                term.after_update(network)
            run.progress(f"Learning: {stage.name}", number + 1, total)
        if not (epoch_loss + nn.utils.get_total_norm(network.parameters())).isfinite():
            raise Diverged("Training diverged. Lower learning_rate in the recipe.")
        state = [epoch + 1, modules.state_dict(), [each.state_dict() for each in optimisers]]
        with replacing(checkpoint) as partial:
            torch.save(state, partial)
    network.eval()


def fit_stages(
    network: Network,
    stages: Sequence[Stage],
    run: TrainingRun,
    rates: Sequence[float] = (),
    *,
    fine_tuning: bool,
) -> None:
    """Train each stage at its rate in ``rates``. Methods that start alike share checkpoints."""
    name = ""
    for stage, rate in zip(stages, rates or repeat(run.recipe.learning_rate), strict=False):
        name += f"{stage.name}-{rate:g}+"
        at_rate = replace(run, recipe=run.recipe.changed(learning_rate=rate))
        fit(network, stage, at_rate, name, fine_tuning=fine_tuning)


def _resume(checkpoint: Path, modules: nn.Module, optimisers: Sequence[optim.Optimizer]) -> int:
    if not checkpoint.exists():
        return 0
    epochs, weights, states = torch.load(checkpoint, map_location="cpu", weights_only=True)
    modules.load_state_dict(weights)
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return epochs


def _cosine_schedule(recipe: Recipe, done: float) -> float:
    cosine = (1 + math.cos(math.pi * done)) / 2
    return cosine if recipe.optimiser == "sgd" else cosine * min(1, done / _WARM_UP + 0.02)


def _optimisers(modules: nn.Module, recipe: Recipe, *, fine_tuning: bool) -> list[optim.Optimizer]:
    """Make the optimisers. Each parameter group holds its ``peak`` learning rate.

    When fine-tuning, only the head keeps the full rate, as it may have new species.
    """
    named = {name: each for name, each in modules.named_parameters() if each.requires_grad}
    head = [named.pop(name) for name in ("network.head.weight", "network.head.bias")]
    hidden = [
        named.pop(name)
        for name, each in list(named.items())
        if recipe.optimiser == "muon" and each.ndim == 2 and name.startswith(_MUON_LAYERS)
    ]
    rate, decay = recipe.learning_rate, recipe.weight_decay
    slow = rate * recipe.tuning_factor if fine_tuning else rate
    groups = [{"params": list(named.values()), "peak": slow}, {"params": head, "peak": rate}]
    if recipe.optimiser == "sgd":
        return [optim.SGD(groups, momentum=0.9, nesterov=True, weight_decay=decay)]
    if not hidden:
        return [optim.AdamW(groups, weight_decay=decay, fused=True)]
    matrices = [{"params": hidden, "peak": slow}]
    return [Muon(matrices, decay), optim.AdamW(groups, weight_decay=0, fused=True)]
