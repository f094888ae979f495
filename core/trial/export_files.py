"""Writing sheets as a workbook or as CSV, with every text exactly as it is."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from .. import limits
from ..columns import free_name
from ..feedback import Feedback
from ..field_book.values import CODE
from ..files import staged_file
from ..number_text import as_text
from ..tables import FORMULA_STARTS
from .export_plots import Cell

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384  # of an Excel sheet, below its header
_WIDEST, _PROSE_WIDTH = 45, 110  # characters


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: dict[str, list[Cell]]
    is_prose: bool = False


def distinct(columns: Iterable[tuple[str, Sequence[Cell]]], rows: Sequence[int] | None = None) -> dict[str, list[Cell]]:
    """The columns under headings that differ, with only these `rows`."""
    table: dict[str, list[Cell]] = {}
    for heading, values in columns:
        table[free_name(heading, table)] = list(values) if rows is None else [values[row] for row in rows]
    return table


def write_sheets(path: Path, sheets: Sequence[Sheet], for_people: bool, feedback: Feedback) -> None:
    """Other programs take a cell as it is displayed, so only a workbook `for_people` shows numbers rounded."""
    with staged_file(path, feedback) as staged:
        if path.suffix.lower() == ".csv":
            _write_csv(staged, sheets[0], feedback)
            return
        with staged.open("wb") as file, Workbook(file, {"in_memory": True}) as workbook:
            for sheet in sheets:
                _add_sheet(workbook, sheet, for_people)


def _write_csv(path: Path, sheet: Sheet, feedback: Feedback) -> None:
    """No byte order mark and no apostrophes, which would help Excel but become part of a name in the app and in R."""
    rows: list[Sequence[Cell]] = [list(sheet.columns), *zip(*sheet.columns.values(), strict=True)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(["" if one is None else as_text(one) for one in row] for row in rows)
    words = (one for row in rows for one in row if isinstance(one, str))
    if risky := next(filter(_is_changed_by_excel, words), None):
        feedback.warn(
            f"Do not open {path.name} in Excel, which would change text such as '{risky}' or run it as a formula. "
            "Export to a name that ends in .xlsx for a file that is safe in both programs."
        )


def _is_changed_by_excel(text: str) -> bool:
    is_coordinates = not text.strip("-.;0123456789") and ";" in text
    return not is_coordinates and (text.startswith(FORMULA_STARTS) or bool(CODE.fullmatch(text)) or not text.isascii())


def _add_sheet(workbook: Workbook, sheet: Sheet, for_people: bool) -> None:
    count = len(next(iter(sheet.columns.values())))
    limits.refuse_beyond(count, _MOST_ROWS, "rows for Excel", "Export fewer traits or dates.")
    limits.refuse_beyond(len(sheet.columns), _MOST_COLUMNS, "columns for Excel", "Export fewer traits or dates.")
    page = workbook.add_worksheet(sheet.title)
    bold = workbook.add_format({"bold": True, "bottom": 1, "num_format": "@"})
    text = workbook.add_format({"num_format": "@"} if not sheet.is_prose else {"text_wrap": True, "valign": "top"})
    rounded = workbook.add_format({"num_format": "0.000"})
    for column, (heading, values) in enumerate(sheet.columns.items()):
        _write_text(page, 0, column, heading, bold)
        fractions = [abs(one) for one in values if isinstance(one, float) and not one.is_integer()]
        style = rounded if for_people and max(fractions, default=0) >= 0.1 else None
        for row, value in enumerate(values, 1):
            if isinstance(value, str):
                _write_text(page, row, column, value, text)
            elif value is not None:
                page.write_number(row, column, value, style)
        longest = max(len(one) for one in (heading, " " * 6, *values) if isinstance(one, str))
        page.set_column(column, column, min(longest + 4, _PROSE_WIDTH if sheet.is_prose else _WIDEST))
    page.freeze_panes(1, 0 if sheet.is_prose else 1)
    if for_people and not sheet.is_prose:
        page.autofilter(0, 0, count, len(sheet.columns) - 1)


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>"):  # in one piece, XlsxWriter would take it for its own markup
        page.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        page.write_string(row, column, text, style)
