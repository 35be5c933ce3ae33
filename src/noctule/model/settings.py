"""Every number that turns a network's outputs into an answer. They all travel in the card."""

from pydantic import BaseModel, Field

DEFAULT_PRECISION = 0.95
"""The share of species names that should be right, for which `Thresholds.name_at` is fitted."""


class DecisionSettings(BaseModel, frozen=True, extra="forbid"):
    """Settings that are not fitted. A format 1 card has none, so the defaults must never change."""

    # Fields since format 2 stay out of the repr, which marks the evidence that results hold.

    # Is there a bat?
    max_log_odds: float = 6.0
    """The most that one pulse adds to its sequence's log-odds of holding a bat."""
    bat_log_odds: float = 7.0
    """What a sequence needs. It exceeds the above, so that one pulse is not enough."""
    single_call_clip_s: float = 0.5
    """A clip shorter than this may hold one call, so it needs less, down to half."""
    call_p_bat: float = 0.5
    """A pulse in such a sequence is a call above this probability."""
    p_bat_exponent: int = 4
    """Where no calls are found, pulses are averaged with weights of p_bat to this power."""

    # Which calls belong together?
    full_weight_db: float = 30.0
    """A fainter call weighs less: it has lost the ends of its sweep, where species differ."""
    channel_delay_s: float = 0.03
    """Like calls on two channels, this close in time, are one call."""
    same_bat_overlap: float = 0.3
    """The Bhattacharyya coefficient above which two calls' probabilities mean one bat."""
    second_bat_weight: float = 1.6
    """The weight of calls that another bat needs: two clear calls or more."""
    pass_s: float = Field(default=0, ge=0, repr=False)
    """If not 0, that weight must lie within a stretch this long, so that the odd calls of a long
    recording do not add up to a bat."""
    chance_weight: float = Field(default=0, ge=0, repr=False)
    """And it needs this much more for each doubling of the recording's calls beyond one pass."""
    relative_weight: float = 3.0
    relative_probability: float = 0.8
    """A relative of the first bat needs more weight, and this probability for its species."""
    buzz_gap_s: float = 0.09
    """Buzz calls closer than this are one feeding buzz."""

    # Which species?
    probability_floor: float = 0.01
    """Added before the geometric mean over calls, so that one odd call cannot veto a species."""
    stray_weight: float = 0.5
    most_stray_social_calls: int = 6
    """The temperature rises by the expected weight of stray calls over a bat's own weight. One
    stray is allowed for, and one more for each social call, up to this many."""
    ruled_out_share: float = 0.05
    """What "Unknown bat" gets of the probability of a species that the user ruled out."""
    unfamiliar_probability: float = 0.5
    """Above this probability of "Unknown bat", a sound is unfamiliar."""

    # A network that scores whole windows
    window_bat_score: float = 0.3
    window_second_bat_score: float = 0.5


class HeadSettings(BaseModel, frozen=True, extra="forbid"):
    """How a head mixes its parts."""

    kernel_share: float = 0.1
    """The part of a class's density that lies around its labelled examples."""
    veto_exponent: float = 2.0
    veto_floor: float = 0.01
    """A class's density is scaled by the network's agreement, plus the floor, to this power."""
    overrule_exponent: int = 4
    """The higher it is, the nearer to a labelled example the network must be to be overruled."""


class Thresholds(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """Fitted settings. The defaults are the cautious ones of a model with too little to fit."""

    temperature: float = Field(default=1.0, gt=0)
    """Above 1 it softens the network's probabilities."""
    name_at: float = Field(default=0.85, gt=0, le=1)
    """The confidence that a label needs."""
    max_p_noise: float = Field(default=0.03, alias="doubt_at")
    """The highest probability of no bat at which a species may still be named."""
    familiar_at: float = -1.0
    """The cosine to a species' prototype below which a sound is unfamiliar."""

    def at_precision(self, precision: float) -> Thresholds:
        """Scale the risk that a name may carry in step with the share of wrong names allowed."""
        risk = (1 - self.name_at) * (1 - precision) / (1 - DEFAULT_PRECISION)
        return self.model_copy(update={"name_at": round(max(1 - risk, 0.5), 6)})
