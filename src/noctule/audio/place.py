"""Where a recording was made, from all the evidence, and whether that is outside a region."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from noctule.audio.metadata.fields import Position
from noctule.audio.zones import parse_zone, principal_city
from noctule.taxonomy import longitude_spans, region_contains

_ZONE_REACH_DEGREES = 10
"""A zone extends beyond its principal city, so one that is this near a region may overlap it."""
_HOURS_BEHIND_SUN, _HOURS_AHEAD_OF_SUN = 1, 3
"""How far clocks may be from solar time at the western and eastern edges of a region."""
_SUMMER = datetime(2024, 7, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Place:
    """The evidence of where a sound was recorded, strongest first. Any of it may be missing."""

    position: Position | None = field(default=None, repr=False)
    zone: tzinfo | None = None
    """The site's time zone, as the user gave it."""
    clock_offset: timedelta | None = None
    """The UTC offset of the recording's own timestamp."""

    @classmethod
    def of(
        cls, sound: object, position: Position | None = None, zone: tzinfo | str | None = None
    ) -> Place:
        """Combine what the user gave with the ``position`` and ``timestamp`` of ``sound``.

        ``sound`` is a recording, a result, or anything that lacks those attributes.
        """
        timestamp: datetime | None = getattr(sound, "timestamp", None)
        return cls(
            position or getattr(sound, "position", None),
            parse_zone(zone) if isinstance(zone, str) else zone,
            timestamp.utcoffset() if timestamp else None,
        )

    def why_outside(self, region: str | None) -> str:
        """A sentence for the user if the evidence rules ``region`` out, or else "".

        Only the strongest evidence counts, so a position or a zone corrects a clock that was left
        on another continent's time. UTC is no evidence: detectors keep it everywhere.
        """
        return _why_outside(self, region) if region else ""

    def is_outside(self, region: str | None) -> bool:
        return bool(self.why_outside(region))

    @property
    def location(self) -> Position | None:
        """The position, or else the principal city of the zone."""
        return self.position or (principal_city(self.zone) if self.zone else None)


@lru_cache(maxsize=256)
def _why_outside(place: Place, region: str) -> str:
    outside = f"It was recorded outside the model's region ({region})"
    if at := place.position:
        return "" if region_contains(region, at.latitude, at.longitude) else f"{outside}."
    if place.zone and (at := principal_city(place.zone)):
        is_near = region_contains(region, at.latitude, at.longitude, _ZONE_REACH_DEGREES)
        return "" if is_near else f"{outside}, to judge by the time zone {place.zone}."
    offset = (place.zone and _SUMMER.astimezone(place.zone).utcoffset()) or place.clock_offset
    if offset and not _is_possible_offset(region, hours := offset / timedelta(hours=1)):
        return (
            f"{outside}, to judge by its clock (UTC{hours:+g}). If not, give the site's "
            "position or time zone."
        )
    return ""


def _is_possible_offset(region: str, offset_h: float) -> bool:
    """Whether a clock somewhere in the region could have this UTC offset."""
    return any(
        (offset_h - west / 15 + _HOURS_BEHIND_SUN) % 24
        <= (east - west) / 15 + _HOURS_BEHIND_SUN + _HOURS_AHEAD_OF_SUN
        for west, east in longitude_spans(region)
    )
