"""The cards and settings that have been chosen in the app but not yet classified."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from noctule.app.sites import SiteRow
from noctule.errors import NoctuleError
from noctule.files import replacing
from noctule.tables.deployments.table import MOST_ROWS

PLAN_NAME = "noctule-plan.json"


class Plan(BaseModel, extra="forbid"):
    """Saved in the results folder at each change, so that a stopped run can be resumed.

    A setting that is None stays as the results remember it, and one that is "" is forgotten.
    """

    cards: list[str] = Field(default=[], max_length=1000)
    region: str | None = None
    model: str | None = None
    zone: str | None = None
    time_expansion: Annotated[float, Field(ge=1)] | Literal[""] | None = None
    sites: list[SiteRow] | None = Field(default=None, min_length=1, max_length=MOST_ROWS)

    @classmethod
    def load(cls, folder: Path) -> Plan:
        try:
            return cls.model_validate_json((folder / PLAN_NAME).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise NoctuleError(
                f"{folder / PLAN_NAME} is damaged. Delete it, and choose again any cards that "
                "were waiting. It holds no results or reviews."
            ) from None

    def save(self, folder: Path) -> None:
        with replacing(folder / PLAN_NAME) as partial:
            partial.write_text(self.model_dump_json(indent=2, exclude_defaults=True), "utf-8")

    def without(self, done: Plan) -> Plan:
        """What is left once ``done`` is carried out: whatever was chosen while that ran."""
        left = {name: value for name, value in self if value != getattr(done, name)}
        cards = [card for card in self.cards if card not in done.cards]
        return Plan.model_validate(left | {"cards": cards})
