"""Saving a run's work. Nothing here changes a review, so no run can lose one."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from noctule.errors import NoctuleError
from noctule.model.identification import CALL
from noctule.results import models
from noctule.results.database import connect, lock, transaction
from noctule.results.layout import Layout, load_settings, save_settings
from noctule.results.origins import Origin
from noctule.results.passes import model_passes
from noctule.results.records import ModelCard
from noctule.results.rows import (
    ANSWER_TABLES,
    STORED,
    Answer,
    Entry,
    FileRow,
    PlaceRow,
    Stored,
    pack_passes,
    unpack_presences,
)
from noctule.results.values import pack_path, printable

_LOCK_NAME = ".classify.lock"
_PAGE = 2000

_FIELDS = (*FileRow._fields, *PlaceRow._fields)
_INSERT = f"INSERT INTO recordings (run, {', '.join(_FIELDS)}) VALUES (?{', ?' * len(_FIELDS)})"
_UPDATE = f"""UPDATE recordings
    SET missing = 0, moved = moved OR path != ?, {" = ?, ".join(_FIELDS)} = ? WHERE id = ?"""
_PLACE = f"UPDATE recordings SET {' = ?, '.join(PlaceRow._fields)} = ? WHERE id = ?"
_SAVE_ANSWER = [
    f"REPLACE INTO {table} (id, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
    for table, columns in ANSWER_TABLES.items()
]


@contextmanager
def writing(folder: Path) -> Iterator[Writer]:
    """Become the folder's one writer."""
    if folder.is_file():
        raise NoctuleError(f"{folder} is a file. Give a folder for the results, old or new.")
    folder.mkdir(parents=True, exist_ok=True)
    refusal = (
        "another `noctule classify` is writing results here. "
        "Wait for it to finish, stop it, or choose another --out folder."
    )
    with lock(folder / _LOCK_NAME, 0, refusal), connect(folder, create=True) as database:
        # A power cut can then lose the last few seconds, but never damage the file.
        database.execute("PRAGMA synchronous = NORMAL")
        yield Writer(folder, database)


class Writer:
    """Changes to recordings, answers and settings. Get one from `writing`."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder.resolve()
        self.database = database
        self.layout = Layout.load(database)
        self.run: int = load_settings(database).get("run", 0)
        """The number that new recordings are marked with."""

    def use_model(self, model: ModelCard) -> None:
        models.save(self.database, model)

    def use_layout(self, layout: Layout) -> None:
        """Save the settings, and derive names, sites, nights and passes again where they differ."""
        self.layout = layout
        with transaction(self.database):
            layout.save(self.database)
            save_settings(self.database, folder=pack_path(self.folder))
        for page in self.pages(f"SELECT {STORED} FROM recordings WHERE layout != ?", layout.key):
            with transaction(self.database):
                for row in page:
                    self.place(Stored.of(row))
        gap_s = layout.pass_gap_s
        for page in self.pages(
            """SELECT id, presences, (SELECT calls FROM timelines WHERE id = answers.id)
            FROM answers WHERE pass_gap_s != ?""",
            gap_s,
        ):
            regrouped = [
                (gap_s, _passes(presences, calls, gap_s), recording)
                for recording, presences, calls in page
            ]
            with transaction(self.database):
                self.database.executemany(
                    "UPDATE answers SET pass_gap_s = ?, passes = ? WHERE id = ?", regrouped
                )

    def place(self, stored: Stored) -> None:
        """Save a recording's origin, with the name, site and night that the layout gives it."""
        row = PlaceRow.of(stored.file.outline(), self.layout, stored.origin)
        self.database.execute(_PLACE, (*row, stored.id))

    def pages(self, query: str, *values: object) -> Iterator[list[Any]]:
        """A query's rows by ``id``, its first column, a page at a time.

        Memory stays flat, and reviews can be saved between pages. ``query`` ends in a WHERE clause.
        """
        query, last = f"{query} AND id > ? ORDER BY id LIMIT {_PAGE}", 0
        while page := self.database.execute(query, (*values, last)).fetchall():
            yield page
            last = page[-1][0]

    def stored(self, recording: int) -> Stored:
        query = f"SELECT {STORED} FROM recordings WHERE id = ?"
        return Stored.of(self.database.execute(query, (recording,)).fetchone())

    def add(self, entries: Iterable[Entry]) -> None:
        """Save recordings that are all new to the store."""
        with transaction(self.database):
            for entry in entries:
                self.put(entry, None)

    def put(self, entry: Entry, recording: int | None) -> None:
        """Within a transaction, save an entry as a new recording or over an earlier one."""
        fields = (*entry.file, *entry.place)
        if recording is None:
            recording = self.database.execute(_INSERT, (self.run, *fields)).lastrowid or 0
        else:
            self.database.execute(_UPDATE, (entry.file.path, *fields, recording))
        self.put_answer(entry.answer, recording)

    def put_answer(self, answer: Answer, recording: int) -> None:
        """Within a transaction, replace a recording's answer. Empty rows are left as they are."""
        for statement, values in zip(_SAVE_ANSWER, answer, strict=True):
            if values:
                self.database.execute(statement, (recording, *values))

    def copy_answer(self, source: int, target: int) -> None:
        """Within a transaction, give one recording the answer of another."""
        for table, columns in ANSWER_TABLES.items():
            names = ", ".join(columns)
            self.database.execute(
                f"REPLACE INTO {table} (id, {names}) SELECT ?, {names} FROM {table} WHERE id = ?",
                (target, source),
            )

    def refile(self, recording: int, file: FileRow, origin: Origin) -> None:
        """Tie a recording, with its answer and reviews, to the file that now holds its audio."""
        place = PlaceRow.of(file.outline(), self.layout, origin)
        self.database.execute(_UPDATE, (file.path, *file, *place, recording))

    def hide(self, recording: int) -> None:
        """Leave a recording out of every output. It returns, reviews and all, with its file."""
        self.database.execute("UPDATE recordings SET missing = 1 WHERE id = ?", (recording,))

    def fail(self, path: bytes, reason: str) -> None:
        self.database.execute("REPLACE INTO failures VALUES (?, ?)", (path, printable(reason)))


def _passes(presences: str, calls: bytes, gap_s: float) -> str:
    return pack_passes(model_passes(unpack_presences(presences), np.frombuffer(calls, CALL), gap_s))
