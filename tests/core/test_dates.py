from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.dates import AmbiguousDate, find_dates, parse_dates

SPELLINGS = [
    "%Y-%m-%d", "field_%Y%m%d_ortho", "%Y_%m_%d", "DJI_%Y%m%d1230_003", "%Y:%m:%d 10:12:00", "%d %B %Y", "%d%b%Y",
    "%B %d, %Y", "%Y/%m/%d", "%Y-%m-%dT09:00:00", "EX_3_DAP_19_%Y_Site_%m-%d_5band", "%d-%b-%y",
]  # fmt: skip


@given(st.dates(date(2005, 1, 1), date(2060, 1, 1)), st.sampled_from(SPELLINGS))
def test_unambiguous_spellings(day, spelling):
    assert find_dates([day.strftime(spelling)]) == [day]


def test_one_date_settles_the_order_for_all():
    assert find_dates(["05/06/2026", "23/06/2026"]) == [date(2026, 6, 5), date(2026, 6, 23)]
    assert find_dates(["05/06/2026", "6/23/2026"]) == [date(2026, 5, 6), date(2026, 6, 23)]


@pytest.mark.parametrize("texts", [["05.06.2026"], ["05/06/2026", "23/06/2026", "06/24/2026"]])
def test_day_and_month_are_never_guessed(texts):
    with pytest.raises(AmbiguousDate, match="6 May or 5 June"):
        find_dates(texts)


@pytest.mark.parametrize("text", ["plot_123456", "2026-13-45", "mayfield 2026", "band_20_2026", "987654321012"])
def test_other_numbers_are_not_dates(text):
    assert find_dates([text]) == [None]


def test_spreadsheet_day_numbers():
    assert parse_dates(["46178"]) == [date(2026, 6, 5)]
