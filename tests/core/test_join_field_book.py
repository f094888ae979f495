import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.field_book.names import KeyColumns
from plotscore.core.jobs.join_field_book import join_field_book
from support import REAL_DATA, Heard, box, needs_real_data, plots_of

BOOK = "plot,line,yield\n101,Müller,7.5\n102,007,\n103,=1+1,6.25\n201,Señor,8\n202,<b>Ü,5\n203,None,4\n"
MAP = "101,102,103\n203,202,201\n"
IDS = [101, 102, 103, 203, 202, 201]
BY_POSITION = "plot,row,col\n1,1,1\n2,1,2\n3,1,3\n4,2,3\n5,2,2\n6,2,1\n"


def grid(rows=2, cols=3, **columns):
    """Numbered row by row from the south-west."""
    cells = [(row, col) for row in range(1, rows + 1) for col in range(1, cols + 1)]
    numbers = {"plot_id": range(1, len(cells) + 1), "row": [r for r, _ in cells], "col": [c for _, c in cells]}
    return plots_of(*(box(col * 40, -row * 100, 30, 80) for row, col in cells), **numbers | columns)


def values(joined, name):
    return [None if pd.isna(value) else value for value in joined.table[name]]


def workbook(path, **sheets):
    for name, columns in sheets.items():
        pyogrio.write_dataframe(pd.DataFrame(columns), path, layer=name, append=path.exists())
    return path


