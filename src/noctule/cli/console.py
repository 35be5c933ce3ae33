"""What the commands share: the app, common options, tables and progress bars."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated

import typer

from noctule.errors import RecordingError
from noctule.phrases import counted
from noctule.progress import Progress

if TYPE_CHECKING:
    from noctule.results import Failure

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ResultsArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="The results folder: what followed --out in classify.")
]
ModelOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="A model file, or a region such as north-america. Without it, the one for --species.",
    ),
]
ModelOutOption = Annotated[
    Path,
    typer.Option(
        metavar="FILE",
        help="The model to write. An earlier one is kept as NAME.previous-N.noctule.",
    ),
]
RegionOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Where the model may name species, such as southern-africa."),
]
SpeciesOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="Only these species: names with commas between, or a list such as uk or ohio.",
    ),
]
TimeExpansionOption = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="The factor by which the recordings were slowed, often 10."
    ),
]
DeploymentsOption = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="Sites, with their dates and positions, as CSV or xlsx."),
]
ZoneOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The survey's time zone, such as Europe/London or UTC+1."),
]
LabelsOption = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="The labels. Without it, folder names or manual IDs."),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Read the recordings on this Dask cluster.")
]
DeviceOption = Annotated[
    str,
    typer.Option(metavar="NAME", help="What trains a network: cpu, cuda (NVIDIA) or mps (Apple)."),
]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**31, metavar="N", help="The same seed repeats a run.")
]

_FAILURES_SHOWN = 10
_LOG_EVERY_S = 30
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"Noctule {version('noctule')}")
        raise typer.Exit


@app.callback()
def _noctule(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Identify bats in ultrasonic recordings. New here? Try: noctule demo

    Example: noctule classify survey --out results --species uk
    """


def finish(
    failures: Sequence[RecordingError | Failure], advice: str = "`noctule inspect` lists all."
) -> None:
    """Name the first few files that failed, and exit with status 1 if there are any."""
    if not failures:
        return
    for failure in failures[:_FAILURES_SHOWN]:
        name = failure.path if isinstance(failure, RecordingError) else failure.file
        show_error(f"{name}: {failure.reason}")
    show_error(f"Left out {counted(len(failures), 'file')}. {advice}")
    raise typer.Exit(1)


def plain(text: str) -> str:
    """One line that cannot steer the terminal, whatever a name or label holds."""
    return _CONTROLS.sub("?", text)


def show_error(line: str) -> None:
    typer.secho(plain(line), err=True, fg="red")


def show_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table whose cells stay plain text."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, title=title or None, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage, with the time left. A redirected log gets a line now and then."""
    from rich import progress
    from rich.console import Console

    tasks: dict[str, progress.TaskID] = {}
    due = monotonic() + _LOG_EVERY_S
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        refresh_per_second=2,
    ) as bars:

        def update(stage: str, done: int, total: int) -> None:
            nonlocal due
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total, completed=done)
            elif done < bars.tasks[tasks[stage]].completed:  # The stage has begun again.
                bars.reset(tasks[stage], total=total)
            bars.update(tasks[stage], completed=done, total=total)
            if not bars.console.is_interactive and monotonic() >= due:
                due = monotonic() + _LOG_EVERY_S
                bars.console.print(bars.make_tasks_table([bars.tasks[tasks[stage]]]))

        yield update
