"""The upload table of Ecobat, the Mammal Society's service for comparing bat activity."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path

from noctule.tables.findings import Finding
from noctule.tables.sheets import write_template
from noctule.taxonomy import BAT, NOISE

# Ecobat is written in R, which turns each space or punctuation mark in a heading into a dot.
HEADINGS = (
    *("Name.of.User", "Contact.Email.of.User", "Site.name", "Detector.identity", "Lat", "Lon"),
    *("Date.start", "Pass.Time", "Species...Taxa.taxon.list", "Number.of.bats", "Sensitivity"),
    *("When.can.your.data.be.made.public.", "Pass.Definition", "Detector.Make", "Detector.model"),
    *("Detector.height.m", "Roost.within.25m", "Activity.elevated.by.roost"),
    *("Linear.feature.adjacent", "Linear.feature.25m", "Anthropogenic.feature.adjacent"),
    *("Anthropogenic.feature.25m", "Temperature.c", "Rainfall", "Wind.speed.mph"),
    *("Method.of.classification", "Analysis.software.used", "County", "Region", "Country", "Notes"),
)


def write(path: Path, findings: Iterable[Finding], pass_gap_s: float) -> None:
    """A row for each mark, which must be a pass. Recordings without a time give none."""
    definition = f"Pass {pass_gap_s:g}s gap" if pass_gap_s in (1, 2) else "Other"
    rows = (cells for finding in findings for cells in _rows(finding, definition))
    write_template(path, HEADINGS, rows)


def _rows(finding: Finding, definition: str) -> Iterator[dict[str, object]]:
    position = finding.position
    for mark in finding.marks:
        if finding.time is None or mark.label == NOISE.name:
            continue
        start = finding.time + timedelta(seconds=mark.start_s)
        yield {
            "Site.name": finding.site,
            "Detector.identity": finding.device or finding.site,
            "Lat": position and position.latitude,
            "Lon": position and position.longitude,
            "Date.start": f"{start:%d/%m/%Y}",
            "Pass.Time": f"{start:%H:%M:%S}",
            "Species...Taxa.taxon.list": "Chiroptera" if mark.label == BAT.name else mark.label,
            "Number.of.bats": 1,
            "Pass.Definition": definition,
            "Method.of.classification": "Manual" if finding.manual else "Automatic",
            "Analysis.software.used": "Noctule",
        }