@pytest.fixture(scope="module")
def join(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books é")

    def saved(name, content):
        if not isinstance(content, str | bytes):
            return content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    def run(plots, book, field_map=None, **options):
        run.heard = Heard()
        files = saved("book.csv", book), saved("map.csv", field_map)
        return join_field_book(plots, *files, **options, feedback=run.heard.feedback)

    return run


@pytest.mark.parametrize(
    "book",
    [
        BOOK,
        BOOK.encode("cp1252"),
        BOOK.encode("utf-16"),
        BOOK.replace("\n", "\r"),
        BOOK.replace(",", "\t"),
        "Trial 4, Halle, 2026\n\n" + BOOK.replace(",", ";").replace(".", ",") + ";;\n",
        BOOK.replace("007,", "007,NA").replace("\n201", "\n,,\n0201").replace("101", "101.0"),
        BOOK.replace("007,", "007,.").replace("yield\n", "yield\n,,t/ha\n") + "Mean,,n.d.\n",
    ],
)
def test_a_book_gives_the_same_however_it_was_saved(join, book):
    joined = join(grid(), book, MAP)
    assert values(joined, "plot_id") == IDS
    assert values(joined, "line") == ["Müller", "007", "=1+1", "None", "<b>Ü", "Señor"]
    assert values(joined, "yield") == [7.5, None, 6.25, 4, 5, 8]
    assert values(joined, "flag") == [None] * 6


@given(st.text("äöüßéèêñçøåÜÉÑáíóúãabcdeLM", min_size=1), st.sampled_from(["cp1252", "utf-8", "utf-8-sig", "utf-16"]))
def test_western_european_names_survive(join, name, encoding):
    book = f"plot,line\n1,M{name}\n".encode(encoding)
    assert values(join(grid(1, 1), book), "line") == [f"M{name}"]


def test_workbooks_and_their_sheets(join, tmp_path):
    scores = {"Plot": [2.0, 1.0], "code": ["007", "12"], "yield": [1.234, None]}
    path = workbook(tmp_path / "one.xlsx", Notes={"about": ["hail"]}, Scores=scores)
    joined = join(grid(1, 2), path, decimal_mark="Comma")
    assert values(joined, "code") == ["12", "007"] and values(joined, "yield") == [None, 1.234]
    path = workbook(tmp_path / "two.xlsx", Early=scores, Late={"plot": [1], "rust": [3]}, Map={"2": [1]})
    with pytest.raises(PlotScoreError, match=r"Early and Late.*\(SHEET\)"):
        join(grid(1, 2), path)
    with pytest.raises(PlotScoreError, match=r"\(MAP_SHEET\)"):
        join(grid(2, 1), path, path, sheet="late")
    assert values(join(grid(2, 1), path, path, sheet="late", map_sheet="Map"), "rust") == [3, None]
    (tmp_path / "cut.xlsx").write_bytes(path.read_bytes()[:300])
    with pytest.raises(PlotScoreError, match="cannot be read as a workbook"):
        join(grid(), tmp_path / "cut.xlsx")


def test_faults_on_both_sides_are_reported(join):
    book = "plot,line,rust\n007,A,3\n7,A,3.0\n8,B,1\n8.0,B,2\n9,C,\n9,,4\n99,Z,1\n10,D,5\n"
    joined = join(grid(plot_id=["7", "8", "9", "10", "10", "11"]), book)
    assert values(joined, "line") == ["A", "B", "C", "D", "D", None]
    assert values(joined, "rust") == [3, None, 4, 5, 5, None]
    twice, shared = "2 rows in the field book", "same identity as another plot"
    conflict = "field book rows disagree on rust"
    assert values(joined, "flag") == [twice, conflict, twice, shared, shared, "not in the field book"]
    assert (joined.matched_count, joined.unmatched_count, joined.unused_count) == (5, 1, 1)
    assert (joined.duplicate_count, joined.repeated_count, joined.conflict_count) == (2, 3, 1)
    assert "99 (line 8)" in join.heard.text("warning") and "8 (rust)" in join.heard.text("warning")


@given(
    st.lists(st.integers(50, 58), min_size=6, max_size=6), st.lists(st.tuples(st.integers(50, 58), st.integers(0, 2)))
)
def test_a_plot_only_ever_gets_its_own_value(join, ids, rows):
    rows = [(ids[0], 1), *rows]
    joined = join(grid(plot_id=ids), "plot,rust\n" + "".join(f"{plot:04},{rust}\n" for plot, rust in rows))
    scores = [{rust for plot, rust in rows if plot == one} for one in ids]
    assert values(joined, "rust") == [min(some) if len(some) == 1 else None for some in scores]
    assert joined.unused_count == sum(plot not in ids for plot, _ in rows)


def test_the_long_export_becomes_a_column_per_trait(join):
    book = "plot_id,trait,value,timestamp,person\n1,rust,3,a,Jo\n1,height,80.5,b,Al\n2,rust,4,c,Jo\n2,rust,6,d,Jo\n"
    joined = join(grid(1, 2), book)
    assert list(joined.table) == ["rust", "height", "rust_repeat1", "rust_repeat2", "flag"]
    assert values(joined, "rust") == [3, None] and values(joined, "height") == [80.5, None]
    assert values(joined, "flag") == [None, "field book rows disagree on rust"]


@pytest.mark.parametrize(
    ("cells", "mark", "expected"),
    [
        (("1,234", "2,5"), "Automatic", [1.234, 2.5]),
        (("1.234,5", "1 200"), "Automatic", [1234.5, 1200]),
        (("1,234", "987"), "Point", [1234, 987]),
        (("1,234", "987"), "Comma", [1.234, 987]),
        (("12E3", "5"), "Automatic", ["12E3", "5"]),
        (("5", "#DIV/0!"), "Automatic", [5, None]),
        (("5", "dead"), "Automatic", ["5", "dead"]),
        (("35,2016-04-27 12:12:20-0500", "-"), "Automatic", [35, None]),
    ],
)
def test_numbers(join, cells, mark, expected):
    assert values(join(grid(1, 2), "plot;x\n1;{}\n2;{}\n".format(*cells), decimal_mark=mark), "x") == expected


@pytest.mark.parametrize(("rule", "expected"), [("Leave empty", None), ("First", 2), ("Latest", 7), ("Mean", 4.5)])
def test_repeated_scores_are_all_kept_and_one_is_chosen_by_time(join, rule, expected):
    book = (
        "plot_id,trait,value,timestamp,person,location,number\n"
        "1,rust,7,2026-06-20 09:00:00.120+02:00,Jo,,2\n1,rust,2,2026-06-10 09:00:00+0200,Jo,,1\n"
        "2,rust,4,2026-06-20 09:01:00.000+02:00,Jo,,1\n"
    )
    joined = join(grid(1, 2), book, repeats=rule)
    assert values(joined, "rust") == [expected, 4] and joined.conflict_count == (expected is None)
    assert values(joined, "rust_2026_06_10") == [2, None] and values(joined, "rust_2026_06_20") == [7, 4]
    assert ("(REPEATS)" in join.heard.text("warning")) == (expected is None)


def test_a_second_round_fills_in_the_same_column(join):
    joined = join(grid(rust=[3, 4, 5, None, None, 2]), "plot,Rust\n2,4\n3,7\n4,1.5\n6,NA\n")
    assert values(joined, "rust") == [3, 4, 7, 1.5, None, 2] and joined.filled == ["rust"]
    assert values(joined, "rust_earlier") == [None, None, 5, None, None, None] and joined.changed_count == 1
    assert values(joined, "flag") == [None, None, "rust changed by the field book", None, "not in the field book", None]
    assert "3 (5 to 7)" in join.heard.text("warning")


SCORES = st.lists(st.none() | st.integers(0, 3), min_size=6, max_size=6)


@settings(max_examples=30)
@given(SCORES, SCORES)
def test_no_round_loses_a_score(join, old, new):
    book = "plot,rust\n" + "".join(f"{plot},{'' if one is None else one}\n" for plot, one in enumerate(new, 1))
    joined = join(grid(rust=old), book)
    now = values(joined, "rust") if "rust" in joined.table else old
    earlier = values(joined, "rust_earlier") if "rust_earlier" in joined.table else [None] * 6
    assert now == [was if one is None else one for was, one in zip(old, new, strict=True)]
    assert earlier == [None if was == one else was for was, one in zip(old, now, strict=True)]


def test_a_partial_book_keeps_text_as_text(join):
    joined = join(grid(1, 3, code=["007", "A", None]), "plot,code\n1,7\n3,12\n")
    assert values(joined, "code") == ["007", "A", "12"] and not joined.changed_count


def test_scores_by_eye_never_fill_in_predictions_or_measurements(join):
    plots = grid(1, 2, rust=[3.2, 4.1], rust_lo=2.0, rust_hi=5.0, height=[0.8, 0.9], volume=1.0)
    joined = join(plots, "plot,rust,height\n1,5,85\n")
    assert values(joined, "book_rust") == [5, None] and values(joined, "height") == [85, None]
    assert "rust" not in joined.table and not joined.filled


def test_a_corrected_map_does_not_keep_the_values_of_the_wrong_one(join):
    mirrored = grid(plot_id=IDS[::-1], line=list("abcdef"))
    joined = join(mirrored, "plot,line\n101,f\n", MAP)
    assert values(joined, "line") == ["f", *[None] * 5] and not joined.filled
    joined = join(grid(plot_id=IDS, line=["f", *[None] * 5]), "plot,line\n102,e\n", MAP)
    assert values(joined, "line")[:3] == ["f", "e", None] and joined.filled == ["line", "plot_id"]


def test_rows_and_columns_outrank_a_running_number(join):
    assert values(join(grid(), BY_POSITION), "plot_id") == [1, 2, 3, 6, 5, 4]
    assert "running number" in join.heard.text("warning")
    joined = join(grid(), BY_POSITION, match_by="Id")
    assert values(joined, "book_col") == [1, 2, 3, 3, 2, 1] and "col" not in joined.table


def test_ranges_are_told_from_rows_by_the_shape_and_may_start_anywhere(join):
    book = "plot,Row,Range\n" + "".join(f"A{r}{c},{c + 21},{r}\n" for r in (1, 2) for c in (1, 2, 3))
    assert values(join(grid(), book), "plot_id") == ["A11", "A12", "A13", "A21", "A22", "A23"]
    assert "Row 22 to 24 is taken as the plots' col 1 to 3" in join.heard.text("warning")


def test_columns_can_be_named(join):
    joined = join(
        grid(1, 2, tag=["a", "b"]),
        "Stake,x\nB,1\nA,2\n",
        plot_columns=KeyColumns("tag"),
        book_columns=KeyColumns("stake"),
    )
    assert values(joined, "x") == [2, 1]
    joined = join(grid(1, 2), "y,x,flag\n1,2,hail\n1,1,\n", book_columns=KeyColumns(row="y", col="x"))
    assert values(joined, "book_flag") == [None, "hail"]


@pytest.mark.parametrize(
    ("plots", "book", "field_map", "message"),
    [
        (grid(), BOOK, None, r"plot_id has 1, 2.*plot has 101, 102.*\(FIELD_MAP\)"),
        (grid(11, 10), BOOK, None, r"\(FIELD_MAP\)"),
        (grid(), "plot,row,col\n1,2,1\n4,1,1\n6,1,3\n", None, r"disagrees.*\(MATCH_BY\)"),
        (grid(plot_id=range(11, 17)), "plot,row,col\n11,1,1\n14,2,3\n", None, r"disagrees.*\(MATCH_BY\)"),
        (grid(3, 2), BY_POSITION, None, r"3 rows of 2.*\(BOOK_ROW\)"),
        (grid(2, 2), "plot,range,row\n1,1,1\n4,2,2\n", None, r"\(BOOK_ROW\)"),
        (grid(1, 2), "plot,plot_id\n1,2\n2,1\n", None, r"other plots.*\(BOOK_ID\)"),
        (grid(), "stake,x\n1,2\n", None, r"no header.*\(BOOK_ID\)"),
        (grid(), "plot,x\n", None, "no rows"),
        (grid(), "plot,x\n1,7,5\n2,6,5\n", None, "Line 2.*more values"),
        (grid(), 'plot,x\n1,"1,234"\n2,987\n', None, r"Line 2.*'1,234'.*\(DECIMAL_MARK\)"),
        (grid(), "plot;x;y\n1;1.234;2,5\n", None, r"\(DECIMAL_MARK\)"),
        (grid(3, 3), BOOK, MAP, "2 rows of 3 cells, but the plots have 3 rows of 3"),
        (grid(3, 2), BOOK, MAP, r"swap.*\(ROW\)"),
        (grid(), BOOK, "1,2,3\n4,5,6\n", r"the field map has 1, 2.*\(BOOK_ID\)"),
    ],
)
def test_doubt_stops_the_join(join, plots, book, field_map, message):
    with pytest.raises(PlotScoreError, match=message):
        join(plots, book, field_map)


@pytest.mark.parametrize(
    ("field_map", "layout"),
    [
        ("Sowing plan;;;\n\n;101;102;103\n;;;\n;203;202;201\n", "Row 1 column 1 at top left"),
        ("103,102,101\n201,202,203\n", "Row 1 column 1 at top right"),
        ("203,202,201\n101,102,103\n", "Row 1 column 1 at bottom left"),
        ("201,202,203\n103,102,101\n", "Row 1 column 1 at bottom right"),
        ("203,202,201\n101,102,103\n", "North at the top"),
    ],
)
def test_map_layouts(join, field_map, layout):
    assert values(join(grid(), BOOK, field_map, map_layout=layout), "plot_id") == IDS
    corners = "201 in the north-east, 203 in the north-west, 101 in the south-west and 103 in the south-east"
    assert corners in join.heard.text("info") and not join.heard.all("warning")


def test_north_settles_a_map_whose_lowest_id_is_not_its_first(join):
    assert values(join(grid(), BOOK, "203,202,201\n101,102,103\n"), "plot_id") == IDS
    with pytest.raises(PlotScoreError, match=r"either way round.*'Row 1 column 1 at bottom right'"):
        join(grid(), BOOK, "201,202,203\n103,102,101\n")


def test_a_border_does_not_turn_the_map(join):
    joined = join(grid(2, 5), BOOK, "X,203,202,201,X\nX,101,102,103,X\n")
    assert [one for one in values(joined, "plot_id") if one] == IDS


def test_line_codes_that_look_like_decimals_stay_apart(join):
    assert values(join(grid(1, 2), "plot,Genotype ID\n1,12.1\n2,12.10\n"), "Genotype ID") == ["12.1", "12.10"]


def test_fillers_get_no_identity(join):
    joined = join(grid(), BOOK, "101,Border,\n0,999,201\n")
    assert values(joined, "plot_id") == [101, None, None, None, 999, 201]
    assert values(joined, "flag")[1:5] == ["filler in the field map"] * 3 + ["not in the field book"]
    assert (joined.unmatched_count, joined.duplicate_count) == (1, 0)


def turned(plots, angle):
    return plots.set_geometry(plots.rotate(angle, origin=plots.geometry[0].centroid))


@given(st.floats(-25, 25), st.permutations(range(6)), st.sampled_from([32632, 4326]))
def test_bare_polygons_take_the_map_with_north_at_the_top(join, angle, order, crs):
    plots = turned(grid()[["geometry"]], angle).iloc[order].to_crs(crs)
    joined = join(plots, BOOK, "203,202,201\n101,102,103\n")
    assert values(joined, "plot_id") == [IDS[position] for position in order]


def test_bare_polygons_are_refused_where_their_rows_are_unclear(join):
    plots = grid()[["geometry"]]
    with pytest.raises(PlotScoreError, match="turned 40°"):
        join(turned(plots, 40), BOOK, MAP)
    staggered = [shapely.affinity.translate(shape, 0, at % 3 * 1.5) for at, shape in enumerate(plots.geometry)]
    with pytest.raises(PlotScoreError, match="straight rows"):
        join(plots_of(*staggered), BOOK, MAP)


def test_results_with_a_row_per_date_are_not_duplicates(join):
    plots = grid(1, 2, plot_id=[101, 101], date=["2026-06-01", "2026-06-08"])
    assert values(join(plots, BOOK), "flag") == [None, None]


@needs_real_data
@pytest.mark.parametrize("way", ["bare", "grid and map", "grid alone"])
def test_the_wheat_files_reproduce_the_shapefile(join, way):
    folder = REAL_DATA / "wheat-season"
    truth = gpd.read_file(folder / "Shapefile" / "Shapefile.shp").sample(frac=1, random_state=1)
    plots = truth[["geometry"]]
    if way != "bare":
        row = truth.centroid.y.round().rank(method="dense", ascending=way == "grid alone")
        col = truth.centroid.x.round().rank(method="dense")
        plots = plots.assign(row=row, col=col, plot_id=(row - 1) * 11 + col)
    joined = join(plots, folder / "EX_DATA.csv", None if way == "grid alone" else folder / "EX_MAP.csv")
    assert values(joined, "plot_id") == list(truth["PLOT"])
    # The book gives the checks code names, where the shapefile has their own.
    is_check = joined.table["NAME"].str.startswith("CHECK")
    assert list(joined.table["NAME"][~is_check]) == list(truth["NAME"][~is_check])
    assert truth["NAME"].groupby(joined.table["NAME"]).nunique().max() == 1
    assert list(joined.table["YLD"]) == pytest.approx(list(truth["YLD"]), nan_ok=True)
    assert "1220 in the north-west" in join.heard.text("warning" if way == "grid alone" else "info")


@needs_real_data
def test_the_potato_files(join):
    folder = REAL_DATA / "potato-dsm-pair"
    from_north = grid(9, 14).assign(row=lambda plots: 10 - plots.row).sort_values(["row", "col"])
    joined = join(from_north, folder / "fieldData.csv", folder / "fieldMap.csv")
    assert joined.matched_count == 126 and values(joined, "plot_id")[12:16] == [2, 1, 15, 16]
    assert values(joined, "Weight")[13] == 4.25


@needs_real_data
@pytest.mark.parametrize(
    ("name", "plot", "column", "expected"),
    [
        ("uastools/SampleInfile.csv", "CS17-G2FE-002", "Pedigree", "2369/LH123HT"),
        ("breedbase/demo_multiple_trial_design.csv", "199934HBEPR_cara_rep1_UG120004_2", "row_number", 20),
        ("breedbase/T100_trial_coords.tsv", "T100_plot_03", "col_number", 3),
        ("breedbase/T100_trial_layout.xlsx", "T100_plot_02", "rep_number", 2),
        *((f"breedbase/trial_layout_example.{kind}", "plot_name3", "row_number", 3) for kind in ("csv", "xls", "xlsx")),
        ("breedbase/fieldbook_phenotype_file.csv", "test_trial22", "dry yield|CO_334:0000014", 45),
        ("breedbase/fieldbook_phenotype_plants_file.csv", "2", "dry matter content|CO_334:0000092", 42),
        ("breedbase/test_trial_plot_gps.xlsx", "test_trial22", "WGS84_bottom_left_x", 102.01),
        ("breedbase/upload_phenotypin_spreadsheet.xlsx", "test_trial22", "harvest index|CO_334:0000015", 1.8),
        ("fieldbook-app/field_sample.csv", "13RPN00003", "seed_name", "Nuplains"),
        ("fieldbook-app/rtk_sample.csv", "13RPN00001", "geo_coordinates", "-96.3431604;36.6677618"),
        ("fieldbook-app/field_large.csv", "RPN3", "column", 3),
        ("fieldbook-app/training_sample.csv", "102", "germplasm", "Oahe"),
    ],
)
def test_other_programs_books(join, name, plot, column, expected):
    plots = plots_of(box(0, 0, 30, 80), plot_id=[plot])
    assert values(join(plots, REAL_DATA / "field-books" / name), column) == [expected]


@pytest.mark.parametrize("heading", ["germplasmName", "line_name", "Variety name", "gen"])
def test_lines_named_like_decimals_stay_apart(join, heading):
    joined = join(grid(1, 2), f"plot,{heading}\n1,12.1\n2,12.10\n")
    assert values(joined, heading) == ["12.1", "12.10"]


def test_rows_of_one_plot_on_two_dates_are_no_duplicates(join):
    plots = grid(1, 2, plot_id=[101, 101], Date=["2026-06-01", "2026-06-08"])
    assert join(plots, "plot,rust\n101,3\n").duplicate_count == 0
