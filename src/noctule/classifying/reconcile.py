"""Matching listed files with the recordings already in the store, so that work and reviews last.

A file with the same path, size and time as before is taken to be unchanged. The recordings
left over are *loose*, and any other file that might be one of them is known by its audio.
The table ``absent`` ends up with the recordings whose files were not found.
"""

import math
import os
from collections import Counter
from enum import IntEnum
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from noctule.audio import describe
from noctule.classifying.identity import (
    MOST_TWINS,
    earlier_stems,
    is_namesake,
    is_same_recording,
    stem,
)
from noctule.classifying.listing import Listing, Task
from noctule.progress import Progress
from noctule.results import reviews
from noctule.results.database import transaction
from noctule.results.layout import load_settings
from noctule.results.origins import Origin
from noctule.results.rows import STORED, FileRow, Stored, stored_fingerprint
from noctule.results.values import carried, pack_path, unpack_path, within
from noctule.results.writer import Writer

_PROGRESS_EVERY = 500
_STAGE = "Recognising recordings"


class _Successor(IntEnum):
    """What the metadata says of other audio at a recording's path."""

    NONE = 0
    EDIT = 1
    UNKNOWN = 2
    ANOTHER_RECORDING = 3


class _Loose(NamedTuple):
    id: int
    origin: Origin
    file: FileRow
    missing: bool
    away: bool
    expected: bool
    """Its file should have been listed, or was missing already. Others may just be unplugged."""
    successor: _Successor
    run: int
    is_copy: bool


