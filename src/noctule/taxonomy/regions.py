"""Whether a position lies in a part of the world."""

from itertools import pairwise

from noctule.errors import NoctuleError
from noctule.taxonomy.catalogue import place_key, settings


def region_names() -> tuple[str, ...]:
    return tuple(settings("regions"))


def region_contains(region: str, latitude: float, longitude: float) -> bool:
    rings = settings("regions").get(place_key(region))
    if rings is None:
        raise NoctuleError(f"There is no region '{region}'. Choose: {', '.join(region_names())}.")
    # A ray going east from inside an outline crosses its edges an odd number of times.
    crossings = sum(
        (y0 > latitude) != (y1 > latitude)
        and longitude < x0 + (x1 - x0) * (latitude - y0) / (y1 - y0)
        for ring in rings
        for (x0, y0), (x1, y1) in pairwise([*ring, ring[0]])
    )
    return bool(crossings % 2)
