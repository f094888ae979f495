"""The flights table: one row per raster file. docs/imagery.md describes the format."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..dates import parse_dates
from ..errors import PlotScoreError
from ..number_text import parse_number
from ..tables import is_missing, read_table, write_table
from .bands import measured, parse_bands


@dataclass(frozen=True)
class FlightFile:
    """One row. `scale` and `offset` hold nothing, one number, or one number per band."""

    path: Path
    bands: tuple[str, ...]
    date: datetime.date | None = None
    scale: tuple[float, ...] = ()
    offset: tuple[float, ...] = ()
    dx: float = 0.0
    dy: float = 0.0
    sown: datetime.date | None = None
    trial: str = ""


def read_flights(table: Path, folder: Path | None = None) -> list[FlightFile]:
    rows = read_table(table, required=("date", "path", "bands"))
    if not rows:
        raise PlotScoreError(f"The flights table {table.name} has no rows.")
    limits.refuse_beyond(len(rows), limits.RASTER_FILES, "raster files")
    rows = {line: {name: cell for name, cell in row.items() if not is_missing(cell)} for line, row in rows.items()}
    cells = sorted({row[column] for row in rows.values() for column in ("date", "sown") if column in row})
    dates = dict(zip(cells, parse_dates(cells), strict=True))
    files = []
    for line, row in rows.items():
        with _blaming(f"Line {line} of {table.name}"):
            files.append(_parse_row(row, dates, folder or table.parent))
    return files


def write_flights(files: Sequence[FlightFile], table: Path, folder: Path) -> None:
    """Write the table. Rasters inside `folder`, where it will live, get relative paths and can move with it."""
    rows = [
        {
            "date": file.date,
            "path": _path_cell(file.path.absolute(), folder.absolute()),
            "bands": ",".join(file.bands),
            "scale": _numbers_cell(file.scale),
            "offset": _numbers_cell(file.offset),
            "dx": file.dx or None,
            "dy": file.dy or None,
            "sown": file.sown,
            "trial": file.trial,
        }
        for file in files
    ]
    write_table(table, rows, user_text=["trial"])


def check_table_name(table: Path) -> None:
    if table.suffix.lower() != ".csv":
        raise PlotScoreError(f"The flights table is a CSV file, so its name must end in .csv, unlike {table.name}.")


def parse_scale(text: str, bands: Sequence[str]) -> tuple[float, ...]:
    with _blaming("The scale"):
        scale = _parse_numbers(text, bands)
        if any(number <= 0 for number in scale):
            raise ValueError(f"'{text}' must be above zero")
        return scale


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, ZeroDivisionError, PlotScoreError) as error:
        raise PlotScoreError(f"{place}: {str(error).rstrip('.')}.") from error


def _parse_row(row: Mapping[str, str], dates: Mapping[str, datetime.date | None], folder: Path) -> FlightFile:
    for column in ("path", "bands"):
        if column not in row:
            raise ValueError(f"the {column} column is empty")
    for column in ("date", "sown"):
        if column in row and dates[row[column]] is None:
            raise ValueError(f"'{row[column]}' is not a date. Write it like 2026-06-05")
    bands = parse_bands(row["bands"])
    return FlightFile(
        # Windows's "Copy as path" adds quotes.
        path=folder / row["path"].strip('"').replace("\\", "/"),
        bands=bands,
        date=dates.get(row.get("date", "")),
        scale=parse_scale(row.get("scale", ""), bands),
        offset=_parse_numbers(row.get("offset", ""), bands),
        dx=parse_number(row.get("dx", "0")),
        dy=parse_number(row.get("dy", "0")),
        sown=dates.get(row.get("sown", "")),
        trial=row.get("trial", ""),
    )


def _parse_numbers(text: str, bands: Sequence[str]) -> tuple[float, ...]:
    """One number, or one per band. Each may be a fraction such as 1/32768."""
    words = re.split(r"\s*;\s*|,?\s+", re.sub(r"\s*/\s*", "/", text.strip())) if text.strip() else []
    if len(words) == 1 and (text.count(",") > 1 or "." in text):
        words = text.split(",")
    elif len(words) == 1 and "," in text and len(measured(bands)) == 2:
        raise ValueError(f"'{text}' could be one number or two. Use a decimal point, and a space between numbers")
    if len(words) not in (0, 1, len(bands)):
        raise ValueError(f"'{text}' must be one number, or one for each of the {len(bands)} bands")
    fractions = [word.partition("/") for word in words]
    return tuple(parse_number(top) / parse_number(bottom or "1") for top, _, bottom in fractions)


def _numbers_cell(numbers: Sequence[float]) -> str:
    return " ".join(f"{number:.12g}" for number in numbers)


def _path_cell(path: Path, folder: Path) -> str:
    if not path.is_relative_to(folder):
        return path.as_posix()
    relative = path.relative_to(folder).as_posix()
    # A spreadsheet would take a leading = or - for a formula.
    return relative if relative[0].isalnum() else f"./{relative}"
