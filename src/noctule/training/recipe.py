"""A recipe is a frozen training configuration, written in TOML."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from noctule.errors import NoctuleError
from noctule.model.front_ends.pulses import PulseFrontEnd
from noctule.model.front_ends.windows import WindowFrontEnd

_SHIPPED = Path(__file__).parent / "recipes"


class Recipe(BaseModel, frozen=True, extra="forbid", strict=True, allow_inf_nan=False):
    backbone: Literal["pulse", "bat"]
    method: str
    start: Literal["starter", "scratch"]
    low_hz: float = Field(default=PulseFrontEnd.low_hz, ge=2_000, le=30_000)
    high_hz: float = Field(default=PulseFrontEnd.high_hz, ge=100_000, le=500_000)

    sigmoid_head: bool = False
    """Score a sequence of pulses as BAT scores a window: independent sigmoids, after dropout."""

    schedule: Literal["passes", "updates"]
    """The paper's passes over the data, or a number of updates on class-balanced batches."""
    epochs: int = Field(ge=1, le=10_000)
    updates: int | None = Field(default=None, ge=1)
    """For each stage. Left out, it follows from the amount of data."""
    batch_size: int = Field(ge=2, le=4096)
    optimiser: Literal["sgd", "adamw", "muon"]
    learning_rate: float = Field(gt=0, le=1)
    """From scratch. A network that has already learned moves at ``tuning_factor`` times this."""
    tuning_factor: float = Field(default=1.0, gt=0)
    weight_decay: float = Field(ge=0)

    genus_smoothing: float = Field(ge=0, lt=1)
    uniform_smoothing: float = Field(ge=0, lt=1)
    keep_mass: bool
    """A species with no congener keeps the share that genus smoothing would take."""
    mixture_size: int = Field(ge=1, le=3)
    augment: bool
    seek_calls: bool
    """Only sequences with calls take their recording's label, and background trains "Noise"."""

    validation_share: float = Field(ge=0, le=0.4)
    test_share: float = Field(ge=0, le=0.4)
    keep_better: bool
    """Keep the supervised model if the unlabelled data makes validation worse."""
    refit: bool
    """Once it is validated, let the model learn from the held-out labels too."""

    archive_recordings: int = Field(default=4000, ge=1)
    """The most unlabelled recordings to draw, which bounds the cache and the wait."""
    rehearsal_scenes: int = Field(default=4000, ge=100)

    @model_validator(mode="after")
    def _calls_need_pulses(self) -> Self:
        if self.backbone == "bat" and (self.seek_calls or self.optimiser == "muon"):
            raise ValueError('the bat backbone works with neither seek_calls nor "muon"')
        return self

    @property
    def front_end(self) -> PulseFrontEnd | WindowFrontEnd:
        if self.backbone == "bat":
            from noctule.training.networks.bat import FRONT_END  # which imports PyTorch

            return FRONT_END
        return PulseFrontEnd(low_hz=self.low_hz, high_hz=self.high_hz)

    def changed(self, **changes: Any) -> Recipe:
        return _checked("The recipe", self.model_dump() | changes)


def load_recipe(source: str | Path | Recipe) -> Recipe:
    """A shipped recipe by name, or a TOML file of changes to the one that ``based_on`` names."""
    if isinstance(source, Recipe):
        return source
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = shipped.get(str(source).lower(), Path(source))
    if not path.is_file():
        raise NoctuleError(
            f"There is no recipe '{source}'. Give a TOML file, or one of: {', '.join(shipped)}."
        )
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise NoctuleError(f"{path}: this is not valid TOML in UTF-8 ({error}).") from None
    if not fields:
        raise NoctuleError(f"{path}: this recipe is empty. Write settings such as updates = 500.")
    if path in shipped.values():
        return _checked(path, fields)
    base = str(fields.pop("based_on", "default")).lower()
    if base not in shipped:
        raise NoctuleError(f"{path}: based_on must be one of: {', '.join(shipped)}.")
    return _checked(path, load_recipe(base).model_dump() | fields)


def _checked(source: str | Path, fields: dict[str, Any]) -> Recipe:
    try:
        return Recipe(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            reason = f"'{key}' is not a setting. The settings: {', '.join(Recipe.model_fields)}"
        else:
            reason = f"{key}: {fault['msg']}".removeprefix(": Value error, ")
        raise NoctuleError(f"{source}: {reason}.") from None
