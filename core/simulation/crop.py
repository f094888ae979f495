"""What is true of each simulated plot, and what people in the field write down about it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .noise import Pattern, sigmoid
from .scenario import DROUGHT_STARTS, RUST_SCORED, STORM, Scenario

_BLOCKS = 4


def sow(scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    """One row per plot, row by row, with its place in the design and all its true properties."""
    count = scenario.rows * scenario.cols
    row, col = np.divmod(np.arange(count), scenario.cols)
    block = col * _BLOCKS // scenario.cols
    line = np.zeros(count, int)
    for number in range(_BLOCKS):
        line[block == number] = rng.permutation(np.count_nonzero(block == number))
    across, along = (col + 0.5) * scenario.pitch[0], (row + 0.5) * scenario.pitch[1]
    blocks = np.tile(np.arange(_BLOCKS), (line.max() + 1, 1))
    dry = np.isin(rng.permuted(blocks, axis=1)[line, block] if scenario.scattered_drought else block, (1, 2))

    def of_line(sd: float = 1.0) -> np.ndarray:
        return rng.normal(0, sd, line.max() + 1)[line]

    def of_plot(sd: float = 1.0) -> np.ndarray:
        return rng.normal(0, sd, count)

    def of_field(metres: float) -> np.ndarray:
        return Pattern(rng, metres)(across, along)

    def drill_error(line_of_travel: np.ndarray, sd: float, room: float) -> np.ndarray:
        shared = rng.normal(0, sd, line_of_travel.max() + 1)[line_of_travel]
        return np.asarray(((shared + of_plot(sd)) / np.sqrt(2)).clip(-room / 2, room / 2))

    fertility = of_field(12)
    stress = dry * sigmoid(0.3 + of_line(0.7) - 0.4 * fertility + of_plot(0.3))
    rust = sigmoid(-0.5 + of_line(1.4) + 0.45 * of_field(9) - 0.5 * dry + of_plot(0.35))
    height = 0.85 + of_line(0.08) + 0.03 * fertility - 0.16 * stress + of_plot(0.02)
    strain = of_line(0.9) + 7 * (height - 0.85) + 0.7 * of_field(10) + of_plot(0.4)
    lodged_share = (0.45 * strain).clip(0, 0.98) * (strain > 0.2)
    empty = rng.random(count) < scenario.empty_share
    return pd.DataFrame(
        {
            "plot_id": 1001 + row * scenario.cols + np.where(row % 2, scenario.cols - 1 - col, col),
            "row": row + 1,
            "col": col + 1,
            "genotype": [f"Line {number + 1:03d}" for number in line],
            "block": block + 1,
            "treatment": np.where(dry, "WD", "WW"),
            "across": across,
            "along": along,
            "across_error": drill_error(col, scenario.sowing_error, scenario.gap),
            "along_error": drill_error(row, 2 * scenario.sowing_error, scenario.alley),
            "empty": empty,
            "vigour": of_line(0.6) + 0.5 * fertility + of_plot(0.4),
            "paleness": of_line() - 0.3 * fertility + of_plot(0.2),
            "waxiness": of_line(),
            "erectness": of_line(),
            "ripening_day": 119 + of_line(4) + fertility - 9 * stress + of_plot(1),
            "stress": stress,
            "rust": rust,
            "height": height * ~empty,
            "lodged_share": lodged_share * ~empty,
            "lodging_severity": np.digitize(strain + of_plot(0.4), (0.8, 1.5)) + 1,
            "yield": (8 + of_line(0.5) + 0.4 * fertility) * (1 - 0.3 * stress - 0.3 * rust - 0.15 * lodged_share),
        }
    )


def state_on(day: int, plots: pd.DataFrame) -> dict[str, np.ndarray]:
    """How each plot stands on a day after sowing."""
    plot = {name: plots[name].to_numpy(float) for name in plots.select_dtypes(["number", "bool"])}
    stress = plot["stress"] * np.clip((day - DROUGHT_STARTS) / 30, 0, 1)
    # Stems that were only bent begin to rise again.
    recovery = np.exp(-max(day - STORM - 3, 0) / (15 * plot["lodging_severity"] ** 2))
    state = {
        "growth": sigmoid((day - 36 + 3 * plot["vigour"]) / 7) * (1 - 0.3 * stress) * (1 - plot["empty"]),
        "height": plot["height"] * sigmoid((day - 64 + 2 * plot["vigour"]) / 9),
        "ripeness": sigmoid((day - plot["ripening_day"]) / 5.5),
        "paleness": plot["paleness"] + 1.5 * stress,
        "rust": sigmoid(np.log(plot["rust"] / (1 - plot["rust"])) + 0.11 * (day - RUST_SCORED)),
        "lodged_share": plot["lodged_share"] * (day >= STORM),
        "lean": np.radians(30 * plot["lodging_severity"] - 12) * recovery,
    }
    kept = ("across_error", "along_error", "waxiness", "erectness")
    return {name: values.astype(np.float32) for name, values in (state | {name: plot[name] for name in kept}).items()}


def truth(plots: pd.DataFrame) -> pd.DataFrame:
    """The traits without any error of observation."""
    lodged_pct = 100 * plots["lodged_share"]
    traits = pd.DataFrame(
        {
            "rust": 1 + 8 * plots["rust"],
            "lodged_pct": lodged_pct,
            "lodging": lodged_pct * plots["lodging_severity"] / 3,
            "stress": plots["stress"],
            "height": plots["height"],
            "maturity": plots["ripening_day"],
            "yield": plots["yield"],
        }
    )
    return traits.mask(plots["empty"])


def observe(plots: pd.DataFrame, scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    """The field book's traits. Two scorers share the rows; one is harsher and less steady than the other."""
    true, count = truth(plots), len(plots)
    second_scorer = (plots["row"] % 2 == 0).to_numpy()
    rust_error = np.where(second_scorer, rng.normal(0.3, 0.7, count), rng.normal(-0.2, 0.5, count))
    seen = pd.DataFrame(
        {
            "rust": (true["rust"] + rust_error).round().clip(1, 9),
            "lodging": ((true["lodging"] * rng.normal(1, 0.15, count) / 5).round() * 5).clip(0, 100),
            "height": (true["height"] + rng.normal(0, 0.025, count)).round(2),
            "maturity": (true["maturity"] + rng.normal(0, 1, count)).round(),
            "yield": (true["yield"] + rng.normal(0, 0.3, count)).round(2),
        }
    )
    seen.loc[rng.random(count) < scenario.unscored_share, ["rust", "lodging"]] = np.nan
    return seen.assign(scorer=np.where(second_scorer, "B", "A"))
