from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from geopandas import GeoDataFrame

from ..choices import DEFAULT_SCORE_NAME
from ..columns import find_column
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..plots.attributes import field_names, texts
from ..plots.origins import is_prediction
from ..plots.outlines import refuse_empty
from ..plots.plain_tables import as_layer
from ..trial.export_files import write_sheets
from ..trial.export_formats import BREEDBASE, EXCEL, FIELD_BOOK, suited_path
from ..trial.export_lines import predicted_in
from ..trial.export_plots import NO_ID, REPEATED_ID, ExportedPlots, exported_plots
from ..trial.export_tools import for_breedbase, for_field_book, for_statgen
from ..trial.export_workbook import workbook


@dataclass(frozen=True)
class Exported:
    output: Path
    exported_count: int  # plots in the file
    left_out_count: int  # plots that the format cannot take; a warning names them


def export_scores(
    plots: GeoDataFrame,
    id: str,
    traits: Sequence[str],
    output: Path,
    format: str = EXCEL,
    lines: GeoDataFrame | None = None,
    model: Path | None = None,
    genotype: str = "",
    row: str = "",
    col: str = "",
    trial: str = "",
    predicted: Sequence[str] = (),
    variables: str = "",
    feedback: Feedback = LOG,
) -> Exported:
    """Write a layer or plain table for people or for another program. `predicted` adds to the traits known as such."""
    output = suited_path(output, format)
    refuse_empty(plots)
    if not traits and format != FIELD_BOOK:
        raise PlotScoreError("Choose the traits to export (TRAITS).")
    plots, lines = as_layer(plots), None if lines is None else as_layer(lines)
    fields = field_names(plots)
    traits = list(dict.fromkeys(find_column(fields, name) for name in traits))
    analysed = set() if lines is None else predicted_in(lines)
    predictions = analysed | {find_column(fields, name) for name in predicted}
    predictions |= {name for name in fields if is_prediction(plots, name)}
    if model and not predictions:
        predictions = {DEFAULT_SCORE_NAME}
    chosen = {"id": id, "genotype": genotype, "row": row, "col": col, "trial": trial}
    exported = exported_plots(plots, chosen, traits, predictions)
    _report(exported, format, feedback)

    if format == EXCEL:
        in_lines = [] if lines is None else texts(lines, "trait")
        sheets = workbook(exported, lines, predictions & {*traits, *in_lines}, model, feedback)
    elif format == FIELD_BOOK:
        sheets = [for_field_book(exported, feedback)]
    elif format == BREEDBASE:
        sheets = [for_breedbase(exported, variables, feedback)]
    else:
        sheets = [for_statgen(exported, output, feedback)]
    if lines is not None and format != EXCEL:
        feedback.warn(f"{format} takes plots only, so the table of lines is not exported.")
    write_sheets(output, sheets, format == EXCEL, feedback)
    count = len(next(iter(sheets[0].columns.values())))
    feedback.info(f"Wrote {count} plots to {output.name}.")
    return Exported(output, count, len(exported.features) - count)


def _report(plots: ExportedPlots, format: str, feedback: Feedback) -> None:
    described = [name if name == role else f"{name} as {role}" for role, name in plots.names.items()]
    feedback.info(f"The plots are described by {listing(described, 20)}.")
    if plots.row_count > len(plots.features):
        feedback.info("The layer has a row per plot and date. Each trait that changes becomes a column per date.")
    if predicted := [trait.heading for trait in plots.traits if trait.is_predicted]:
        feedback.info(f"Marked as predicted: {listing(predicted)}.")
    for fault in (NO_ID, REPEATED_ID) if format not in (FIELD_BOOK, BREEDBASE) else ():
        if faulty := [label for label, flag in zip(plots.labels, plots.flags, strict=True) if fault in (flag or "")]:
            feedback.warn(f"Plots that are kept with the flag '{fault}' ({len(faulty)}): {listing(faulty)}.")
