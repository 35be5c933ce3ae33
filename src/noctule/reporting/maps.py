"""Maps with no background, drawn to scale with north up. They need no network.

What is drawn is relative: a map holds coordinates only if the template prints its `corners`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import cos, floor, log10, radians
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noctule.reporting.contents import Contents
from noctule.tables.deployments import Kind

Points = NDArray[np.float64]
"""Rows of latitude and longitude."""

_METRES_IN_A_DEGREE = 111_195
_LEAST_WIDTH_M = 200
_MARGIN = 1.35


@dataclass(frozen=True, repr=False)
class Map:
    """An equirectangular view, 100 units wide and ``height`` high."""

    centre: Points
    width_m: float
    height: int

    @classmethod
    def around(cls, points: Points, height: int) -> Map:
        offsets = _wrapped(points - points[0])
        centre = points[0] + (offsets.min(axis=0) + offsets.max(axis=0)) / 2
        north_m, east_m = np.ptp(offsets, axis=0) * _metres(centre)
        return cls(centre, max(east_m, north_m * 100 / height, _LEAST_WIDTH_M) * _MARGIN, height)

    def place(self, points: Points) -> list[tuple[float, float]]:
        north, east = (_wrapped(points - self.centre) * _metres(self.centre) / self.width_m).T
        xs, ys = (50 + 100 * east).round(1), (self.height / 2 - 100 * north).round(1)
        return list(zip(xs.tolist(), ys.tolist(), strict=True))

    def lines(self, routes: Iterable[Points]) -> str:
        steps = ((f"{x:g} {y:g}" for (x, y), _ in groupby(self.place(each))) for each in routes)
        return "".join("M" + " ".join(each) for each in steps)

    def dots(self, points: Points) -> str:
        return "".join(f"M{x:g} {y:g}h.01" for x, y in dict.fromkeys(self.place(points)))

    @property
    def scale_bar(self) -> tuple[float, str]:
        """The width and name of a round distance."""
        power = 10 ** floor(log10(self.width_m / 3))
        metres = max(step * power for step in (1, 2, 5) if step * power <= self.width_m / 3)
        name = f"{metres} m" if metres < 1000 else f"{metres // 1000:,} km"
        return round(100 * metres / self.width_m, 1), name

    @property
    def corners(self) -> list[str]:
        """The coordinates of the top left and the bottom right."""
        reach = np.array([self.height / 100, -1]) * self.width_m / 2 / _metres(self.centre)
        return ["{:.5f}, {:.5f}".format(*_wrapped(self.centre + side * reach)) for side in (1, -1)]


def survey_map(found: Contents, sites: Sequence[str]) -> dict[str, Any] | None:
    """The numbered sites and the walks' routes; None if there is only one place to show."""
    routes = {site: _routes(found, site) for site in sites}
    places = {site: walks[0][0] for site, walks in routes.items() if walks}
    for site in found.positions.keys() & set(sites) - places.keys():
        places[site] = np.array([found.positions[site].latitude, found.positions[site].longitude])
    names = [site for site in sites if site in places]
    points = np.array([places[site] for site in names]).reshape(-1, 2)
    if len(np.unique(points, axis=0)) < 2:
        return None
    walks = [walk for each in routes.values() for walk in each]
    view = Map.around(np.vstack([points, *walks]), 62)
    markers = defaultdict(list)
    for number, spot in enumerate(view.place(points), 1):
        markers[spot].append(number)
    return {"view": view, "routes": view.lines(walks), "markers": markers, "sites": names}


def transect_maps(found: Contents, sites: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each transect with positions, its routes and the passes of each label."""
    maps = {}
    for site in sites:
        if routes := _routes(found, site):
            passes = found.passes.filter(site=site).drop_nulls("latitude")
            view = Map.around(np.vstack([*routes, _points(passes)]), 80)
            dots = {
                label: (
                    len(own),
                    view.dots(_points(own)),
                    view.dots(_points(own.filter("reviewed"))),
                )
                for label in found.species["label"]
                if len(own := passes.filter(label=label))
            }
            maps[site] = {"view": view, "routes": view.lines(routes), "dots": dots}
    return maps


def _routes(found: Contents, site: str) -> list[Points]:
    """Each walk's track or, with none, its recordings' positions in order. Empty for a static."""
    walked = found.recordings.filter(kind=Kind.TRANSECT.value, site=site).sort("local_s", "file")
    routes = []
    for (night,), own in walked.group_by("night", maintain_order=True):
        if track := found.tracks.get((site, night)):
            routes.append(np.c_[track.latitudes, track.longitudes])
        elif (placed := own.drop_nulls("latitude"))["latitude"].n_unique() > 1:
            routes.append(_points(placed))
    return routes


def _points(frame: pl.DataFrame) -> Points:
    return frame["latitude", "longitude"].to_numpy().reshape(-1, 2)


def _wrapped(degrees: Points) -> Points:
    """Between -180 and 180, for a survey across the date line."""
    return (degrees + 180) % 360 - 180


def _metres(centre: Points) -> Points:
    """In a degree of latitude and of longitude."""
    return np.array([1, cos(radians(centre[0]))]) * _METRES_IN_A_DEGREE
