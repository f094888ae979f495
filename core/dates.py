"""Finding dates in file names and table cells, without guessing between day and month."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, timedelta

from .errors import PlotScoreError

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAME = rf"(?<![a-z])(?P<name>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[-_./, ]{0,2}"

# Tried in order. `first` and `second` are a day and a month in an order that is still to be settled.
_SPELLINGS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_./: ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
        rf"{_NAME}{_GAP}{_DAY}[-_./, ]+{_YEAR}",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"^{_DAY}[- ]{_NAME}[- ](?P<year>\d\d)$",
        rf"(?P<first>\d\d?)(?P<gap>[-_./ ])(?P<second>\d\d?)(?P=gap){_YEAR}",
        rf"(?P<first>\d\d)(?P<second>\d\d){_YEAR}",
        r"^(?P<first>\d\d?)[./](?P<second>\d\d?)[./](?P<year>\d\d)$",
        rf"{_YEAR}\D(?:.*\D)?(?P<first>\d\d)-(?P<second>\d\d)(?P<year_leads>)",
    )
]
_SPREADSHEET_DAY = re.compile(r"[45]\d{4}")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class AmbiguousDate(PlotScoreError):
    """A date reads either way round, and no other date settles it."""


def find_dates(texts: Sequence[str]) -> list[date | None]:
    """The date in each text, or None. One date such as 23/05/2026 settles the order of day and month for all."""
    readings = [_readings(text.strip().lower()) for text in texts]
    proven = {next(iter(reading)) for reading in readings if len(reading) == 1} & {"day first", "month first"}
    found: list[date | None] = []
    for text, reading in zip(texts, readings, strict=True):
        options = set(reading.values())
        if len(options) <= 1:
            found.append(next(iter(options), None))
        elif len(proven) == 1:
            found.append(reading[next(iter(proven))])
        elif not proven and "year first" in reading:
            found.append(reading["year first"])
        else:
            one, other = (f"{day.day} {_MONTHS[day.month - 1].title()}" for day in sorted(options))
            raise AmbiguousDate(f"The date in '{text}' could be {one} or {other}. Write it as {min(options)}.")
    return found


def parse_dates(cells: Sequence[str]) -> list[date | None]:
    """As `find_dates`, for table cells, where a date may also be a spreadsheet's day number."""
    distinct = list(dict.fromkeys(cells))
    found = {
        cell: _SPREADSHEET_EPOCH + timedelta(int(cell)) if _SPREADSHEET_DAY.fullmatch(cell) else day
        for cell, day in zip(distinct, find_dates(distinct), strict=True)
    }
    return [found[cell] for cell in cells]


def _readings(text: str) -> dict[str, date]:
    """Every real date that the first fitting spelling could mean, by the order that it assumes."""
    for spelling in _SPELLINGS:
        for match in spelling.finditer(text):
            parts = match.groupdict()
            year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
            if "first" in parts:
                first, second = int(parts["first"]), int(parts["second"])
                orders = {"month first": (first, second), "day first": (second, first)}
                if "year_leads" in parts and max(first, second) <= 12:
                    orders["year first"] = (first, second)
            else:
                month = _MONTH_NUMBERS[parts["name"]] if "name" in parts else int(parts["month"])
                orders = {"fixed": (month, int(parts["day"]))}
            if dates := {order: day for order, numbers in orders.items() if (day := _real_date(year, *numbers))}:
                return dates
    return {}


def _real_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
