"""What is known of each night at each site: whether a detector ran, and for how long."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta, tzinfo
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from noctule.reporting import hours
from noctule.reporting.evidence import Evidence, SiteNight, past_nights
from noctule.reporting.wording import by_name
from noctule.tables.deployments import Deployment, Kind
from noctule.tables.gpx import Track

WHOLE_SHARE = 0.8
"""A whole night has at least this much of the dark that the best night within a week has."""

_WEEK = 7


class Effort(StrEnum):
    """Where a site's detectors differ, the first of these counts."""

    VISIT = "visit"
    LOGGED = "surveyed (log)"
    SCHEDULED = "surveyed (schedule)"
    DEPLOYED = "surveyed (table)"
    PART = "part night"
    UNKNOWN = "unknown"
    OFF = "not running"


SURVEYED = [Effort.LOGGED.value, Effort.SCHEDULED.value, Effort.DEPLOYED.value]
"""The whole nights of static detectors, which alone enter a mean."""

_ORDER = {state: place for place, state in enumerate(Effort)}
_NO_HOURS = (Effort.UNKNOWN, Effort.OFF)


class _Night(NamedTuple):
    effort: Effort
    hours: float | None = None
    hours_from: str | None = None

    def plus(self, other: _Night) -> _Night:
        """Two detectors at one site. Their hours add up, if both are known."""
        best, rest = sorted((self, other), key=lambda night: _ORDER[night.effort])
        if rest.effort in _NO_HOURS:
            return best
        if best.hours is None or rest.hours is None:
            return _Night(best.effort)
        return best._replace(hours=best.hours + rest.hours)


def effort_by_night(
    evidence: Evidence,
    kinds: Mapping[str, Kind],
    tracks: Mapping[SiteNight, Track],
    zone: tzinfo | None,
) -> pl.DataFrame:
    """A row for each night at each site. A log or a schedule overrules the deployments table."""
    nights: dict[SiteNight, _Night] = {}
    for key, night in _by_the_table(evidence, zone):
        nights[key] = night.plus(nights[key]) if key in nights else night
    for key, night in _by_the_detectors(evidence, nights).items():
        if kinds.get(key[0], Kind.STATIC) is Kind.STATIC:
            nights[key] = night.plus(nights[key]) if key in nights else night
        elif key not in nights or nights[key].hours is None:
            nights[key] = night._replace(effort=Effort.VISIT)
    for key in evidence.recordings:
        if kinds.get(key[0], Kind.STATIC) is Kind.STATIC:
            nights.setdefault(key, _Night(Effort.UNKNOWN))
        elif key not in nights or nights[key].hours is None:
            walked = (tracks[key].hours, "track") if key in tracks else (None, None)
            nights[key] = _Night(Effort.VISIT, *walked)

    lost = {(s.site, s.night) for s in evidence.listening if s.saved or not s.classified}
    lost = (lost | evidence.failed) - evidence.recordings.keys()
    for key, night in nights.items():
        contradicted = night.effort is Effort.OFF and key in evidence.recordings
        if contradicted or not evidence.finished or key[0] in evidence.untimed_sites or key in lost:
            nights[key] = _Night(Effort.UNKNOWN)
    for key in list(_short_gaps(nights)):
        if kinds.get(key[0], Kind.STATIC) is Kind.STATIC:
            nights[key] = _Night(Effort.UNKNOWN)

    rows = (
        (site, night, state.value, listened, evidence.recordings.get((site, night), 0), source)
        for (site, night), (state, listened, source) in nights.items()
    )
    schema = {"site": str, "night": date, "effort": str, "hours": float, "recordings": int}
    frame = pl.DataFrame(rows, schema | {"hours_from": str}, orient="row")
    names = {site: kind.value for site, kind in kinds.items()}
    return frame.sort(by_name("site"), "night").with_columns(
        pl.col("hours").round(3),
        hours_from=pl.when(pl.col("hours").is_not_null()).then("hours_from"),
        kind=pl.col("site").replace_strict(
            names, default=Kind.STATIC.value, return_dtype=pl.String
        ),
    )


def _by_the_table(evidence: Evidence, zone: tzinfo | None) -> Iterator[tuple[SiteNight, _Night]]:
    """Each deployment's nights. With a log they are off, until the log says otherwise."""
    logged: defaultdict[Deployment | None, set[date]] = defaultdict(set)
    for spell in evidence.listening:
        logged[spell.deployment].add(spell.night)
    with_logs = {row.site for row in logged if row}
    detectors = Counter(
        (row.site, night)
        for row in evidence.deployments
        if row.site in with_logs
        for night in past_nights(row)
    )
    for row in evidence.deployments:
        keys, own_log = [(row.site, night) for night in past_nights(row)], logged.get(row, set())
        position = row.position or evidence.positions.get(row.site)
        if row.kind is not Kind.STATIC:
            if len(keys) == 1:  # A longer period holds visits on whichever nights have recordings.
                yield keys[0], _Night(Effort.VISIT, row.visit_hours, "table")
        elif own_log.isdisjoint(night for _, night in keys):
            doubtful = set() if evidence.logs_at_hand else set(evidence.silent_ending(row))
            for key in keys:
                listened = hours.by_the_table(row, key[1], position, zone)
                state = Effort.DEPLOYED if listened.dark_share >= WHOLE_SHARE else Effort.PART
                night = _Night(state, listened.hours, "table")
                yield key, _Night(Effort.UNKNOWN) if key in doubtful else night
        else:
            unlogged = (key for key in keys if key[1] not in own_log and detectors[key] == 1)
            # If it went on recording, part of its log is missing.
            went_on = any(key in evidence.recordings for key in unlogged)
            yield from ((key, _Night(Effort.UNKNOWN if went_on else Effort.OFF)) for key in keys)
    for row in evidence.awaited:
        yield from (((row.site, night), _Night(Effort.UNKNOWN)) for night in past_nights(row))


def _by_the_detectors(
    evidence: Evidence, tabled: Mapping[SiteNight, _Night]
) -> dict[SiteNight, _Night]:
    listened = hours.by_the_detectors(evidence.listening, evidence.positions)
    nights = {}
    for (site, night), own in listened.items():
        if not own.dark_share and (site, night) not in evidence.recordings:
            continue
        nearby = ((site, night + timedelta(days)) for days in range(-_WEEK, _WEEK + 1) if days)
        best = max((listened[key].dark_share for key in nearby if key in listened), default=0)
        # A detector that dies on its first night leaves no other to compare with.
        died = tabled.get((site, night + timedelta(1))) == _Night(Effort.OFF)
        best = best or (1 if died else own.dark_share)
        whole = own.dark_share >= WHOLE_SHARE * best and (
            own.dark_hours >= 1 or own.dark_share > 0.5
        )
        state, source = (
            (Effort.SCHEDULED, "schedule") if own.is_scheduled else (Effort.LOGGED, "log")
        )
        nights[site, night] = _Night(state if whole else Effort.PART, own.hours, source)
    return nights


def _short_gaps(nights: Mapping[SiteNight, _Night]) -> Iterator[SiteNight]:
    """The nights inside a break of up to a week, which a reader might otherwise take for blanks."""
    for (site, night), after in pairwise(sorted(nights)):
        is_short = site == after[0] and (after[1] - night).days <= _WEEK + 1
        if is_short and Effort.UNKNOWN in (nights[site, night].effort, nights[after].effort):
            yield from ((site, night + timedelta(n)) for n in range(1, (after[1] - night).days))
