"""The Excel workbook: plots, lines, and how the numbers were made."""

from __future__ import annotations

import configparser
import datetime
from collections import Counter
from pathlib import Path

from geopandas import GeoDataFrame

from ..columns import FLAG, REVIEW, flag_reasons
from ..errors import listing
from ..feedback import Feedback
from ..models.card import read_card
from ..models.description import card_facts
from .export_files import Sheet, distinct
from .export_lines import Columns, analysed_lines, line_means, mismatches
from .export_plots import ExportedPlots

PLOTS_SHEET, LINES_SHEET, METHOD_SHEET = "Plots", "Lines", "How the numbers were made"
_MOST_LISTED = 200
_UNCORRECTED = (
    "Plain means of each line's plots, uncorrected for trends in the field, blocks or missing plots, and not ranked. "
    "Correcting can change which lines are best: analyse the trial, and export its table of lines."
)
_ANALYSED = (
    "From the trial analysis, corrected for trends in the field, with rank 1 the best. blue is a line's corrected mean "
    "and blue_se its standard error. blup is shrunk towards the trial's mean. h2 is the heritability. "
    "vs_checks is the difference from the checks, raw_mean is uncorrected, and source says if the trait was predicted."
)

Note = tuple[str, str]


def workbook(
    plots: ExportedPlots, lines: GeoDataFrame | None, predicted: set[str], model: Path | None, feedback: Feedback
) -> list[Sheet]:
    columns = plots.headed(*(role for role in plots.names if role != REVIEW))
    columns += [*((trait.heading, trait.values) for trait in plots.traits), *plots.headed(REVIEW)]
    table, about_lines, cautions = _lines(plots, lines, predicted)
    for caution in cautions:
        feedback.warn(caution)
    notes = [
        ("Made by", f"PlotScore {_version()}"),
        ("Made on", datetime.date.today().isoformat()),
        *_about_plots(plots),
        *_about_traits(plots, predicted),
        (LINES_SHEET, about_lines),
        *((LINES_SHEET, caution) for caution in cautions),
        *_about_model(model, bool(predicted)),
        *_about_flags(plots),
    ]
    return [
        Sheet(PLOTS_SHEET, distinct([*columns, (FLAG, plots.flags)])),
        Sheet(LINES_SHEET, table or {"genotype": [], "trait": [], "uncorrected_mean": []}),
        Sheet(METHOD_SHEET, {"Topic": [one for one, _ in notes], "Details": [one for _, one in notes]}, is_prose=True),
    ]


def _lines(plots: ExportedPlots, lines: GeoDataFrame | None, predicted: set[str]) -> tuple[Columns, str, list[str]]:
    if lines is not None:
        table = analysed_lines(lines, predicted)
        return table, _ANALYSED, mismatches(table, plots)
    if "genotype" not in plots.names:
        return {}, "Empty.", ["No column of the plots names their lines. Choose one under 'Genotype' (GENOTYPE)."]
    table, omissions = line_means(plots)
    return table, f"By {plots.names['genotype']}. {_UNCORRECTED}", omissions


def _version() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def _about_plots(plots: ExportedPlots) -> list[Note]:
    count = len(plots.features)
    said = f"{count} plots, named by {plots.names['id']}. An empty cell is a missing value, and never 0."
    if plots.row_count > count:
        said += f" The layer's {plots.row_count} rows, one per plot and date, have become a column per date."
    return [(PLOTS_SHEET, said)]


def _about_traits(plots: ExportedPlots, predicted: set[str]) -> list[Note]:
    notes = []
    for trait in plots.traits:
        origin = "Predicted by a model, and not observed" if trait.is_predicted else "Not known to be a prediction"
        when = f" on {trait.date}" if trait.date else ""
        count = sum(one is not None for one in trait.values)
        notes.append((trait.heading, f"{origin}. The column {trait.name}{when}; {count} plots have a value."))
    if predicted:
        smooth = "Predictions are smoother than observations. Their heritability and standard errors describe the "
        notes.append(("Predictions", f"{smooth}prediction, and leave out the model's own error."))
    return notes


def _about_model(model: Path | None, is_needed: bool) -> list[Note]:
    if not model:
        return [("Model", "Not known. Give its file (MODEL) to record its accuracy here.")] if is_needed else []
    facts = card_facts(read_card(model)).items()
    return [("Model", model.name), *((f"Model: {name.lower()}", fact) for name, fact in facts)]


def _about_flags(plots: ExportedPlots) -> list[Note]:
    excluded = [label for label, is_out in zip(plots.labels, plots.excluded, strict=True) if is_out]
    said = (
        f"{listing(excluded, _MOST_LISTED)}. Their values are on the sheet of plots, and do not count for their lines."
    )
    notes = [("Excluded in review", f"{len(excluded)}: {said}" if excluded else "None.")]
    flagged = [flag for flag in plots.flags if flag]
    notes.append(("Flagged plots", f"{len(flagged)}. A flag alone does not exclude a plot." if flagged else "None."))
    reasons = Counter(reason for flag in flagged for reason in flag_reasons(flag))
    return notes + [("Flag", f"{reason}: {count}") for reason, count in reasons.most_common(_MOST_LISTED)]
