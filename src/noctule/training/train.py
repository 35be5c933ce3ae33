"""``train``: fit a head or, when asked to, fine-tune the network. Only that needs PyTorch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from noctule.errors import NoctuleError
from noctule.learning.dataset import Dataset
from noctule.learning.heads import Task
from noctule.learning.outcome import Candidate, Trained
from noctule.learning.sources import Reader, archive_paths
from noctule.learning.start import Start, is_scratch, starting_model, takes_head
from noctule.learning.training import train_head
from noctule.learning.validation import cross_validate
from noctule.model.classifier import Model
from noctule.model.saving import check_model_path, save_model
from noctule.progress import Progress, quiet
from noctule.results import Survey, holds_results
from noctule.tables.labelled import LabelledSet, read_labelled
from noctule.taxonomy import checked_region

if TYPE_CHECKING:
    from noctule.training.recipe import Recipe

FINE_TUNING_LABELS = 40
"""With this many labels for each species, fine-tuning beat a head in simulation."""

_WORTH_FINE_TUNING = (
    "With so many labels, fine-tuning the network may gain a few points: add --recipe default."
)


def train(
    labelled: str | Path | None = None,
    *,
    out: str | Path,
    labels: str | Path | None = None,
    unlabelled: str | Path | Sequence[str | Path] = (),
    recipe: "str | Path | Recipe | None" = None,  # noqa: UP037
    method: str | None = None,
    start: str | Path | Model | None = None,
    region: str | None = None,
    seed: int = 0,
    time_expansion: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    progress: Progress = quiet,
) -> Trained:
    """Learn a model and write it to ``out``. An earlier model there is kept beside it.

    ``labelled`` is a folder of recordings or a reviewed results folder. ``start`` is a model,
    "starter" or "scratch"; without it, the results' own model or the starter. With a ``recipe`` or
    a ``method``, or from a model with a network of its own, the network is fine-tuned, and an
    interrupted call resumes when it is repeated. With many labels, both are tried.
    """
    out, region = Path(out), region and checked_region(region)
    check_model_path(out)
    folder, table = (Path(path) if path else None for path in (labelled, labels))
    archives = [*map(Path, [unlabelled] if isinstance(unlabelled, str | Path) else unlabelled)]
    if folder is None and (table or not archives):
        raise NoctuleError("Give a folder of labelled recordings, --unlabelled PATH, or both.")
    survey = Survey(folder) if folder and not table and holds_results(folder) else None

    def fine_tuned() -> Trained:
        from noctule.training.fine_tuning import fine_tune, load_start
        from noctule.training.sources import gather

        chosen, base = load_start(recipe, method, start)
        found = gather(folder, table, archives, chosen.archive_recordings, time_expansion, seed)
        return fine_tune(found, out, chosen, base, region, seed, scheduler, progress, device)

    if recipe or method or not takes_head(model := starting_model(start, survey)):
        return _saved(fine_tuned(), out)
    if is_scratch(start) and folder is None:
        raise NoctuleError("Without labels there must be a model to adapt: leave out --from.")
    begun = Start.of(model, from_scratch=is_scratch(start))
    reader, more = Reader(begun, time_expansion, scheduler, progress), archive_paths(archives)
    if survey:
        data = reader.results(survey, more)
    else:
        found = read_labelled(folder, table, time_expansion=time_expansion) if folder else None
        data = reader.folders(found or LabelledSet(), more)
    trained = train_head(out.stem, begun, data, region)
    if _labels_each(data) >= FINE_TUNING_LABELS:
        # Relearning from results must stay quick, and a network would lose what a head had learned.
        if find_spec("torch") and not (survey or model.card.head):
            trained = _better(trained, fine_tuned(), Task.of(out.stem, begun, data, region), data)
        else:
            hint = _WORTH_FINE_TUNING + " It needs PyTorch." * (not find_spec("torch"))
            trained = replace(trained, notes=(*trained.notes, hint))
    return _saved(trained, out)


def _labels_each(data: Dataset) -> float:
    """The median number of labelled recordings of a species."""
    taxa = (
        taxon for each in data.labelled for taxon in {label.taxon for label in each.item.labels}
    )
    counts = Counter(taxon.key for taxon in taxa if taxon.rank == "species")
    return median(counts.values() or [0])


def _better(head: Trained, network: Trained, task: Task, data: Dataset) -> Trained:
    """Score a head on the recordings that fine-tuning held out. It wins a tie: it can go on
    learning in the app."""
    tuned = max(network.candidates, key=lambda each: each.recordings.accuracy.hits)
    held = {trial.item.recording.path for trial in tuned.recordings.trials}
    fold = [each for each in data.labelled if each.item.recording.path in held]
    rival = Candidate("A head", head.model, cross_validate(task, [fold], use_archive=True))
    candidates = (rival, Candidate("The fine-tuned network", network.model, tuned.recordings))
    is_beaten = tuned.recordings.accuracy.hits > rival.recordings.accuracy.hits
    kept = network if is_beaten else head
    note = f"With so many labels both were tried. {candidates[is_beaten].title} was kept."
    return replace(kept, candidates=candidates, notes=(note, *kept.notes))


def _saved(trained: Trained, out: Path) -> Trained:
    return replace(trained, notes=trained.notes + save_model(trained.model.file, out))
