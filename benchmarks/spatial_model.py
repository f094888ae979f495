"""The spatial model against SpATS, against simulated lines of known value, and against the clock.

spatial_model.py [FOLDER of the reference trials], with tests/ on the path
"""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from breeding import breeding_trial
from plotscore.core.feedback import Feedback
from plotscore.core.jobs.analyse_trial import analyse_trial
from plotscore.core.trial.mixed_model import MixedModel
from plotscore.core.trial.surface import indicators, slopes, smooth_terms

H2_OF_SPATS = {"gilmour_serpentine": 0.760, "stroup_nin": 0.421}
DESIGNS = {
    "40 lines × 3": {},
    "24 lines × 2": {"rows": 6, "cols": 8, "replicates": 2},
    "170 lines × 1, with 40 check plots": {"rows": 15, "cols": 14, "replicates": 1, "checks": 40},
}
QUIET = Feedback(lambda kind, value: None)


def lines_of(plots: pd.DataFrame, report: Path | None = None) -> pd.DataFrame:
    result = analyse_trial(plots, ["yield"], "genotype", "row", "col", report, feedback=QUIET)
    return pd.DataFrame(result.lines).set_index("genotype").assign(verdict=result.verdict)


def uncentred(plots: pd.DataFrame) -> pd.DataFrame:
    """BLUEs and their errors with the random terms at zero, and not at their average over the plots."""
    rows, cols = plots[["row", "col"]].to_numpy(float).T
    smooth = smooth_terms(rows, cols, *(math.ceil(plots[name].nunique() / 2) for name in ("row", "col")))
    fixed, (lines, names) = slopes(rows, cols), pd.factorize(plots["genotype"])
    terms = [*smooth, indicators(rows), indicators(cols)]
    model = MixedModel(plots["yield"].to_numpy(float), lines, fixed - fixed.mean(axis=0), terms)
    fit = model.fit(random_lines=False)[0]
    return pd.DataFrame({"blue": fit.lines, "blue_se": model.errors(fit, np.zeros(len(names)))}, names)


def against_spats(folder: Path) -> None:
    for name, h2 in H2_OF_SPATS.items():
        plots = pd.read_csv(folder / f"{name}.csv").rename(columns={"gen": "genotype"})
        ours, theirs = lines_of(plots), pd.read_csv(folder / f"{name}_spats.csv", index_col="genotype")
        agreement = ", ".join(f"{one} r {ours[one].corr(theirs[one]):.5f}" for one in ("blue", "blup"))
        print(f"{name}: h2 {ours['h2'].iloc[0]:.3f} against {h2:.3f}, {agreement}")
        for title, lines in {"SpATS": theirs, "average plot": ours, "uncentred": uncentred(plots)}.items():
            errors = f"SE {lines['blue_se'].mean():.3g} (r {lines['blue_se'].corr(theirs['blue_se']):.3f})"
            print(f"  {title}: mean BLUE {lines['blue'].mean():.4g}, {errors}")


def against_truth(repeats: int = 30) -> None:
    for title, design in DESIGNS.items():
        figures = []
        for seed in range(repeats):
            plots = breeding_trial(**design, seed=seed)
            lines, truth = lines_of(plots), plots.groupby("genotype")["truth"].first()
            alike = lines_of(plots.assign(**{"yield": plots["yield"] - plots["truth"]}))
            figures.append(
                {
                    **{f"r of {name}": lines[name].corr(truth) for name in ("raw_mean", "blue", "blup")},
                    "within 2 SE": ((lines["blue"] - truth).abs() / lines["blue_se"] < 2).mean(),
                    "confident of equal lines": "with confidence" in alike["verdict"].iloc[0],
                }
            )
        print(f"{title}: {pd.DataFrame(figures).mean().round(2).to_dict()}")


def against_the_clock() -> None:
    for rows, cols in ((40, 50), (100, 20), (100, 100)):
        with tempfile.TemporaryDirectory() as folder:
            plots, start = breeding_trial(rows, cols, 2), time.process_time()
            lines_of(plots, Path(folder, "report.html"))
            print(f"{rows} × {cols} plots, with the report: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        against_spats(Path(sys.argv[1]))
    against_truth()
    against_the_clock()
