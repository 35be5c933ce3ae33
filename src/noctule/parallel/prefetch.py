"""Reading files ahead of the workers, so that they find them in the system's cache.

One thread reads, a whole file at a time. Workers that read for themselves would make a disk seek
between their files, and would leave it idle while they compute. Several threads open
the files, since on a network share that is all waiting.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import FileIO
from threading import Event
from typing import Protocol

_GROUP_FILES, _GROUP_BYTES = 16, 32 << 20
_GROUPS_AHEAD = 4
_MOST_BYTES = 256 << 20  # of one file, so that none is pushed out of the cache before its turn
_PIECE_BYTES = 1 << 20
_CACHED_OPEN_S, _CACHED_BYTES_PER_S = 0.0003, 4e9


class File(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def size(self) -> int: ...


def read_ahead[Item: File](files: Iterable[Item]) -> Generator[Item]:
    """Yield the files in order, each once it has been read. Errors are left for the workers."""
    closed, ahead = Event(), deque[Future[list[Item]]]()
    with ThreadPoolExecutor(_GROUP_FILES) as openers, ThreadPoolExecutor(1) as reader:
        try:
            for group in _groups(files):
                ahead.append(reader.submit(_read_group, group, openers, closed))
                if len(ahead) > _GROUPS_AHEAD:
                    yield from ahead.popleft().result()
            for future in ahead:
                yield from future.result()
        finally:
            closed.set()


def _groups[Item: File](files: Iterable[Item]) -> Iterator[list[Item]]:
    group, size = [], 0
    for file in files:
        group.append(file)
        size += file.size
        if len(group) == _GROUP_FILES or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    yield group


def _read_group[Item: File](group: list[Item], openers: Executor, closed: Event) -> list[Item]:
    """If the first file comes as fast as from memory, the rest are taken to be there too."""
    files = [file for file in group if file.size > 0]  # Opening a pipe would never end.
    if files and not closed.is_set():
        piece, started = bytearray(_PIECE_BYTES), time.perf_counter()
        size = _read(partial(FileIO, files[0].path), piece, closed)
        if time.perf_counter() - started > _CACHED_OPEN_S + size / _CACHED_BYTES_PER_S:
            for opening in [openers.submit(FileIO, file.path) for file in files[1:]]:
                _read(opening.result, piece, closed)
    return group


def _read(opened: Callable[[], FileIO], piece: bytearray, closed: Event) -> int:
    size = 0
    with suppress(OSError), opened() as file:
        while size < _MOST_BYTES and not closed.is_set() and (count := file.readinto(piece)):
            size += count
    return size
