from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd

from ..choices import DEFAULT_ARCHITECTURE, DEFAULT_DEMO_SIZE
from ..feedback import LOG, Feedback
from ..files import staged_file
from ..imagery.source import Imagery
from .demo_trial import demo_trial
from .score_plots import score_plots
from .train_model import train_model


@dataclass(frozen=True)
class Demo:
    r2: float  # on held-out genotypes of the simulated trial
    model: Path
    report: Path
    scores: Path


def demo(
    folder: Path = Path("plotscore-demo"),
    size: str = DEFAULT_DEMO_SIZE,
    architecture: str = DEFAULT_ARCHITECTURE,
    feedback: Feedback = LOG,
) -> Demo:
    """The main job from start to end: simulate a trial in `folder`, learn its rust, and score every plot."""
    trial = demo_trial(folder, size, feedback=feedback.part(0, 0.05))
    plots, imagery = gpd.read_file(trial.plots), Imagery(trial.flights)
    model, report, scores = (folder / f"demo_{name}" for name in ("rust.safetensors", "report.html", "scores.gpkg"))
    step = feedback.part(0.05, 0.9)
    trained = train_model(plots, imagery, "rust", model, report, "genotype", architecture=architecture, feedback=step)
    with staged_file(scores, feedback) as path:
        plots.join(score_plots(plots, imagery, model, feedback=feedback.part(0.9, 1)).table).to_file(path)
    return Demo(trained.r2, model, report, scores)
