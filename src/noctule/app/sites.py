"""The deployments table as rows of text, which the page edits."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from noctule.errors import NoctuleError
from noctule.tables.deployments import Deployment
from noctule.tables.sheets import write_csv

Cell = Annotated[str, StringConstraints(max_length=2000)]


class SiteRow(BaseModel, extra="forbid"):
    site: Cell = ""
    folder: Cell = ""
    serial: Cell = ""
    start: Cell = ""
    end: Cell = ""
    latitude: Cell = ""
    longitude: Cell = ""
    zone: Cell = ""
    clock_offset: Cell = ""
    clock_zone: Cell = ""
    kind: Cell = ""
    hours_per_night: Cell = ""
    surveyor: Cell = ""

    @classmethod
    def of(cls, row: Deployment) -> SiteRow:
        offset_s = row.clock_offset.total_seconds()
        offset = f"{offset_s:.0f} s" if offset_s % 60 else f"{offset_s / 60:.0f} min"
        cells = {
            "site": row.site,
            "folder": row.folder,
            "serial": row.serial,
            "start": row.start and row.start.isoformat(),
            "end": row.end and row.end.isoformat(),
            "latitude": row.position and row.position.latitude,
            "longitude": row.position and row.position.longitude,
            "zone": row.zone,
            "clock_offset": offset if offset_s else None,
            "clock_zone": row.clock_zone,
            "kind": row.kind,
            "hours_per_night": row.hours_per_night,
            "surveyor": row.surveyor,
        }
        return cls(**{name: str(value) for name, value in cells.items() if value is not None})

    @classmethod
    def suggested(cls, site: str, folder: str, nights: Iterable[date | None]) -> SiteRow:
        """A row from noon before a folder's first night to noon after its last."""
        noons = [datetime.combine(night, time(12)) for night in nights if night]
        start, end = (min(noons), max(noons) + timedelta(days=1)) if noons else (None, None)
        return cls.of(Deployment(site, folder, start=start, end=end))


def folder_of_site(site: str, recording: Path, cards: Sequence[Path]) -> str:
    """The folder that gave a recording's site its name, or else the card that holds it."""
    named = (folder for folder in recording.parents if folder.name == site)
    holding = (card for card in cards if recording.is_relative_to(card))
    return str(next(named, None) or next(holding, recording.parent))


@contextmanager
def sites_table(rows: Sequence[SiteRow] | None) -> Iterator[Path | None]:
    """The rows as a temporary CSV file, for functions that take ``deployments``."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sites.csv")
        headings = [name.replace("_", " ") for name in SiteRow.model_fields]
        write_csv(path, headings, (list(row.model_dump().values()) for row in rows or ()))
        try:
            yield path if rows else None
        except NoctuleError as error:
            raise NoctuleError(str(error).replace(str(path), "Sites and dates")) from error
