"""Scoring a model's answers against labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from noctule.errors import RecordingError
from noctule.intervals import wilson
from noctule.model.identification import Identification
from noctule.tables.labelled import Labelled
from noctule.taxonomy import Taxon, parse_label, species_key

CONFIDENCE_BINS = 10


@dataclass(frozen=True, slots=True)
class Share:
    """A binomial proportion, which prints with its 95% Wilson interval."""

    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> Share:
        return cls(sum(outcomes), len(outcomes))

    @property
    def value(self) -> float:
        return self.hits / self.total if self.total else float("nan")

    def __str__(self) -> str:
        if not self.total:
            return "none to score"
        low, high = wilson(self.hits, self.total)
        return f"{self.value:.0%} ({self.hits} of {self.total}; {low:.0%} to {high:.0%})"


@dataclass(frozen=True, slots=True)
class Trial:
    """A labelled recording and the model's answer for it."""

    item: Labelled
    answer: Identification

    @property
    def truth(self) -> tuple[Taxon, ...]:
        """The bats that the labels name; none for a recording of noise."""
        taxa = (label.taxon for label in self.item.labels)
        return tuple({taxon.key: taxon for taxon in taxa if taxon.rank != "none"}.values())

    @property
    def species(self) -> str | None:
        """The key of the one species that is present, if the labels say that."""
        return self.truth[0].key if [t.rank for t in self.truth] == ["species"] else None

    @property
    def is_guessed(self) -> bool:
        """Whether the best guess is the one species that is present."""
        return (
            bool(self.answer.top_species) and species_key(self.answer.top_species) == self.species
        )

    @property
    def is_right(self) -> bool:
        """Whether the label, at whatever rank it was given, agrees with the truth."""
        if self.answer.rank in ("none", "bat"):
            return bool(self.truth) == (self.answer.rank == "bat")
        predicted = parse_label(self.answer.label)[0]
        return any(_overlap(predicted, taxon) or _overlap(taxon, predicted) for taxon in self.truth)


def _overlap(one: Taxon, other: Taxon) -> bool:
    return any(one.covers(member) for member in other.members)


@dataclass(frozen=True, slots=True)
class SpeciesScore:
    species: str
    recall: Share
    precision: Share

    @property
    def f1(self) -> float:
        return 2 * self.recall.hits / max(self.recall.total + self.precision.total, 1)


@dataclass(frozen=True)
class Evaluation:
    """Unless they say otherwise, scores are over recordings of one species that the model knows.

    The best guess is ``top_species``, and intervals are Wilson's at 95%.
    """

    model_species: tuple[str, ...]
    trials: tuple[Trial, ...] = field(repr=False)
    failures: tuple[RecordingError, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def _spelling(self) -> dict[str | None, str]:
        return {species_key(name): name for name in self.model_species}

    @cached_property
    def known(self) -> list[Trial]:
        """Recordings labelled with exactly one species, which the model has."""
        return [trial for trial in self.trials if trial.species in self._spelling]

    @cached_property
    def unknown(self) -> list[Trial]:
        """Recordings labelled with exactly one species, which the model lacks."""
        return [t for t in self.trials if t.species and t.species not in self._spelling]

    @cached_property
    def confusion(self) -> Counter[tuple[str, str]]:
        """Counts of (true species, best guess). The guess is "" where no bat was detected."""
        return Counter((self._spelling[t.species], t.answer.top_species) for t in self.known)

    @cached_property
    def by_species(self) -> list[SpeciesScore]:
        true, guessed = Counter[str](), Counter[str]()
        for (species, guess), count in self.confusion.items():
            true[species] += count
            guessed[guess] += count
        hits = {name: self.confusion[name, name] for name in sorted(true)}
        return [SpeciesScore(n, Share(h, true[n]), Share(h, guessed[n])) for n, h in hits.items()]

    @property
    def accuracy(self) -> Share:
        return Share(sum(score.recall.hits for score in self.by_species), len(self.known))

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the species that occur in the labels."""
        return float(np.mean([score.f1 for score in self.by_species] or [np.nan]))

    @property
    def reliability(self) -> list[tuple[float, Share]]:
        """A reliability diagram's points: each confidence bin's mean, and its accuracy."""
        bins: dict[int, list[Trial]] = {}
        for trial in self.known:
            step = min(int(trial.answer.confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
            bins.setdefault(step, []).append(trial)
        return [
            (float(np.mean([t.answer.confidence for t in ts])), Share.of([t.is_right for t in ts]))
            for _, ts in sorted(bins.items())
        ]

    @property
    def calibration_error(self) -> float:
        """The expected calibration error (ECE)."""
        gaps = sum(abs(mean * right.total - right.hits) for mean, right in self.reliability)
        return gaps / len(self.known) if self.known else float("nan")

    @property
    def open_set_auroc(self) -> float:
        """How well the top score separates known from unknown species, as an AUROC."""
        if not (self.known and self.unknown):
            return float("nan")
        from sklearn.metrics import roc_auc_score

        trials = self.known + self.unknown
        best = [trial.answer.scores[: len(self.model_species)].max() for trial in trials]
        return float(roc_auc_score(np.arange(len(trials)) < len(self.known), best))

    @cached_property
    def shares(self) -> dict[str, Share]:
        """The headline proportions, by their descriptions."""
        named = [trial for trial in self.known if trial.answer.rank == "species"]
        noise = [trial for trial in self.trials if not trial.truth]
        coarse = [trial for trial in self.trials if trial.truth and not trial.species]
        return {
            "Best guess right": self.accuracy,
            "Named to species": Share(len(named), len(self.known)),
            "Right when named to species": Share.of([trial.is_right for trial in named]),
            "Called no bat": Share.of([trial.answer.rank == "none" for trial in self.known]),
            "Noise called a bat": Share.of([trial.answer.rank != "none" for trial in noise]),
            "Unknown species given a known one's name": Share.of(
                [trial.answer.rank == "species" for trial in self.unknown]
            ),
            "Genus or several species: right, and finer than 'bat'": Share.of(
                [trial.is_right and trial.answer.rank != "bat" for trial in coarse]
            ),
        }

    def headlines(self) -> list[tuple[str, str]]:
        """Every score that these labels allow, as a description and a figure."""
        numbers = {
            "Macro-F1": self.macro_f1,
            "Expected calibration error": self.calibration_error,
            "Known against unknown species (AUROC)": self.open_set_auroc,
        }
        rows = [(name, str(share)) for name, share in self.shares.items() if share.total]
        return rows + [(name, f"{value:.2f}") for name, value in numbers.items() if value == value]
