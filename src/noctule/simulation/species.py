"""The table of call measurements from which a region's bats are simulated."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from enum import StrEnum
from math import sqrt
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from noctule.errors import NoctuleError
from noctule.tables.sheets import HeaderError, Row, Sheet, read_sheet
from noctule.taxonomy import genus_of, parse_label

REGIONS = Path(__file__).parent / "regions"


class Shape(StrEnum):
    FM = "FM"
    FM_QCF = "FM-qCF"
    QCF = "qCF"
    CONVEX = "convex"
    CF_FM = "CF-FM"
    FM_CF_FM = "FM-CF-FM"

    @property
    def is_constant(self) -> bool:
        return self in (Shape.CF_FM, Shape.FM_CF_FM)


@dataclass(frozen=True, slots=True)
class Trend:
    """A measurement in open air, in typical flight and in clutter."""

    open: float
    typical: float
    clutter: float

    def at(self, clutter: float) -> float:
        """Clutter runs from 0 (open air) through 0.5 (typical) to 1."""
        extreme = self.open if clutter < 0.5 else self.clutter
        return self.typical + (extreme - self.typical) * abs(2 * clutter - 1)

    def scaled(self, factor: float) -> Trend:
        return Trend(self.open * factor, self.typical * factor, self.clutter * factor)


@dataclass(frozen=True, slots=True)
class CallType:
    """Frequencies are those of the loudest harmonic, as they are published."""

    shape: Shape
    start_khz: Trend
    characteristic_khz: Trend
    end_khz: Trend
    peak_khz: Trend
    duration_ms: Trend
    interval_ms: Trend
    spread_khz: float
    """Standard deviation of the characteristic frequency between individuals."""
    curvature: float
    harmonic: int
    overtone_db: float
    """The next harmonic up, against the loudest."""
    level_db: float = 0.0
    start_spread: float | None = None
    end_spread: float | None = None
    duration_spread: float | None = None
    """Standard deviations of the natural log between individuals, beyond what the trend and
    ``spread_khz`` explain. None leaves the simulator's own."""
    knee: float | None = None
    """The fraction of an FM sweep's duration at which it reaches the characteristic frequency."""


@dataclass(frozen=True, slots=True)
class Species:
    name: str
    main: CallType
    alternate: CallType | None = None
    commonness: float = 1.0
    alternate_share: float = 0.8
    """The share of passes in which the alternate call is used."""
    defaulted: tuple[str, ...] = ()
    """The measurements that the table left empty, which took defaults for the genus or shape."""
    variation: float = 1.0
    """How widely individuals and their habitats differ. At 1 it allows for errors in the table."""

    @property
    def lowest_rate_hz(self) -> int:
        """The slowest sampling that holds this species' call."""
        return round(2100 * self.main.characteristic_khz.typical)


# By shape: start and end over the characteristic frequency, duration, interval, curvature.
_SHAPE_DEFAULTS = {
    Shape.FM: (2.1, 0.8, 3.5, 85.0, 1.2),
    Shape.FM_QCF: (1.65, 1.0, 7.0, 110.0, 5.0),
    Shape.QCF: (1.3, 1.0, 13.0, 300.0, 2.8),
    Shape.CONVEX: (1.12, 0.85, 6.0, 100.0, -2.0),
    Shape.CF_FM: (1.0, 0.85, 7.0, 25.0, 0.0),
    Shape.FM_CF_FM: (0.89, 0.86, 35.0, 75.0, 0.0),
}
_GENUS_DEFAULTS = {
    "Plecotus": {"overtone_db": -8.0},
    "Corynorhinus": {"overtone_db": -6.0},
    "Idionycteris": {"overtone_db": -10.0},
    "Macrotus": {"overtone_db": -5.0, "harmonic": 2},
    "Choeronycteris": {"overtone_db": -8.0},
    "Eptesicus": {"curvature": 3.3, "interval_ms": 150.0, "overtone_db": -18.0},
    "Nyctalus": {"overtone_db": -20.0},
    "Vespertilio": {"overtone_db": -20.0},
    "Lasiurus": {"curvature": 4.3, "interval_ms": 170.0},
    "Scotophilus": {"curvature": 3.5, "interval_ms": 130.0},
    "Eumops": {"interval_ms": 600.0},
    "Nyctinomops": {"interval_ms": 450.0},
    "Euderma": {"interval_ms": 350.0},
    "Mops": {"curvature": 2.2, "interval_ms": 250.0},
    "Chaerephon": {"curvature": 2.2, "interval_ms": 250.0},
}
_TRENDS = ("start khz", "characteristic khz", "end khz", "peak khz", "duration ms", "interval ms")
_HEADINGS = (
    *(f"{trend}{extreme}" for trend in _TRENDS for extreme in ("", " open", " clutter")),
    *("species", "shape", "call", "commonness", "spread khz", "curvature", "harmonic"),
    *("overtone db", "level db", "source"),
    *("start spread khz", "end spread khz", "duration spread ms", "knee"),
)
_LIMITS = {"khz": (5, 250), "duration": (0.3, 120), "interval": (5, 2000)}
_CLUTTER_SPREAD = 0.29  # the standard deviation of clutter, from 0 to 1, over simulated passes
_LEAST_INDIVIDUAL = 0.5  # of a published spread: a study sees fewer habitats than a trend spans


