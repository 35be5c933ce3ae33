"""A study's tables and plot."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

from noctule.errors import RecordingError
from noctule.files import Outputs, starts_with
from noctule.study.designs import Row, Study
from noctule.study.runs import Outcome
from noctule.tables.sheets import write_csv

MEASURES = ("mixture_f1", "species_accuracy", "species_f1")
HEADINGS = (
    *("Method", "Mixture F1", "Species accuracy", "Species macro-F1"),
    *("Gap recovered", "Gain", "If doubled"),
)
_TABLES = {
    ".csv": HEADINGS,
    "-runs.csv": ("method", "seed", "learning_rates", *MEASURES, "updates", "diverged"),
    "-species.csv": ("method", "seed", "species", "f1"),
}

Percents = NDArray[np.float64]
"""One for each seed, and NaN where its run diverged."""


def study_outputs(folder: Path, study: Study, labels: Path | str | None) -> Outputs:
    """Where a study's tables and plot go, checked to be free of the user's own files."""
    is_table = starts_with(*(",".join(headings[:4]) for headings in _TABLES.values()))

    def from_release_0_1(path: Path) -> bool:
        table = path.with_suffix(".csv")  # The plot was written with the table of the same name.
        return table.is_file() and is_table(table)

    outputs = Outputs(folder, "compare", inputs=[labels], unlisted=from_release_0_1)
    outputs.check(*(study + ending for ending in (*_TABLES, ".png")))
    return outputs


@dataclass(frozen=True, slots=True)
class Result:
    row: Row
    rates: tuple[float, ...]
    outcomes: list[Outcome]
    """On the test part, one for each seed."""
    doubling_points: float | None = None
    """See `tuning.Tuned`."""

    def has(self, measure: str) -> bool:
        return all(measure in outcome for outcome in self.outcomes if outcome)

    def percent(self, measure: str) -> Percents:
        return 100 * np.array([outcome.get(measure, np.nan) for outcome in self.outcomes])


def interval(values: Percents) -> tuple[float, float]:
    """The mean, and half the width of its 95% Student's t interval; NaN for one value."""
    if len(values) < 2:
        return float(values[0]), np.nan
    return float(values.mean()), float(stats.sem(values) * stats.t.ppf(0.975, len(values) - 1))


def _cell(values: Percents | None) -> str:
    """No mean is given if a run diverged: that of the others alone would flatter the method."""
    if values is None:
        return ""
    if diverged := np.isnan(values).sum():
        return f"diverged in {diverged} of {len(values)}"
    return ("{:.1f} ± {:.1f}" if len(values) > 1 else "{:.1f}").format(*interval(values))


@dataclass(frozen=True, slots=True)
class Comparison:
    study: Study
    simulated: bool
    results: tuple[Result, ...]
    failures: tuple[RecordingError, ...]

    def __repr__(self) -> str:
        return "\n".join((self.title, *(" | ".join(row) for row in (HEADINGS, *self.table()))))

    @property
    def title(self) -> str:
        data, seeds = "simulated" if self.simulated else "your", len(self.results[0].outcomes)
        spread = f"95% intervals over {seeds} seeds" if seeds > 1 else "one seed"
        updates = f"{self.results[-1].row.recipe.updates:,} updates"
        return f"The {self.study} study on {data} recordings: %, {spread}, {updates}"

    def gain(self, result: Result) -> Percents | None:
        """Points of macro-F1 over the row's baseline, paired by seed, which fixes the split.

        The baseline has the same labels, with no archive or, for smoothing, with hard targets.
        That of an ablation is the whole method.
        """
        row = result.row
        method = row.recipe.method if row.without else "supervised"
        baseline = next(
            other
            for other in self.results
            if (other.row.fraction, other.row.swapped) == (row.fraction, row.swapped)
            and (other.row.recipe.method, other.row.without) == (method, "")
            and (other.row.family == row.family or self.study == Study.SMOOTHING)
        )
        if baseline is result:
            return None
        return result.percent("species_f1") - baseline.percent("species_f1")

    def gap_recovered(self, result: Result) -> Percents | None:
        """(method - few labels) / (all labels - few labels) in macro-F1.

        A gap that some seed does not show is too uncertain to divide by.
        """
        if result.row.recipe.method == "supervised" or self.study != Study.MASKED:
            return None
        ends = {
            other.row.fraction: other.percent("species_f1")
            for other in self.results
            if other.row.family == result.row.family and other.row.recipe.method == "supervised"
        }
        few, gaps = ends[result.row.fraction], ends[1] - ends[result.row.fraction]
        return 100 * (result.percent("species_f1") - few) / gaps.mean() if all(gaps > 0) else None

    def table(self) -> list[tuple[str, ...]]:
        """Rows under ``HEADINGS``."""
        return [
            (
                r.row.title,
                *(_cell(r.percent(each) if r.has(each) else None) for each in MEASURES),
                _cell(self.gap_recovered(r)),
                _cell(self.gain(r)),
                "not tried" if r.doubling_points is None else _cell(np.array([r.doubling_points])),
            )
            for r in self.results
        ]

    def write(self, outputs: Outputs) -> None:
        runs = [(r, seed, each) for r in self.results for seed, each in enumerate(r.outcomes)]
        by_run = (
            (
                *(r.row.title, seed, " ".join(f"{rate:g}" for rate in r.rates)),
                *map(outcome.get, MEASURES),
                *(r.row.recipe.updates, not outcome),
            )
            for r, seed, outcome in runs
        )
        by_species = (
            (r.row.title, seed, *pair)
            for r, seed, outcome in runs
            for pair in outcome.get("f1_by_taxon", {}).items()
        )
        tables = (self.table(), by_run, by_species)
        for (ending, headings), rows in zip(_TABLES.items(), tables, strict=True):
            with outputs.writing(self.study + ending) as partial:
                write_csv(partial, headings, rows)
        with outputs.writing(f"{self.study}.png") as partial:
            self.plot().savefig(partial, format="png", dpi=110)

    def plot(self) -> Figure:
        figure = Figure(figsize=(11, 1.2 + 0.3 * len(self.results)), layout="constrained")
        figure.suptitle(self.title)
        titles = [r.row.title + " (diverged)" * (not all(r.outcomes)) for r in self.results[::-1]]
        panels = figure.subplots(1, len(MEASURES), sharey=True)
        for axes, measure, heading in zip(panels, MEASURES, HEADINGS[1:], strict=False):
            means, half_widths = zip(
                *(interval(r.percent(measure)) for r in self.results[::-1]), strict=True
            )
            axes.set_yticks(range(len(titles)), titles)
            axes.errorbar(means, range(len(titles)), xerr=np.nan_to_num(half_widths), fmt="o")
            axes.set_xlabel(heading)
            axes.set_xlim(*np.clip(axes.get_xlim(), 0, 100))
            axes.grid(alpha=0.3)
        return figure
