"""TriNet's first stage of training: the spectral attention and the batch norm, learnt on random crops.

The gradient comes through a ridge regression on the batch's own features, scored on groups that it leaves out.
That head is at its best from the first step, so the attention settles in tens of steps and not in thousands.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from ...feedback import Feedback
from ..predictor import Lesson
from ..standardise import centre_and_spread
from .trinet import Encoder

_CROP = 64  # pixels a side
_BATCH = 96  # plots
_MOST_FLIGHTS = 6  # in one batch
_NORM_BATCH = 32  # plots
_ATTENTION_RATE = 0.25
_NORM_RATE = 0.02
_PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def train_encoder(encoder: Encoder, lesson: Lesson, random: np.random.Generator, feedback: Feedback) -> None:
    _fix_channel_scales(encoder, lesson)
    crops = _Crops(encoder, lesson, random)
    device = encoder.centre.device
    target = torch.tensor((lesson.scores - lesson.scores.mean()) / (lesson.scores.std() or 1), dtype=torch.float32)
    groups = torch.tensor(lesson.groups)
    with torch.no_grad():
        encoder.spectral.logits.copy_(
            torch.tensor(random.normal(size=encoder.spectral.logits.shape), dtype=torch.float32)
        )
    optimiser = torch.optim.Adam(
        [
            {"params": encoder.spectral.parameters(), "lr": _ATTENTION_RATE},
            {"params": encoder.norm.parameters(), "lr": _NORM_RATE},
        ]
    )
    encoder.train()
    steps, flight_count = encoder.settings.spectral_steps, len(encoder.centre)
    for step in range(steps):
        batch = random.permutation(crops.usable)[:_BATCH]
        images, plots, flights = crops.take(batch, random.permutation(flight_count)[:_MOST_FLIGHTS])
        encoded = encoder(images.to(device), flights.to(device), zoom=1).cpu()
        del images
        loss = _held_out_error(
            _standardised(encoded.flatten(1), plots, flights, len(batch)), target[batch], groups[batch]
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        feedback.progress(0.9 * (step + 1) / steps)
    _fix_batch_norms(encoder, crops)


class _Crops:
    """Random crops of one size, one from each chunk of a plot, flipped at random."""

    def __init__(self, encoder: Encoder, lesson: Lesson, random: np.random.Generator) -> None:
        self._lesson, self._random, self._chunks = lesson, random, encoder.settings.chunks
        self._present = lesson.season.present[lesson.positions]
        sizes = np.array([lesson.season.images[position].shape[2:] for position in lesson.positions])
        sizes //= (1, self._chunks)
        # A few undersized plots sit this stage out, so that they do not shrink the crops of all.
        self._size = np.percentile(sizes, 10, axis=0, method="lower").clip(1, _CROP)
        self.usable = np.flatnonzero((sizes >= self._size).all(axis=1))

    def take(self, batch: np.ndarray, flights: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """The crops that exist, with the place in the batch and the flight of each."""
        season = self._lesson.season
        crops = np.stack([self._crop(season.images[position])[flights] for position in self._lesson.positions[batch]])
        plots, places = np.nonzero(self._present[batch][:, flights])
        return (
            torch.from_numpy(season.channels(crops[plots, places])),
            torch.tensor(plots),
            torch.tensor(flights[places]),
        )

    def _crop(self, image: np.ndarray) -> np.ndarray:
        pieces = []
        for chunk in np.array_split(image, self._chunks, axis=3):
            top, left = self._random.integers(np.array(chunk.shape[2:]) - self._size + 1)
            down, right = self._random.choice((1, -1), 2)
            pieces.append(chunk[..., top : top + self._size[0], left : left + self._size[1]][..., ::down, ::right])
        return np.concatenate(pieces, axis=3)


def _fix_channel_scales(encoder: Encoder, lesson: Lesson) -> None:
    """Each channel's mean and SD on each flight, over the pixels of the training plots."""
    statistics = lesson.season.statistics[lesson.positions]
    centre = centre_and_spread(statistics[..., 0])[0]
    variance = centre_and_spread(statistics[..., 1] ** 2 + (statistics[..., 0] - centre) ** 2)[0]
    encoder.centre.copy_(torch.tensor(centre)[..., None, None])
    encoder.spread.copy_(torch.tensor(np.where(variance > 0, np.sqrt(variance) + 1e-6, 1e9))[..., None, None])


def _standardised(encoded: Tensor, plots: Tensor, flights: Tensor, plot_count: int) -> Tensor:
    """A row per plot of its features on every flight, each standardised over the batch; zero where missing."""
    columns = []
    for flight in flights.unique():
        values = encoded[flights == flight]
        standard = (values - values.mean(dim=0)) / (values.var(dim=0, correction=0) + 1e-8).sqrt()
        columns.append(values.new_zeros(plot_count, values.shape[1]).index_copy(0, plots[flights == flight], standard))
    return torch.cat(columns, dim=1)


def _held_out_error(features: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    """The mean squared error of ridge regression when each group in turn is left out, in closed form."""
    kernel = features @ features.T / features.shape[1] + 1
    same_group = groups[:, None] == groups
    errors = []
    for penalty in _PENALTIES:
        inverse = torch.linalg.inv(kernel + penalty * torch.eye(len(target)))
        errors.append(torch.linalg.solve(inverse * same_group, inverse @ target).square().mean())
    return torch.stack(errors).min()


@torch.no_grad()
def _fix_batch_norms(encoder: Encoder, crops: _Crops) -> None:
    """Recompute the statistics over the training plots and freeze them, so that a score depends on one plot alone."""
    encoder.contrast.reset_running_stats()
    encoder.norm.reset_running_stats()
    device, batches = encoder.centre.device, -(-len(crops.usable) // _NORM_BATCH)
    for first in range(batches):
        images, _, flights = crops.take(crops.usable[first::batches], np.arange(len(encoder.centre)))
        encoder(images.to(device), flights.to(device), encoder.settings.zoom)
    encoder.eval()
