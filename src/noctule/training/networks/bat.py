"""BAT, the BioAcoustic Transformer of Fundel, Braun and Gottwald (2023)."""

from typing import Literal

import torch
from torch import Tensor, nn

from noctule.model.front_ends.windows import WindowFrontEnd
from noctule.training.networks.base import TOKEN_DROPOUT, Network, Scores, TransformerLayer

FRONT_END = WindowFrontEnd(tuple(torch.hann_window(512).tolist()))

_PATCH_STEP, _PATCHES = 22, 60  # a patch is two steps long


def spectrograms(waves: Tensor) -> Tensor:
    """`WindowFrontEnd.spectrogram` for a batch, on the device that trains."""
    taper = torch.hann_window(len(FRONT_END.taper), device=waves.device)
    spectra = torch.stft(waves, len(taper), window=taper, return_complex=True).transpose(1, 2)
    level = spectra.abs().clamp_(min=1e-10).log_()
    level = level.sub_(level.mean(1, keepdim=True)).abs_()
    return level.div_(level.amax((1, 2), keepdim=True).clamp_(min=1e-6))


def _block(
    before: int, after: int, kernel: tuple[int, int], stride: tuple[int, int], padding: int
) -> list[nn.Module]:
    return [nn.Conv2d(before, after, kernel, stride, padding), nn.BatchNorm2d(after), nn.ReLU()]


class BatTransformer(Network):
    width = 64

    def __init__(self, taxa: int, pooling: Literal["class", "mean"] = "class") -> None:
        super().__init__()
        self.pooling = pooling
        self.encoder = nn.Sequential(
            *_block(1, 16, (3, 5), (2, 3), 3),
            *_block(16, 32, (3, 5), (2, 3), 3),
            nn.MaxPool2d(3, 2, 1),
            *_block(32, 32, (3, 3), (2, 3), 1),
            *_block(32, 64, (3, 3), (2, 3), 1),
            *_block(64, 64, (3, 3), (2, 2), 1),
            nn.Flatten(),
        )
        self.class_token = nn.Parameter(torch.randn(1, 1, self.width))
        self.positions = nn.Parameter(torch.randn(1, _PATCHES + 1, self.width))
        self.dropout = nn.Dropout(TOKEN_DROPOUT)
        self.layers = nn.Sequential(*(TransformerLayer(self.width, 2, 16, 32) for _ in range(2)))
        self.norm = nn.LayerNorm(self.width)
        self.head = nn.Linear(self.width, taxa)

    def patches(self, spectrograms: Tensor) -> Tensor:
        halves = spectrograms[:, : (_PATCHES + 1) * _PATCH_STEP]
        halves = halves.reshape(-1, _PATCHES + 1, _PATCH_STEP, spectrograms.shape[2])
        return torch.cat([halves[:, :-1], halves[:, 1:]], 2).flatten(0, 1)

    def tokens(self, patches: Tensor) -> Tensor:
        return self.encoder(patches[:, None])

    def forward(self, spectrograms: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.tokens(self.patches(spectrograms)).reshape(-1, _PATCHES, self.width)
        tokens = torch.cat([self.class_token.expand(tokens.shape[0], -1, -1), tokens], 1)
        tokens = self.layers(self.dropout(tokens + self.positions))
        embedding = self.norm(tokens[:, 0] if self.pooling == "class" else tokens[:, 1:].mean(1))
        return self.head(embedding), embedding

    def score(self, *inputs: Tensor) -> Scores:
        logits, embedding = self(*inputs)
        return Scores(logits.float(), embedding.float())
