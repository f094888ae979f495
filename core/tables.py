"""CSV tables, read as people and spreadsheets save them, and written so that text stays text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from charset_normalizer import from_path

from . import limits
from .errors import PlotScoreError, listing

_MISSING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def parse_number(text: str) -> float:
    """A finite number written with a decimal point or a decimal comma. Raises ValueError for anything else."""
    plain = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise ValueError(f"'{text}' is not a number")
    return float(plain)


def read_table(path: Path, required: Sequence[str]) -> dict[int, dict[str, str]]:
    """The rows under the header that has the `required` columns, by line number, with lower-case column names."""
    if not path.is_file():
        raise PlotScoreError(f"There is no table at {path}.")
    limits.refuse_beyond(path.stat().st_size, limits.TABLE_BYTES, f"bytes in {path.name}")
    text = str(from_path(path).best())
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            lines = {number: [cell.strip() for cell in cells] for number, cells in enumerate(reader, 1)}
        except csv.Error as error:
            raise PlotScoreError(f"{path.name} cannot be read as a CSV table: {error}.") from error
        for number, cells in lines.items():
            header = [cell.lower() for cell in cells]
            if set(required) <= set(header):
                return _rows(path, header, {line: row for line, row in lines.items() if line > number and any(row)})
    raise PlotScoreError(f"{path.name} is not a CSV table with the columns {listing(required)}.")


def _rows(path: Path, header: list[str], lines: Mapping[int, list[str]]) -> dict[int, dict[str, str]]:
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise PlotScoreError(f"{path.name} has more than one column named {listing(sorted(repeated))}.")
    for number, cells in lines.items():
        if any(cells[len(header) :]):
            raise PlotScoreError(
                f"Line {number} of {path.name} has more values than the header has columns. "
                'Put quotes round a value that holds commas, as in "red,green,blue".'
            )
    return {
        number: dict(zip(header, cells + [""] * len(header), strict=False))
        for number, cells in lines.items()
        if [cell.lower() for cell in cells] != header
    }


def write_table(path: Path, rows: Sequence[Mapping[str, object]], user_text: Iterable[str] = ()) -> None:
    """Write rows for Excel and QGIS. In `user_text` columns, an apostrophe keeps a would-be formula as text."""
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            risky = [name for name in user_text if str(row[name]).startswith(_FORMULA_STARTS)]
            writer.writerow({**row, **{name: f"'{row[name]}" for name in risky}})
