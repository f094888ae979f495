"""The tables that the Field Book app, Breedbase and statgenSTA read."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from pyproj.exceptions import ProjError

from ..columns import FLAG, REVIEW, join_flags
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..field_book.names import COORDINATES, WALK, id_columns
from .export_files import Sheet, distinct
from .export_plots import Cell, ExportedPlots, Trait

_NOT_IN_APP_HEADINGS = re.compile(r"""[\[\]`"'()<>/;\\*%$?]""")  # by this version of the app or an earlier one
_VARIABLE = re.compile(r".+\|[^|:\s]+:[^|:\s]+")  # Breedbase's: name|ontology:number
_NO_NOTE = "."  # which Breedbase skips, where it would store an empty note
_STATGEN_NAMES = {"id": "plotId", "genotype": "genotype", "trial": "trial", "row": "rowCoord", "col": "colCoord"}
_STATGEN_NAMES |= {"rep": "repId", "block": "subBlock", "check": "checkId"}
_STATGEN_RESERVED = (*_STATGEN_NAMES.values(), "loc", "year", "rowId", "colId")


def for_field_book(plots: ExportedPlots, feedback: Feedback) -> Sheet:
    """A field for the app, which visits the plots in the order of the file."""
    rows, ids, walk = _identified(plots, "Field Book", feedback), plots.columns["id"], plots.role(WALK)
    if slashed := [one for one in ids if one and re.search(r"[/\\]", str(one))]:
        raise PlotScoreError(f"Field Book takes no id with / or \\, as in {listing(slashed, 4)}. Choose another ID.")
    rows.sort(key=lambda row: stop if isinstance(stop := walk[row], float) else math.inf)
    scored = [trait for trait in plots.traits if any(one is not None for one in trait.values)]
    if empty := [trait.heading for trait in plots.traits if trait not in scored]:
        feedback.info(f"No plot has {listing(empty)} yet. To score a trait, add it in the app under the same name.")
    columns = [*plots.headed(), *((trait.heading, trait.values) for trait in scored), *_flags(plots, rows)]
    if WALK not in plots.names and not {"row", "col"} <= plots.names.keys():  # the app needs two more identifiers
        stops = {row: float(stop) for stop, row in enumerate(rows, 1)}
        columns.insert(1, (WALK, [stops.get(row) for row in range(len(ids))]))
    coordinates = _coordinates(plots, feedback)
    table = distinct(
        [*((_app_heading(name, feedback), one) for name, one in columns), (COORDINATES, coordinates)], rows
    )

    unique, *others = [name for name, values in table.items() if None not in values and name != COORDINATES]
    feedback.info(
        f"In Field Book, choose {unique} as the unique identifier; no other field in the app may use the same ids. "
        f"If it asks for a primary and a secondary one, choose from {listing(others)}, which every plot has."
    )
    if id_columns([unique]) != [plots.names["id"]]:
        feedback.info(f"To join the scores, give {plots.names['id']} as ID and {unique} as BOOK_ID.")
    return Sheet("Field", table)


def for_breedbase(plots: ExportedPlots, variables: str, feedback: Feedback) -> Sheet:
    """The simple phenotype spreadsheet, in which every column but the first and `notes` is a variable."""
    excluded, labels = plots.excluded, plots.labels
    rows = [row for row in _identified(plots, "Breedbase", feedback) if not excluded[row]]
    if left_out := [label for label, is_out in zip(labels, excluded, strict=True) if is_out]:
        feedback.warn(f"Plots left out because they were excluded in review ({len(left_out)}): {listing(left_out)}.")
    if not rows:
        raise PlotScoreError("Every plot is excluded in review, so there is nothing to upload.")
    headings = _variables(plots.traits, variables)
    if unknown := [heading for heading in headings if not _VARIABLE.fullmatch(heading)]:
        feedback.warn(
            f"Breedbase will refuse the file until each trait has its name and id there, and {listing(unknown)} has "
            f"not. Give them under 'Breedbase variables' (VARIABLES), as in: {unknown[0]} = dry yield|CO_334:0000014"
        )
    traits = list(zip(headings, plots.traits, strict=True))
    if predicted := [heading for heading, trait in traits if trait.is_predicted]:
        feedback.warn(f"{listing(predicted)}: predicted. Use a variable that is kept for predictions, not for scores.")

    def note(row: int) -> str:
        mine = [heading for heading, trait in traits if trait.is_predicted and trait.values[row] is not None]
        # Breedbase may split a cell at | and at a comma.
        said = join_flags(*(f"{heading} predicted by PlotScore" for heading in mine), plots.flags[row])
        return said.replace("|", " ").replace(",", "") if said else _NO_NOTE

    notes = [note(row) for row in range(len(labels))]
    columns = [("observationunit_name", plots.columns["id"]), *((name, trait.values) for name, trait in traits)]
    return Sheet(
        "Phenotypes",
        distinct([*columns, *([("notes", notes)] if any(notes[at] != _NO_NOTE for at in rows) else [])], rows),
    )


def for_statgen(plots: ExportedPlots, path: Path, feedback: Feedback) -> Sheet:
    """A table under createTD's own names. Excluded plots keep their place in the field, without their values."""
    if "genotype" not in plots.names:
        raise PlotScoreError("statgenSTA needs each plot's line. Choose its column under 'Genotype' (GENOTYPE).")
    names = {role: name for role, name in _STATGEN_NAMES.items() if role in plots.names}
    if "range" in plots.names and ("row" in names) != ("col" in names):
        names["range"] = "colCoord" if "row" in names else "rowCoord"
    if "rep" not in names and "block" in names and _are_complete_blocks(plots):
        names["block"] = "repId"
    if not {"rowCoord", "colCoord"} <= set(names.values()):
        feedback.warn("A spatial model needs the plots' rows and columns. Choose them under ROW and COL.")
    for role in [role for role, name in names.items() if name.endswith("Coord")]:
        if any(isinstance(one, str) for one in plots.columns[role]):
            raise PlotScoreError(f"statgenSTA needs numbers in '{plots.names[role]}'. Choose another ROW or COL.")
    if nameless := plots.columns["genotype"].count(None):
        feedback.warn(f"Plots without a line, whose genotype is NA: {nameless}.")
    excluded = plots.excluded
    if any(excluded):
        feedback.warn(f"Plots whose traits are NA because they were excluded in review: {sum(excluded)}.")
    others = plots.headed(*(role for role in ("range", "treatment") if role not in names))
    others += [
        (one.heading, [None if out else v for v, out in zip(one.values, excluded, strict=True)]) for one in plots.traits
    ]
    others += [*plots.headed(REVIEW), *_flags(plots, range(len(excluded)))]
    design = [(name, plots.columns[role]) for role, name in names.items()]
    table = distinct([*design, *((_r_heading(name, feedback), values) for name, values in others)])

    file = path.as_posix().replace('"', '\\"')
    as_text = ", ".join(f'{name} = "character"' for name in ("plotId", "genotype", "trial") if name in table)
    reading = f'read.csv("{file}", colClasses = c({as_text}), na.strings = "", encoding = "UTF-8")'
    reading = reading if path.suffix.lower() == ".csv" else f'readxl::read_excel("{file}", guess_max = 1e6)'
    roles = ", ".join(f'{name} = "{name}"' for name in names.values())
    feedback.info(f"In R: TD <- statgenSTA::createTD({reading}, {roles})")
    return Sheet("Trial", table)


def _flags(plots: ExportedPlots, rows: Sequence[int]) -> list[tuple[str, list[Cell]]]:
    return [(FLAG, list(plots.flags))] if any(plots.flags[row] for row in rows) else []


def _identified(plots: ExportedPlots, tool: str, feedback: Feedback) -> list[int]:
    """The plots that have an id, for a tool that knows them by nothing else. Fillers have none."""
    ids, name = plots.columns["id"], plots.names["id"]
    if repeated := [one for one, count in Counter(ids).items() if one and count > 1]:
        raise PlotScoreError(
            f"{tool} needs an id of its own for each plot, and '{name}' repeats {listing(repeated, 5)}. Correct "
            "those, choose another column (ID), or export one trial at a time."
        )
    if not any(ids):
        raise PlotScoreError(f"No plot has an id in '{name}'. Choose another column (ID).")
    if nameless := [label for label, one in zip(plots.labels, ids, strict=True) if not one]:
        feedback.warn(f"Plots left out because they have no {name} ({len(nameless)}): {listing(nameless)}.")
    return [row for row, one in enumerate(ids) if one]


def _coordinates(plots: ExportedPlots, feedback: Feedback) -> list[Cell]:
    """Longitude first, as the app's parser has it."""
    shapes = plots.features.geometry
    try:
        points = shapes.make_valid().representative_point().to_crs(4326)
        places = [(point.x, point.y) if point else (math.nan, math.nan) for point in points]
    except (ValueError, ProjError):  # no CRS, or a local one
        places = [(math.nan, math.nan)] * len(shapes)
    written: list[Cell] = [f"{x:.8f};{y:.8f}" if abs(x) <= 180 and abs(y) <= 90 else None for x, y in places]
    if None in written:
        feedback.warn(f"Plots that the app cannot locate, for lack of an outline or a CRS: {written.count(None)}.")
    return written


def _app_heading(name: str, feedback: Feedback) -> str:
    heading = _NOT_IN_APP_HEADINGS.sub("_", name)
    heading = {"id": "unique_id", COORDINATES: f"layer_{COORDINATES}"}.get(heading.lower(), heading)
    if heading != name:
        feedback.info(f"'{name}' is called '{heading}', as Field Book needs.")
    return heading


def _r_heading(name: str, feedback: Feedback) -> str:
    """statgenSTA pastes the names of traits into formulas."""
    heading = re.sub(r"[^\w.]", "_", name)
    if not heading[0].isalpha() or heading in _STATGEN_RESERVED:
        heading = f"trait_{heading}"
    if heading != name:
        feedback.info(f"'{name}' is called '{heading}', as statgenSTA needs.")
    return heading


def _are_complete_blocks(plots: ExportedPlots) -> bool:
    """Whether the usual block has most of its trial's lines, and so is a replicate."""
    frame = pd.DataFrame({role: plots.role(role) for role in ("trial", "block", "genotype")}).fillna({"trial": ""})
    shares = frame.groupby(["trial", "block"])["genotype"].nunique() / frame.groupby("trial")["genotype"].nunique()
    return bool(shares.median() > 0.75)


def _variables(traits: Sequence[Trait], variables: str) -> list[str]:
    """Each trait's heading in Breedbase, from lines such as 'yield = dry yield|CO_334:0000014'."""
    given: dict[str, str] = {}
    for line in filter(None, map(str.strip, variables.splitlines())):
        name, _, variable = map(str.strip, line.partition("="))
        meant = [one.heading for one in traits if one.heading.lower() == name.lower()]
        meant = meant or [one.heading for one in traits if one.name.lower() == name.lower()]
        if len(meant) != 1 or not _VARIABLE.fullmatch(variable):
            raise PlotScoreError(
                f"'{line}' in the Breedbase variables (VARIABLES) should read 'column = name|ontology:number', where "
                f"the column is one of {listing(meant or [one.heading for one in traits], 20)}."
            )
        given[meant[0]] = variable
    headings = [given.get(trait.heading, trait.heading) for trait in traits]
    ids = Counter(heading.rpartition("|")[2] for heading in headings)
    if shared := [one for one, count in ids.items() if count > 1]:
        raise PlotScoreError(f"{listing(shared)} is given to several columns. Each needs its own Breedbase variable.")
    return headings