def to_call_table(fauna: Sequence[Species]) -> tuple[dict[str, Any], ...]:
    """The species as a model's card holds them."""
    return tuple(asdict(species) for species in fauna)


def from_call_table(rows: Sequence[dict[str, Any]]) -> list[Species]:
    return TypeAdapter(list[Species]).validate_python(rows)


def region_table(region: str | Path) -> Path:
    """The path of a shipped region's table, or of the user's own."""
    shipped = {path.stem: path for path in sorted(REGIONS.glob("*.csv"))}
    path = shipped.get(str(region).strip().lower().replace(" ", "-"), Path(region))
    if not path.is_file():
        raise NoctuleError(
            f"'{region}' is neither a table of call measurements nor a shipped region. "
            f"Give a file, or one of: {', '.join(shipped)}."
        )
    return path


def read_species(region: str | Path) -> tuple[Species, ...]:
    path = region_table(region)
    rows: dict[str, dict[str, Row]] = {}
    for row in _sheet(path):
        try:
            taxa = parse_label(row.get("species"))
        except NoctuleError as error:
            raise row.error(str(error)) from None
        if [taxon.rank for taxon in taxa] != ["species"]:
            raise row.error(f"'{row.get('species')}' is not one species. Give its binomial.")
        call = row.get("call").lower() or "main"
        calls = rows.setdefault(taxa[0].name, {})
        if call not in ("main", "alternate"):
            raise row.error(f"the call is '{row.get('call')}'. Use main or alternate, or nothing.")
        if call in calls:
            raise row.error(
                "a species has one row, and at most one more whose call is 'alternate'."
            )
        calls[call] = row
    if len(rows) < 2:
        raise NoctuleError(f"{path}: a table of call measurements needs two species or more.")
    return tuple(_species(name, calls) for name, calls in rows.items())


def _sheet(path: Path) -> Sheet:
    try:
        sheet = read_sheet(path, lambda headings: "species" in headings)
    except HeaderError:
        raise NoctuleError(f"{path}: it needs a row of headings, one of them 'species'.") from None
    # A misspelt column would otherwise give way to a default in silence.
    for heading in set(sheet.headings) - set(_HEADINGS):
        for meant in set(get_close_matches(heading, _HEADINGS, 1, 0.75)) - set(sheet.headings):
            raise NoctuleError(
                f"{path}: is the column '{heading}' meant to be {meant.replace(' ', '_')}? "
                "Give it that name and unit, or a quite different name."
            )
    return sheet


def _species(name: str, rows: dict[str, Row]) -> Species:
    if "main" not in rows:
        raise rows["alternate"].error(f"{name} has an alternate call but no main one. Add it.")
    main = rows["main"]
    asked = ("start khz", "end khz", "duration ms", "interval ms", "spread khz")
    return Species(
        name,
        _call_type(name, main),
        _call_type(name, rows["alternate"]) if "alternate" in rows else None,
        _number(main, "commonness", (0.01, 100)) or 1.0,
        ("alternate" in rows and _number(rows["alternate"], "commonness", (0.01, 1))) or 0.8,
        tuple(heading.replace(" ", "_") for heading in asked if not main.get(heading)),
    )


