"""Limits on input, set well above real use. docs/limits.md lists them."""

from __future__ import annotations

from .errors import PlotScoreError

PLOTS = 200_000
FLIGHTS = 400
PLANNED_FLIGHTS = 60
RASTER_FILES = 5_000
PLOT_PIXELS = 50_000_000
INDEX_RASTER_PIXELS = 50_000_000_000
MAP_PIXELS = 5_000_000_000
CANOPY_PIXELS = 200_000_000
FORMULA_CHARACTERS = 500
TABLE_BYTES = 20_000_000
MODEL_BYTES = 500_000_000
TRAINING_IMAGE_BYTES = 20_000_000_000
TRIAL_PLOTS = 30_000
TRIAL_LEVELS = 2_000
ANALYSES = 10_000


def refuse_beyond(count: float, limit: int, what: str, remedy: str = "") -> None:
    if count > limit:
        raise PlotScoreError(f"Too many {what}: {count:,.0f}, where the limit is {limit:,}. {remedy}".strip())
