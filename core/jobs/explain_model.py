from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from geopandas import GeoDataFrame

from ..choices import DEFAULT_LARGEST_GAP
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..files import staged_file
from ..imagery.explanation_map import local_scores, write_explanation
from ..imagery.model_fit import fit_flights
from ..imagery.reader import open_flights
from ..imagery.result_raster import check_destination
from ..imagery.scoring_season import batches_of
from ..imagery.source import Imagery
from ..imagery.visiting import check_overlap
from ..models.model import Model
from ..plots.attributes import plot_labels
from ..plots.outlines import plot_outlines
from ..reports.explanation import Examples, explanation_report
from ..reports.page import check_report_name


@dataclass(frozen=True)
class Explained:
    plot_count: int
    lowest: float  # the trait's scale
    highest: float


def explain_model(
    plots: GeoDataFrame,
    imagery: Imagery,
    model: Path,
    raster: Path,
    report: Path | None = None,
    largest_gap: int = DEFAULT_LARGEST_GAP,
    feedback: Feedback = LOG,
) -> Explained:
    """Write a `raster` of where in each plot the model's network sees the trait, on the trait's own scale."""
    check_report_name(report)
    loaded = Model.load(model)
    card = loaded.card
    if not loaded.ensemble.networks:
        raise PlotScoreError(
            f"{model.name} learnt from each plot's statistics alone, so it has no map. Its training report shows which "
            "flights it relies on. For a map, train TriNet, a CNN or the BLSTM."
        )
    outlines = plot_outlines(plots, card.inputs.margin)
    flights = open_flights(imagery, feedback.part(0, 0.03))
    check_destination(raster, flights)
    matching = fit_flights(loaded, flights, largest_gap, feedback.part(0.03, 0.1))
    check_overlap(matching.flights, outlines, feedback)

    maps, examples, labels = [], Examples(card), plot_labels(plots)
    for batch in batches_of(loaded, matching, outlines, range(len(outlines)), feedback.part(0.1, 0.9)):
        for plot in local_scores(loaded, batch, outlines):
            row = batch.table.index.get_loc(plot.position)
            examples.offer(labels[plot.position], batch.table["score"].iloc[row], batch.season.images[row], plot.values)
            maps.append(plot)
    write_explanation(raster, maps, matching.flights[-1].grid, card.trait, feedback.part(0.9, 1))
    if report:
        with staged_file(report, feedback) as path:
            path.write_text(explanation_report(loaded, examples), encoding="utf-8")
    feedback.info(f"Mapped {card.trait.name} in the {len(maps)} of {len(plots)} plots that the model can score.")
    return Explained(len(maps), card.trait.lowest, card.trait.highest)
