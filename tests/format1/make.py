"""How the files of this folder were made: `python -m format1.make`, with tests/ on the path.

They stand for users' files of format 1, so do not make them again. A new format gets a new folder.

numbers.safetensors is a whole model file. labels.safetensors has the two members that are built on ResNet-34, less
their large tensors, which `scene.completed` makes up.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.architectures.backbone import Backbone
from plotscore.core.models.ensemble import Ensemble, Part
from plotscore.core.models.fitting import Fit
from plotscore.core.models.predictor import predictor_type

from .scene import HERE, completed, made_up_weights, write_trial

_CNN = {"width": 8, "length": 16, "steps": 40}
NUMBERS = {"Baseline": {}, "Relevance": {}, "Similarity": {}, "3D-CNN": _CNN, "2D-CNN": _CNN}
LABELS = {"Baseline": {}, "TriNet": {"spectral_steps": 2, "tuning_steps": 5}, "BLSTM": {"epochs": 3}}
_LARGE = 1000  # values


def train(plots, imagery, target, members, path):
    def fit(lesson, feedback):
        learnt = {
            name: predictor_type(name).learn(replace(lesson, settings=own), feedback) for name, own in members.items()
        }
        parts = [Part(name, 1 / len(learnt), one.flights or [0, 1], one.predictor) for name, one in learnt.items()]
        return Fit(Ensemble(parts), [one.features for one in learnt.values()], {})

    backbone = {name: torch.tensor(made_up_weights(name, one.shape)) for name, one in Backbone().state_dict().items()}
    with (
        patch("plotscore.core.jobs.train_model.recipe_for", return_value=fit),
        patch("plotscore.core.models.architectures.trinet_predictor.pretrained_weights", return_value=backbone),
        patch("plotscore.core.models.architectures.blstm_predictor.pretrained_weights", return_value=backbone),
    ):
        train_model(plots, imagery, target, path, unreplicated=True)
    with safe_open(path, "numpy") as file:
        return load_file(path), file.metadata()


def main(folder):
    plots, imagery = write_trial(folder), Imagery(folder / "flights.csv")
    numbers, labels = HERE / "numbers.safetensors", HERE / "labels.safetensors"

    tensors, metadata = train(plots, imagery, "disease", NUMBERS, folder / numbers.name)
    halved = {name: one.astype(np.float16) if one.size > _LARGE else one for name, one in tensors.items()}
    save_file(halved, numbers, metadata)

    tensors, metadata = train(plots, imagery, "sick", LABELS, folder / labels.name)
    large = {name: one.shape for name, one in tensors.items() if "backbone" in name or one.size > _LARGE}
    small = {name: one for name, one in tensors.items() if name not in large}
    save_file(small, labels, {**metadata, "left out": json.dumps(large)})

    models = {"disease": numbers, "sick": completed(labels, folder / labels.name)}
    tables = [score_plots(plots, imagery, path, name).table.drop(columns="flag") for name, path in models.items()]
    pd.concat(tables, axis=1).to_csv(HERE / "scores.csv", index=False, float_format="%.5f")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
