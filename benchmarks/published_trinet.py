"""TriNet trained and run as its paper says, end to end on whole images: the peer for our training and scoring.

Run on its own, it trains both ways to the end on the small simulated trial, and tests both on the same fold.
"""

from __future__ import annotations

import copy
import math
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import torch
from sklearn.metrics import r2_score
from torch import Tensor, nn

from plotscore.core.choices import ALL_BANDS
from plotscore.core.feedback import LOG
from plotscore.core.imagery.lesson import read_lesson
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.demo_trial import demo_trial
from plotscore.core.models.architectures.backbone import pretrained_weights
from plotscore.core.models.architectures.trinet import Encoder, Regressor, Settings
from plotscore.core.models.fitting import recipe_for
from plotscore.core.models.validation import held_out_folds

EPOCHS, BATCH = 200, 16
TRAINING_SHARE = 0.8


class Published(nn.Module):
    def __init__(self, flights: int, channels: int) -> None:
        super().__init__()
        settings = Settings(shortcut=0)
        self.encoder = Encoder(flights, channels, settings)
        self.encoder.backbone.load_state_dict(pretrained_weights(None, LOG))
        self.encoder.backbone.forward = self.encoder.backbone.maps  # the whole batch at once
        self.regressor = Regressor(flights, settings.features(channels), settings)
        self.regressor.gain.requires_grad_(False)
        self.optimiser = torch.optim.Adam(self.parameters(), 0.01, weight_decay=1e-4)

    def forward(self, images: Tensor) -> Tensor:
        flights = torch.arange(images.shape[1]).repeat(len(images))
        return self.regressor(self.encoder(images.flatten(0, 1), flights, 1).unflatten(0, images.shape[:2]))

    def step(self, images: Tensor, scores: Tensor) -> None:
        penalties = 0.001 * self.regressor.selector.weight.abs().sum() + 0.00063 * self.regressor.time.entropy()
        self.optimiser.zero_grad()
        (nn.functional.mse_loss(self.train()(images), scores) + penalties).backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self.optimiser.step()

    @torch.no_grad()
    def predict(self, images: Tensor) -> Tensor:
        """With the batch's own statistics, as published."""
        self.regressor.eval()
        return self(images)


def estimated_seconds(scored: int, plots: int, shape: tuple[int, ...]) -> tuple[float, float]:
    """For training and for scoring, scaled up from a few batches of images of this shape."""
    network, images, seconds = Published(*shape[:2]), torch.randn(BATCH, *shape), []
    for work in (lambda: network.step(images, torch.zeros(BATCH)), lambda: network.predict(images)):
        work()
        start = time.perf_counter()
        for _ in range(3):
            work()
        seconds.append((time.perf_counter() - start) / 3 / BATCH)
    return EPOCHS * scored * (TRAINING_SHARE * seconds[0] + (1 - TRAINING_SHARE) * seconds[1]), plots * seconds[1]


def main(folder: Path) -> None:
    trial = demo_trial(folder)
    options = {"group": "genotype", "features": ALL_BANDS}
    lesson = read_lesson(gpd.read_file(trial.plots), Imagery(trial.flights), "rust", **options).lesson
    test, check, *_ = held_out_folds(lesson.groups)
    start, season = time.process_time(), lesson.season
    fit = recipe_for("TriNet", lesson, LOG)(lesson.without(test), LOG)
    ours = fit.ensemble.predict(fit.features)[lesson.positions[test]]
    print(f"Ours: R² {r2_score(lesson.scores[test], ours):.3f} in {time.process_time() - start:.0f} CPU s", flush=True)

    start, taught = time.process_time(), np.flatnonzero(~test & ~check)
    torch.manual_seed(1)
    images = torch.tensor(np.stack([season.channels(season.images[one]) for one in lesson.positions]))
    images = (images - images[taught].mean((0, 3, 4), keepdim=True)) / images[taught].std((0, 3, 4), keepdim=True)
    scores, network = torch.tensor(lesson.scores, dtype=torch.float32), Published(*season.shape)
    schedule, best, kept = torch.optim.lr_scheduler.StepLR(network.optimiser, 30, 0.1), math.inf, {}
    for _ in range(EPOCHS):
        for batch in torch.tensor(taught)[torch.randperm(len(taught))].split(BATCH):
            network.step(images[batch], scores[batch])
        schedule.step()
        if (error := nn.functional.mse_loss(network.predict(images[check]), scores[check])) < best:
            best, kept = error, copy.deepcopy(network.state_dict())
    network.load_state_dict(kept)
    r2 = r2_score(lesson.scores[test], network.predict(images[test]))
    print(f"As published: R² {r2:.3f} in {time.process_time() - start:.0f} CPU s, both on {test.sum()} plots")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
