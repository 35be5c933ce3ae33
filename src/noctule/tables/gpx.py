"""A GPS track, from the GPX file that a phone or a handheld unit saves."""

from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from noctule.audio import Position
from noctule.errors import NoctuleError
from noctule.tables.sheets import read_text

LARGEST_BYTES = 50 * 2**20
LONGEST_GAP_S = 300
"""Between two fixes further apart than this, the surveyor could have been anywhere."""

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True, repr=False)
class Track:
    """Fixes in time order. Times are UTC, in seconds since 1970."""

    times_s: Floats
    latitudes: Floats
    longitudes: Floats

    @property
    def start(self) -> Position:
        return Position(float(self.latitudes[0]), float(self.longitudes[0]))

    @property
    def hours(self) -> float:
        steps_s = np.diff(self.times_s)
        return float(steps_s[steps_s <= LONGEST_GAP_S].sum() / 3600)

    def between(self, start_s: float, end_s: float) -> Track:
        kept = (self.times_s >= start_s) & (self.times_s <= end_s)
        return Track(self.times_s[kept], self.latitudes[kept], self.longitudes[kept])

    def at(self, times_s: Floats) -> tuple[Floats, Floats]:
        """Latitudes and longitudes, interpolated; NaN outside the track and in its gaps."""
        edges = np.r_[-np.inf, self.times_s, np.inf]
        after = edges[np.searchsorted(edges, times_s, "left")]
        before = edges[np.searchsorted(edges, times_s, "right") - 1]
        blank = np.where(after - before <= LONGEST_GAP_S, 0, np.nan)
        return (
            np.interp(times_s, self.times_s, self.latitudes) + blank,
            np.interp(times_s, self.times_s, self.longitudes) + blank,
        )


def is_track_name(name: str) -> bool:
    return name.lower().endswith(".gpx") and not name.startswith(".")


def read_track(path: Path) -> Track:
    """Every track point that has a time. A planned route has none, and gives an empty track."""
    import gpxpy

    remedy = "Export the track again, or move it away from the recordings to do without it."
    if path.stat().st_size > LARGEST_BYTES:
        raise NoctuleError(
            f"{path}: over {LARGEST_BYTES >> 20} MB is too big for a track. {remedy}"
        )
    try:
        points = gpxpy.parse(read_text(path).strip()).walk(only_points=True)
        fixes = sorted(
            (
                each.time.replace(tzinfo=each.time.tzinfo or UTC).timestamp(),
                each.latitude,
                each.longitude,
            )
            for each in points
            if each.time and abs(each.latitude) <= 90 and abs(each.longitude) <= 180
            if each.latitude or each.longitude
        )
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise NoctuleError(f"{path}: it is damaged, or is not a GPX file. {remedy}") from error
    return Track(*np.array(fixes, float).reshape(-1, 3).T)
