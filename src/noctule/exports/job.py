"""One export in progress."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from noctule.errors import NoctuleError
from noctule.exports.destination import Destination
from noctule.phrases import counted
from noctule.progress import Progress
from noctule.results import Failure, Survey
from noctule.results.frames import SurveyFrames, read_frames, with_sun_times

_NO_TIME = "it has no time in its metadata or name, so its passes were left out."
_NO_ZONE = "its time is in UTC, so its passes were left out. Run classify again with --zone."


@dataclass
class Job:
    survey: Survey
    destination: Destination
    total: int
    progress: Progress
    positions: bool
    precision_m: int | None
    unreviewed: bool
    recorder: str
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def tracked[T](self, recordings: Iterable[T]) -> Iterator[T]:
        for done, recording in enumerate(recordings, 1):
            yield recording
            self.progress("Exporting", done, self.total)

    @property
    def is_located(self) -> bool:
        return self.positions or self.precision_m is not None

    @cached_property
    def recordings(self) -> pl.DataFrame:
        """With detector, reviewer and recorder. Positions are null unless they were asked for."""
        detectors = pl.DataFrame(
            self.survey.columns(["id", "device", "make", "temperature_c"]),
            {"recording": int, "device": str, "make": str, "temperature_c": float},
            orient="row",
        )
        reviews = pl.DataFrame(
            [(each.recording, each.reviewer, each.time.date()) for each in self.survey.reviews()],
            {"recording": int, "reviewer": str, "reviewed_on": pl.Date},
            orient="row",
        )
        deployments = pl.DataFrame(
            [
                (row.line, row.surveyor or None, row.start, row.end)
                for row in self.survey.deployments()
            ],
            {
                "deployment_line": int,
                "recorder": str,
                "start": pl.Datetime("ms"),
                "end": pl.Datetime("ms"),
            },
            orient="row",
        )
        model = pl.col("device").str.strip_suffix(pl.col("serial").fill_null("")).str.strip_chars()
        return (
            self._withholding(self._frames.recordings)
            .join(detectors, "recording")
            .join(reviews, "recording", "left")
            .join(deployments, "deployment_line", "left")
            .with_columns(pl.col("recorder").fill_null(self.recorder), detector_model=model)
            .sort("file")
        )

    @cached_property
    def passes(self) -> pl.DataFrame:
        """With their sun times, and every column of their recordings that they lack."""
        frames = self._frames
        exact = self.positions and self.precision_m is None
        passes = self._withholding(
            with_sun_times(frames.passes, frames.site_positions, exact=exact)
        )
        shared = set(passes.columns) - {"recording"}
        return passes.join(
            self.recordings.drop(shared, strict=False), "recording", maintain_order="left"
        )

    def counted_once(self, passes: pl.DataFrame) -> pl.DataFrame:
        if copies := passes.filter("copy")["recording"].n_unique():
            self.notes.append(
                f"Left out, as in the report: {counted(copies, 'file')} with the same sound, site "
                "and time as another."
            )
        return passes.filter(copy=False)

    def dated(self, passes: pl.DataFrame) -> pl.DataFrame:
        """The passes with a local time, each counted once. The others' files become failures."""
        undated = passes.filter(pl.col("time").is_null()).unique("recording", maintain_order=True)
        for file, utc_only in undated["file", "utc_only"].iter_rows():
            self.failures.append(Failure(file, _NO_ZONE if utc_only else _NO_TIME))
        if self.failures and passes["time"].is_null().all():
            first = self.failures[0]
            raise NoctuleError(f"This format needs local times. {first.file}: {first.reason}")
        return self.counted_once(passes.drop_nulls("time"))

    @cached_property
    def _frames(self) -> SurveyFrames:
        return read_frames(self.survey)

    def _withholding(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(pl.when(self.is_located).then(pl.col("latitude", "longitude")))
