"""A model, ready to identify sounds."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noctule.audio import MAX_RATE_HZ, MIN_RATE_HZ, Place, Position, open_recording
from noctule.audio.sound import ArraySound, Sound
from noctule.errors import NoctuleError
from noctule.model.card import Card, ModelFile
from noctule.model.clustering import cluster_calls, merge_channels
from noctule.model.decision import decide_by_calls, decide_by_windows
from noctule.model.embeddings import Floats
from noctule.model.evidence import Evidence, cluster_dtype, summarise
from noctule.model.front_ends.bandwidth import AUDIO_RATE_HZ
from noctule.model.front_ends.pulses import PulseFrontEnd
from noctule.model.identification import Identification
from noctule.model.inference import infer_pulses, infer_windows
from noctule.model.naming import Namer
from noctule.model.runtime import named_inputs, open_session
from noctule.model.settings import DEFAULT_PRECISION
from noctule.model.shipped import fitting_region, named_file, shipped_file
from noctule.parallel import Steps, finished
from noctule.phrases import UNTESTED
from noctule.taxonomy import (
    BAT,
    class_taxon,
    named_singly,
    regions_with,
    species_key,
    species_list,
    stand_ins,
    twins_of,
)

PRECISIONS = (0.9, 0.999)
_NO_ULTRASOUND = (
    "It holds no ultrasound, as if it was recorded at an audio rate. Check the microphone and "
    "the recorder's settings."
)
_UNTESTED_NOTE = "The model is untested on real recordings."


@dataclass(frozen=True)
class Model:
    file: ModelFile
    species: tuple[str, ...]
    """Those that it may name: the card's, or fewer."""
    precision: float | None = None
    """The share of species names that should be right, if not the card's own."""

    @cached_property
    def card(self) -> Card:
        """The file's card, with any class that stands for a local twin under the twin's name."""
        return self.file.card.renamed(stand_ins(self.file.card.species, self.species))

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def region(self) -> str | None:
        return self.card.region

    @property
    def is_untested(self) -> bool:
        return UNTESTED in self.card.findings

    @cached_property
    def taxa(self) -> tuple[str, ...]:
        """What ``Identification.scores`` runs over: the species, any unknown bat, any noise."""
        others = self.card.taxa[len(self.card.species) :]
        narrowed = self.species != self.card.species and isinstance(
            self.card.front_end, PulseFrontEnd
        )
        return (*self.species, *dict.fromkeys((BAT.name,) * narrowed + others))

    @cached_property
    def digest(self) -> str:
        """Changes with the weights, the thresholds or the narrowing."""
        return self._digest(self.card.to_json(), repr(self.species), str(self.precision or ""))

    @cached_property
    def encoder(self) -> Model:
        """The model without its head, which is itself if it has none."""
        if (head := self.card.head) is None:
            return self
        return Model(replace(self.file, card=head.encoder, head_arrays=b""), head.encoder_species)

    @cached_property
    def encoder_digest(self) -> str:
        """Equal for models whose evidence and embeddings are interchangeable."""
        card, taxa = self.encoder.card, self.encoder.taxa
        settings = card.front_end, card.decision, card.thresholds.temperature, card.taxa, taxa
        return self.encoder._digest(repr(settings))

    def _digest(self, *settings: str) -> str:
        content = "".join(settings).encode() + self.file.network + self.file.head_arrays
        return hashlib.sha256(content).hexdigest()[:16]

    @property
    def summary(self) -> str:
        """For the methods paragraph of a report."""
        narrowed = "" if self.species == self.card.species else f", narrowed to {len(self.species)}"
        training = self.card.training + f" {UNTESTED}" * self.is_untested
        return (
            f"The model was “{self.name}” ({len(self.card.species)} species{narrowed}). "
            f"{training} A recording was given the finest name that reached a confidence "
            f"of {self.namer.thresholds.name_at:g}: species, acoustic complex, genus or "
            "unknown bat."
        )

    def narrowed(self, species: str | Sequence[str]) -> Model:
        """Keep to the local fauna: names, or the name of a shipped list."""
        wanted = {species_key(name) for name in species_list(species)}
        twins = stand_ins(self.species, list(wanted))
        classes = (twins.get(name, name) for name in self.species)
        covered = {name: set(filter(class_taxon(name).covers, wanted)) for name in classes}
        kept = tuple(name for name in covered if covered[name])
        missing = wanted.difference(*covered.values())
        if kept:  # a list or a genus may well hold species that the model lacks
            missing &= {species_key(name) for name in named_singly(species)}
        if not kept and (regions := regions_with(species)) and self.region not in regions:
            raise NoctuleError(
                f"The model “{self.name}” does not know {_some(sorted(missing))}. Give other "
                f"species, or the model for their region: --model {regions[0]}."
            )
        if missing:
            raise NoctuleError(
                f"The model “{self.name}” does not know {_some(sorted(missing))}. "
                "Leave that out of the species, or train a model that does."
            )
        return replace(self, species=kept)

    def identify(
        self,
        sound: Sound | str | Path,
        position: Position | None = None,
        zone: tzinfo | str | None = None,
    ) -> Identification:
        """Identify a recording or a file. Outside the model's region no species is named.

        The place is judged from ``position``, the file's position, ``zone`` or the file's clock.
        """
        if isinstance(sound, str | Path):
            sound = open_recording(Path(sound))
        if not hasattr(sound, "sample_rate_hz"):
            raise NoctuleError("For an array, call identify_samples(samples, sample_rate_hz).")
        return finished(self.identifying(sound, Place.of(sound, position, zone)))

    def identifying(self, sound: Sound, place: Place) -> Steps[Identification]:
        """`identify` in steps, which is the quickest way through many recordings in a pool."""
        evidence = yield from self.encoder._encoding(sound)
        yield
        return self._decide(evidence, evidence.to_bytes(), place)

    def redecide(self, evidence: bytes, place: Place | None = None) -> Identification:
        """What `identify` gives, from the evidence of any model with this ``encoder_digest``."""
        return self._decide(Evidence.from_bytes(evidence), evidence, place or Place())

    def encode(self, sound: Sound) -> Evidence:
        """Run the front end and the network, and cluster the calls."""
        return finished(self.encoder._encoding(sound))

    def _encoding(self, sound: Sound) -> Steps[Evidence]:
        card, width, clusters = self.card, self._embedding_width, []
        if isinstance(card.front_end, PulseFrontEnd):
            found = yield from infer_pulses(
                card.front_end, self.run, sound, self.regroup, width, card.decision
            )
        else:
            found = infer_windows(card.front_end, self.run, sound, self.regroup, width)
        yield
        if (calls := found.calls) is not None:
            calls = merge_channels(calls, card.decision) if sound.channels > 1 else calls
            temperature = card.thresholds.temperature
            clusters = cluster_calls(calls, self.namer.related, temperature, card.decision)
        summaries, rows, members = summarise(calls, clusters, self.cluster_dtype)
        whole = found.scores, found.embedding
        rate_hz = AUDIO_RATE_HZ if found.is_audio else sound.sample_rate_hz
        return Evidence(rate_hz, found.p_bat, summaries, *whole, rows, members, found.sequences)

    def _decide(self, evidence: Evidence, packed: bytes, place: Place) -> Identification:
        veto = place.why_outside(self.region)
        fault = _NO_ULTRASOUND if evidence.sample_rate_hz == AUDIO_RATE_HZ else ""
        by_calls = isinstance(self.card.front_end, PulseFrontEnd)
        decide = decide_by_calls if by_calls else decide_by_windows
        answer = decide(self.rescored(evidence), self.namer, fault or veto)
        note = fault or answer.note
        if self.is_untested and answer.rank not in ("bat", "none"):
            note = f"{note} {_UNTESTED_NOTE}".strip()
        return replace(answer, evidence=packed, note=note)

    def rescored(self, evidence: Evidence) -> Evidence:
        """The network's evidence, over this model's taxa."""
        head = self.file.head
        return head.rescored(evidence, self.regroup) if head else evidence

    def identify_samples(
        self, samples: ArrayLike, sample_rate_hz: int, position: Position | None = None
    ) -> Identification:
        """Identify an array shaped (frames,) or (frames, channels), given its true rate."""
        if np.ndim(sample_rate_hz):
            raise NoctuleError("Give the samples first, then their rate in Hz as one number.")
        if not MIN_RATE_HZ <= sample_rate_hz <= MAX_RATE_HZ:
            raise NoctuleError(
                f"{sample_rate_hz} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz. For "
                "time-expanded sound, multiply the rate by the expansion factor."
            )
        return self.identify(ArraySound.of(samples, sample_rate_hz), position)

    @cached_property
    def namer(self) -> Namer:
        return Namer(self.card, self.species, self.precision)

    @cached_property
    def regroup(self) -> Floats:
        """(card's taxa, model's taxa). A species that is ruled out counts for its local twins."""
        matrix = np.zeros((len(self.card.taxa), len(self.taxa)), np.float32)
        for row, name in enumerate(self.card.taxa):
            if name in self.taxa:
                matrix[row, self.taxa.index(name)] = 1
                continue
            twins = [any(map(class_taxon(kept).covers, twins_of(name))) for kept in self.species]
            if any(twins):
                matrix[row, np.flatnonzero(twins)] = 1 / sum(twins)
            elif BAT.name in self.taxa:
                matrix[row, self.taxa.index(BAT.name)] = self.card.decision.ruled_out_share
        return matrix

    @cached_property
    def _session(self) -> Any:
        return open_session(self.file.network)

    @cached_property
    def _embedding_width(self) -> int:
        return self._session.get_outputs()[-1].shape[-1]

    @property
    def cluster_dtype(self) -> np.dtype[Any]:
        """Of the clusters in its evidence."""
        return cluster_dtype(len(self.encoder.taxa), self.encoder._embedding_width)

    def run(self, *inputs: Any) -> list[Floats]:
        """The network's outputs for what the front end made."""
        return self._session.run(None, named_inputs(*inputs))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.file, self.species, self.precision)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {len(self.species)} species)"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + f" or {len(names) - 5} others" * (len(names) > 5)


def load_model(
    path: str | Path | Model | None = None,
    species: str | Sequence[str] | None = None,
    precision: float | None = None,
    *,
    position: Position | tuple[float, float] | None = None,
    zone: tzinfo | str | None = None,
) -> Model:
    """Load a model file, or a shipped model by the name of its region.

    Without either, it is the shipped model that fits ``species``, or else ``position`` (latitude
    and longitude) or ``zone``; and failing those, the European starter. ``species`` also narrows
    the model. ``precision`` is the share of species names that should be right.
    """
    model = path
    if not isinstance(model, Model):
        place = Place.of(
            None, Position(*position) if isinstance(position, tuple) else position, zone
        )
        file = (
            shipped_file(fitting_region(species, [place])) if model is None else named_file(model)
        )
        model = Model(file, file.card.species)
    if precision is not None:
        if not PRECISIONS[0] <= precision <= PRECISIONS[1]:
            raise NoctuleError(
                f"A precision of {precision:g} is not offered. Give the share of species names "
                f"that should be right, from {PRECISIONS[0]} to {PRECISIONS[1]}, such as 0.98."
            )
        model = replace(model, precision=None if precision == DEFAULT_PRECISION else precision)
    return model.narrowed(species) if species else model
