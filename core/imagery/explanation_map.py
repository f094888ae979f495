"""Putting a model's local scores back on the field, as a raster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from rasterio.features import rasterize

from .. import limits
from ..errors import PlotScoreError
from ..feedback import Feedback
from ..models.card import Trait
from ..models.model import Model
from ..plots.outlines import Outline
from .grid import Grid, reproject_points
from .model_inputs import image_layout
from .rectify import PlotImage
from .result_raster import result_raster
from .scoring_season import ScoredBatch
from .writing import fill_raster

EXPLANATION = "explanation"


@dataclass(frozen=True)
class LocalScores:
    position: int  # in the layer
    layout: PlotImage
    values: np.ndarray  # for each pixel of the plot's image


def local_scores(model: Model, batch: ScoredBatch, outlines: Sequence[Outline]) -> Iterator[LocalScores]:
    """For each plot of the batch that has a score."""
    for row, (position, score) in enumerate(batch.table["score"].items()):
        if np.isfinite(score) and (layout := image_layout(outlines[position], model.card.inputs)):
            raw = batch.raw[row] + model.ensemble.evidence(batch.season, row, batch.features)
            yield LocalScores(position, layout, model.on_scale(raw).astype(np.float16))


def write_explanation(path: Path, plots: Sequence[LocalScores], like: Grid, trait: Trait, feedback: Feedback) -> None:
    """The raster is in the CRS and at the resolution of `like`, and is empty outside the plots."""
    if not plots:
        raise PlotScoreError("The model can score none of these plots, so there is nothing to map.")
    crs = plots[0].layout.frame.outline.crs
    outlines = [plot.layout.frame.outline.shape for plot in plots]
    shapes = shapely.transform(outlines, lambda points: reproject_points(points, crs, like.crs))
    grid, tree = like.around(shapely.get_coordinates(shapes), like.crs), shapely.STRtree(shapes)
    limits.refuse_beyond(grid.width * grid.height, limits.MAP_PIXELS, "pixels in the map", "Select one field's plots.")

    def render(piece: Grid) -> np.ndarray:
        values = np.full(piece.shape, np.nan, np.float32)
        for number in np.sort(tree.query(shapely.Polygon(piece.corners))):
            corners = piece.to_pixels(shapely.get_coordinates(shapes[number]), like.crs)
            left, top = np.floor(corners.min(axis=0)).clip(0).astype(int)
            right, bottom = np.ceil(corners.max(axis=0)).astype(int)
            if (part := values[top:bottom, left:right]).size:
                window = piece.window(left, top, *part.shape[::-1])
                inside = rasterize([shapes[number]], window.shape, transform=window.transform, dtype="uint8")
                np.copyto(part, _warped(plots[number], window), where=inside.view(bool))
        return values[None]

    with result_raster(path, EXPLANATION, grid, [trait.name], feedback) as dataset:
        dataset.update_tags(LOWEST=trait.lowest, HIGHEST=trait.highest)
        fill_raster(dataset, render, feedback)


def _warped(plot: LocalScores, window: Grid) -> np.ndarray:
    to_image = np.reshape((~plot.layout.transform(window.crs) * window.transform)[:6], (2, 3))
    to_image[:, 2] += to_image[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from the centre of the first pixel
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (window.width, window.height)
    return cv2.warpAffine(plot.values.astype(np.float32), to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
