"""The lodging network of Varela, Pederson and Leakey (Remote Sensing 14, 733, 2022). With one flight it is 2D."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

FILTERS = 32
_LONGEST_KERNEL = 3  # flights
_DENSE = 16
_DROPOUT = 0.5


class Cnn(nn.Module):
    """Three convolutions, shared by a head for whether a plot is affected and a head for how badly."""

    def __init__(self, flights: int, bands: int) -> None:
        super().__init__()
        self._depth = min(flights, _LONGEST_KERNEL)
        self.convolutions = nn.ModuleList(
            nn.Conv3d(inputs, FILTERS, (self._depth, 3, 3), padding=(0, 1, 1)) for inputs in (bands, FILTERS, FILTERS)
        )
        self.norm = nn.BatchNorm3d(FILTERS)
        pooled = FILTERS * math.ceil(flights / 2)
        self.detection = nn.Linear(pooled, 1)
        self.severity = nn.Sequential(nn.Linear(pooled, _DENSE), nn.ReLU(), nn.Linear(_DENSE, 1))

    def maps(self, images: Tensor) -> Tensor:
        """From (plots, flights, bands, width, length) to the last feature maps, a quarter of the size."""
        maps = images.transpose(1, 2).contiguous(memory_format=torch.channels_last_3d)
        same_length = (0, 0, 0, 0, (self._depth - 1) // 2, self._depth // 2)
        first, second, third = self.convolutions
        maps = self.norm(functional.max_pool3d(first(functional.pad(maps, same_length)), (1, 2, 2))).relu()
        maps = functional.max_pool3d(second(functional.pad(maps, same_length)), (1, 2, 2)).relu()
        maps = third(functional.pad(maps, same_length)).relu()
        return torch.stack([pair.amax(dim=2) for pair in maps.split(2, dim=2)], dim=2).flatten(1, 2)

    def heads(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The log odds that each plot is affected, from its worst spot; and its severity, from its average."""
        average = functional.dropout(maps, _DROPOUT, self.training).mean(dim=(2, 3))
        return self.detection(maps.amax(dim=(2, 3))).squeeze(1), self.severity(average).squeeze(1)
