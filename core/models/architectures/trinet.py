"""The TriNet network (Drones 8(8) 407, 2024; doi:10.3390/drones8080407), in two halves.

`Encoder` turns one image into features. `Regressor` turns a plot's features through the season into its score.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import FEATURES, Backbone
from .network import setting

SELECTED = 64
MEMORY = 32
LSTM_LAYERS = 3
HIDDEN = 256
_DROPOUT = 0.2
_FARTHEST_PIXEL = 8.0  # standard deviations


@dataclass(frozen=True)
class Settings:
    """The paper's ablations are heads=0, chunks=3, selector=0, time_average=1 and time_concatenation=1."""

    # Of spectral attention; every three go through the backbone together. With none, the channels themselves do.
    heads: int = setting(3, most=48, least=0)
    chunks: int = setting(1, most=16)  # along the plot
    zoom: int = setting(1, most=4)  # small plots are enlarged, as the backbone keeps only every fourth pixel
    views: int = setting(1, most=2)  # 2 averages the features of the image and of its half turn
    shortcut: int = setting(1, most=1, least=0)  # each channel and its square also pass the backbone by
    selector: int = setting(1, most=1, least=0)
    time_average: int = setting(0, most=1, least=0)  # of the LSTM's outputs, in place of time attention
    time_concatenation: int = setting(0, most=1, least=0)  # likewise
    spectral_steps: int = setting(20, most=10_000)
    tuning_steps: int = setting(200, most=100_000)

    def __post_init__(self) -> None:
        if self.time_average and self.time_concatenation:
            raise ValueError("This network cannot have both time_average and time_concatenation")

    @property
    def has_time_attention(self) -> bool:
        return not (self.time_average or self.time_concatenation)

    def groups(self, channels: int) -> int:
        return math.ceil((self.heads or channels) / 3)

    def features(self, channels: int) -> int:
        return FEATURES * self.groups(channels) + 2 * channels * self.shortcut


class Attention(nn.Module):
    """Learnt, constant weights over `size` things: positive, and summing to one in each head."""

    def __init__(self, size: int, heads: int = 1) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(heads, size))

    def forward(self) -> Tensor:
        return self.logits.softmax(dim=1)

    def entropy(self) -> Tensor:
        return -(self.logits.softmax(dim=1) * self.logits.log_softmax(dim=1)).sum() / max(len(self.logits), 1)


class Encoder(nn.Module):
    """Spectral attention, the frozen backbone, batch norm, ReLU, and the spatial mean of each chunk."""

    centre: Tensor
    spread: Tensor

    def __init__(self, flights: int, channels: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("centre", torch.zeros(flights, channels, 1, 1))
        self.register_buffer("spread", torch.ones(flights, channels, 1, 1))
        self.spectral = Attention(channels, settings.heads)
        # Channels that oppose each other average to little, and the backbone expects unit variance.
        self.contrast = nn.BatchNorm2d(settings.heads or channels, affine=False, momentum=None)
        self.backbone = Backbone()
        self.norm = nn.BatchNorm2d(FEATURES * settings.groups(channels), momentum=None)

    def maps(self, images: Tensor, flights: Tensor, zoom: int) -> Tensor:
        """From (images, channels, width, length), and each image's flight, to feature maps."""
        maps, standard = self._encode(images, flights, zoom)
        size = maps.shape[2], maps.shape[3]
        return torch.cat([maps, *(functional.adaptive_avg_pool2d(one, size) for one in self._passing(standard))], dim=1)

    def forward(self, images: Tensor, flights: Tensor, zoom: int) -> Tensor:
        """The mean of each map over each chunk: (images, chunks, features)."""
        maps, standard = self._encode(images, flights, zoom)
        has_data = functional.interpolate(images[:, :1].isfinite().float(), maps.shape[2:], mode="nearest-exact")
        columns = torch.eye(maps.shape[3], device=maps.device).tensor_split(self.settings.chunks)
        weights = has_data * torch.stack([chunk.sum(dim=0) for chunk in columns])[:, None]
        weights = weights / weights.sum(dim=(2, 3), keepdim=True).clamp(min=1)
        # Spreading the weights over the pixels gives the same means as pooling the pixels, in a tenth of the time.
        down, across = (
            functional.adaptive_avg_pool1d(torch.eye(fine), coarse).to(maps.device)
            for fine, coarse in zip(images.shape[2:], maps.shape[2:], strict=True)
        )
        by_image = zip(
            weights.flatten(2) @ maps.flatten(2).mT,
            (down @ weights @ across.T).flatten(2),
            standard.flatten(2),
            strict=True,
        )
        return torch.stack(
            [
                torch.cat([means, *(of_pixels @ one.T for one in self._passing(channels))], dim=1)
                for means, of_pixels, channels in by_image
            ]
        )

    def _passing(self, standard: Tensor) -> list[Tensor]:
        """What passes the backbone by."""
        return [standard, standard.square()] if self.settings.shortcut else []

    def _encode(self, images: Tensor, flights: Tensor, zoom: int) -> tuple[Tensor, Tensor]:
        """The backbone's maps, and the standardised channels."""
        standard = (images - self.centre[flights]).div_(self.spread[flights]).nan_to_num_(0)
        mixed = standard.clamp_(-_FARTHEST_PIXEL, _FARTHEST_PIXEL).flatten(2)
        if self.settings.heads:
            mixed = self.spectral().expand(len(mixed), -1, -1) @ mixed  # unexpanded, torch copies the images
        mixed = self.contrast(mixed.unflatten(2, images.shape[2:]))
        if zoom > 1:
            mixed = functional.interpolate(mixed, scale_factor=zoom, mode="bicubic")
        # An incomplete last group of three is filled up with the first heads.
        groups = torch.arange(self.settings.groups(images.shape[1]) * 3).remainder(mixed.shape[1]).view(-1, 3)
        maps: Tensor = self.norm(torch.cat([self.backbone(mixed[:, group]) for group in groups], dim=1))
        return maps.relu(), standard


class Regressor(nn.Module):
    """Chunk attention, the feature selector, the LSTM, time attention and the head."""

    def __init__(self, flights: int, features: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.chunks = Attention(settings.chunks)
        # Not in the paper: features arrive standardised flight by flight, and this is that step's learnt gain.
        self.gain = nn.Parameter(torch.ones(flights, features))
        self.selector = nn.Linear(features, SELECTED) if settings.selector else None
        inputs = SELECTED if settings.selector else features
        self.lstm = nn.LSTM(inputs, MEMORY, LSTM_LAYERS, batch_first=True, dropout=_DROPOUT)
        self.time = Attention(flights).requires_grad_(settings.has_time_attention)  # left even, it is the average
        self.first = nn.Linear(MEMORY * (flights if settings.time_concatenation else 1), HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1)

    def forward(self, features: Tensor) -> Tensor:
        """From (plots, flights, chunks, features) to each plot's standardised score."""
        values: Tensor = (self.chunks() @ features).squeeze(2) * self.gain
        if self.selector:
            values = self.selector(values).relu()
        values = self.lstm(values)[0].relu()
        values = (values if self.settings.time_concatenation else self.time() @ values).flatten(1)
        for layer in (self.first, self.second):
            values = functional.dropout(layer(values).relu(), _DROPOUT, self.training)
        scores: Tensor = self.output(values)
        return scores.squeeze(1)
