"""From a dataset to a model with a head."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from noctule.audio import Recording
from noctule.errors import NoctuleError
from noctule.learning.calibration import fit_threshold
from noctule.learning.dataset import Archive, Dataset
from noctule.learning.fitting import Fit, fit_head
from noctule.learning.labels import Claim, claims_of, examples_of, without_contradictions
from noctule.learning.machines import are_machines
from noctule.learning.pseudo_labels import fit_with_archive
from noctule.learning.start import Start
from noctule.model.card import Card, HeadCard
from noctule.model.classifier import Model
from noctule.model.settings import Thresholds
from noctule.taxonomy import (
    NOISE,
    Taxon,
    class_taxon,
    region_contains,
    region_names,
    species_key,
)
from noctule.taxonomy.catalogue import all_species

MAX_SPECIES = 500


@dataclass(frozen=True)
class Task:
    """All that is settled before a head is fitted."""

    name: str
    region: str | None
    start: Start
    claims: Sequence[Claim]
    contradictions: Sequence[Sequence[Claim]]
    archive: Archive

    @classmethod
    def of(cls, name: str, start: Start, data: Dataset, region: str | None = None) -> Task:
        items = [each.item for each in data.labelled]
        bats = {label.taxon for item in items for label in item.labels if label.taxon.members}
        if len(bats) > MAX_SPECIES:
            raise NoctuleError(f"The labels name {len(bats)} taxa; the limit is {MAX_SPECIES}.")
        labelled = Archive.of(start, enumerate(each.evidence for each in data.labelled)).points.key
        archive = data.archive.take(~np.isin(data.archive.points.key, labelled))
        start = start.without(np.append(labelled, data.withdrawn), archive.points.key)

        place = region or region_of(item.recording for item in items)
        if start.model and not start.inherits:
            place = place or start.model.region
        if start.may_inherit:
            learned = (name for name, rows in start.examples.items() if rows["is_label"].any())
            bats |= {class_taxon(name) for name in learned if name != NOISE.name}
            home = start.encoder.card
            is_abroad = foreign(bats, home) if place is None else home.region not in (None, place)
            start = start.inheriting(not (bats and is_abroad))
        if start.inherits:
            place = region or start.encoder.region
        claims, contradictions = without_contradictions(claims_of(start, data.labelled))
        return cls(name, place, start, claims, contradictions, archive)

    def fit(self, *, use_archive: bool = True) -> Fit:
        examples = examples_of(self.start, self.claims)
        fit = fit_head(self.start, examples)
        if use_archive and len(self.archive.recording) and len(fit.taxa) > 2:
            return fit_with_archive(
                self.start, examples, self.archive.points, are_machines(self.archive.rhythm)
            )
        return fit

    def model(self, fit: Fit, **card: object) -> Model:
        """The fit as a model, with any more fields for its ``card``."""
        if len(fit.taxa) == 2:
            raise NoctuleError(
                "No labelled recording holds usable calls of a species. Label some with clear "
                "echolocation calls: feeding buzzes and social calls teach nothing."
            )
        start, before = self.start, self.start.model or self.start.encoder
        rates_hz = self._lowest_rates_hz()
        rates_hz |= {species_key(name): hz for name, hz in before.card.lowest_rates_hz.items()}
        fields = {
            "name": self.name,
            "region": self.region,
            "lowest_rates_hz": {n: rates_hz.get(species_key(n), 0) for n in fit.taxa[:-2]},
            "training": self._provenance(fit),
        }
        return head_model(start, fit, **(fields | card))

    def _lowest_rates_hz(self) -> dict[str, int]:
        """For each labelled species: twice the usual frequency of its lower calls."""
        khz = defaultdict(list)
        for claim in self.claims:
            khz[claim.taxa[0].key].append(claim.cluster["measures"][0, 0, -2])
        return {key: round(2000 * float(np.median(own))) for key, own in khz.items()}

    def _provenance(self, fit: Fit) -> str:
        began = self.start.model
        labelled = len({id(claim.source) for claim in self.claims})
        used = np.isin(fit.head.examples["key"], self.archive.points.key[:1]).any()
        unlabelled = len(self.archive.heaviest().recording) * used
        return (
            f"It began as the model “{began.name}” and learned" if began else "It learned"
        ) + f" from the calls in {labelled:,} labelled and {unlabelled:,} unlabelled recordings."


def head_model(start: Start, fit: Fit, **fields: object) -> Model:
    """Pack a head with its network. ``fields`` are those of the card that the fit does not give."""
    encoder = start.encoder
    thresholds = encoder.card.thresholds
    if not start.inherits:
        thresholds = Thresholds(name_at=fit_threshold(fit.head))
    card = Card.model_validate(
        {
            "taxa": fit.taxa,
            "front_end": encoder.card.front_end,
            "decision": encoder.card.decision,
            "thresholds": thresholds,
            "call_table": start.call_table,
            "head": HeadCard(
                encoder=encoder.file.card,
                encoder_species=encoder.species,
                may_inherit=start.may_inherit,
            ),
            **fields,
        }
    )
    file = replace(encoder.file, card=card, head_arrays=fit.head.to_bytes(), prior_arrays=b"")
    return Model(file, card.species)


def foreign(taxa: Iterable[Taxon], card: Card) -> list[str]:
    """The names of those taxa that cannot be bats of a model's region."""
    natives = (*card.species, *(k for k, one in all_species().items() if one.region == card.region))
    strange = {t.name for t in set(taxa) if t.members and not any(map(t.covers, natives))}
    return sorted(strange) if card.region else []


def region_of(recordings: Iterable[Recording]) -> str | None:
    """The region that holds nearly all the positions. The positions themselves are never kept."""
    positions = Counter(astuple(r.position) for r in recordings if r.position)
    inside = {
        name: sum(count for place, count in positions.items() if region_contains(name, *place))
        for name in region_names()
    }
    best = max(inside, key=lambda name: inside[name])
    return best if inside[best] > 0.9 * positions.total() else None
