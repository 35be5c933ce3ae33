"""The XML file that an Elekon Batlogger writes beside each recording."""

import os
import re
from datetime import datetime
from pathlib import Path

from noctule.audio.metadata import fields
from noctule.audio.metadata.fields import Metadata

MAX_BYTES = 1 << 18

_DATE_TIME = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4}) (\d\d?):(\d\d):(\d\d)", re.ASCII)
_GPS_OFFSET = re.compile(r"([+-]\d\d?)h", re.ASCII)


def read_beside(recording: Path) -> Metadata | None:
    stem = str(recording).removesuffix(recording.suffix)
    for name in (f"{stem}.xml", f"{stem}.XML"):
        # Nearly every recording has none, and `access` says so without the cost of an exception.
        if os.access(name, os.F_OK) and (path := Path(name)).is_file():
            return _read_file(path)
    return None


def _read_file(path: Path) -> Metadata | None:
    from xml.etree import ElementTree

    try:
        with path.open("rb") as file:
            contents = file.read(MAX_BYTES)
        if b"BatRecord" not in contents.replace(b"\0", b""):
            return None
        root = ElementTree.fromstring(contents)
    except OSError, ElementTree.ParseError, ValueError, LookupError:
        return Metadata(
            warnings=("The XML file beside it cannot be read. Copy that again from the card.",)
        )

    def value(element: str) -> str:
        return (root.findtext(element) or "").strip()

    has_fix = value("GPS/Valid").casefold() not in ("no", "false")
    return Metadata(
        true_rate_hz=fields.rate_hz(value("Samplerate")),
        timestamp=_timestamp(value("DateTime"), value("GPS/GPSTimestamp")),
        position=fields.parse_position(value("GPS/Position")) if has_fix else None,
        make="Elekon",
        model="Batlogger",
        serial=fields.text(value("SN")),
        temperature_c=fields.temperature_c(value("Temperature")),
    )


def _timestamp(local: str, gps: str) -> datetime | None:
    timestamp = fields.parse_timestamp(local)
    if match := _DATE_TIME.match(local):
        day, month, year, *time = match.groups()
        timestamp = fields.moment(year, month, day, *time)
    if timestamp and not timestamp.tzinfo and (offset := _GPS_OFFSET.search(gps)):
        return timestamp.replace(tzinfo=fields.parse_offset(offset[1]))
    return timestamp
