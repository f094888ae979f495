from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from .. import limits
from ..choices import ARCHITECTURES, DEFAULT_ARCHITECTURE, DEFAULT_SEED
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..files import staged_file
from ..imagery.model_inputs import plan_inputs, read_season
from ..imagery.reader import Flight, open_flights
from ..imagery.source import Imagery
from ..imagery.visiting import check_overlap, reading_order
from ..models.predictor import Lesson
from ..models.report import training_report
from ..models.training import Trait, train
from ..models.validation import FOLDS, field_blocks, number_groups
from ..plots.attributes import excluded, texts, visual_scores
from ..plots.outlines import Outline, centres_of, plot_outlines
from .score_plots import report_scores

_FEWEST_PLOTS = 20
_FEWEST_GROUPS = 3


@dataclass(frozen=True)
class TrainedModel:
    table: pd.DataFrame  # indexed like the plots
    r2: float
    rmse: float
    baseline_r2: float
    lowest: float  # the trait's scale
    highest: float


def train_model(
    plots: GeoDataFrame,
    imagery: Imagery,
    target: str,
    model: Path,
    report: Path | None = None,
    group: str = "",
    unreplicated: bool = False,
    architecture: str = DEFAULT_ARCHITECTURE,
    seed: int = DEFAULT_SEED,
    margin: float = 0.0,
    lowest: float | None = None,
    highest: float | None = None,
    backbone_folder: Path | None = None,
    settings: Mapping[str, float] | None = None,
    feedback: Feedback = LOG,
) -> TrainedModel:
    """Learn the `target` column from the imagery, validate on held-out groups, and write the `model` file.

    `settings` replace the architecture's defaults, such as those of `trinet.Settings`.
    """
    if architecture not in ARCHITECTURES:
        raise PlotScoreError(f"'{architecture}' is not an architecture. There are {listing(ARCHITECTURES)}.")
    if model.suffix.lower() != ".safetensors" or (report and report.suffix.lower() not in (".html", ".htm")):
        raise PlotScoreError("The model file's name must end in .safetensors, and the report's in .html.")
    outlines = plot_outlines(plots, margin)
    left_out = excluded(plots)
    if left_out.any():
        feedback.info(f"Plots left out of training because they were excluded in review: {left_out.sum()}.")
    scores = np.full(len(plots), np.nan)
    scores[~left_out] = visual_scores(plots[~left_out], target)
    scored = np.flatnonzero(np.isfinite(scores) & [outline.shape is not None for outline in outlines])
    groups, held_out = _groups(plots, outlines, scored, group, unreplicated, feedback)
    _check_enough(target, scores[scored], groups)
    trait = _trait(target, scores[scored], lowest, highest)

    flights = open_flights(imagery, feedback.part(0, 0.02))
    check_overlap(flights, outlines, feedback)
    flights = _useful(flights, [outlines[position] for position in scored], feedback)
    inputs = plan_inputs(flights, outlines, margin, feedback)
    area = sum(outline.shape.area * outline.metres_per_unit.prod() for outline in outlines if outline.shape)
    size = 2 * area / inputs.pixel_metres**2 * len(flights) * len(inputs.bands)
    limits.refuse_beyond(size, limits.TRAINING_IMAGE_BYTES, "bytes of plot images", "Select fewer plots or flights.")
    reading_share = 0.1 if architecture == "TriNet" else 0.8
    read = read_season(flights, outlines, inputs, feedback.part(0.02, reading_share))

    seen = read.season.present[scored].mean(axis=1) >= 0.5
    if not seen.all():
        feedback.warn(f"Scored plots left out for being missing from most flights: {np.count_nonzero(~seen)}.")
    scored, groups = scored[seen], groups[seen]
    _check_enough(target, scores[scored], groups)
    feedback.info(f"Training {architecture} on {len(scored)} scored plots and {len(flights)} flights.")
    lesson = Lesson(read.season, scored, scores[scored], groups, seed, settings or {}, backbone_folder)
    trained = train(architecture, lesson, trait, inputs, held_out, feedback.part(reading_share, 1))

    card = trained.model.card
    table = trained.model.score_table(trained.predicted, read.season, read.flags).set_axis(plots.index)
    source = np.where(np.isin(np.arange(len(plots)), scored), "held-out", "predicted")
    table.insert(3, "source", pd.Series(source, plots.index).where(table["score"].notna().to_numpy()))
    with staged_file(model, feedback) as path:
        trained.model.save(path)
    if report:
        with staged_file(report, feedback) as path:
            page = training_report(card, lesson.scores, trained.predicted[scored].clip(card.lowest, card.highest))
            path.write_text(page, encoding="utf-8")
    report_scores(table, card, feedback)
    validation = card.validation
    feedback.info(f"The baseline has R² {validation.baseline.r2:.2f} on the same plots.")
    accuracy = validation.accuracy
    return TrainedModel(table, accuracy.r2, accuracy.rmse, validation.baseline.r2, card.lowest, card.highest)


