from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noctule.cli.console import (
    DeploymentsOption,
    SchedulerOption,
    SpeciesOption,
    TimeExpansionOption,
    ZoneOption,
    app,
    finish,
    plain,
    progress_bars,
    show_error,
    show_table,
)
from noctule.phrases import counted, description

if TYPE_CHECKING:
    from noctule.classifying.run import Classified

_INTERRUPTED = 130


@app.command()
def classify(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to keep the results in.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Folders of recordings, or files.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A model file, or a region such as north-america. At first, the one that fits "
            "the species, positions or zone, or else Europe's.",
        ),
    ] = None,
    species: SpeciesOption = None,
    precision: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The share of species names that should be right, such as 0.98."
        ),
    ] = None,
    time_expansion: TimeExpansionOption = None,
    deployments: DeploymentsOption = None,
    zone: ZoneOption = None,
    pass_gap: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="A longer silence ends a pass. At first it is 1."),
    ] = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Go back to the default model, species, precision, time-expansion, deployments, "
            "zone or pass-gap. 'sites' takes sites from where files are now, and 'missing' drops "
            "recordings whose files are not found.",
        ),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many cores to use. Without it, all of them."),
    ] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Identify the bats in every recording under the paths.

    Stop it at any time: the same command carries on, and does only new or changed files.
    The results remember every setting, until you give it again or --forget it.
    With no PATH, the settings given are applied to the results already there.

    \b
    Example:
      noctule classify survey --out results --species uk --zone Europe/London
    """
    from noctule.classifying.run import classify

    try:
        with progress_bars() as progress:
            done = classify(
                paths or [],
                out,
                model=model,
                species=species,
                precision=precision,
                time_expansion=time_expansion,
                deployments=deployments,
                zone=zone,
                pass_gap_s=pass_gap,
                forget=forget or (),
                workers=workers,
                scheduler=scheduler,
                progress=progress,
                announce=lambda sentence: typer.echo(plain(sentence)),
            )
    except KeyboardInterrupt:
        show_error("Stopped. Finished work is saved, and the same command carries on.")
        raise typer.Exit(_INTERRUPTED) from None
    _show(done, out)
    finish(done.failures, f"See {out / 'failures.csv'}")


def _show(done: Classified, out: Path) -> None:
    from noctule.results import pass_definition
    from noctule.taxonomy import BAT, parse_label

    survey = done.survey
    counts = survey.counts()
    show_table(
        "",
        ("Label", "Meaning", "Recordings", "Passes"),
        (
            (count.label, description(count.label), count.recordings, count.passes)
            for count in counts
        ),
    )
    if any(count.label == BAT.name for count in counts):
        typer.echo(f"“{BAT.name}” names no species, and so has no confidence in files.csv.")
    model = survey.model()
    ranks = [parse_label(label)[0].rank for label in model.taxa]
    groups = ranks.count("genus") + ranks.count("complex")
    species = f"{ranks.count('species')} species" + f" and {groups} groups" * bool(groups)
    region = f" in {model.region.replace('-', ' ').title()}" if model.region else ""
    precision = f", at a precision of {model.precision:g}" if model.precision else ""
    typer.echo(plain(f"Model: {model.name}, choosing among {species}{region}{precision}."))
    typer.echo(pass_definition(survey.settings().pass_gap_s))
    for note in done.notes:
        typer.echo(note)
    reused = f"; {done.reused:,} already done" if done.reused else ""
    classified = counted(done.classified, "recording")
    typer.echo(f"\nClassified {classified}{reused}. See {out / 'files.csv'}")
    typer.echo(f'Check the answers by eye and ear with: noctule review "{out}"')
