"""What a run is to use: the options given, or else what the results folder remembers."""

import json
import math
import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from noctule.audio import parse_zone
from noctule.classifying.job import Classifier
from noctule.classifying.places import places_of
from noctule.errors import NoctuleError
from noctule.model.classifier import Model, load_model
from noctule.model.shipped import STARTER_REGION, fitting_region, shipped_file
from noctule.results import ModelCard, models
from noctule.results.layout import (
    DeploymentsTable,
    Layout,
    load_settings,
    save_settings,
    saved_species,
)

PathLike = str | os.PathLike[str]
Species = str | Sequence[str]

FORGETTABLE = (
    *("model", "species", "precision", "time-expansion"),
    *("deployments", "zone", "pass-gap", "sites", "missing"),
)


@dataclass(frozen=True)
class Options:
    """What the user gave. None keeps what is remembered, unless ``forget`` names it."""

    model: PathLike | Classifier | None = None
    species: Species | None = None
    precision: float | None = None
    time_expansion: float | None = None
    deployments: DeploymentsTable | None = None
    zone: str | None = None
    pass_gap_s: float | None = None
    forget: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        factor, gap_s = self.time_expansion, self.pass_gap_s
        if factor is not None and not 1 <= factor < math.inf:
            raise NoctuleError(f"A time expansion of {factor:g} is impossible; 10 is usual.")
        if gap_s is not None and not 0 < gap_s < math.inf:
            raise NoctuleError(f"A pass gap of {gap_s:g} s is impossible; 1 or 2 is usual.")
        if self.zone is not None:
            parse_zone(self.zone)
        if unknown := sorted(self.forget.difference(FORGETTABLE)):
            raise NoctuleError(
                f"There is no “{unknown[0]}” to forget. Choose from {', '.join(FORGETTABLE)}."
            )

    def layout(self, before: Layout) -> Layout:
        """The remembered layout, with these options' changes."""
        gap_s = self.pass_gap_s or self._kept("pass-gap", before.pass_gap_s) or Layout.pass_gap_s
        return replace(
            before,
            table=self.deployments or self._kept("deployments", before.table),
            zone=self.zone or self._kept("zone", before.zone),
            pass_gap_s=float(gap_s),
        )

    def choice(self, database: sqlite3.Connection | None, paths: Sequence[Path] = ()) -> Choice:
        """The model and time expansion to use on ``paths``. New results have no ``database``."""
        saved = load_settings(database) if database else {}
        latest = next(iter(models.cards(database)), None) if database else None
        factor = self.time_expansion or self._kept("time-expansion", saved.get("time_expansion"))
        is_new = self.time_expansion or "time-expansion" in self.forget or saved.get("expanding")
        species: Species | None = saved_species(saved)
        model = self.model
        kept = latest if model is None and "model" not in self.forget else None
        is_automatic = model is None and (not kept or bool(saved.get("automatic")))
        region = (
            self._region(database, paths, kept.region if kept else None) if is_automatic else None
        )
        is_remembered = kept is not None and region in (None, kept.region)
        if is_remembered and database and kept:
            model = replace(models.load(database, kept), precision=None)
            if self.species or "species" in self.forget:
                model = replace(model, species=model.card.species)
        elif model is None:
            file = shipped_file(region or STARTER_REGION)
            model = Model(file, file.card.species)
        elif isinstance(model, str | os.PathLike):
            model = load_model(Path(model))
        if not isinstance(model, Model):
            if self.species is not None or self.precision is not None:
                raise NoctuleError("`species` and `precision` need a model file, or load_model's.")
            return Choice(model, None, _whole(factor), bool(is_new))

        # What a loaded model has of its own comes before what is remembered.
        precision = self.precision
        if precision is None:
            precision = model.precision or self._kept("precision", latest and latest.precision)
        model = load_model(model, self.species, precision)
        if self.species:
            species = self.species
        elif model.species == model.card.species:
            species = self._kept("species", species)
            model = model if is_remembered else _narrowed_as_remembered(model, species)
        elif not (species and latest and list(model.species) == models.named_species(latest)):
            species = model.species
        return Choice(model, species, _whole(factor), bool(is_new), is_automatic)

    def _region(
        self, database: sqlite3.Connection | None, paths: Sequence[Path], current: str | None
    ) -> str:
        """The region of the shipped model that fits. ``current`` is that of the one in use."""
        changes = self.species or self.zone or self.deployments or self.forget
        if current and not changes:
            return current
        layout = self.layout(Layout.load(database) if database else Layout())
        saved = saved_species(load_settings(database)) if database else None
        species = self.species or self._kept("species", saved)
        return fitting_region(species, places_of(database, paths, layout), current)

    def _kept(self, name: str, remembered: Any) -> Any:
        return None if name in self.forget else remembered


