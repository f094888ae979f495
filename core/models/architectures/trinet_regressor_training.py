"""TriNet's second stage of training: everything after the spatial mean, on cached features.

From random weights, three LSTM layers learn the noise of a few hundred plots before they learn the trait. So the
network starts out computing the ridge regression on its features, and is tuned from there with the paper's loss.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from ...feedback import Feedback
from .relevance import fit_relevance
from .trinet import HIDDEN, LSTM_LAYERS, MEMORY, SELECTED, Regressor

# As published.
_SELECTOR_L1 = 0.001
_TIME_ENTROPY = 0.00063
_WEIGHT_DECAY = 0.0001

_RATE = 1e-4
_BATCH = 32
_FLIGHT_DROPOUT = 0.05
_MOST_NOISE = 6.0
_CARRIED_SIZE = 0.1
_OPEN_GATE = 4.0
_CHECKS = 10


def train_regressor(
    regressor: Regressor, features: np.ndarray, target: np.ndarray, groups: np.ndarray, steps: int, feedback: Feedback
) -> tuple[np.ndarray, list[tuple[int, float, float]]]:
    """`features` (plots, flights, chunks, features) and `target` are standardised.

    Returns the regression's predictions for the last inner fold, and the losses.
    """
    inputs, wanted = torch.tensor(features, dtype=torch.float32), torch.tensor(target, dtype=torch.float32)
    fit = fit_relevance(features.mean(axis=2), target, groups, folds=1)
    _start_as_linear(regressor, torch.tensor(fit.coefficients, dtype=torch.float32), inputs)
    # Noise of this size on the features is equivalent to the ridge's penalty, so tuning does not undo that.
    noise = torch.tensor(np.sqrt(fit.penalties / len(target)).clip(max=_MOST_NOISE), dtype=torch.float32)[:, None]

    optimiser = torch.optim.AdamW(regressor.parameters(), _RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    regressor.train()
    errors = []
    for step in range(steps):
        batch, scores = _augmented_batch(inputs, wanted, noise)
        error = nn.functional.mse_loss(regressor(batch), scores)
        errors.append(error.item())
        loss = (
            error
            + _SELECTOR_L1 * (regressor.selector.weight.abs().sum() if regressor.selector else 0)
            + _TIME_ENTROPY * regressor.time.entropy()
        )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(regressor.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        feedback.progress((step + 1) / steps)
    regressor.eval()
    stretches = np.array_split(np.arange(steps), min(steps, _CHECKS))
    return fit.inner, [(int(some[-1]) + 1, float(np.take(errors, some).mean()), np.nan) for some in stretches]


def _augmented_batch(inputs: Tensor, target: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Random plots, with noise added and the odd flight missing."""
    plots = torch.randint(len(target), (_BATCH,))
    batch = inputs[plots]
    flown = torch.rand(*batch.shape[:2], 1, 1) > _FLIGHT_DROPOUT * (batch.shape[1] > 1)
    return (batch + noise * torch.randn_like(batch)) * flown, target[plots]


@torch.no_grad()
def _start_as_linear(regressor: Regressor, coefficients: Tensor, inputs: Tensor) -> None:
    """Make half the units of each layer carry the linear prediction. The others stay random, and free to learn.

    Units come in pairs, for the value and its negative, so that ReLU loses nothing. The value is kept small, where
    the LSTM's tanh is nearly straight.
    """
    by_flight = (inputs.mean(dim=2) * coefficients).sum(dim=2)
    size = by_flight.std(dim=0)
    size = size + 0.05 * size.mean() + 1e-12
    if not regressor.settings.has_time_attention:
        size = size.max().expand_as(size)
    attention = size / size.sum()
    regressor.time.logits.copy_(attention.log())
    gain = coefficients / attention[:, None]
    typical_gain = gain.square().mean().sqrt() + 1e-12
    regressor.gain.copy_(gain / typical_gain)

    def carry(weight: Tensor, bias: Tensor, units: int, source: Tensor) -> None:
        weight[:units], bias[:units] = 0, 0
        weight[:units, : len(source)] = _signs(units)[:, None] * source

    shrink = _CARRIED_SIZE / size.sum()
    source = (typical_gain * shrink).expand(gain.shape[1])
    if regressor.selector:
        carry(regressor.selector.weight, regressor.selector.bias, SELECTED // 2, source)
        source = _signs(SELECTED // 2) / (SELECTED // 4)
    for layer in range(LSTM_LAYERS):
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        weight, recurrent, bias, other_bias = (
            getattr(regressor.lstm, f"{name}_l{layer}").unflatten(0, (4, -1)) for name in names
        )
        for tensor in (weight, recurrent, bias, other_bias):
            tensor[:, : MEMORY // 2] = 0
        # The gates are input, forget, cell and output.
        bias[:, : MEMORY // 2] = torch.tensor([1, -1, 0, 1])[:, None] * _OPEN_GATE
        carry(weight[2], bias[2], MEMORY // 2, source)
        source = _signs(MEMORY // 2) / (MEMORY // 2)
    source = 2 * source
    if regressor.settings.time_concatenation:
        source = torch.kron(attention, nn.functional.pad(source, (0, MEMORY // 2)))
    for hidden in (regressor.first, regressor.second):
        carry(hidden.weight, hidden.bias, HIDDEN // 2, source * _CARRIED_SIZE**-0.5)
        source = _signs(HIDDEN // 2) / (HIDDEN // 4)
    carry(regressor.output.weight, regressor.output.bias, 1, source)
    carried, linear = regressor.eval()(inputs), by_flight.sum(dim=1)
    regressor.output.weight *= (carried @ linear) / (carried @ carried + 1e-12)


def _signs(count: int) -> Tensor:
    return 1.0 - 2 * (torch.arange(count) % 2)
