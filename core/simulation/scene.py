"""What a camera and a surface model see of the simulated field on one day."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .crop import state_on
from .noise import Pattern, level_exceeded_by, sigmoid
from .scenario import Scenario

BANDS = ("blue", "green", "red", "rededge", "nir")
_ROW_SPACING = 0.2
_SAMPLE_STEPS = (np.arange(32) + 0.5) / 32 - 0.5  # across a plot


def _spectrum(*values: float) -> np.ndarray:
    return np.array(values, np.float32)[:, None, None]


_SOIL = _spectrum(0.075, 0.105, 0.135, 0.17, 0.22)
_LEAF = _spectrum(0.026, 0.062, 0.030, 0.19, 0.50)
_STRAW = _spectrum(0.085, 0.150, 0.190, 0.27, 0.34)
_RUSTED = _spectrum(0.040, 0.105, 0.088, 0.23, 0.39)
_WEED = _spectrum(0.030, 0.085, 0.040, 0.23, 0.46)
# Relative change for one standard deviation of a trait. A pale line looks much like a lightly rusted one.
_PALE = _spectrum(0.05, 0.12, 0.15, 0.07, -0.01)
_WAXY = _spectrum(0.14, 0.06, 0.10, 0.01, 0.0)
_ERECT = _spectrum(-0.05, -0.05, -0.05, -0.05, -0.06)
_LODGED = _spectrum(0.55, 0.45, 0.5, 0.3, 0.15)


class Ground:
    """The patterns that persist through the season."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.soil = Pattern(rng, 6)
        self.clods = Pattern(rng, 0.12)
        self.terrain = Pattern(rng, 60)
        self.stand = Pattern(rng, 0.35)
        self.edges = Pattern(rng, 0.25)
        self.weeds = Pattern(rng, 0.45)
        self.rust_foci = Pattern(rng, 0.7)
        self.lodging = Pattern(rng, 0.9, 1.6)
        self.streaks = Pattern(rng, 0.08, 0.6)


@dataclass(frozen=True)
class _Canopy:
    """The crop at each pixel."""

    plot: dict[str, np.ndarray]
    cover: np.ndarray
    lean: np.ndarray  # radians from upright
    weeds: np.ndarray