class Reconciler:
    """Ties listed files to stored recordings, before any is classified."""

    def __init__(self, writer: Writer, listing: Listing, progress: Progress) -> None:
        self._writer, self._database, self._listing = writer, writer.database, listing
        self._progress = progress
        self._opened = 0
        self._saved_in = load_settings(writer.database).get("folder")
        self._moved_to: tuple[str, ...] = ()
        self._recognised: set[str | None] = set()
        """The named paths that still hold some of the recordings that they held last time."""
        self._moves_tried: set[tuple[str, str]] = set()

    def run(self, *, drop_absent: bool = False) -> None:
        """Give each listed file its recording, and settle what becomes of the others.

        ``drop_absent`` leaves out every recording not found, even if it may only be unplugged.
        """
        self._database.execute("CREATE TEMP TABLE absent (id INTEGER PRIMARY KEY)")
        if not (self._listing.files or drop_absent):
            return
        self._database.create_function("stem", 1, stem, deterministic=True)
        self._database.create_function("is_loose", 2, self._is_loose)
        self._database.create_function("has_namesake", 1, self._has_namesake)
        while True:
            self._match_unchanged()
            if not self._gather_loose():
                break
            self._match_changed()
            if self._match_moved():
                break
        if self._opened >= _PROGRESS_EVERY:
            self._progress(_STAGE, self._opened, self._opened)
        self._settle_the_rest(drop_absent)

    def _match_unchanged(self) -> None:
        self._database.execute(
            """UPDATE listed SET stale = 0, recording = (
                SELECT id FROM recordings AS r WHERE r.path = listed.path AND NOT (missing OR away)
                    AND r.size = listed.size AND r.modified_ns = listed.modified_ns
            ) WHERE EXISTS (SELECT 1 FROM recordings)"""
        )
        # Detectors on one schedule fill their cards with like names, sizes and times,
        # so one file in each folder is checked by its audio. Silence proves nothing.
        checked, trusted = None, True
        for task in self._listing.tasks("recording IS NOT NULL"):
            if (folder := task.path.rpartition("/")[0]) != checked and task.recording:
                before, file = self._writer.stored(task.recording).file, self._read(task)
                trusted = file is not None and file.fingerprint == before.fingerprint
                checked = None if trusted and before.is_silent else folder
            if not trusted:
                self._listing.claim(task.path, None)
        named = self._listing.scope.paths
        self._recognised.update(path for path in named if self._listing.claims_in(path)[0])

    def _gather_loose(self) -> bool:
        execute = self._database.execute
        execute("DROP TABLE IF EXISTS loose")
        execute(
            f"""CREATE TEMP TABLE loose AS
            SELECT {STORED}, missing, away, missing OR in_scope(path) AND NOT away AS expected,
                0 AS successor, run, copy_of NOT NULL AS is_copy, stem(path) AS stem
            FROM recordings WHERE CASE
                WHEN EXISTS (SELECT 1 FROM listed WHERE recording = recordings.id) THEN 0
                WHEN missing THEN copy_of IS NULL
                ELSE away OR is_loose(path, size) END"""
        )
        for number, columns in enumerate(
            ("id", "path", "stem", "size, expected", "size, modified_ns", "fingerprint, stem")
        ):
            execute(f"CREATE INDEX loose_{number} ON loose ({columns})")
        return bool(self._loose("1"))

    def _has_namesake(self, path: bytes) -> bool:
        stems = tuple(earlier_stems(path))
        query = f"SELECT 1 FROM loose WHERE stem IN ({', '.join('?' * len(stems))}) LIMIT 1"
        return self._database.execute(query, stems).fetchone() is not None

    def _is_loose(self, packed: bytes, size: int) -> bool:
        path = unpack_path(packed)
        if self._listing.scope.holds(packed) or carried(path, self._saved_in, self._writer.folder):
            return True
        try:
            return Path(path).stat().st_size != size
        except OSError, ValueError:
            return True

    def _match_changed(self) -> None:
        """Files at a known path: the same audio retagged or copied back, or other audio."""
        condition = "recording IS NULL AND path IN (SELECT path FROM loose)"
        for task in self._listing.tasks(condition):
            file = self._read(task)
            earlier = self._loose("path = ?", pack_path(task.path))
            present = [old for old in earlier if not (old.away or old.missing)]
            if file is None:
                # It cannot be read just now. The attempt will fail, and the answer stay.
                unchanged = [
                    old for old in earlier if _is_untouched(old.file, task) and not old.away
                ]
                for old in (present or unchanged)[:1]:
                    self._listing.claim(task.path, old.id, stale=True)
                    self._remove(old)
                continue
            for old in present:
                if old.file.fingerprint != file.fingerprint:
                    self._database.execute(
                        "UPDATE loose SET successor = ? WHERE id = ?",
                        (_successor(old.file, file), old.id),
                    )
            if same := [old for old in earlier if old.file.fingerprint == file.fingerprint]:
                self._adopt(min(same, key=lambda old: (old.missing, old.away)), file)

    def _match_moved(self) -> bool:
        """Files at a new path. False if a whole root moved, and matching must start again.

        Only files with a likely name or size are opened. `mark_copies` finds the others later.
        """
        condition = """recording IS NULL AND (
            EXISTS (SELECT 1 FROM loose WHERE size = listed.size AND expected = 1)
            OR EXISTS (SELECT 1 FROM loose
                WHERE size = listed.size AND modified_ns = listed.modified_ns)
            OR has_namesake(path))"""
        for task in self._listing.tasks(condition):
            if (file := self._read(task)) is None:
                continue
            twins = self._loose("fingerprint = ? AND stem = ?", file.fingerprint, stem(file.path))
            twins += self._loose("fingerprint = ?", file.fingerprint)
            if candidates := [old for old in twins if _may_have_moved(old, file)]:
                old = max(candidates, key=lambda each: _shared_ending(each.file.path, file.path))
                if not old.is_copy and self._follow_root(unpack_path(old.file.path), task.path):
                    return False
                self._adopt(old, file)
        return True

    def _follow_root(self, old_path: str, new_path: str) -> bool:
        """If one file's move shows that its whole root moved, move every path in that root."""
        layout, execute = self._writer.layout, self._database.execute
        old = layout.root_of(old_path)
        if old is None or not new_path.endswith(ending := old_path[len(old.rstrip("/")) :]):
            return False
        new = Path(new_path.removesuffix(ending) + "/").as_posix()
        if (old, new) in self._moves_tried:
            return False
        self._moves_tried.add((old, new))
        (start, end), new_start = within(old), within(new)[0]
        self._database.create_function("new_path", 1, lambda path: new_start + path[len(start) :])
        stayed, expected, found = execute(
            """SELECT total(id NOT IN (SELECT id FROM loose)), total(in_scope(new_path(path))),
                total(EXISTS (SELECT 1 FROM listed WHERE listed.path = new_path(recordings.path)))
            FROM recordings WHERE path BETWEEN ? AND ? AND NOT missing""",
            (start, end),
        ).fetchone()
        if stayed or (2 * found < expected and Path(old).name != Path(new).name):
            return False
        layout = layout.with_root_moved(old, new)
        with transaction(self._database):
            for change in ("recordings SET moved = 1, layout = '',", "failures SET"):
                execute(
                    f"UPDATE OR REPLACE {change} path = new_path(path) WHERE path BETWEEN ? AND ?",
                    (start, end),
                )
            layout.save(self._database)
        self._writer.layout = layout
        self._moved_to += (unpack_path(new_start),)
        return True

    def _adopt(self, old: _Loose, file: FileRow) -> None:
        """Tie a loose recording to a file of the same sound."""
        path, before = unpack_path(file.path), old.file
        # A new time on the same path is an edit, which may lie between the parts compared.
        moved = before.path != file.path or path.startswith(self._moved_to)
        same = before.header_rate_hz == file.header_rate_hz and (
            moved or _is_untouched(before, file)
        )
        if not old.away:
            self._recognised.add(self._listing.scope.holder(unpack_path(before.path)))
        if same:
            self._writer.refile(old.id, file.continuing(before), old.origin)
        self._listing.claim(path, old.id, stale=not same)
        self._remove(old)

    def _settle_the_rest(self, drop_absent: bool) -> None:
        """Hide the loose recordings that were deleted or edited, and keep those taken away."""
        scope, execute = self._listing.scope, self._database.execute
        first_runs = self._first_runs_left()
        with transaction(self._database):
            while page := self._loose("1"):
                for old in page:
                    self._remove(old)
                    path = unpack_path(old.file.path)
                    holder = scope.holder(path)
                    if old.missing or (holder is None and not old.away and os.path.lexists(path)):
                        continue
                    if twin := self._listed_twin(old):
                        reviews.share(self._database, old.id, twin)
                    else:
                        execute("INSERT INTO absent VALUES (?)", (old.id,))
                    is_unplugged = holder is None or (
                        old.away
                        or old.successor == _Successor.ANOTHER_RECORDING
                        or old.run < first_runs.get(path.rpartition("/")[0], 0)
                        or not (old.successor or holder in self._recognised)
                    )
                    if twin or drop_absent or not is_unplugged:
                        self._writer.hide(old.id)
                    elif holder is not None:
                        execute("UPDATE recordings SET away = 1 WHERE id = ?", (old.id,))
            execute(
                "UPDATE recordings SET away = 0 WHERE away AND id IN (SELECT recording FROM listed)"
            )

    def _first_runs_left(self) -> dict[str, float]:
        """For each folder that has lost files, the earliest run whose recordings it still holds.

        Older ones were taken away together, not weeded out. So were all, if the folder was removed
        or emptied whole, or if most of its files now hold other audio: its run is then infinite.
        """
        lost: Counter[str] = Counter()
        replaced: Counter[str] = Counter()
        for path, successor in self._database.execute(
            "SELECT path, successor FROM loose WHERE NOT missing AND successor != ?",
            (_Successor.EDIT,),
        ):
            folder = unpack_path(path).rpartition("/")[0]
            lost[folder] += 1
            replaced[folder] += bool(successor)
        runs = {}
        for folder, count in lost.items():
            left, first_run = self._listing.claims_in(folder)
            if count > 1 or not _is_empty(folder):
                runs[folder] = first_run if left >= max(replaced[folder], 1) else math.inf
        return runs

    def _listed_twin(self, old: _Loose) -> int | None:
        """A listed file of the same recording that was counted apart, as at another site."""
        rows = self._database.execute(
            f"""SELECT {STORED} FROM (
                SELECT * FROM recordings WHERE fingerprint = ? ORDER BY id DESC LIMIT {MOST_TWINS}
            ) AS twins
            WHERE copy_of IS NULL AND EXISTS (SELECT 1 FROM listed WHERE recording = twins.id)
                AND NOT EXISTS (SELECT 1 FROM recordings WHERE copy_of = ? AND NOT missing)
                AND (SELECT copy_of FROM recordings WHERE id = ?2) IS NULL""",
            (old.file.fingerprint, old.id),
        )
        for twin in [] if old.file.is_silent else map(Stored.of, rows.fetchall()):
            if is_same_recording(old.file, twin.file) and (
                twin.file.timestamp or is_namesake(old.file.path, twin.file.path)
            ):
                return twin.id
        return None

    def _read(self, task: Task) -> FileRow | None:
        self._opened += 1
        if self._opened % _PROGRESS_EVERY == 0:
            self._progress(_STAGE, self._opened, max(self._listing.files, self._opened))
        try:
            recording = describe(Path(task.path))
            key = stored_fingerprint(recording)
        except Exception:  # Classifying it will fail in the same way, and list the reason.
            self._listing.scope.require_connected(task.path)
            return None
        return FileRow.of(recording, task.size, task.modified_ns, key, None)

    def _loose(self, where: str, *values: object) -> list[_Loose]:
        query = f"""SELECT {STORED}, missing, away, expected, successor, run, is_copy FROM loose
            WHERE {where} LIMIT {MOST_TWINS}"""
        rows = self._database.execute(query, values)
        return [_Loose(*Stored.of(row), *row[-6:]) for row in rows]

    def _remove(self, old: _Loose) -> None:
        self._database.execute("DELETE FROM loose WHERE id = ?", (old.id,))