def _number(row: Row, heading: str, limits: tuple[float, float]) -> float | None:
    value = row.number(heading)
    if value is not None and not limits[0] <= value <= limits[1]:
        raise row.error(
            f"{heading.replace(' ', '_')} is {value:g}, outside {limits[0]} to {limits[1]}. "
            "Check its unit."
        )
    return value


def _call_type(name: str, row: Row) -> CallType:
    shape = {shape.lower(): shape for shape in Shape}.get(row.get("shape").lower())
    if shape is None:
        raise row.error(f"the shape is '{row.get('shape')}'. Use one of: {', '.join(Shape)}.")
    start, end, duration_ms, interval_ms, curvature = _SHAPE_DEFAULTS[shape]
    genus = _GENUS_DEFAULTS.get(genus_of(name), {})
    khz = _LIMITS["khz"]
    main_khz = (
        _number(row, "characteristic khz", khz)
        or _number(row, "peak khz", khz)
        or _number(row, "end khz", khz)
    )
    if main_khz is None:
        raise row.error("give characteristic_khz, or else peak_khz or end_khz.")

    def trend(heading: str, default: float, to_open: float, to_clutter: float) -> Trend:
        limits = _LIMITS.get(heading.split()[0], khz)
        typical = _number(row, heading, limits) or default
        return Trend(
            _number(row, f"{heading} open", limits) or typical * to_open,
            typical,
            _number(row, f"{heading} clutter", limits) or typical * to_clutter,
        )

    def setting(heading: str, default: float, limits: tuple[float, float]) -> float:
        value = _number(row, heading, limits)
        return genus.get(heading.replace(" ", "_"), default) if value is None else value

    drift = (1.0, 1.0) if shape.is_constant else (0.95, 1.07)
    sweep = (1.0, 1.0) if shape.is_constant else (0.87, 1.2) if shape == Shape.FM else (0.78, 1.45)
    characteristic = trend("characteristic khz", main_khz, *drift)
    follow = (characteristic.open / main_khz, characteristic.clutter / main_khz)
    start_khz = trend("start khz", main_khz * start, *sweep)
    end_khz = trend("end khz", main_khz * end, *follow)
    duration = trend("duration ms", duration_ms, 1.5, 0.5)
    spread_khz = setting("spread khz", main_khz * (0.015 if shape.is_constant else 0.04), (0, 20))
    return CallType(
        shape,
        start_khz,
        characteristic,
        end_khz,
        trend("peak khz", main_khz * (1.2 if shape == Shape.FM else 1.03), 0.92, 1.13),
        duration,
        trend("interval ms", genus.get("interval_ms", interval_ms), 1.4, 0.55),
        spread_khz,
        setting("curvature", curvature, (-10, 10)),
        round(setting("harmonic", 2 if shape.is_constant else 1, (1, 5))),
        setting("overtone db", -26.0, (-80, 10)),
        setting("level db", 0.0, (-40, 40)),
        _individual_spread(row, "start spread khz", start_khz, spread_khz),
        _individual_spread(row, "end spread khz", end_khz, spread_khz * end_khz.typical / main_khz),
        _individual_spread(row, "duration spread ms", duration),
        _number(row, "knee", (0.3, 0.98)),
    )


def _individual_spread(row: Row, heading: str, trend: Trend, pitch_khz: float = 0) -> float | None:
    """A published standard deviation as a relative one, less what habitat and pitch explain."""
    published = _number(row, heading, (0, trend.typical))
    if published is None:
        return None
    explained = (_CLUTTER_SPREAD * (trend.clutter - trend.open)) ** 2 + pitch_khz**2
    variance = max(published**2 - explained, (_LEAST_INDIVIDUAL * published) ** 2)
    return sqrt(variance) / trend.typical