def _groups(
    plots: GeoDataFrame,
    outlines: Sequence[Outline],
    scored: np.ndarray,
    field: str,
    unreplicated: bool,
    feedback: Feedback,
) -> tuple[np.ndarray, str]:
    """The group of each scored plot, and what the groups are in words."""
    if field:
        names = np.array(texts(plots, field), object)[scored].tolist()
        if nameless := names.count(""):
            feedback.warn(f"Scored plots with no '{field}', which are held out together: {nameless}.")
        if len(set(names)) == len(names) >= _FEWEST_PLOTS and not unreplicated:
            feedback.warn(f"Every scored plot has its own '{field}'. If lines are replicated, choose their column.")
        return number_groups(names), f"whole groups of {field}"
    if not unreplicated:
        raise PlotScoreError(
            "Choose the column that names each plot's genotype (GROUP), so that the model is tested on lines that it "
            "has not seen. If no line is sown twice, tick 'The trial is unreplicated' (UNREPLICATED) instead."
        )
    centres = centres_of([outlines[position].shape for position in scored])
    return field_blocks(
        centres * outlines[scored[0]].metres_per_unit if len(scored) else centres
    ), "blocks of the field"


def _check_enough(target: str, scores: np.ndarray, groups: np.ndarray) -> None:
    if len(scores) < _FEWEST_PLOTS:
        raise PlotScoreError(
            f"Only {len(scores)} plots have both imagery and a score in '{target}'. A model needs at least "
            f"{_FEWEST_PLOTS}, and does much better with a hundred."
        )
    if np.ptp(scores) == 0:
        raise PlotScoreError(f"Every plot has the same '{target}' ({scores[0]:g}), so there is nothing to learn.")
    if len(np.unique(groups)) < _FEWEST_GROUPS:
        raise PlotScoreError(
            f"The scored plots fall into only {len(np.unique(groups))} groups. Validation needs at least "
            f"{_FEWEST_GROUPS}, and better {FOLDS} or more. Choose the genotype column as GROUP."
        )


def _trait(name: str, scores: np.ndarray, lowest: float | None, highest: float | None) -> Trait:
    low, high = float(scores.min()), float(scores.max())
    trait = Trait(name, low if lowest is None else lowest, high if highest is None else highest)
    if trait.lowest > low or trait.highest < high:
        raise PlotScoreError(
            f"'{name}' has scores from {low:g} to {high:g}, outside its scale of {trait.lowest:g} to {trait.highest:g}."
        )
    return trait


def _useful(flights: Sequence[Flight], scored: Sequence[Outline], feedback: Feedback) -> list[Flight]:
    """The flights that have pictures of at least half of the scored plots."""
    useful = [one for one in flights if one.optical_bands and len(reading_order(one, scored)) * 2 >= len(scored)]
    if not useful:
        raise PlotScoreError("No flight has colour or multispectral imagery of even half of the scored plots.")
    if unused := [flight.date for flight in flights if flight not in useful]:
        feedback.warn(f"Left out, for having no pictures of most scored plots: {listing(unused)}.")
    return useful
