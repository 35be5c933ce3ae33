"""The closed-form fit: from examples to a head."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from noctule.learning.start import Examples, Start
from noctule.model.embeddings import Floats
from noctule.model.head import Head, example_dtype
from noctule.model.identification import Rows
from noctule.model.projection import Gaussians, Points, Prior
from noctule.model.settings import HeadSettings
from noctule.taxonomy import BAT, NOISE, class_taxon, genus_of, species_key

GENUS_SHARE = 0.3
"""A species' prior mean lies this far towards the mean of the others in its genus."""

# A class's weight is against the density of all bats, which has 1.
OWN_WEIGHT = 2.0  # of each species, in a head that inherits none
_NOISE_WEIGHT = 0.3  # of each noise label there
_LABEL_WEIGHT = 1 / 40  # of each label, against a network that knows the fauna
_NEW_SPECIES_LABELS = 5  # what a species gets besides, if that network lacks it
_FEW_LABELS = 8  # fewer count for less there, or a species would take its unlabelled neighbours'
_MOST_LABELS = 40  # labels are no fair sample, so their number counts for less and less

_UNSEEN_COUNT = 3  # added to each species' count in the archive, so that none is erased
_SHARE_NOISE = 0.1  # the variance of log shares that wrong pseudo-labels cause by themselves
_INHERITED_SHARE_EXPONENT = 0.5


class Fit(NamedTuple):
    taxa: tuple[str, ...]
    head: Head


def as_examples(points: Points, weights: Floats | float = 1) -> Rows:
    """Each point as a labelled example."""
    rows = np.zeros(
        len(points.key), example_dtype(points.position.shape[1], points.network.shape[1])
    )
    rows["network"] = points.network
    rows["position"], rows["variance"], rows["key"] = points.position, points.variance, points.key
    rows["weight"], rows["is_label"] = weights, True
    return rows


def joined(*parts: Examples | Iterable[tuple[str, Rows]]) -> Examples:
    """One class for each species, under its last spelling."""
    rows, names = defaultdict(list), {}
    for part in parts:
        for name, own in part.items() if isinstance(part, dict) else part:
            rows[species_key(name)].append(own)
            names[species_key(name)] = name
    return {names[key]: np.concatenate(own) for key, own in rows.items()}


def fit_head(start: Start, new: Examples) -> Fit:
    """Fit to the start's examples and the ``new`` ones."""
    examples = joined(start.examples, new)
    inherited = start.encoder.species if start.inherits else ()
    others = BAT.name, NOISE.name
    names = {species_key(name): name for name in (*inherited, *examples) if name not in others}
    taxa = (*sorted(names.values()), *others)
    column = {species_key(name): at for at, name in enumerate(taxa)}
    heirs = [
        column[species_key(name)] if name in inherited else len(names)
        for name in start.encoder.taxa[:-1]
    ]
    rows = np.concatenate(
        [np.zeros(0, example_dtype(len(start.prior.between), len(heirs))), *examples.values()]
    )
    owners = [column[species_key(name)] for name in examples]
    rows["taxon"] = np.repeat(owners, [len(own) for own in examples.values()])

    commonness = {species_key(row["name"]): row["commonness"] for row in start.call_table}
    expected = np.array([commonness.get(species_key(name), 1.0) for name in taxa[:-2]])
    expected /= expected.mean() if len(expected) else 1
    labels = _totals(rows, rows["weight"] * rows["is_label"], len(taxa))
    strangers = labels[-2]
    labels /= 1 + labels / _MOST_LABELS
    shares = _shares(_totals(rows, rows["count"], len(taxa))[:-2], expected)
    if start.inherits:
        is_new = np.array([class_taxon(name).rank == "species" for name in taxa])
        is_new[heirs] = False
        labels[:-1] *= labels[:-1] / (labels[:-1] + _FEW_LABELS)
        weights = _LABEL_WEIGHT * (labels + _NEW_SPECIES_LABELS * is_new)
        shares **= _INHERITED_SHARE_EXPONENT
    else:
        weights = np.append(
            OWN_WEIGHT * expected, (OWN_WEIGHT * strangers, _NOISE_WEIGHT * labels[-1])
        )
    head = Head(
        start.prior,
        HeadSettings(),
        np.array(heirs),
        _confusions(rows, taxa, start.encoder.taxa[:-1]),
        rows,
        _centres(start.prior, rows, taxa),
        weights.astype(np.float32),
        np.append(shares, (1, 1)).astype(np.float32),
    )
    return Fit(taxa, head)


def _totals(examples: Rows, values: Floats, classes: int) -> Floats:
    return np.bincount(examples["taxon"], values, classes).astype(np.float32)


def _confusions(examples: Rows, taxa: Sequence[str], network_taxa: Sequence[str]) -> Floats:
    """For a labelled species that the network knows, what it took those labels for; else all 1."""
    own = examples[examples["is_label"]]
    membership = np.eye(len(taxa), dtype=np.float32)[own["taxon"]] * own["weight"][:, None]
    confusions = own["network"].T @ membership / (membership.sum(axis=0) + 1)
    is_same = np.equal.outer(*([*map(species_key, names)] for names in (network_taxa, taxa)))
    is_same &= membership.any(axis=0)
    is_same[:, -2:] = False
    return np.where(is_same | ~is_same.any(axis=0), 1, confusions)


def _centres(prior: Prior, examples: Rows, taxa: Sequence[str]) -> Gaussians:
    """Each class's posterior, with the paper's genus smoothing as a hierarchical prior."""
    precisions = examples["weight"] / examples["variance"]
    weights = _totals(examples, precisions, len(taxa))
    totals = np.zeros((len(taxa), len(prior.between)), np.float32)
    np.add.at(totals, examples["taxon"], precisions[:, None] * examples["position"])
    genera = np.array([genus_of(name) for name in taxa])
    relatives = (genera[:, None] == genera) & ~np.eye(len(taxa), dtype=bool) & (weights > 0)
    genus_means = relatives @ prior.posterior(totals, weights).mean
    genus_means /= np.maximum(relatives.sum(axis=1, keepdims=True), 1)
    return prior.posterior(totals, weights, GENUS_SHARE * genus_means)


def _shares(counts: Floats, expected: Floats) -> Floats:
    """How much commoner than expected each species is, by James and Stein's shrinkage.

    A spread that wrong pseudo-labels could explain is ignored, and a long tail is believed.
    """
    if not counts.any():
        return np.ones_like(expected)
    logs = np.log((counts + _UNSEEN_COUNT) / (expected * counts.mean() + _UNSEEN_COUNT))
    shares = np.exp(logs * max(0, 1 - _SHARE_NOISE / max(logs.var(), 1e-9)))
    return (shares / (shares * expected).mean()).astype(np.float32)
