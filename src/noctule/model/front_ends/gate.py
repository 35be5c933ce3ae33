"""The gate: a tiny perceptron that drops what is plainly no bat, before any patch is cut."""

import base64
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, model_validator

from noctule.model.front_ends.kernels.constants import SURROUNDINGS
from noctule.model.front_ends.spectra import Floats

_OPEN = -1e9


class Gate(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    weights: str = Field(repr=False)
    """Base64 of float16. Each row is a hidden unit: its weights, its bias, its output's weight."""
    least_score: float = _OPEN
    least_best_score: float = _OPEN
    """What the best onset of a block needs for any to pass: a bat makes more than one call."""

    @classmethod
    def of(cls, weights: Floats) -> Gate:
        return cls(weights=base64.b64encode(weights.astype("<f2").tobytes()).decode())

    def at(self, least_score: float = _OPEN, least_best_score: float = _OPEN) -> Gate:
        """The same perceptron with other thresholds. With none it stands open."""
        return Gate(
            weights=self.weights, least_score=least_score, least_best_score=least_best_score
        )

    @model_validator(mode="after")
    def _check(self) -> Gate:
        if not all(np.isfinite(part).all() for part in _layers(self.weights)):
            raise ValueError("the gate's weights are not finite")
        return self

    def scores(self, surroundings: Floats) -> Floats:
        """Each onset's log-odds of being a call, but for a constant."""
        first, bias, second = _layers(self.weights)
        return np.maximum(surroundings @ first + bias, 0) @ second

    def passed(self, surroundings: Floats) -> NDArray[np.intp]:
        """Which of a block's onsets pass."""
        scores = self.scores(surroundings)
        least = self.least_score if scores.max() >= self.least_best_score else np.inf
        return (scores >= least).nonzero()[0]


@lru_cache(maxsize=4)
def _layers(weights: str) -> tuple[Floats, Floats, Floats]:
    units = np.frombuffer(base64.b64decode(weights), "<f2").reshape(-1, SURROUNDINGS + 2)
    columns = np.ascontiguousarray(units.T, np.float32)
    return columns[:-2], columns[-2], columns[-1]
