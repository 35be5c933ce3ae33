"""The default backbone: a CNN makes one token per pulse, and a transformer mixes a sequence."""

import torch
from torch import Tensor, nn

from noctule.model.front_ends.kernels.constants import CONTEXT_FEATURES
from noctule.model.front_ends.pulses import OFFSETS_MS, ROWS
from noctule.model.identification import CallKind
from noctule.training.networks.base import TOKEN_DROPOUT, Network, PackedLayer, Scores, by_sequence

Pair = tuple[int, int]

_FOLD = 4  # neighbouring rows are read as channels, as no kernel is quick on one channel


class _Convolution(nn.Module):
    """A convolution and ReLU whose weight is a matrix, since Muon optimises nothing else."""

    def __init__(self, before: int, after: int, kernel: Pair, stride: Pair, padding: Pair) -> None:
        super().__init__()
        self.shape, self.stride, self.padding = (after, *kernel, before), stride, padding
        self.weight = nn.Parameter(torch.empty(after, kernel[0] * kernel[1] * before))
        self.bias = nn.Parameter(torch.zeros(after))
        nn.init.kaiming_normal_(self.weight)

    def forward(self, features: Tensor) -> Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)  # channels last, the fast layout
        return torch.conv2d(features, weight, self.bias, self.stride, self.padding).relu_()


class PulseNetwork(Network):
    """The last taxon is always noise, which also stands for echoes.

    A sequence's score pools each pulse's softmax, so the taxa compete. The paper's losses assume
    that they do not: with ``sigmoid_head``, the head reads the mean embedding, and the tokens get
    BAT's dropout. The weights and the exported graph have the same form either way.
    """

    width = 128

    def __init__(
        self, taxa: int, *, sigmoid_head: bool = False, kinds: int = len(CallKind)
    ) -> None:
        super().__init__()
        self.sigmoid_head = sigmoid_head
        self.dropout = nn.Dropout(TOKEN_DROPOUT if sigmoid_head else 0)
        self.convolutions = nn.Sequential(
            _Convolution(_FOLD, 32, (4, 2), (2, 1), (1, 0)),
            _Convolution(32, 48, (3, 3), (2, 2), (1, 1)),
            _Convolution(48, 64, (3, 3), (2, 2), (1, 1)),
        )
        self.project = nn.Linear(64 * len(OFFSETS_MS) // 8 * ROWS // 16, self.width)
        self.token_norm = nn.LayerNorm(self.width)
        self.context = nn.Linear(CONTEXT_FEATURES, self.width)
        self.layers = nn.ModuleList(PackedLayer(self.width, 4, 16, 192) for _ in range(2))
        self.norm = nn.LayerNorm(self.width)
        self.head = nn.Linear(self.width, taxa)
        self.kinds = nn.Linear(self.width, kinds)
        # Only simulation teaches the kinds of call. Without it every call is echolocation.
        nn.init.zeros_(self.kinds.weight)
        self.kinds.bias.data = 4 * torch.eye(kinds)[CallKind.ECHOLOCATION]

    def tokens(self, patches: Tensor) -> Tensor:
        padded = nn.functional.pad(patches, (_FOLD // 2, _FOLD // 2))
        folded = padded.reshape(-1, len(OFFSETS_MS), ROWS // _FOLD + 1, _FOLD)
        features = self.convolutions(folded.permute(0, 3, 1, 2))
        return self.token_norm(self.project(features.permute(0, 2, 3, 1).flatten(1)))

    def forward(
        self, patches: Tensor, context: Tensor, members: Tensor, slots: Tensor
    ) -> tuple[Tensor, ...]:
        """Per-pulse logits, kinds and embeddings. See `pulses.pack` for the last two inputs."""
        tokens = (self.tokens(patches) + self.context(context))[: slots.shape[0]]
        embedding = self.mix(self.dropout(tokens), members, slots)
        return self.head(embedding), self.kinds(embedding), embedding

    def mix(self, tokens: Tensor, members: Tensor, slots: Tensor) -> Tensor:
        """Each pulse's embedding, from the tokens of its whole sequence."""
        for layer in self.layers:
            tokens = layer(tokens, members, slots)
        return self.norm(tokens)

    def score(self, *inputs: Tensor) -> Scores:
        logits, kinds, *extents, embedding = (output.float() for output in self(*inputs))
        members = inputs[2]
        pulses = logits.log_softmax(1)
        each_pulse = (pulses, kinds, embedding, *extents)
        if self.sigmoid_head:
            shares = ((members >= 0) / (members >= 0).sum(1, keepdim=True))[:, :, None]
            # The head is linear, so the mean of its logits is its output for the mean embedding.
            logits, embedding = (
                (by_sequence(each, members) * shares).sum(1) for each in (logits, embedding)
            )
            return Scores(logits, embedding, *each_pulse)
        probability = pulses.exp()
        # The last column turns from "noise" to "any bat": a sequence is noise if it holds no call.
        probability = torch.cat([probability[:, :-1], 1 - probability[:, -1:]], 1)
        probability = by_sequence(probability, members) * (members >= 0)[:, :, None]
        # Linear softmax pooling, so that noises between calls do not dilute the calls.
        pooled = (
            (probability.square().sum(1) / (probability.sum(1) + 1e-6))
            .clamp(1e-5, 1 - 1e-5)
            .logit()
        )
        weights = probability[:, :, -1:].detach() + 1e-3 * (members >= 0)[:, :, None]
        return Scores(
            torch.cat([pooled[:, :-1], -pooled[:, -1:]], 1),
            (by_sequence(embedding, members) * weights).sum(1) / weights.sum(1),
            *each_pulse,
        )
