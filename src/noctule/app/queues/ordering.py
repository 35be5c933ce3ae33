"""The order of the unfamiliar and audit queues, as functions of plain data."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray


def round_robin[T](groups: Sequence[Sequence[T]], size: int) -> Iterator[T]:
    """``size`` from each group in turn, so that a large group cannot hide the others."""
    pages = ([group[at : at + size] for at in range(0, len(group), size)] for group in groups)
    for turn in zip_longest(*pages, fillvalue=()):
        for page in turn:
            yield from page


def balanced_order(
    orders: Sequence[NDArray[np.int64]], done: Sequence[NDArray[np.bool_]]
) -> NDArray[np.int64]:
    """What is not ``done`` of each order, arranged so that the smallest sample grows first."""
    if not orders:
        return np.zeros(0, np.int64)
    places = np.concatenate([np.flatnonzero(~mask) for mask in done])
    rest = np.concatenate([order[~mask] for order, mask in zip(orders, done, strict=True)])
    return rest[np.argsort(places, kind="stable")]


def stratified_sample(kinds: Iterable[Hashable], most: int) -> NDArray[np.intp]:
    """At most ``most`` rows at random, keeping all of a scarce kind and thinning common ones."""
    rows_of: dict[Hashable, list[int]] = {}
    for row, kind in enumerate(kinds):
        rows_of.setdefault(kind, []).append(row)
    random = np.random.default_rng(0)
    shuffled = [random.permutation(rows) for rows in rows_of.values()]
    nothing_done = [np.zeros(len(rows), bool) for rows in shuffled]
    return np.sort(balanced_order(shuffled, nothing_done)[:most])
