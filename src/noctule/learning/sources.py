"""Reading a dataset: from recordings, or from the evidence that a results folder holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from noctule.audio import Recording, find_recordings, open_recording
from noctule.errors import NoctuleError, RecordingError
from noctule.learning.dataset import Archive, Dataset, Encoded
from noctule.learning.outcome import label_notes
from noctule.learning.start import Start
from noctule.model.classifier import Model
from noctule.parallel import IN_PROCESS, Fault, map_batches
from noctule.progress import Progress, quiet
from noctule.results import Result, Selection, Survey
from noctule.tables.labelled import Label, Labelled, LabelledSet
from noctule.taxonomy import parse_label

_HANDFUL = 200  # fewer recordings are done sooner than processes start

Source = Recording | Path | Result


@dataclass
class Reader:
    """Runs the start's encoder over recordings, and keeps the failures."""

    start: Start
    time_expansion: float | None = None
    scheduler: str | None = None
    progress: Progress = quiet
    failures: list[RecordingError] = field(default_factory=list)

    def folders(self, found: LabelledSet, more: Sequence[Path] = ()) -> Dataset:
        """The labelled recordings; the archive is their unlabelled ones and ``more``."""
        evidence = dict(self._encoded([item.recording for item in found.items], "labelled"))
        labelled = [Encoded(found.items[at], evidence[at]) for at in sorted(evidence)]
        archive = self._archive([*found.unlabelled, *more])
        return Dataset(labelled, archive, (*found.failures, *self.failures), label_notes(found))

    def results(self, survey: Survey, more: Sequence[Path] = ()) -> Dataset:
        """The reviews are the labels. Audio is read only where no evidence is stored."""
        digest = self.start.encoder.encoder_digest
        reviewed = reviewed_results(survey)
        evidence = dict(
            survey.evidence(Selection(ids=tuple(r.id for r in reviewed)), encoder=digest)
        )
        due = [result for result in reviewed if result.id not in evidence]
        evidence |= {due[at].id: each for at, each in self._encoded(due, "reviewed", survey)}
        labelled = encoded_reviews(survey, reviewed, evidence)

        rest, read = Selection(reviewed=False), set[int]()
        stored = Archive.of(self.start, noting(survey.evidence(rest, encoder=digest), read))
        others: list[Source] = list(more)
        if len(read) < survey.count(rest):
            others += (result for result in survey.results(rest) if result.id not in read)
        first = int(stored.recording.max(initial=0)) + 1
        archive = Archive.joined([stored, self._archive(others, survey, first)])
        withdrawn = stored.keys_of(survey.ever_reviewed())
        return Dataset(labelled, archive, tuple(self.failures), withdrawn=withdrawn)

    def _archive(
        self, sources: Sequence[Source], survey: Survey | None = None, first: int = 0
    ) -> Archive:
        encoded = self._encoded(sources, "unlabelled", survey)
        archive = Archive.of(self.start, ((first + at, evidence) for at, evidence in encoded))
        return archive.in_order()

    def _encoded(
        self, sources: Sequence[Source], kind: str, survey: Survey | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """Each source's number and evidence, in the order in which they finish."""
        encode = partial(_encode, self.start.encoder, self.time_expansion, survey)
        workers = IN_PROCESS if len(sources) < _HANDFUL else None
        scheduler, done = self.scheduler if sources else None, 0
        for batch in map_batches(encode, enumerate(sources), workers=workers, scheduler=scheduler):
            for (at, source), outcome in batch:
                if isinstance(outcome, Fault):
                    self.failures.append(RecordingError(_path_of(source), outcome.reason))
                else:
                    yield at, outcome
            done += len(batch)
            self.progress(f"Reading {kind} recordings", done, len(sources))


def noting(evidence: Iterable[tuple[int, bytes]], ids: set[int]) -> Iterator[tuple[int, bytes]]:
    """Pass the evidence on, and add each recording to ``ids``."""
    for each in evidence:
        ids.add(each[0])
        yield each


def _encode(
    encoder: Model,
    time_expansion: float | None,
    survey: Survey | None,
    numbered: tuple[int, Source],
) -> bytes:
    source = numbered[1]
    if isinstance(source, Path):
        source = open_recording(source, time_expansion)
    elif isinstance(source, Result):
        assert survey
        source = survey.audio(source)
    return encoder.encode(source.cached()).to_bytes()


def _path_of(source: Source) -> Path:
    if isinstance(source, Result):
        return Path(source.last_seen)
    return source if isinstance(source, Path) else source.path


def archive_paths(archives: Sequence[Path]) -> list[Path]:
    paths: dict[Path, None] = {}
    for archive in archives:
        inside = list(find_recordings([archive])) if archive.exists() else []
        if not inside:
            raise NoctuleError(f"{archive}: there are no recordings here. Check the folder's name.")
        paths |= dict.fromkeys(inside)
    return list(paths)


def reviewed_results(survey: Survey) -> list[Result]:
    among = Selection(ids=tuple(survey.ever_reviewed()), reviewed=True)
    if reviewed := list(survey.results(among, order="id")):
        return reviewed
    raise NoctuleError(
        f"{survey.folder}: nothing here has been reviewed yet. "
        f'Check some recordings with: noctule review "{survey.folder}"'
    )


def encoded_reviews(
    survey: Survey, reviewed: Sequence[Result], evidence: Mapping[int, bytes]
) -> list[Encoded]:
    """Those of the reviewed recordings whose ids have ``evidence``."""
    return [Encoded(labelled_of(survey, r), evidence[r.id]) for r in reviewed if r.id in evidence]


def labelled_of(survey: Survey, result: Result) -> Labelled:
    """A reviewed recording, as the results describe it: its file need not be there."""
    frames = round(result.duration_s * result.sample_rate_hz)
    path = Path(result.last_seen)
    recording = Recording(path, result.sample_rate_hz, frames, position=result.position)
    labels = tuple(Label(taxon) for text in result.labels for taxon in parse_label(text))
    if result.review and result.review.calls:
        calls = survey.calls(result.id)
        spans = zip(calls["time_s"], calls["time_s"] + calls["duration_ms"] / 1000, strict=True)
        named = zip(survey.call_labels(result, calls), spans, strict=True)
        labels = tuple(Label(parse_label(text)[0], *span) for text, span in named)
    group = f"{result.site} {result.night}" if result.night else result.fingerprint
    return Labelled(recording, labels, group)
