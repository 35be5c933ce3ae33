"""The rows of each study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import product
from typing import Any

from noctule.errors import NoctuleError
from noctule.study.ablation import WITHOUT
from noctule.training.methods import METHODS, stages_of
from noctule.training.recipe import Recipe, load_recipe
from noctule.training.terms import Stage

HEAD = "head"
"""Among the methods, it asks for the rows of the default head."""

_HEAD_FAMILY = "default head (has seen the simulator)"
_OPTIMISER = {"optimiser", "learning_rate", "weight_decay", "batch_size"}
_SWAPPED_SHARE = 0.15
_ALL_LABELS_BUDGET = 4
"""All the labels take longer to learn. Stopping early would shrink the gap, and flatter methods."""


class Study(StrEnum):
    MASKED = "masked"
    """The paper's Table 2: most labels are hidden, and those recordings are the archive."""
    FIELD = "field"
    """Its Table 3: a separate archive that holds noise and other species."""
    SMOOTHING = "smoothing"
    """Its Figure 2: each kind of smoothing, with clean labels and with some swapped."""


@dataclass(frozen=True, slots=True)
class Row:
    family: str
    """A family's rows share a recipe, and so the baselines from which gains are measured."""
    recipe: Recipe
    fraction: float
    """The share of the training labels that is kept."""
    swapped: float = 0
    """The share of training recordings that is given the label of a congener."""
    without: str = ""
    """The part of self-training that is left out."""
    budget: int = 1
    """Its updates, as a multiple of the study's."""

    def changed(self, **changes: Any) -> Row:
        """This row with other settings in its recipe."""
        return replace(self, recipe=self.recipe.changed(**changes))

    def given(self, updates: int) -> Row:
        """This row in a study of so many updates."""
        return self.changed(updates=self.budget * updates)

    @property
    def is_head(self) -> bool:
        """A head reads nothing of the recipe but whether its method uses the archive."""
        return self.family == _HEAD_FAMILY

    @property
    def stages(self) -> tuple[Stage, ...]:
        *first, last = stages_of(self.recipe.method)
        return (*first, WITHOUT[self.without] if self.without else last)

    @property
    def title(self) -> str:
        swapped = f", {self.swapped:.0%} swapped" if self.swapped else ""
        method = self.stages[-1].name if self.without else self.recipe.method
        return f"{self.family}, {method}, {self.fraction:.0%} of labels{swapped}"


def rows_of(
    study: Study,
    methods: Sequence[str],
    fractions: Sequence[float],
    backbone: str,
    updates: int,
    our_optimiser: bool = False,
    augment: bool = True,
) -> list[Row]:
    """The paper's methods run under its recipe, without smoothing; ours runs under the default.

    All share the backbone, the number of updates and the augmentation.
    """
    shared = {"backbone": backbone, "updates": updates, "epochs": 8, "start": "scratch"}
    shared["augment"] = augment
    on_bat = {"seek_calls": False, "optimiser": "adamw"} if backbone == "bat" else {}
    default = load_recipe("default").changed(**shared, **on_bat)
    optimiser = default.model_dump(include=_OPTIMISER) if our_optimiser else {}
    paper = load_recipe("paper").changed(**shared, **optimiser, method="supervised")
    fractions = fractions or (0.1 if study == Study.MASKED else 1.0,)
    if study == Study.SMOOTHING:
        beta, alpha = paper.genus_smoothing, paper.uniform_smoothing
        kinds = {"hard": (0, 0), "uniform": (0, alpha), "genus": (beta, 0), "both": (beta, alpha)}
        return [
            Row(f"{name} targets", paper.changed(genus_smoothing=b, uniform_smoothing=a), *labels)
            for labels in product(fractions, (0, _SWAPPED_SHARE))
            for name, (b, a) in kinds.items()
        ]
    theirs = "paper recipe with our optimiser" if our_optimiser else "paper recipe"
    if not methods:
        field = ("byol", "fixmatch", "pseudo-label", "self-training")
        methods = [*(METHODS if study == Study.MASKED else field), HEAD]
    papers = [method for method in methods if method not in ("supervised", "self-training", HEAD)]
    for method in papers:
        stages_of(method)
    rows, baselines = [], "supervised" in methods
    if papers or baselines:
        unsmoothed = paper.changed(genus_smoothing=0, uniform_smoothing=0)
        rows += _family(study, theirs, unsmoothed, papers, fractions)
    if (ours := ["self-training"] * ("self-training" in methods)) or baselines:
        rows += _family(study, "default recipe", default, ours, fractions)
    if HEAD in methods:
        rows += _family(study, _HEAD_FAMILY, default, ["pseudo-label"], fractions)
    return rows


def ablations_of(rows: Sequence[Row]) -> list[Row]:
    """Each self-training row without each part, then the default recipe's rows, unmixed."""
    whole = [row for row in rows if row.recipe.method == "self-training"]
    if not whole:
        raise NoctuleError("--ablate needs the method self-training, in the masked or field study.")
    family = whole[0].family
    return [replace(row, without=part) for row in whole for part in WITHOUT] + [
        replace(row.changed(mixture_size=1), family=f"{family} without mixtures")
        for row in rows
        if row.family == family
    ]


def _family(
    study: Study, name: str, recipe: Recipe, methods: Sequence[str], fractions: Sequence[float]
) -> list[Row]:
    """Each fraction of the labels, alone and with each method. A masked study begins with all."""
    supervised = recipe.changed(method="supervised")
    rows = [Row(name, supervised, 1, budget=_ALL_LABELS_BUDGET)] * (study == Study.MASKED)
    for fraction in fractions:
        rows += [Row(name, supervised, fraction)] * (fraction < 1 or study == Study.FIELD)
        rows += [Row(name, recipe.changed(method=method), fraction) for method in methods]
    return rows
