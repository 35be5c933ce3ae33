"""What detectors and other programs write about a recording, one module for each format."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

from noctule.audio.metadata import audiomoth, batlogger, d500x, guano, names, sonobat, wamd
from noctule.audio.metadata.fields import Metadata
from noctule.audio.samples import MIN_RATE_HZ


def gather(path: Path, chunks: Mapping[bytes, bytes], header_rate_hz: int) -> Metadata:
    """All that is said of a file. Each value comes from the most trusted source that has it."""
    sources = []
    if b"guan" in chunks:
        sources.append(guano.read(chunks[b"guan"]))
    if b"wamd" in chunks:
        sources.append(wamd.read(chunks[b"wamd"]))
    if b"LIST" in chunks:
        sources.append(audiomoth.read(chunks[b"LIST"], header_rate_hz))
    if d500x.CHUNK in chunks:
        sources.append(d500x.read(chunks[d500x.CHUNK]))
    if note := sonobat.read(chunks.get(b"fmt ", b"")):
        sources.append(note)
    if companion := batlogger.read_beside(path):
        sources.append(companion)
    sources.append(names.read(path.name))
    if len(sources) == 1:
        return sources[0]

    said = sources[0]
    for source in sources[1:]:
        said = Metadata._make([ours or theirs for ours, theirs in zip(said, source, strict=True)])
    said = said._replace(
        time_expansion=said.time_expansion or _implied_expansion(sources, header_rate_hz),
        timestamp=_timestamp([source.timestamp for source in sources if source.timestamp]),
        is_real_time=said.is_real_time or _is_vouched_for(sources, header_rate_hz),
        warnings=tuple(warning for source in sources for warning in source.warnings),
    )
    if said.is_our_copy:
        return said._replace(manual_ids=sources[0].manual_ids)
    if said.model and said.model.casefold().replace(" ", "").startswith(("echometer", "emt")):
        return _without_copied_id(said, sources, path.name)
    return said


def _is_vouched_for(sources: list[Metadata], header_rate_hz: int) -> bool:
    """Whether a named detector confirms a header rate that is ultrasonic already."""
    return any(s.model and s.true_rate_hz == header_rate_hz >= MIN_RATE_HZ for s in sources)


def _implied_expansion(sources: list[Metadata], header_rate_hz: int) -> int | None:
    """From a stated true rate that is a whole multiple of the header's."""
    for source in sources:
        factor = round((source.true_rate_hz or 0) / header_rate_hz)
        if factor > 1 and abs(factor * header_rate_hz - (source.true_rate_hz or 0)) < factor:
            return factor
    return None


def _timestamp(stamps: list[datetime]) -> datetime | None:
    """The most trusted stamp, with the zone of any other that reads the same clock."""
    if not stamps or stamps[0].tzinfo:
        return next(iter(stamps), None)
    for other in stamps:
        if other.tzinfo and abs(other.replace(tzinfo=None) - stamps[0]) < timedelta(minutes=10):
            return stamps[0].replace(tzinfo=other.tzinfo)
    return stamps[0]


def _without_copied_id(said: Metadata, sources: list[Metadata], name: str) -> Metadata:
    """Echo Meter's app fills Manual ID with its own guess, so a match does not show review."""
    guesses = [source.auto_ids for source in sources if source.auto_ids]
    if not guesses and not said.is_edited:
        guesses = [names.echo_meter_id(name)]
        said = said._replace(auto_ids=guesses[0])

    def plain(ids: tuple[str, ...]) -> set[str]:
        return {text.casefold().replace(" ", "") for text in ids}

    if not said.manual_ids or plain(said.manual_ids) not in map(plain, guesses):
        return said
    warning = (
        "Its manual ID only repeats the automatic one, as the Echo Meter app fills it in, so it "
        "is not taken as a label. If you checked it, give the label by folder or in a table."
    )
    return said._replace(manual_ids=(), warnings=(*said.warnings, warning))
