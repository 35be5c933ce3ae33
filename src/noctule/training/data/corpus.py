"""A dataset of sequences whose features stay on disk, so that memory does not grow with it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noctule.files import replacing
from noctule.model.front_ends.pulses import OFFSETS_MS, ROWS, PulseFrontEnd
from noctule.model.front_ends.windows import TRAINING_STRIDE
from noctule.model.measurement import EXTENTS
from noctule.simulation.traits import TRAITS

UNLABELLED, ANY_BAT = -1, -2
"""In place of a pulse's taxon or kind: the truth is not known; it is some bat."""


def pulse_row(front_end: PulseFrontEnd) -> np.dtype[Any]:
    """One pulse. Simulation alone knows its taxon, kind, extent and its species' traits."""
    fields: list[tuple[Any, ...]] = [
        ("patch", "u1", (len(OFFSETS_MS), ROWS)),
        ("context", "<f2", front_end.context_features),
        ("taxon", "<i2"),
        ("kind", "<i2"),
    ]
    if front_end.is_world:
        fields += [("extent", "<f2", len(EXTENTS)), ("traits", "<f2", TRAITS)]
    return np.dtype(fields)


WAVE_ROW = np.dtype([("wave", "<f4", TRAINING_STRIDE)])
"""A quarter of one of the paper's sequences, which overlap by the other three."""

INDEX = np.dtype(
    [
        ("first", "<i8"),
        ("rows", "<i4"),
        ("recording", "<i4"),
        ("start_s", "<f4"),
        ("end_s", "<f4"),
        ("peak_db", "<f4"),
        ("onset_hz", "<f4"),
        ("background", "?"),
    ]
)

Table = NDArray[Any]
Features = tuple[Table, Table]
"""Rows, and the ``INDEX`` of the sequences in them."""


@dataclass(frozen=True, slots=True)
class Corpus:
    path: Path
    row: np.dtype[Any]
    index: Table
    present: NDArray[np.bool_]
    """(sequences, taxa): the taxa that the label names."""
    allowed: NDArray[np.bool_]
    """(sequences, taxa): those, and the taxa that a vaguer label leaves possible."""

    def __len__(self) -> int:
        return len(self.index)

    @property
    def has_pulses(self) -> bool:
        return self.row != WAVE_ROW

    def __getitem__(self, chosen: NDArray[Any]) -> Corpus:
        index, present, allowed = self.index[chosen], self.present[chosen], self.allowed[chosen]
        return replace(self, index=index, present=present, allowed=allowed)

    def labelled(self, present: NDArray[np.bool_], allowed: NDArray[np.bool_]) -> Corpus:
        return replace(self, present=present, allowed=allowed | present)

    def cropped(self, max_rows: int) -> Corpus:
        """Each sequence cut into runs of at most ``max_rows`` rows."""
        counts = -(-self.index["rows"] // max_rows)
        pieces = self[np.repeat(np.arange(len(self)), counts)]
        skipped = max_rows * (
            np.arange(len(pieces)) - np.repeat(np.cumsum(counts) - counts, counts)
        )
        pieces.index["first"] += skipped
        pieces.index["rows"] = np.minimum(pieces.index["rows"] - skipped, max_rows)
        return pieces

    def read(self, sequences: NDArray[np.intp]) -> Table:
        """The rows of these sequences, end to end."""
        wanted = self.index[sequences]
        rows = np.empty(wanted["rows"].sum(), self.row)
        buffer, size = rows.view(np.uint8).data, self.row.itemsize
        with self.path.open("rb", buffering=0) as file:
            for first, count in zip(wanted["first"].tolist(), wanted["rows"].tolist(), strict=True):
                file.seek(first * size)
                file.readinto(buffer[: count * size])
                buffer = buffer[count * size :]
        return rows


def cached_corpus(path: Path, row: np.dtype[Any], features: Iterable[Features]) -> Corpus:
    """Write the features to ``path``, unless an earlier run finished doing so."""
    index_path = path.with_suffix(".npy")
    if not index_path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        indexes = [np.zeros(0, INDEX)]
        with path.open("wb") as file:
            for rows, index in features:
                index["first"] += file.tell() // row.itemsize
                indexes.append(index)
                file.write(rows.tobytes())
        # Workers finish in any order, and training must not depend on it.
        whole = np.concatenate(indexes)
        with replacing(index_path) as partial, partial.open("wb") as file:
            np.save(file, whole[np.argsort(whole["recording"], kind="stable")])
    index = np.load(index_path)
    none = np.zeros((len(index), 0), bool)
    return Corpus(path, row, index, none, none)
