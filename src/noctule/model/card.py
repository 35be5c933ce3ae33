"""A model file: one zip archive that holds its card, network, weights and any head or prior."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from noctule.errors import NoctuleError
from noctule.files import replacing
from noctule.model.front_ends.pulses import PulseFrontEnd
from noctule.model.front_ends.windows import WindowFrontEnd
from noctule.model.head import Head
from noctule.model.projection import Prior
from noctule.model.runtime import has_external_data
from noctule.model.settings import DecisionSettings, HeadSettings, Thresholds
from noctule.taxonomy import BAT, NOISE

FORMAT_VERSION = 3
STARTER = Path(__file__).parent / "europe.noctule"
LARGEST_BYTES = 256 * 2**20

_FIRST_STARTER, _FIRST_PRIOR = "e89c6e50a4b775ce", Path(__file__).parent / "first_prior.npz"
"""The network of releases 0.1 and 0.2, whose file has no prior. Results hold its evidence."""

_PARTS = ("card.json", "network.onnx", "weights.safetensors", "head.npz", "prior.npz")
_PASSES = {"pass_s", "chance_weight"}
_ABSENT: dict[int, Any] = {
    1: {"decision": True, "head": True},
    2: {"decision": _PASSES, "head": {"encoder": {"decision": _PASSES}}},
}
"""What the cards of earlier formats lack."""

FrontEnd = Annotated[PulseFrontEnd | WindowFrontEnd, Field(discriminator="kind")]


class HeadCard(BaseModel, frozen=True):
    """What a head stands on."""

    encoder: Card
    """The network's own card."""
    encoder_species: tuple[str, ...]
    """Those to which the network was narrowed."""
    may_inherit: bool
    """Whether the network's species are kept, as long as the labels are from its region."""
    settings: HeadSettings = HeadSettings()


class Card(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    name: str
    region: str | None = None
    taxa: tuple[str, ...]
    """Species first, then any "Unknown bat", then any "Noise"."""
    front_end: FrontEnd
    pooling: Literal["class", "mean"] = "class"
    """Which of BAT's tokens its head reads."""
    thresholds: Thresholds = Thresholds()
    lowest_rates_hz: dict[str, int] = {}
    """The slowest sampling that holds each species' calls."""
    prototypes: dict[str, tuple[float, ...]] = {}
    """The direction of each species' mean embedding."""
    training: str
    """What it learned from, in a sentence or two."""
    findings: tuple[str, ...] = ()
    """Scores, known confusions and limits, a sentence each."""
    recipe: dict[str, Any] = {}
    call_table: tuple[dict[str, Any], ...] = ()
    """The simulated species it began with, which further training rehearses."""
    decision: DecisionSettings = DecisionSettings()
    head: HeadCard | None = None
    """Set if a head gives the answers. ``taxa`` are then the head's."""

    def to_json(self) -> str:
        """As its format has it, so that a model's digest outlasts releases."""
        return self.model_dump_json(exclude=_ABSENT.get(self.format_version))

    def renamed(self, names: Mapping[str, str]) -> Card:
        """A copy in which each class in ``names`` has the name given there."""
        by_class = {
            field: {names.get(name, name): value for name, value in getattr(self, field).items()}
            for field in ("lowest_rates_hz", "prototypes")
        }
        taxa = tuple(names.get(name, name) for name in self.taxa)
        return self.model_copy(update={"taxa": taxa, **by_class})

    @property
    def species(self) -> tuple[str, ...]:
        return tuple(name for name in self.taxa if name not in (BAT.name, NOISE.name))


@dataclass(frozen=True)
class ModelFile:
    card: Card
    network: bytes
    """ONNX, for classifying."""
    weights: bytes
    """Safetensors, for further training."""
    head_arrays: bytes = b""
    prior_arrays: bytes = b""
    """The `Prior` for heads on this network, if one was trained. A head holds its own."""

    @cached_property
    def head(self) -> Head | None:
        card = self.card.head
        return Head.from_bytes(self.head_arrays, card.settings) if card else None

    @cached_property
    def prior(self) -> Prior | None:
        """What a new head on this network starts from."""
        if self.prior_arrays:
            return Prior.from_bytes(self.prior_arrays)
        if self.head:
            return self.head.prior
        is_first = hashlib.sha256(self.network).hexdigest().startswith(_FIRST_STARTER)
        return Prior.from_bytes(_FIRST_PRIOR.read_bytes()) if is_first else None

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        card = self.card.to_json().encode()
        parts = (card, self.network, self.weights, self.head_arrays, self.prior_arrays)
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in zip(_PARTS, parts, strict=True):
                if content or name in _PARTS[:3]:
                    archive.writestr(
                        zipfile.ZipInfo(name), content
                    )  # undated, so runs compare equal
        return packed.getvalue()

    def write(self, path: Path) -> None:
        with replacing(path) as partial:
            partial.write_bytes(self.to_bytes())

    @classmethod
    def from_bytes(cls, packed: bytes, name: object = "The stored model") -> ModelFile:
        """``name`` is what an error calls it."""
        try:
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                _check_size(sum(part.file_size for part in archive.infolist()), name)
                fields = json.loads(archive.read(_PARTS[0]))
                if fields["format_version"] > FORMAT_VERSION:
                    raise NoctuleError(
                        f"{name}: this model is in format {fields['format_version']}, and this "
                        f"Noctule reads up to format {FORMAT_VERSION}. Upgrade Noctule to use it."
                    )
                card = Card(**fields)
                network, weights = map(archive.read, _PARTS[1:3])
                head = archive.read(_PARTS[3]) if card.head else b""
                prior = archive.read(_PARTS[4]) if _PARTS[4] in archive.namelist() else b""
                file = cls(card, network, weights, head, prior)
                if file.head and len(file.head.weights) != len(card.taxa):
                    raise ValueError("the head is not the card's")
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise NoctuleError(
                f"{name}: this is not a Noctule model, or it is damaged. Copy it again; or, if it "
                "is a BAT checkpoint, convert it with 'noctule model import'."
            ) from error
        if has_external_data(file.network):
            raise NoctuleError(
                f"{name}: its network would read other files on this computer (ONNX external "
                "data), which no Noctule model does. Get a new copy from whoever trained it."
            )
        return file


def read_model_file(path: Path) -> ModelFile:
    if not path.is_file():
        raise NoctuleError(f"{path}: there is no such model file. Check its name and folder.")
    _check_size(path.stat().st_size, path)
    return ModelFile.from_bytes(path.read_bytes(), path)


def _check_size(size: int, name: object) -> None:
    if size > LARGEST_BYTES:
        raise NoctuleError(f"{name}: over {LARGEST_BYTES >> 20} MB is too big for a model.")