class Scene:
    """One flight, with its own light, soil wetness, and errors of position and elevation."""

    def __init__(
        self, scenario: Scenario, plots: pd.DataFrame, ground: Ground, day: int, rng: np.random.Generator
    ) -> None:
        self.scenario, self.ground, self.day = scenario, ground, day
        self._plots = state_on(day, plots)
        self._plots["lodged_above"] = self._lodging_levels(plots)
        self.offset = rng.normal(0, scenario.flight_offset, 2)
        self._gain = _spectrum(*(rng.normal(1, 0.08) * rng.normal(1, 0.025, len(BANDS))))
        self._soil_brightness = rng.uniform(0.7, 1.15)
        self._clouds, self._cloudiness = Pattern(rng, 18), rng.uniform(0.02, 0.08)
        self._leaves = Pattern(rng, 0.09)
        self._dome, self._roughness = Pattern(rng, 50), Pattern(rng, 0.4)
        self._elevation = 182 + rng.normal(0, 0.7)
        self._tilt = rng.normal(0, 0.002, 2).tolist()

    def reflectance(self, across: np.ndarray, along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        ground, canopy = self.ground, self._canopy(across, along)
        plot, leaves = canopy.plot, self._leaves(across, along)
        rust = plot["rust"] * (1 + 0.9 * (1 - plot["rust"]) * (ground.rust_foci(across, along) + 0.5 * leaves))
        crop = _LEAF * (1 + _PALE * plot["paleness"] + _WAXY * plot["waxiness"])
        crop += (_RUSTED - crop) * 0.6 * rust.clip(0, 1)
        crop += (_STRAW - crop) * plot["ripeness"]
        flat = np.sin(canopy.lean)
        texture = 0.16 * (leaves * (1 - flat) + ground.streaks(across, along) * flat)
        crop *= 1 + _ERECT * plot["erectness"] + _LODGED * flat + texture
        shade = 1 - 0.45 * plot["height"] * (1 - 0.6 * canopy.cover)
        soil_texture = 1 + 0.07 * ground.soil(across, along) + 0.08 * ground.clods(across, along)
        light = _SOIL * (self._soil_brightness * soil_texture * shade)
        light += (_WEED * (1 + 0.15 * leaves) - light) * canopy.weeds
        light += (crop - light) * canopy.cover
        light *= self._gain * (1 + self._cloudiness * self._clouds(across, along))
        return np.asarray(light + (0.001 + 0.025 * light) * rng.standard_normal(light.shape, np.float32))

    def surface(self, across: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Elevation in metres, before the smoothing that photogrammetry brings."""
        canopy = self._canopy(across, along)
        crop = canopy.plot["height"] * np.cos(canopy.lean).clip(0.15) * (1.3 * canopy.cover).clip(0, 1)
        terrain = 0.25 * self.ground.terrain(across, along) + 0.006 * across
        error = self._tilt[0] * across + self._tilt[1] * along + 0.02 * self._dome(across, along)
        noise = (0.012 + 0.03 * crop) * self._roughness(across, along)
        return np.asarray(self._elevation + terrain + error + noise + np.maximum(crop, 0.15 * canopy.weeds))

    def lean(self, across: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Degrees from upright, and NaN where there is no crop."""
        canopy = self._canopy(across, along)
        return np.where(canopy.cover > 0.5, np.degrees(canopy.lean), np.nan)

    def _lodging_levels(self, plots: pd.DataFrame) -> np.ndarray:
        """For each plot, the level of the lodging pattern that just its lodged share lies above."""
        sideways, lengthways = (steps.ravel() for steps in np.meshgrid(_SAMPLE_STEPS, _SAMPLE_STEPS))
        pattern = self.ground.lodging(
            (plots["across"] + plots["across_error"]).to_numpy()[:, None] + sideways * self.scenario.plot_width,
            (plots["along"] + plots["along_error"]).to_numpy()[:, None] + lengthways * self.scenario.plot_length,
        )
        shares = zip(pattern, self._plots["lodged_share"], strict=True)
        return np.array([np.quantile(values, 1 - share) if share else 99 for values, share in shares], np.float32)

    def _canopy(self, across: np.ndarray, along: np.ndarray) -> _Canopy:
        scenario, ground = self.scenario, self.ground
        pitch_across, pitch_along = scenario.pitch.tolist()
        col = np.floor(across / pitch_across).clip(0, scenario.cols - 1)
        row = np.floor(along / pitch_along).clip(0, scenario.rows - 1)
        number = (row * scenario.cols + col).astype(np.intp)
        plot = {name: values[number] for name, values in self._plots.items()}
        sideways = across - (col + 0.5) * pitch_across - plot["across_error"]
        lengthways = along - (row + 0.5) * pitch_along - plot["along_error"]
        inside = np.minimum(scenario.plot_width / 2 - np.abs(sideways), scenario.plot_length / 2 - np.abs(lengthways))
        # Tall plants lean out over the gaps.
        inside += 0.08 * plot["height"] + 0.025 * ground.edges(across, along)
        spacing = scenario.plot_width / round(scenario.plot_width / _ROW_SPACING)
        on_row = -np.cos((sideways + scenario.plot_width / 2) * (2 * np.pi / spacing))
        density = (
            plot["growth"] * (3.2 + 0.5 * ground.stand(across, along)) * (1 + on_row * (1 - 0.75 * plot["growth"]))
        )
        cover = (1 - np.exp(-density.clip(0))) * sigmoid(inside / (0.3 * scenario.pixel))
        lean = plot["lean"] * sigmoid(8 * (ground.lodging(across, along) - plot["lodged_above"]))
        weeds = sigmoid(7 * (ground.weeds(across, along) - level_exceeded_by(scenario.weed_share))) * min(
            self.day / 60, 0.9
        )
        return _Canopy(plot, cover, lean, weeds)