def _is_empty(folder: str) -> bool:
    """Whether a folder is there with nothing in it, as when its one file was deleted."""
    return Path(folder).is_dir() and not any(Path(folder).glob("[!.]*"))


def _is_untouched(old: FileRow, new: FileRow | Task) -> bool:
    return (old.size, old.modified_ns) == (new.size, new.modified_ns)


def _may_have_moved(old: _Loose, file: FileRow) -> bool:
    """Whether a file with a loose recording's fingerprint may be its file, at a new path."""
    if old.file.is_silent:  # All alike: one from a card that is only unplugged must not be taken.
        return old.expected and is_namesake(old.file.path, file.path)
    renamed = _is_untouched(old.file, file) and old.file.device == file.device
    return old.expected or renamed or is_same_recording(old.file, file)


def _successor(old: FileRow, new: FileRow) -> _Successor:
    pairs = (old.device, new.device), (old.timestamp, new.timestamp)
    if any(before and now and before != now for before, now in pairs):
        return _Successor.ANOTHER_RECORDING
    # Times alone may come from names, which detectors on one schedule share.
    return _Successor.EDIT if all(before and now for before, now in pairs) else _Successor.UNKNOWN


def _shared_ending(one: bytes, other: bytes) -> int:
    """How many parts two paths have in common, counting from the end."""
    pairs = zip(reversed(one.split(b"/")), reversed(other.split(b"/")), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
