"""What a head starts from: a network, the prior, and all that an earlier head had learned."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noctule.errors import NoctuleError
from noctule.model.classifier import Model, load_model
from noctule.model.identification import Rows
from noctule.model.projection import Prior
from noctule.results import Survey
from noctule.taxonomy import BAT

Examples = dict[str, Rows]
"""For each class, by name, its rows of `example_dtype`."""


@dataclass(frozen=True)
class Start:
    model: Model | None
    """None from scratch."""
    encoder: Model
    prior: Prior
    inherits: bool
    """Whether the network's own species are among the head's."""
    may_inherit: bool
    """Whether they are to be, if the labels are from its region."""
    examples: Examples
    call_table: tuple[dict[str, Any], ...]
    """The measurements of any species that it knows by simulation."""

    @classmethod
    def of(cls, model: Model, *, from_scratch: bool = False) -> Start:
        """``model`` must pass `takes_head`. From scratch, only its network is used."""
        head, table = model.file.head, model.card.call_table
        if (prior := model.file.prior) is None:
            raise TypeError(f"{model} has no prior, so it takes no head.")
        if from_scratch:
            return cls(None, model.encoder, prior, False, False, {}, ())
        if head is None or model.card.head is None:
            return cls(model, model, prior, True, True, {}, table)
        taxa, owners = model.card.taxa, head.examples["taxon"]
        examples = {taxa[at]: head.examples[owners == at] for at in np.unique(owners)}
        examples.pop(BAT.name, None)  # new labels may name what an archive left unknown
        may_inherit = model.card.head.may_inherit
        return cls(model, model.encoder, prior, head.inherits, may_inherit, examples, table)

    def inheriting(self, inherits: bool) -> Start:
        """With or without the network's species. A change drops the pseudo-labels."""
        if inherits == self.inherits:
            return self
        labels = {name: rows[rows["is_label"]] for name, rows in self.examples.items()}
        table = self.encoder.card.call_table if inherits else ()
        examples = {name: rows for name, rows in labels.items() if len(rows)}
        return replace(self, inherits=inherits, examples=examples, call_table=table)

    def without(self, labels: NDArray[np.int64], archive: NDArray[np.int64]) -> Start:
        """Forget the labels and the archives with these keys, so that none is counted twice."""

        def kept(rows: Rows) -> Rows:
            again = np.isin(rows["key"], labels)
            if (pseudo := rows["count"] > 0).any():
                again[pseudo] |= np.isin(rows["key"][pseudo], archive)
            return rows[~again]

        left = {name: kept(rows) for name, rows in self.examples.items()}
        return replace(self, examples={name: rows for name, rows in left.items() if len(rows)})


def is_scratch(start: object) -> bool:
    return str(start).lower() == "scratch"


def starting_model(start: str | Path | Model | None, survey: Survey | None = None) -> Model:
    """The model that ``start`` names. From scratch or without one, it is the survey's own if that
    takes a head, so that the stored evidence serves; and otherwise the starter."""
    if start is not None and not is_scratch(start):
        return load_model(None if str(start).lower() == "starter" else start)
    with suppress(NoctuleError):  # results of format 1 hold no copy of their model
        if survey and takes_head(own := survey.load_model()):
            return own
    return load_model()


def takes_head(model: Model) -> bool:
    """Whether there is a prior for this model's network."""
    return model.file.prior is not None
