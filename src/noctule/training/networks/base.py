"""What the backbones share."""

from dataclasses import dataclass

from torch import Tensor, nn

TOKEN_DROPOUT = 0.3  # as in BAT


@dataclass(frozen=True, slots=True)
class Scores:
    logits: Tensor
    """(sequences, taxa): each taxon is scored on its own, as bats can share a sequence."""
    embedding: Tensor
    """(sequences, width)"""
    pulses: Tensor | None = None
    """(pulses, taxa): log probabilities, from a backbone that classifies each pulse."""
    kinds: Tensor | None = None
    """(pulses, kinds of call): logits."""
    pulse_embeddings: Tensor | None = None
    extents: Tensor | None = None
    """(pulses, `EXTENTS`)"""


def by_sequence(values: Tensor, members: Tensor) -> Tensor:
    """(sequences, length, ...): each sequence's pulses, with the last pulse of all as padding."""
    if not values.requires_grad:
        return values[members]
    # A GPU would add up the padding's gradients one at a time, were they indexed as above.
    return values.index_select(0, members.flatten() % len(values)).unflatten(0, members.shape)


class Network(nn.Module):
    """``forward`` is the graph that is exported, and ``score`` is what training reads.

    The first input is always a stack of spectrograms from 0 to 1, shaped (count, time, frequency).
    """

    width: int
    head: nn.Linear

    def patches(self, spectrograms: Tensor) -> Tensor:
        """Cut the first input into the patches that each become one token."""
        return spectrograms

    def tokens(self, patches: Tensor) -> Tensor:
        raise NotImplementedError

    def score(self, *inputs: Tensor) -> Scores:
        raise NotImplementedError


class TransformerLayer(nn.Module):
    """A pre-norm layer whose heads, unlike PyTorch's own, need not add up to its width."""

    def __init__(self, width: int, heads: int, head_width: int, hidden: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, head_width
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * heads * head_width, bias=False)
        self.project = nn.Linear(heads * head_width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        """``tokens`` is (sequences, length, width)."""
        return self.feed(tokens, self.attend(self.qkv(self.attention_norm(tokens))))

    def attend(self, qkv: Tensor, bias: Tensor | float = 0.0) -> Tensor:
        qkv = qkv.reshape(-1, qkv.shape[1], 3, self.heads, self.head_width)
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind()
        attention = (query @ key.transpose(2, 3) * self.head_width**-0.5 + bias).softmax(-1)
        return (attention @ value).transpose(1, 2).flatten(2)

    def feed(self, tokens: Tensor, attended: Tensor) -> Tensor:
        tokens = tokens + self.project(attended)
        return tokens + self.contract(nn.functional.gelu(self.expand(self.feed_norm(tokens))))


class PackedLayer(TransformerLayer):
    """The same layer for sequences laid end to end, which are padded for attention alone."""

    def forward(self, tokens: Tensor, members: Tensor, slots: Tensor) -> Tensor:  # type: ignore[override]
        bias = (members < 0).to(tokens.dtype)[:, None, None] * -1e4
        attended = self.attend(by_sequence(self.qkv(self.attention_norm(tokens)), members), bias)
        return self.feed(tokens, attended.flatten(0, 1).index_select(0, slots))
