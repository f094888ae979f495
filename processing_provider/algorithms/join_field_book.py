from __future__ import annotations

from dataclasses import replace
from typing import Any

from qgis.core import QgsField, QgsProcessingOutputDefinition, QgsProcessingOutputNumber, QgsProcessingParameterFile
from qgis.PyQt.QtCore import QDate

from ...core.field_book.choices import (
    AUTOMATIC,
    DECIMAL_MARKS,
    DEFAULT_MAP_LAYOUT,
    LEAVE_EMPTY,
    MAP_LAYOUTS,
    MATCHES,
    REPEAT_RULES,
    TITLES,
)
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..plot_source import PlotSource
from ..styles import outline_and_label
from ..worker_table import FIELD_TYPES, Column

FIELD_BOOK, FIELD_MAP, MAP_LAYOUT, MATCH_BY = "FIELD_BOOK", "FIELD_MAP", "MAP_LAYOUT", "MATCH_BY"
ID, ROW, COL, BOOK_ID, BOOK_ROW, BOOK_COL = "ID", "ROW", "COL", "BOOK_ID", "BOOK_ROW", "BOOK_COL"
SHEET, MAP_SHEET, DECIMAL_MARK, REPEATS = "SHEET", "MAP_SHEET", "DECIMAL_MARK", "REPEATS"
COUNTS = {
    "MATCHED_COUNT": "Plots found in the field book",
    "UNMATCHED_COUNT": "Plots not in the field book",
    "UNUSED_COUNT": "Field book rows without a plot",
    "DUPLICATE_COUNT": "Plots with the same identity as another",
    "REPEATED_COUNT": "Plots with several rows",
    "CONFLICT_COUNT": "Plots whose rows disagree",
    "CHANGED_COUNT": "Plots with an earlier value replaced",
}
_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods);;All files (*.*)"


class JoinFieldBook(Algorithm):
    """Gives each plot its line, design and scores from your field book.

    The <b>field book</b> is a CSV or Excel table with a header. Exports of the Field Book app and Breedbase work as
    they are. Plots are matched by their id, or by row and column. If that could be done in two ways, PlotScore stops
    and asks.

    Add a <b>field map</b> if the plots do not yet have the trial's own ids: a table of ids laid out like the field,
    with no headings and an X for each filler. Its first line is row 1 of the plots, unless you say otherwise.

    <b>Read the log.</b> It says which id ended up in each corner of the field: check that against your sowing plan,
    because a mirrored map matches just as well as the right one.

    Every plot is kept, once. <b>flag</b> marks those that are not in the book, share an id, or have several rows.
    Where a plot's rows disagree, the value is left empty.

    A <b>second round</b> of scores fills in the same column, and plots that the new book lacks keep their scores. If
    a plot has both, the new one counts, and the old one goes to a column such as rust_earlier.
    """

    TITLE = "2.3 Join field book"
    GROUP = "plots"
    TAGS = "excel,csv,field map,layout,design,genotype,breedbase,import,scores"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            QgsProcessingParameterFile(FIELD_BOOK, TITLES[FIELD_BOOK], fileFilter=_TABLES),
            QgsProcessingParameterFile(FIELD_MAP, TITLES[FIELD_MAP], optional=True, fileFilter=_TABLES),
            p.explained(
                p.choice(MAP_LAYOUT, TITLES[MAP_LAYOUT], MAP_LAYOUTS, DEFAULT_MAP_LAYOUT),
                "Where the plots' row 1, column 1 is in the table. Plots without those numbers take north at the top.",
            ),
            p.choice(MATCH_BY, TITLES[MATCH_BY], MATCHES, AUTOMATIC),
            p.explained(
                p.choice(REPEATS, TITLES[REPEATS], REPEAT_RULES, LEAVE_EMPTY),
                "For the Field Book app's database export. Every score is also kept, in further columns.",
            ),
            *p.advanced(
                *(p.column(name, TITLES[name], optional=True) for name in (ID, ROW, COL)),
                *(p.text(name, TITLES[name]) for name in (BOOK_ID, BOOK_ROW, BOOK_COL, SHEET, MAP_SHEET)),
                p.explained(
                    p.choice(DECIMAL_MARK, TITLES[DECIMAL_MARK], list(DECIMAL_MARKS), AUTOMATIC),
                    "Only needed when a number such as 1,234 could be read in two ways.",
                ),
            ),
            p.plots_output("Plots with field book"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(name, title) for name, title in COUNTS.items()]

    def read_layers(self, call: Call) -> None:
        """Read the whole layer too, so that a plot's identity does not depend on which others are selected."""
        self.plots, layer = PlotSource(call), call.layer(p.PLOTS)
        whole = replace(call, parameters={**call.parameters, p.PLOTS: layer})
        self._trial = self.plots if layer is None else PlotSource(whole)

    def perform(self, call: Call) -> dict[str, Any]:
        book, field_map = call.file(FIELD_BOOK), call.file(FIELD_MAP)
        result = call.job(
            "join_field_book",
            plots=self._trial.with_all_columns(),
            selection=self.plots.for_worker()["keys"],
            field_book=book,
            field_map=field_map,
            map_layout=call.choice(MAP_LAYOUT),
            match_by=call.choice(MATCH_BY),
            plot_columns={"id": call.text(ID), "row": call.text(ROW), "col": call.text(COL)},
            book_columns={"id": call.text(BOOK_ID), "row": call.text(BOOK_ROW), "col": call.text(BOOK_COL)},
            sheet=call.text(SHEET),
            map_sheet=call.text(MAP_SHEET),
            decimal_mark=call.choice(DECIMAL_MARK),
            repeats=call.choice(REPEATS),
        )
        table, filled = result["table"], result["filled"]
        for column in table["columns"]:
            if column["name"] in filled:
                column["kind"] = _filled_kind(column, self.plots.fields[self.plots.fields.lookupField(column["name"])])
        written = self.plots.write(call, table, result["outdated"], replaced=filled)
        call.style(written.destination, outline_and_label)
        return {p.OUTPUT: written.destination, **{name: result[name.lower()] for name in COUNTS}}


def _filled_kind(column: Column, earlier: QgsField) -> str:
    """A column of decimals or dates stays one when the book fills it in."""
    if earlier.type() == FIELD_TYPES["number"] and column["kind"] == "integer":
        return "number"
    dates = (QDate.fromString(str(one), "yyyy-MM-dd") for one in filter(None, column["values"]))
    return "date" if earlier.type() == FIELD_TYPES["date"] and all(map(QDate.isValid, dates)) else str(column["kind"])