@dataclass(frozen=True)
class Choice:
    """The settings that decide answers. They are remembered only once they have given one."""

    model: Classifier
    species: Species | None
    time_expansion: float | None
    is_new_expansion: bool
    """It applies to recordings classified before. A factor that is only remembered does not."""
    is_automatic: bool = False
    """The model was not given, so other species or another place may choose another."""

    @classmethod
    def exactly(cls, model: Classifier, database: sqlite3.Connection) -> Choice:
        """``model`` as it is. The other settings stay remembered, for any model given later."""
        saved = load_settings(database)
        species = saved_species(saved)
        return cls(model, species, saved.get("time_expansion"), bool(saved.get("expanding")))

    @property
    def card(self) -> ModelCard:
        model = self.model
        described = model.digest, model.name, model.region, tuple(model.taxa), model.summary
        return ModelCard(*described, model.encoder_digest, getattr(model, "precision", None))

    def remember(self, database: sqlite3.Connection) -> None:
        """Within a transaction, make these the folder's settings."""
        if models.cards(database)[:1] != [self.card]:
            models.save(database, self.card, self.model if isinstance(self.model, Model) else None)
        species = self.species if isinstance(self.species, str | None) else list(self.species)
        save_settings(
            database,
            species=json.dumps(species),
            time_expansion=self.time_expansion,
            expanding=self.is_new_expansion,
            automatic=self.is_automatic,
        )


def changes(
    database: sqlite3.Connection, choice: Choice, before: Layout, after: Layout
) -> list[str]:
    """A sentence for each setting that differs from the one remembered; none for new results."""
    if not (cards := models.cards(database)):
        return []
    old, new, saved = cards[0], choice.card, load_settings(database)
    species = _listed(choice.species)
    old_species = _listed(saved_species(saved))
    if old.taxa == new.taxa:
        old_species = species
    elif "species" not in saved:  # Format 1 kept no list.
        old_species = f"{len(models.named_species(old))} species"
    pairs = {
        "model": (f"“{old.name}”", f"“{new.name}”"),
        "species list": (old_species, species),
        "precision": (old.precision or "the model's own", new.precision or "the model's own"),
        "time expansion": (saved.get("time_expansion") or "none", choice.time_expansion or "none"),
        "zone": (before.zone or "none", after.zone or "none"),
        "pass gap": (f"{before.pass_gap_s:g} s", f"{after.pass_gap_s:g} s"),
    }
    changed = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    said = [f"The {name} changes from {was} to {now}." for name, (was, now) in changed.items()]
    if old.digest != new.digest and changed.keys().isdisjoint(
        ("model", "species list", "precision")
    ):
        said.append(f"The model changes to another version of “{new.name}”.")
    if before.deployments != after.deployments:
        said.append(f"The deployments table {'changes' if after.table else 'is dropped'}.")
    return said


def _listed(species: Species | None) -> str:
    return species if isinstance(species, str) else ", ".join(species or ["all"])


def _narrowed_as_remembered(model: Model, species: Species | None) -> Model:
    try:
        return load_model(model, species)
    except NoctuleError as error:
        raise NoctuleError(
            f"{error} These results remember the species: give --species, or --forget species."
        ) from None


def _whole(factor: float | None) -> float | None:
    """10.0 as 10, which is how it is shown and written."""
    return int(factor) if factor and factor == int(factor) else factor
