"""The lodging paper's comparison of 2D with 3D, and a check of Grad-CAM, on a simulated storm of that paper's size."""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import geopandas as gpd

from plotscore.core.choices import FEATURE_SETS, WITH_HEIGHT
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.explain_model import explain_model
from plotscore.core.jobs.train_model import train_model
from plotscore.core.simulation.scenario import Scenario
from plotscore.core.simulation.trial import write_trial
from trials import lodged_and_standing

# 1,118 plots of 48 x 48 pixels, five days before the storm and three days after it.
STORM = Scenario(26, 43, 2.4, 2.4, 0.05, (96, 104), unscored_share=0, empty_share=0)
SEED = 7


def main(folder: Path, architectures: list[str]) -> None:
    write_trial(folder, STORM, SEED)
    plots, imagery, model = (
        gpd.read_file(folder / "plots.gpkg"),
        Imagery(folder / "flights.csv"),
        folder / "m.safetensors",
    )
    print(f"Lodged: {(plots.lodging > 0).mean():.0%} of {len(plots)} plots")
    for architecture in architectures:
        for features in FEATURE_SETS:
            start = time.monotonic()
            result = train_model(
                plots, imagery, "lodging", model, None, "genotype", False, architecture, features=features
            )
            names = ("accuracy", "precision", "recall", "f1", "auc", "severity_r2", "severity_mae", "severity_rmse")
            figures = ", ".join(f"{name} {result.measures[name]:.3f}" for name in names)
            print(f"{architecture}, {features}: {figures}; {time.monotonic() - start:.0f} s", flush=True)
            if features == WITH_HEIGHT:
                explain_model(plots, imagery, model, folder / "map.tif", folder / "map.html")
                lodged, standing = lodged_and_standing(folder, folder / "map.tif").T
                print(
                    f"  Grad-CAM in {len(lodged)} partly lodged plots: {lodged.mean():.1f} where lodged and "
                    f"{standing.mean():.1f} where standing; higher in {(lodged > standing).mean():.0%} of them"
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1:] or ["3D-CNN", "2D-CNN"])
