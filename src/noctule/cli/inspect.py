from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noctule.cli.console import (
    DeploymentsOption,
    TimeExpansionOption,
    ZoneOption,
    app,
    plain,
    progress_bars,
    show_table,
)
from noctule.phrases import counted, duration

if TYPE_CHECKING:
    from noctule.audio import Position
    from noctule.classifying.inspection import Inspected, Inspection, Problem
    from noctule.tables.labels import LabelTable

_FEW = 20
_EXAMPLES = 4


@app.command()
def inspect(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Folders, recordings or label tables.")
    ],
    time_expansion: TimeExpansionOption = None,
    deployments: DeploymentsOption = None,
    zone: ZoneOption = None,
    each: Annotated[
        bool, typer.Option("--each", help=f"List every file, even if there are over {_FEW}.")
    ] = False,
    positions: Annotated[
        bool, typer.Option("--positions", help="Show where the recordings were made.")
    ] = False,
) -> None:
    """See what is in a folder or label table, and what is wrong.

    It reads only the files' headers, so run it before a long job.

    Example: noctule inspect season2024 labels.csv
    """
    from noctule.classifying import inspection

    with progress_bars() as progress:
        found = inspection.inspect(
            paths,
            time_expansion=time_expansion,
            deployments=deployments,
            zone=zone,
            progress=progress,
        )
    if each or len(found.recordings) <= _FEW:
        for inspected in found.recordings:
            _say(str(inspected.recording.path), *_details(inspected, positions))
    if each or len(found.tables) <= _FEW:
        for table in found.tables:
            _show_tables(str(table.path), [table])
    else:
        _show_tables(f"{len(found.tables)} label tables", found.tables)
    if found.recordings:
        _show_totals(found, positions)
    _show_problems(found.problems, each)
    if any(problem.is_failure for problem in found.problems):
        raise typer.Exit(1 if found.recordings or found.tables else 2)


def _say(heading: str, *lines: str) -> None:
    typer.echo("\n  ".join(map(plain, (heading, *lines))) + "\n")


def _coordinates(at: Position) -> str:
    return f"{at.latitude:.5f}, {at.longitude:.5f}"


def _details(inspected: Inspected, positions: bool) -> Iterator[str]:
    recording, placement = inspected.recording, inspected.placement
    rate = f"{recording.sample_rate_hz} Hz"
    if recording.time_expansion > 1:
        rate += (
            f" (header {recording.header_rate_hz} Hz, expanded {recording.time_expansion} times)"
        )
    yield f"{rate}, {recording.duration_s:.4f} s, {counted(recording.channels, 'channel')}"
    if stamp := recording.timestamp:
        in_milliseconds = stamp.microsecond and not stamp.microsecond % 1000
        start = stamp.isoformat(timespec="milliseconds" if in_milliseconds else "auto")
        night = f"night of {placement.night}" if placement.night else "no night"
        yield f"started {start}{'' if stamp.tzinfo else ' (no zone)'}, {night}"
    if recording.device:
        yield f"detector: {recording.device}"
    if recording.temperature_c is not None:
        yield f"temperature: {recording.temperature_c:g} C"
    if at := placement.position:
        shown = _coordinates(at) if positions else "known (--positions)"
        yield f"position: {shown}"
    for name, values in (
        ("label", inspected.labels),
        ("manual ID", recording.manual_ids),
        ("automatic ID", recording.auto_ids),
        ("in the file's name (not a label)", inspected.named_as),
    ):
        if values:
            yield f"{name}: {', '.join(values)}"


def _show_tables(title: str, tables: Sequence[LabelTable]) -> None:
    from noctule.classifying.inspection import meaning

    entries = [entry for table in tables for entry in table.entries]
    formats = ", ".join(sorted({table.format for table in tables}))
    lines = [f"{formats}, {counted(len(entries), 'row')}"]
    if entries and entries[0].timestamp:
        night = f", night of {entries[0].night}" if entries[0].night else ""
        lines.append(f"first row: {entries[0].timestamp}{night}")
    for kind, counts in (
        ("manual", Counter(entry.manual for entry in entries if entry.manual)),
        ("automatic", Counter(entry.auto for entry in entries if entry.auto)),
    ):
        for label, count in counts.most_common():
            taxa = meaning(label)
            gloss = "" if taxa == label else f" ({'not known' if taxa is None else taxa or 'none'})"
            lines.append(f"{kind} {label}{gloss}: {count}")
    if blank := sum(not (entry.manual or entry.auto) for entry in entries):
        lines.append(f"no label: {blank}")
    _say(title, *lines)


def _show_totals(found: Inspection, positions: bool) -> None:
    sites = found.nights
    nights = {night for counts in sites.values() for night in counts if night}
    _say(
        f"{counted(len(found.recordings), 'recording')}, {duration(found.duration_s)} of sound, "
        f"{counted(len(sites), 'site')}, {counted(len(nights), 'night')}"
    )
    places = {
        each.placement.site: each.placement.position
        for each in found.recordings
        if each.placement.position
    }
    rows = []
    for site, counts in sites.items():
        dated = sorted(str(night) for night in counts if night)
        row = [site, counts.total(), len(dated), *(dated[:1] + dated[-1:] or ["", ""])]
        if positions:
            at = places.get(site)
            row.append(_coordinates(at) if at else "")
        rows.append(row)
    show_table("", ["Site", "Files", "Nights", "First", "Last", *["Position"] * positions], rows)
    devices = ((device or "not stated", count) for device, count in found.devices.most_common())
    show_table("", ["Detector", "Files"], devices)
    rates = ((*rate, count) for rate, count in sorted(found.rates.items()))
    show_table("", ["True rate (Hz)", "Time expansion", "Files"], rates)
    if labels := found.labels:
        unlabelled = sum(not each.labels for each in found.recordings)
        show_table(
            "",
            ["Label from a folder or manual ID", "Files"],
            [*labels.most_common(), ("no label", unlabelled)],
        )


def _show_problems(problems: Sequence[Problem], each: bool) -> None:
    if not problems:
        _say("No problems found.")
    for problem in problems:
        shown = problem.paths if each else problem.paths[:_EXAMPLES]
        more = len(problem.paths) - len(shown)
        _say(
            f"{'Cannot be used' if problem.is_failure else 'Worth knowing'} "
            f"({counted(len(problem.paths), 'file')}): {problem.reason}",
            *map(str, shown),
            *[f"and {more:,} more (--each lists them)"] * bool(more),
        )
