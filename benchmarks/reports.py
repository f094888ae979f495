"""The time and size of a training report on made-up statistics of many plots, and the coverage of its intervals."""

import time
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from plotscore.core.models import card
from plotscore.core.models.measures import performance
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.training import Trained, Validated
from plotscore.core.plots.outlines import Outline
from plotscore.core.reports.comparison import Comparison
from plotscore.core.reports.training import training_report

TRAIT = card.Trait("lodging", 0, 100, unaffected=0)  # two stages, which have the most figures


def report_of(count: int, flights: int = 15) -> tuple[str, float]:
    """The page, and the CPU seconds that it took."""
    random, plots = np.random.default_rng(0), np.arange(count)
    statistics = random.normal(size=(count, flights, 19, 5)).astype(np.float32)
    scores = (20 * statistics[:, 0, 0].sum(axis=1, dtype=float)).clip(0, 100)

    def validated(noise: float) -> Validated:
        raw = scores + random.normal(0, noise, count)
        table = pd.DataFrame({"score": raw, "lo": raw - 16, "hi": raw + 16, "chance": (raw / 20).clip(0, 1)})
        return Validated(raw, table, performance(TRAIT, scores, raw, table["chance"].to_numpy()), raw[:, None])

    model, baseline = validated(10), validated(12)
    inputs = card.Inputs(["red"], [], 0.02, 0, 1, [card.TrainingFlight(None, None, 0.02, True, {}, False, 1)] * flights)
    validation = card.Validation("whole groups", count, count // 2, 5, model.performance, baseline.performance)
    made = card.Card(TRAIT, "Auto", inputs, [], card.Calibration(16, [], []), card.Sensitivity(0, 0, 0), validation, 1)
    stand_in: Any = SimpleNamespace(card=made, ensemble=SimpleNamespace(parts=[]), statistics=statistics)
    row, col = np.divmod(plots, round(count**0.5))
    outlines = [Outline(one, None, np.ones(2)) for one in shapely.box(col, row, col + 0.8, row + 0.8)]
    trained, start = Trained(stand_in, model, baseline, model.scores, {}), time.process_time()
    html = training_report(
        trained, Lesson(stand_in, plots, scores, plots // 2, TRAIT), outlines, np.full(len(outlines), "")
    )
    return html, time.process_time() - start


def coverage_of_r2(lines: int, repeats: int = 200) -> float:
    """How often the 90% interval holds the true R² of 0.6, with three plots a line whose errors are partly shared."""
    random, groups, inside = np.random.default_rng(0), np.arange(lines).repeat(3), 0
    for _ in range(repeats):
        predicted, error = (random.normal(size=lines)[groups] + random.normal(size=len(groups)) for _ in range(2))
        observed = predicted + error * (0.4 / 0.6) ** 0.5
        plain = Comparison(card.Trait("", -99, 99), observed, predicted, groups, np.full(len(groups), ""))
        low, high = plain.figures["r2"].interval
        inside += low <= 0.6 <= high
    return inside / repeats


if __name__ == "__main__":
    for count in (300, 1000, 10_000):
        html, seconds = report_of(count)
        print(f"{count} plots: {seconds:.1f} CPU seconds, {len(html) / 1000:.0f} kB")
    for lines in (12, 60):
        print(f"{lines} lines: the interval holds the true R² {coverage_of_r2(lines):.0%} of the time")
