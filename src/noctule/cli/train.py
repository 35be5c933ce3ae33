from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noctule.cli.console import (
    DeviceOption,
    LabelsOption,
    ModelOutOption,
    RegionOption,
    SchedulerOption,
    SeedOption,
    TimeExpansionOption,
    app,
    finish,
    progress_bars,
    show_table,
)

if TYPE_CHECKING:
    from noctule.learning.outcome import Trained

_METHODS_HELP = (
    "Fine-tune the network, using the unlabelled recordings by: self-training (the default "
    "recipe's), pseudo-label (the paper's), supervised, autoencoder, byol, noisy-student, "
    "fixmatch, pseudo-label-then-fixmatch or fixmatch-then-pseudo-label."
)


@app.command()
def train(
    out: ModelOutOption,
    labelled: Annotated[
        Path | None,
        typer.Argument(help="A folder of labelled recordings, or a reviewed results folder."),
    ] = None,
    labels: LabelsOption = None,
    unlabelled: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Recordings without labels. It may be repeated."),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Fine-tune the network: default, paper, or a TOML file."),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help=_METHODS_HELP)] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL",
            help="Start from a model file, or from scratch. Without it, from the results' own "
            "model or the starter.",
        ),
    ] = None,
    region: RegionOption = None,
    seed: SeedOption = 0,
    time_expansion: TimeExpansionOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Learn a model from a few labels, an unlabelled archive, or both.

    It takes seconds. Fine-tuning takes minutes or more, and resumes if it is stopped.

    \b
    Examples:
      noctule train results --out mine.noctule
      noctule train labelled --unlabelled archive --out mine.noctule
    """
    from noctule.training.train import train

    with progress_bars() as progress:
        trained = train(
            labelled,
            out=out,
            labels=labels,
            unlabelled=unlabelled or (),
            recipe=recipe,
            method=method,
            start=start,
            region=region,
            seed=seed,
            time_expansion=time_expansion,
            scheduler=scheduler,
            device=device,
            progress=progress,
        )
    _show_scores(trained, for_study=recipe == "paper" or method is not None)
    typer.echo(f"Wrote the model {out}. {trained.model.card.training}")
    for note in trained.notes:
        typer.echo(note)
    typer.echo(f'Use it with: noctule classify PATH --model "{out}" --out results')
    finish(trained.failures)


def _show_scores(trained: Trained, *, for_study: bool) -> None:
    """Whoever asks for the paper's recipe or for a method gets the paper's measures too."""
    scored = [each for each in trained.candidates if each.recordings.known]
    if not scored:
        return
    show_table(
        "Tested on labelled recordings that were set aside",
        ("", "Best guess right (95% interval)", "Macro-F1"),
        ((c.title, c.recordings.accuracy, f"{c.recordings.macro_f1:.2f}") for c in scored),
    )
    typer.echo("Macro-F1 runs from 0 to 1, and gives a rare species as much say as a common one.")
    if for_study:
        show_table(
            "The paper's measures, on their sequences",
            ("", "Mixture F1", "Species accuracy", "Species macro-F1"),
            (
                (c.title, *(f"{v:.2f}" for v in (s.mixture_f1, s.species_accuracy, s.species_f1)))
                for c in scored
                if (s := c.sequences)
            ),
        )
