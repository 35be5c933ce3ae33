"""The bulk upload template of the North American Bat Monitoring Program."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path

from noctule.tables.findings import Finding, short_label
from noctule.tables.labels.entries import Entry, LabelTable
from noctule.tables.sheets import Sheet, write_template
from noctule.taxonomy import parse_label

HEADINGS = (
    *("| GRTS Cell Id", "Surveyor(s)", "Latitude", "Longitude", "Site Name", "Survey Start Time"),
    *("Survey End Time", "Unusual Occurrences", "Significant Weather Event", "Auto Id Software"),
    *("Auto Id", "Manual Id", "Manual Id Vetter", "Name of Species List for Auto Id"),
    *("Name of Species List for Manual Id", "Audio Recording Name", "Audio Recording Time"),
    *("Detector Model", "Detector Serial Number", "Microphone Model", "Microphone Serial Number"),
    "Microphone Orientation",
)

_GROUP_CODES = """
NOISE NoID HiF LoF HiLo Lt20k 25k 40k 50k MYSP LESP NYSP ANPAEPFU CORACOTO EPFULABO
EPFULACI EPFULANO EPFULAXA EPFUMYLU EPFUNYHU EPFUTABR EUMAEUPE EUMAIDPH EUPEIDPH EUPENYMA
EUUNNYFENYMA EUUNNYMA LABOLAFR LABOLAFRLASE LABOLAIN LABOLASE LABOMYLU LABONYHU LABOPESU LACILANO
LACINYFE LACITABR LAFRLAXA LAFRPAHE LANOTABR MYARMYEV MYAUMYLE MYAUMYSO MYCAMYCI MYCAMYYU MYCIMYLU
MYCIMYVO MYEVMYKE MYEVMYSE MYEVMYTH MYKEMYSE MYLUMYOC MYLUMYSE MYLUMYSO MYLUMYVE MYLUMYVO MYLUMYYU
MYSEMYSO NYFENYMA NYFETABR PAHEPESU
"""


def is_header(headings: Sequence[str]) -> bool:
    return "audio recording name" in headings and ("auto id" in headings or "manual id" in headings)


def read(sheet: Sheet) -> LabelTable:
    entries = (
        Entry(
            row.line,
            row.get("audio recording name"),
            row.get("manual id"),
            row.get("auto id"),
            timestamp=row.get("audio recording time"),
        )
        for row in sheet
        if not row.cells[0].startswith("|")  # The template's rows of allowed values and help.
    )
    return LabelTable(sheet.path, "NABat", tuple(entries))


def write(path: Path, findings: Iterable[Finding]) -> None:
    """A row for each recording, and a further one for each further species in it."""
    write_template(path, HEADINGS, (row for finding in findings for row in _rows(finding)))


def _rows(finding: Finding) -> Iterator[dict[str, object]]:
    time, position = finding.time, finding.position
    for auto, manual in zip_longest(finding.auto, finding.manual):
        yield {
            "Latitude": position and position.latitude,
            "Longitude": position and position.longitude,
            "Site Name": finding.site,
            "Auto Id": _code(auto) if auto else "NoID",
            "Manual Id": manual and _code(manual),
            "Manual Id Vetter": manual and finding.reviewer,
            "Audio Recording Name": finding.file.rpartition("/")[2],
            "Audio Recording Time": time and time.isoformat(timespec="seconds"),
            "Detector Serial Number": finding.device,
        }


@cache
def _code(label: str) -> str:
    """NABat takes a closed list of groups; any other group is unidentified."""
    taxa = parse_label(label)
    if taxa[0].rank == "species":
        return short_label(label)
    return next((code for code in _GROUP_CODES.split() if parse_label(code) == taxa), "NoID")
