from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_LARGEST_GAP, DEFAULT_LODGED_FROM
from ..columns import FLAG
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.explanation_map import LocalScores, local_scores, write_explanation
from ..imagery.height import has_ground, with_height
from ..imagery.lodging_by_model import check_after_storm, lodging_columns, overrule
from ..imagery.lodging_from_height import Lodging, lodging_from_height, without_height
from ..imagery.model_fit import fit_flights
from ..imagery.reader import Flight, open_flights
from ..imagery.result_raster import check_destination
from ..imagery.scoring_season import batches_of
from ..imagery.source import Imagery
from ..imagery.visiting import check_overlap
from ..models.model import Model
from ..plots.long_layers import refuse_long
from ..plots.outlines import Outline, plot_outlines
from ..trial.trait_names import is_lodging, is_plainly_not_lodging
from .score_plots import named, report_scores


def detect_lodging(
    plots: GeoDataFrame,
    imagery: Imagery,
    raster: Path | None = None,
    event_date: datetime.date | None = None,
    model: Path | None = None,
    lodged_from: float = DEFAULT_LODGED_FROM,
    margin: float = 0.0,
    feedback: Feedback = LOG,
) -> Lodging:
    """Each plot's lodging; and `raster`, which is 0 where the crop stands and 1 to 3 by how far it leans.

    A plot is lodged when `lodged_from` per cent of its crop is down, or when the `model` says so. With a model and no
    DSM, the raster holds the model's local score.
    """
    if not 0 < lodged_from <= 100:
        raise PlotScoreError("The area from which a plot counts as lodged must be above 0 and at most 100 per cent.")
    loaded = Model.load(model) if model else None
    if loaded:
        _check_trait(loaded.card.trait.name, feedback)
    outlines = plot_outlines(plots, margin)
    refuse_long(plots.columns, outlines)
    flights = open_flights(imagery, feedback.part(0, 0.05))
    if raster:
        check_destination(raster, flights)
    check_overlap(flights, outlines, feedback)
    flights = with_height(flights, feedback.part(0.05, 0.25))
    if any(map(has_ground, flights)):
        step = feedback.part(0.25, 0.6 if loaded else 1)
        found, raster = lodging_from_height(flights, outlines, raster, event_date, lodged_from, step), None
    elif loaded:
        found = without_height(len(plots))
    else:
        lack = (
            "No ground is visible in any DSM"
            if any("dsm" in one.bands for one in flights)
            else "The imagery has no DSM"
        )
        raise PlotScoreError(
            f"{lack}, so lodging cannot be measured from height, and a model is needed. "
            "Score some plots by eye and train one, or add each flight's DSM."
        )
    if loaded:
        outlines = plot_outlines(plots, loaded.card.inputs.margin)
        storm = datetime.date.fromisoformat(found.after) if found.after else event_date
        found = _by_model(found, loaded, flights, outlines, storm, raster, feedback.part(0.6, 1))
    return replace(found, table=found.table.set_axis(plots.index))


def _check_trait(name: str, feedback: Feedback) -> None:
    if is_plainly_not_lodging(name):
        raise PlotScoreError(
            f"The model predicts {name}, which is no lodging score. Use it in 'Score plots', or choose a model that "
            "was trained on a column of lodging."
        )
    if not is_lodging(name):
        feedback.warn(f"The model's {name} is taken as lodging. If it is another trait, use 'Score plots' instead.")


def _by_model(
    found: Lodging,
    model: Model,
    flights: Sequence[Flight],
    outlines: Sequence[Outline],
    storm: datetime.date | None,
    raster: Path | None,
    feedback: Feedback,
) -> Lodging:
    trait, matching = model.card.trait, fit_flights(model, flights, DEFAULT_LARGEST_GAP, feedback)
    check_after_storm(model.card.inputs, matching, storm)
    tables = []
    maps: list[LocalScores] = []
    for batch in batches_of(model, matching, outlines, range(len(outlines)), feedback):
        tables.append(batch.table)
        maps += local_scores(model, batch, outlines) if raster else []
    scores = pd.concat(tables).sort_index()
    report_scores(scores, model.card, feedback)
    table = overrule(found.table, lodging_columns(scores, trait, feedback), scores[FLAG].fillna("").tolist())
    table = pd.concat([table.drop(columns=FLAG), named(scores.drop(columns=FLAG), "score"), table[FLAG]], axis=1)
    if not raster:
        return replace(found, table=table)
    write_explanation(raster, maps, matching.flights[-1].grid, trait, feedback.part(1, 1))
    return replace(found, table=table, map_scale=[trait.lowest, trait.highest])
