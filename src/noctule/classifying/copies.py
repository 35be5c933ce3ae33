"""Counting a recording once, however many files hold it.

A later file of a stored recording is marked as its copy, and no output shows it. When the first
file goes, the recording moves to the copy's file, and keeps its id, site and reviews.
"""

from collections.abc import Sequence
from itertools import groupby, product
from typing import Any, NamedTuple

from noctule.classifying.identity import (
    MOST_TWINS,
    earlier_stems,
    is_namesake,
    is_same_recording,
    shortenings,
    stem,
)
from noctule.results import reviews
from noctule.results.database import transaction
from noctule.results.layout import load_settings, save_settings
from noctule.results.rows import STORED, FileRow, Stored
from noctule.results.values import pack_path
from noctule.results.writer import Writer

_FILED = f"SELECT {STORED}, site, run FROM recordings AS r"


def mark_copies(writer: Writer) -> None:
    """Mark the copies among the recordings that were added since this was last done."""
    database = writer.database
    checked = load_settings(database).get("checked_for_copies", 0)
    unchecked = "SELECT min(run), max(id) FROM recordings WHERE id > ?"
    first_run, last = database.execute(unchecked, (checked,)).fetchone()
    if last:
        _mark_copies_of_earlier_runs(writer, checked)
        _mark_copies_found_together(writer, first_run)
        save_settings(database, checked_for_copies=last)


def move_to_copies(writer: Writer) -> None:
    """Move each recording whose file has gone to the file of one of its copies.

    It needs the tables ``listed`` and ``absent`` of the run in progress.
    """
    for page in writer.pages(
        """SELECT id FROM recordings AS c WHERE copy_of NOT NULL AND NOT missing AND EXISTS (
            SELECT 1 FROM recordings WHERE id = c.copy_of AND (missing
                OR id IN (SELECT id FROM absent) AND NOT c.away
                    AND EXISTS (SELECT 1 FROM listed WHERE path = c.path)))"""
    ):
        with transaction(writer.database):
            for (copy,) in page:
                _take_over(writer, copy)


class _Filed(NamedTuple):
    id: int
    file: FileRow
    site: str
    run: int

    @classmethod
    def of(cls, row: Sequence[Any]) -> _Filed:
        return cls(row[0], Stored.of(row).file, *row[-2:])


def _mark_copies_of_earlier_runs(writer: Writer, checked: int) -> None:
    """Whatever its name or folder, a file of a recording that was found before is a copy."""
    for page in writer.pages(
        f"""{_FILED} WHERE id > ? AND NOT missing AND copy_of IS NULL
            AND run > (SELECT run FROM recordings ORDER BY id)
            AND run > (SELECT run FROM recordings WHERE fingerprint = r.fingerprint ORDER BY id)""",
        checked,
    ):
        with transaction(writer.database):
            for new in map(_Filed.of, page):
                twins = writer.database.execute(
                    f"""{_FILED} WHERE fingerprint = ? AND run < ? AND copy_of IS NULL
                    LIMIT {MOST_TWINS}""",
                    (new.file.fingerprint, new.run),
                )
                ranked = [
                    (is_namesake(old.file.path, new.file.path), old.site == new.site, -old.id)
                    for old in map(_Filed.of, twins)
                    if _is_same(old, new)
                ]
                if ranked:
                    _mark(writer, new.id, -max(ranked)[-1])


def _mark_copies_found_together(writer: Writer, first_run: int) -> None:
    """Within a run, only a name tells a copy from its original, which must have a time.

    A copy has the original's name with a prefix or suffix; or that very name, at the same site,
    at one named after it such as "pond (2)", or in a folder such as backup/pond.
    """
    rows = writer.database.execute(
        f"""{_FILED} WHERE run >= ?1 AND NOT missing AND copy_of IS NULL AND fingerprint IN (
            SELECT fingerprint FROM recordings WHERE run >= ?1
            GROUP BY 1 HAVING count(*) > 1 AND count(timestamp)) ORDER BY fingerprint""",
        (first_run,),
    )
    pairs = []
    for _, twins in groupby(map(_Filed.of, rows), lambda each: each.file.fingerprint):
        originals: dict[tuple[bytes, bytes | None], _Filed] = {}
        for new in sorted(twins, key=_plainest_first):
            path, site = new.file.path, pack_path(new.site.lower())
            name, sites = stem(path), {*shortenings(site), *path.lower().split(b"/")[-4:-1]}
            shorter = earlier_stems(path) - {name}
            keys = [*product([name, *shorter], [site, *sites]), *product(shorter, [None])]
            found = (originals[key] for key in keys if key in originals)
            if old := next((old for old in found if _is_same(old, new)), None):
                pairs.append((new.id, old.id))
            elif new.file.timestamp:
                originals.setdefault((name, site), new)
                originals.setdefault((name, None), new)
    with transaction(writer.database):
        for copy, original in pairs:
            _mark(writer, copy, original)


def _plainest_first(each: _Filed) -> tuple[object, ...]:
    path = each.file.path
    return each.run, each.file.timestamp is None, len(stem(path)), len(path), path


def _is_same(old: _Filed, new: _Filed) -> bool:
    """Two detectors on one schedule may both record silence, so that must be at one site."""
    is_apart = old.site != new.site and new.file.is_silent
    return not is_apart and is_same_recording(old.file, new.file)


def _mark(writer: Writer, copy: int, original: int) -> None:
    reviews.share(writer.database, copy, original)
    writer.database.execute(
        "UPDATE recordings SET copy_of = ?2 WHERE id = ?1 OR copy_of = ?1", (copy, original)
    )


def _take_over(writer: Writer, copy_id: int) -> None:
    """Move a recording to its copy's file, unless another of its copies has just served."""
    execute = writer.database.execute
    found = execute(
        """SELECT r.id, c.away, (SELECT m.rowid FROM answers JOIN models AS m ON model = digest
                WHERE id = c.id) > (SELECT m.rowid FROM answers JOIN models AS m ON model = digest
                WHERE id = r.id)
        FROM recordings AS c JOIN recordings AS r ON r.id = c.copy_of
        WHERE c.id = ? AND (r.missing OR r.id IN (SELECT id FROM absent))""",
        (copy_id,),
    ).fetchone()
    if found is None:
        return
    recording, away, has_later_model = found
    old, copy = writer.stored(recording), writer.stored(copy_id).file
    same_rate = copy.sample_rate_hz == old.file.sample_rate_hz
    takes_answer = has_later_model if same_rate else copy.header_rate_hz != old.file.header_rate_hz
    file = copy.completed_by(old.file) if same_rate or takes_answer else copy.continuing(old.file)
    if takes_answer:
        writer.copy_answer(copy_id, recording)
    writer.refile(recording, file, old.origin)
    writer.hide(copy_id)
    execute("UPDATE recordings SET away = ? WHERE id = ?", (away, recording))
    execute("UPDATE listed SET recording = ? WHERE recording = ?", (recording, copy_id))
    execute("DELETE FROM absent WHERE id = ?", (recording,))
