"""The loss that makes an encoder serve the world's bats, and not only its own species."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from noctule.simulation.made_up import made_up_species, world_templates
from noctule.simulation.traits import TRAITS, traits
from noctule.training.data.batches import Batch
from noctule.training.networks.base import Network, Scores, by_sequence
from noctule.training.recipe import Recipe
from noctule.training.terms import Simulated

_RIVALS, _WIDTH = 1500, 48
_PITCH_WAVES = (2.0, 4.0, 8.0, 16.0)  # a perceptron is slow to resolve one input finely
_WEIGHT = 0.2


class Matching(Simulated):
    """Each call, and each sequence's mean, must also pick its own species' row of measurements
    from among those of made-up rivals, by a softmax over cosines."""

    rivals: Tensor

    def __init__(self, network: Network, recipe: Recipe, taxa: Sequence[str]) -> None:
        super().__init__(network, recipe, taxa)
        rng, templates = np.random.default_rng(0), world_templates()
        rivals = [traits(made_up_species(templates, rng)) for _ in range(_RIVALS)]
        self.register_buffer("rivals", torch.tensor(rivals).float(), persistent=False)
        self.of_call = nn.Linear(network.width, _WIDTH)
        self.of_row = nn.Sequential(
            nn.Linear(TRAITS + 2 * len(_PITCH_WAVES), 128), nn.GELU(), nn.Linear(128, _WIDTH)
        )
        self.log_scale = nn.Parameter(torch.tensor(2.8))

    def loss(self, scores: Scores, batch: Batch) -> Tensor:
        if batch.traits is None or scores.pulse_embeddings is None:
            raise TypeError("Only the world network learns to match calls with their species.")
        rows, members = batch.traits.nan_to_num(), batch.inputs[2]
        known = ~batch.traits[:, 0].isnan()
        calls = normalize(self.of_call(scores.pulse_embeddings).float())
        own, rivals = self._embedded(torch.cat([rows, self.rivals])).split([len(rows), _RIVALS])

        # A sequence's mean is over the calls of the first species that is heard in it.
        heard = known[members] & (members >= 0)
        first = members.gather(1, heard.byte().argmax(1, keepdim=True))
        counted = heard & (rows[members] == rows[first]).all(2)
        means = normalize((by_sequence(calls, members) * counted[:, :, None]).sum(1))
        matching = self._picking(calls, own, rivals, known)
        matching += self._picking(means, by_sequence(own, first)[:, 0], rivals, heard.any(1)) / 2
        return super().loss(scores, batch) + _WEIGHT * matching * len(batch.present)

    def _embedded(self, rows: Tensor) -> Tensor:
        phases = torch.cat([rows[:, :1] * waves for waves in _PITCH_WAVES], 1)
        return normalize(self.of_row(torch.cat([rows, phases.sin(), phases.cos()], 1)).float())

    def _picking(self, queries: Tensor, own: Tensor, rivals: Tensor, known: Tensor) -> Tensor:
        queries = queries * self.log_scale.exp()
        right = (queries * own).sum(1)
        each = torch.logaddexp((queries @ rivals.T).float().logsumexp(1), right) - right
        return (each * known).sum() / known.sum().clamp(min=1)
