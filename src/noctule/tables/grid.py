"""British and Irish grid references."""

from functools import cache
from typing import TYPE_CHECKING

from noctule.audio import Position, zone_at

if TYPE_CHECKING:
    from pyproj import Transformer

PRECISIONS = {"10m": 10, "100m": 100, "1km": 1000, "2km": 2000, "10km": 10_000}
"""The sides of the squares that recorders use, in metres."""

_BRITISH, _IRISH = 27700, 29903  # EPSG codes
_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # in rows of five, from the north-west
_TETRADS = "ABCDEFGHIJKLMNPQRSTUVWXYZ"  # in columns of five, from the south-west


def grid_reference(position: Position, precision_m: int) -> str | None:
    """The square that holds a position, such as SU3814; None outside Britain, Man and Ireland."""
    zone, north, east = str(zone_at(position)), position.latitude, position.longitude
    if zone not in ("Europe/London", "Europe/Isle_of_Man", "Europe/Dublin"):
        return None
    in_northern_ireland = 54 < north < 55.4 and east < (-5.35 if north < 55 else -5.9)
    grid = _IRISH if zone == "Europe/Dublin" or in_northern_ireland else _BRITISH
    x, y = map(int, _transformer(grid).transform(north, east))
    letters = _letter(x // 100_000, y // 100_000)
    if grid == _BRITISH:  # Its origin is the corner of the 500 km square S.
        letters = _letter(x // 500_000 + 2, y // 500_000 + 1) + letters
    if precision_m == 2000:
        tetrad = _TETRADS[x % 10_000 // 2000 * 5 + y % 10_000 // 2000]
        return f"{letters}{x // 10_000 % 10}{y // 10_000 % 10}{tetrad}"
    digits = 6 - len(str(precision_m))
    return letters + "".join(f"{metres % 100_000:05}"[:digits] for metres in (x, y))


def _letter(column: int, row: int) -> str:
    return _LETTERS[(4 - row % 5) * 5 + column % 5]


@cache
def _transformer(grid: int) -> Transformer:
    from pyproj import Transformer

    return Transformer.from_crs(4326, grid)
