"""Training the BLSTM. The loss is on each plot's mean over its patches, as only whole plots have scores."""

from __future__ import annotations

import copy
import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ...feedback import Feedback
from .backbone import FEATURES
from .blstm import Blstm

# As published.
EPOCHS = 50
_RATE, _DECAY = 1e-3, 1e-6

_BATCH = 16  # plots
_BATCHES = 25  # in an epoch, however many plots there are
_PATIENCE = 5  # epochs
_FLIGHT_DROPOUT = 0.05
_BACKBONE_NOISE = 0.3  # as large as those features themselves
_AVERAGING = 0.98  # the weights that are kept are a running average, which is steadier than the last step's


def train_blstm(
    network: Blstm, sequences: Tensor, target: Tensor, watched: np.ndarray, epochs: int, feedback: Feedback
) -> list[tuple[int, float, float]]:
    """Keeps the epoch that did best on the watched plots, or the last if there are none. Returns the losses."""
    inputs, wanted, flights = sequences[~watched], target[~watched], sequences.shape[2]
    optimiser = torch.optim.RMSprop(network.parameters(), _RATE, alpha=0.9)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 / (1 + _DECAY * step))
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGING)).eval()
    losses: list[tuple[int, float, float]] = []
    best, best_epoch, kept = math.inf, 0, network.state_dict()
    network.train()
    for epoch in range(epochs):
        recent = []
        for plots in torch.randint(len(inputs), (_BATCHES, _BATCH)):
            batch = inputs[plots]
            batch[..., :FEATURES] += _BACKBONE_NOISE * torch.randn(_BATCH, 1, flights, FEATURES)
            flown = torch.rand(_BATCH, 1, flights, 1) > _FLIGHT_DROPOUT * (flights > 2)
            loss = functional.mse_loss(network(batch * flown).mean(dim=1), wanted[plots])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            average.update_parameters(network)
            recent.append(loss.item())
        with torch.no_grad():
            given = average(sequences[watched]).mean(dim=1) if watched.any() else None
            unseen = math.nan if given is None else functional.mse_loss(given, target[watched]).item()
        losses.append((schedule.last_epoch, float(np.mean(recent)), unseen))
        if given is None or unseen < best:
            best, best_epoch, kept = unseen, epoch, copy.deepcopy(average.module.state_dict())
        if epoch - best_epoch >= _PATIENCE:
            break
        feedback.progress((epoch + 1) / epochs)
    network.load_state_dict(kept)
    network.eval()
    return losses
