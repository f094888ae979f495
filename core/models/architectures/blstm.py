"""The drought network of Li et al. (PE&RS, July 2018): a bidirectional LSTM on a patch's features through time."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

MEMORY = 32
_DROPOUT = 0.5
_INITIAL_SD = 0.05


class Blstm(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, MEMORY, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * MEMORY, 1)
        with torch.no_grad():
            for name, weights in self.named_parameters():
                nn.init.normal_(weights, std=_INITIAL_SD if "weight" in name else 0)
                if "bias_ih" in name:
                    weights[MEMORY : 2 * MEMORY] = 1  # the forget gate

    def forward(self, sequences: Tensor) -> Tensor:
        """From (plots, patches, flights, features) to one number for each patch."""
        last_each_way = self.lstm(sequences.flatten(0, 1))[1][0].transpose(0, 1).flatten(1)
        results: Tensor = self.output(functional.dropout(last_each_way, _DROPOUT, self.training))
        return results.view(sequences.shape[:2])
