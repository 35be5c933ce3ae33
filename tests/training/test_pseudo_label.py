"""The paper's method, through the real loop and schedule, on a problem where it must help.

Two Gaussian clusters lie well apart in 48 dimensions. Two labels each point only roughly from one
to the other, while the unlabelled points show where the gap is.
"""

import numpy as np
import pytest
import torch
from torch import nn

from noctule.model.front_ends.pulses import PulseFrontEnd
from noctule.training.data.corpus import INDEX, UNLABELLED, cached_corpus, pulse_row
from noctule.training.data.targets import unlabelled
from noctule.training.loop import TrainingRun, fit_stages
from noctule.training.methods import METHODS
from noctule.training.networks.base import TOKEN_DROPOUT, Network, Scores
from noctule.training.prediction import predict
from noctule.training.recipe import load_recipe

TAXA = ("Myotis myotis", "Nyctalus noctula")
DIMENSIONS, SEPARATION, SPREAD = 48, 4, 20  # the best possible accuracy is 97.7%
RECIPE = load_recipe("paper").changed(mixture_size=1, epochs=1, updates=200, learning_rate=5e-3)


class Linear(Network):
    width = DIMENSIONS

    def __init__(self):
        super().__init__()
        self.dropout, self.head = nn.Dropout(TOKEN_DROPOUT), nn.Linear(DIMENSIONS, len(TAXA))

    def score(self, patches, context, members, slots):
        points = (patches[members[:, 0], 0, :DIMENSIONS] * 255 - 128) / SPREAD
        return Scores(self.head(self.dropout(points)), points)


def clusters(folder, seed, count=1500):
    classes = np.arange(count) % 2
    points = np.random.default_rng(seed).standard_normal((count, DIMENSIONS))
    points += (classes[:, None] - 0.5) * SEPARATION / DIMENSIONS**0.5
    rows, index = np.zeros(count, pulse_row(PulseFrontEnd())), np.zeros(count, INDEX)
    rows["patch"][:, 0, :DIMENSIONS], rows["taxon"] = (128 + SPREAD * points).round(), UNLABELLED
    index["first"], index["recording"], index["rows"] = np.arange(count), np.arange(count), 1
    truth = np.eye(2, dtype=bool)[classes]
    return cached_corpus(folder / "points", rows.dtype, [(rows, index)]).labelled(truth, truth)


def accuracy(points, method, recipe, seed):
    corpora = {"labelled": points[:4], "unlabelled": unlabelled(points[4:644], TAXA)}
    torch.manual_seed(seed)
    network, run = Linear(), TrainingRun(recipe, TAXA, corpora, points.path.parent / method, seed)
    fit_stages(network, METHODS[method], run, fine_tuning=False)
    test = points[644:]
    return np.mean(predict(network, test).probabilities.argmax(1) == test.present.argmax(1))


@pytest.mark.parametrize("seed", range(3))
def test_pseudo_labels_beat_as_many_updates_on_the_labels_alone(tmp_path, seed):
    points = clusters(tmp_path, seed)
    alone = accuracy(points, "supervised", RECIPE.changed(updates=2 * RECIPE.updates), seed)
    helped = accuracy(points, "pseudo-label", RECIPE, seed)
    assert helped > max(alone + 0.1, 0.9)
