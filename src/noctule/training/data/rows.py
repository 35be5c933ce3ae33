"""A corpus's rows as tensors. A GPU holds the whole corpus, if it has room."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from noctule.training.data.corpus import Corpus
from noctule.training.hardware import upload

_GPU_SHARE = 0.4  # of the free memory, which one corpus may take


@dataclass(frozen=True, slots=True)
class Rows:
    table: Tensor
    """(rows, bytes)"""
    row: np.dtype[Any]

    @classmethod
    def of(cls, corpus: Corpus, sequences: NDArray[np.intp], device: torch.device) -> Self:
        """The rows of these sequences, end to end."""
        size = corpus.row.itemsize
        whole = _resident(corpus.path, corpus.path.stat().st_mtime_ns, device)
        if whole is None:
            table = corpus.read(sequences).view(np.uint8).reshape(-1, size)
            return cls(upload(table, device), corpus.row)
        first, counts = corpus.index["first"][sequences], corpus.index["rows"][sequences]
        numbers = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        return cls(whole.view(-1, size).index_select(0, upload(numbers, device)), corpus.row)

    def picked(self, numbers: NDArray[np.intp]) -> Self:
        return type(self)(self.table.index_select(0, upload(numbers, self.table.device)), self.row)

    def __getitem__(self, name: str) -> Tensor:
        field, offset = self.row.fields[name][:2]  # type: ignore[index]
        values = self.table[:, offset : offset + field.itemsize]
        return values.view(getattr(torch, field.base.name)).reshape(len(values), *field.shape)


@lru_cache(maxsize=3)  # labelled, unlabelled and simulated
def _resident(path: Path, modified_ns: int, device: torch.device) -> Tensor | None:
    size = path.stat().st_size
    if device.type != "cuda" or size > _GPU_SHARE * torch.cuda.mem_get_info(device)[0]:
        return None
    return torch.from_file(str(path), size=size, dtype=torch.uint8).to(device)
