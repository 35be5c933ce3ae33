"""Choosing learning rates and the number of updates, on the first seed's validation part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, nan

from noctule.study.designs import Row
from noctule.study.runs import StudyRunner
from noctule.training.methods import METHODS
from noctule.training.splits import VALIDATION

RATE_FACTORS = (0.1, 0.3, 1.0, 3.0)
"""The learning rates that every stage of every method tries, as multiples of the recipe's."""
SETTLED_POINTS = 2
"""A budget is enough if doubling it moves no row's macro-F1 by this many points."""


@dataclass(frozen=True, slots=True)
class Tuned:
    row: Row
    rates: tuple[float, ...]
    """One for each stage."""
    doubling_points: float | None = None
    """How doubling the updates moves macro-F1. None if not tried, and NaN if a run diverged."""

    @property
    def is_settled(self) -> bool:
        return self.doubling_points is not None and abs(self.doubling_points) < SETTLED_POINTS


def tune(
    runner: StudyRunner,
    rows: Sequence[Row],
    factors: Sequence[float],
    updates: int,
    max_updates: int,
) -> list[Tuned]:
    """Double the budget from ``updates``, for all rows alike, until every row is settled.

    It never passes ``max_updates``, so the last budget may be unsettled or unchecked.
    """
    tuned = []
    for row in (row.given(updates) for row in rows):
        rates, moved = _best_rates(runner, row, factors), None
        if 2 * updates <= max_updates:
            longer = row.given(2 * updates)
            moved = 100 * (_score(runner, longer, rates, nan) - _score(runner, row, rates, nan))
        tuned.append(Tuned(row, rates, moved))
    if 4 * updates > max_updates or all(each.is_settled for each in tuned):
        return tuned
    return tune(runner, rows, factors, 2 * updates, max_updates)


def _best_rates(runner: StudyRunner, row: Row, factors: Sequence[float]) -> tuple[float, ...]:
    """A method that continues another keeps that one's rates, and picks only its last.

    An ablation keeps the whole method's, so that only the part differs.
    """
    if row.is_head:
        return ()
    row = replace(row, without="")
    stages = row.stages
    parent = next((name for name, plan in METHODS.items() if plan and plan == stages[:-1]), None)
    before = _best_rates(runner, row.changed(method=parent), factors) if parent else ()
    left = len(stages) - len(before)
    choices = [before + (row.recipe.learning_rate * factor,) * left for factor in factors]
    if len(choices) == 1:
        return choices[0]
    return max(choices, key=lambda rates: _score(runner, row, rates, -inf))


def _score(runner: StudyRunner, row: Row, rates: Sequence[float], if_diverged: float) -> float:
    return runner.outcome(row, 0, rates, VALIDATION).get("species_f1", if_diverged)
