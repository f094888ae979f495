"""The TriNet network (Drones 8(8) 407, 2024; doi:10.3390/drones8080407), in two halves.

`Encoder` turns one image into features. `Regressor` turns a plot's features through the season into its score.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import FEATURES, Backbone

SELECTED = 64
MEMORY = 32
LSTM_LAYERS = 3
HIDDEN = 256
_DROPOUT = 0.2
_FARTHEST_PIXEL = 8.0  # standard deviations
_LARGEST_SETTING = {"heads": 48, "chunks": 16, "zoom": 4, "views": 2, "spectral_steps": 10_000, "tuning_steps": 100_000}


@dataclass(frozen=True)
class Settings:
    heads: int = 3  # of spectral attention; every three go through the backbone together
    chunks: int = 1  # along the plot
    zoom: int = 1  # small plots are enlarged, as the backbone keeps only every fourth pixel
    views: int = 1  # 2 averages the features of the image and of its half turn
    spectral_steps: int = 20
    tuning_steps: int = 200

    @classmethod
    def of(cls, values: Mapping[str, float]) -> Settings:
        for name, value in values.items():
            if value != int(value) or not 1 <= value <= _LARGEST_SETTING.get(name, 0):
                raise ValueError(f"TriNet cannot have {name} = {value:g}")
        return cls(**{field.name: int(values[field.name]) for field in fields(cls) if field.name in values})

    @property
    def features(self) -> int:
        return FEATURES * math.ceil(self.heads / 3)


class Attention(nn.Module):
    """Learnt, constant weights over `size` things: positive, and summing to one in each head."""

    def __init__(self, size: int, heads: int = 1) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(heads, size))

    def forward(self) -> Tensor:
        return self.logits.softmax(dim=1)

    def entropy(self) -> Tensor:
        return -(self.logits.softmax(dim=1) * self.logits.log_softmax(dim=1)).sum(dim=1).mean()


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
        self.contrast = nn.BatchNorm2d(settings.heads, affine=False, momentum=None)
        self.backbone = Backbone()
        self.norm = nn.BatchNorm2d(settings.features, momentum=None)

    def forward(self, images: Tensor, flights: Tensor, zoom: int) -> Tensor:
        """From (images, channels, width, length), and each image's flight, to (images, chunks, features)."""
        standard = ((images - self.centre[flights]) / self.spread[flights]).nan_to_num_(0)
        mixed = self.spectral() @ standard.clamp_(-_FARTHEST_PIXEL, _FARTHEST_PIXEL).flatten(2)
        mixed = self.contrast(mixed.unflatten(2, images.shape[2:]))
        if zoom > 1:
            mixed = functional.interpolate(mixed, scale_factor=zoom, mode="bicubic")
        # An incomplete last group of three is filled up with the first heads.
        groups = torch.arange(self.settings.features // FEATURES * 3).remainder(self.settings.heads).view(-1, 3)
        maps = self.norm(torch.cat([self.backbone(mixed[:, group]) for group in groups], dim=1)).relu()
        has_data = functional.interpolate(images[:, :1].isfinite().float(), maps.shape[2:], mode="nearest-exact")
        chunks = [
            (part * weight).sum(dim=(2, 3)) / weight.sum(dim=(2, 3)).clamp(min=1)
            for part, weight in zip(
                *(one.tensor_split(self.settings.chunks, 3) for one in (maps, has_data)), strict=True
            )
        ]
        return torch.stack(chunks, dim=1)


class Regressor(nn.Module):
    """Chunk attention, the feature selector, the LSTM, time attention and the head."""

    def __init__(self, flights: int, settings: Settings) -> None:
        super().__init__()
        self.chunks = Attention(settings.chunks)
        # Not in the paper: features arrive standardised flight by flight, and this is that step's learnt gain.
        self.gain = nn.Parameter(torch.ones(flights, settings.features))
        self.selector = nn.Linear(settings.features, SELECTED)
        self.lstm = nn.LSTM(SELECTED, MEMORY, LSTM_LAYERS, batch_first=True, dropout=_DROPOUT)
        self.time = Attention(flights)
        self.first = nn.Linear(MEMORY, HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1)

    def forward(self, features: Tensor) -> Tensor:
        """From (plots, flights, chunks, features) to each plot's standardised score."""
        selected = self.selector((self.chunks() @ features).squeeze(2) * self.gain).relu()
        values: Tensor = (self.time() @ self.lstm(selected)[0].relu()).squeeze(1)
        for layer in (self.first, self.second):
            values = functional.dropout(layer(values).relu(), _DROPOUT, self.training)
        scores: Tensor = self.output(values)
        return scores.squeeze(1)
