import csv
import math
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.bands import ROLES
from plotscore.core.imagery.flights import FlightFile, read_flights, write_flights

CLEAN = 'date,path,bands,scale\n2026-06-23,vols/été.tif,"green,red,rededge,nir",0.0001\n'


def expected(folder):
    return [FlightFile(folder / "vols/été.tif", ("green", "red", "rededge", "nir"), date(2026, 6, 23), (0.0001,))]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        f"Flights of 2026\n\n{CLEAN}\n,,,\n".encode(),
        "Date;PATH;Bands ;Scale\r\n23.06.2026;vols\\été.tif;Green, Red, Red edge, NIR;0,0001\r\n".encode("cp1252"),
        "bands\tdate\tpath\tscale\tdx\tnotes\ng r re nir\t23 June 2026\tvols/été.tif\t1/10000\tNA\twindy\n".encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "flights.csv").write_bytes(content)
    assert read_flights(tmp_path / "flights.csv") == expected(tmp_path)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2026-06-23,a.tif,red,green,blue", "Put quotes round"),
        ("soon,a.tif,red", "Line 2.*'soon' is not a date"),
        ("05/06/2026,a.tif,red", "could be 6 May or 5 June"),
        ("2026-06-23,a.tif,purple", "Line 2.*'purple' is not a band"),
        ("2026-06-23,,red", "Line 2.*path column is empty"),
        ("2026-06-23,a.tif,red,0", "above zero"),
        ('2026-06-23,a.tif,"red,nir","1,5"', "one number or two"),
        ('2026-06-23,a.tif,"red,green,nir",1 2', "one for each of the 3 bands"),
    ],
)
def test_mistakes_are_named(tmp_path, row, message):
    (tmp_path / "flights.csv").write_text(f"date,path,bands,scale\n{row}\n")
    with pytest.raises(PlotScoreError, match=message):
        read_flights(tmp_path / "flights.csv")


def test_written_tables_read_back_and_hold_no_formulas(tmp_path):
    files = [
        FlightFile(tmp_path / "=1+1.tif", ("red", "thermal"), date(2026, 6, 5), (0.5, 0.01), (0, -273.15), 0.2, -0.1),
        FlightFile(tmp_path.parent / "far.tif", ("dsm",), None, sown=date(2026, 3, 1)),
    ]
    write_flights(files, tmp_path / "flights.csv", tmp_path)
    assert read_flights(tmp_path / "flights.csv") == files
    assert ",./=1+1.tif," in (tmp_path / "flights.csv").read_text()


_NAMES = st.text(st.characters(categories=["L", "N"], max_codepoint=0x24F) | st.sampled_from(" ,;'=-"), max_size=8)
_ROWS = st.builds(
    lambda name, **cells: FlightFile(Path(f"x{name}.tif"), **cells),
    _NAMES,
    bands=st.lists(st.sampled_from(ROLES), min_size=1, unique=True).map(tuple),
    date=st.dates(date(1990, 1, 1), date(2099, 1, 1)),
    scale=st.sampled_from([(), (0.0001,), (1 / 256,), (3e-05,)]),
    dx=st.integers(-999, 999).map(lambda centimetres: centimetres / 100),
)


@given(
    st.lists(_ROWS, min_size=1, max_size=3),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_any_table_reads_back_after_a_spreadsheet_saves_it(tmp_path_factory, rows, separator, encoding, has_title):
    table = tmp_path_factory.getbasetemp() / "any.csv"
    rows = [replace(row, path=table.parent / row.path) for row in rows]
    write_flights(rows, table, table.parent)
    lines = list(csv.reader(table.read_text("utf-8-sig").splitlines()))
    with table.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["Flights"], []] * has_title + lines)
    assert read_flights(table) == rows


_CELLS = ["2026-06-05", "1/2/26", "45000", "a.tif", "red", "red nir", "1/0", "1e308/1e-308", "1,5", "NA", '"', "", "\0"]


@given(st.lists(st.sampled_from(_CELLS) | st.text(max_size=4), max_size=4), st.binary(max_size=3))
def test_any_cells_are_refused_or_give_sound_rows(tmp_path_factory, cells, rubbish):
    table = tmp_path_factory.getbasetemp() / "any.csv"
    table.write_bytes(";".join(["path;bands;date;scale;offset;dx\na.tif;red;2026-06-05", *cells]).encode() + rubbish)
    try:
        rows = read_flights(table)
    except PlotScoreError:
        return
    assert all(math.isfinite(number) for row in rows for number in (*row.scale, *row.offset, row.dx))
