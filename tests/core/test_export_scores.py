import datetime
import zipfile

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from in_qgis.field_book_app import app_export, read_csv
from python_calamine import CalamineWorkbook

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.export_scores import export_scores
from plotscore.core.jobs.join_field_book import join_field_book
from plotscore.core.models.card import read_card
from support import Heard, box, plots_of

NAMES = ["=1+1", "007", "<b>Ü", "=1+1", "007", "<b>Ü"]
METHOD = "How the numbers were made"
PREDICTION = {"score": [1.5, 2.5, 3.5, 4.5, 5.5, None], "score_lo": 1.0, "score_hi": 6.0}


def trial(**columns):
    own = {"plot_id": range(101, 107), "row": [1, 1, 1, 2, 2, 2], "col": [1, 2, 3] * 2, "genotype": NAMES}
    shapes = [box(col * 40, row * 100, 30, 80) for row in range(2) for col in range(3)]
    return plots_of(*shapes, **own | {"rust": [1, 2, 0, 3, None, 8]} | columns)


def read(path, sheet=0):
    """By column, with None for an empty cell."""
    if path.suffix == ".csv":
        rows = read_csv(path)
        return {name: [row[name] or None for row in rows] for name in rows[0]}
    book = CalamineWorkbook.from_path(path)
    header, *rows = book.get_sheet_by_name(sheet or book.sheet_names[0], load_merged_cells=False).to_python()
    return {name: [None if row[at] == "" else row[at] for row in rows] for at, name in enumerate(header)}


def method(path):
    return "\n".join(f"{topic}: {text}" for topic, text in zip(*read(path, METHOD).values(), strict=True))


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports é")

    def run(plots, format="Excel", traits=("rust",), name="out", id="plot_id", **options):
        run.heard = Heard()
        run.result = export_scores(plots, id, traits, folder / name, format, **options, feedback=run.heard.feedback)
        return run.result.output

    return run


@pytest.mark.parametrize(
    ("format", "name"),
    [("Excel", "a.xlsx")]
    + [(one, f"a.{end}") for one in ("Field Book", "Breedbase", "statgenSTA") for end in ("csv", "xlsx")],
)
def test_names_stay_text_and_come_back_the_same(export, format, name):
    ids = ["=1+1", "007", "<b>Ü", "-2", '@a,"b"', "12E3"]
    path = export(trial(plot_id=ids), format, name=name)
    table = read(path)
    assert next(iter(table.values())) == ids and table.get("genotype", NAMES) == NAMES
    assert [one if one is None else float(one) for one in table["rust"]] == [1, 2, 0, 3, None, 8]
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            assert not any(b"<f>" in archive.read(one) for one in archive.namelist())
    else:
        assert not path.read_bytes().startswith(b"\xef\xbb\xbf") and "in Excel" in export.heard.text("warning")
    back = join_field_book(trial(plot_id=ids)[["plot_id", "geometry"]], path).table
    assert list(back.get("genotype", NAMES)) == NAMES and back["rust"].sum() == 14


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from(["<r>", "</r>", "=", "{=1}", "'", '"', "0", "Ü", "&", "http://a", "_x0041_"]), min_size=1)
)
def test_any_name_survives_the_workbook(export, parts):
    path = export(trial(genotype="".join(parts)))
    assert {*read(path)["genotype"], *read(path, "Lines")["genotype"]} == {"".join(parts)}


def test_plain_means_leave_out_excluded_plots_and_say_what_they_are(export):
    path = export(trial(review=[None] * 5 + ["excluded"], flag=["hail", *[None] * 5]))
    lines = pd.DataFrame(read(path, "Lines")).set_index("genotype").loc[NAMES[:3]]
    assert list(lines["uncorrected_mean"]) == [2, 2, 0] and list(lines["plots"]) == [2, 1, 1]
    assert lines["sd"].iloc[0] == pytest.approx(2**0.5) and "excluded" in lines["flag"].iloc[2]
    assert read(path)["rust"][5] == 8 and read(path)["review"][5] == "excluded"
    for said in ("uncorrected", "Excluded in review: 1: 106", "hail: 1", str(datetime.date.today()), "PlotScore 0."):
        assert said in method(path)


def test_means_keep_trials_and_treatments_apart_and_skip_what_is_no_number(export):
    plots = trial(
        genotype=["A"] * 5 + [None],
        trial=list("xxxyyy"),
        treatment=list("wwdwww"),
        note="hail",
        code=[1, 2, 3, 2, -9, 1],
    )
    path = export(plots, traits=["rust", "note", "code"])
    lines = read(path, "Lines")
    assert (lines["trial"], lines["treatment"], lines["uncorrected_mean"]) == (list("xxy"), list("dww"), [0, 1.5, 3])
    assert all(said in method(path) for said in ("No means of note", "No means of code", "in no mean: 1"))
    assert read(path)["note"] == ["hail"] * 6


def test_analysed_lines_are_ranked_and_tell_of_predictions(export):
    lines = pd.DataFrame(
        {"genotype": ["007", "X", "=1+1"], "trait": "rust", "rank": [2, None, 1], "blue": [2, None, 1.5]}
    )
    path = export(trial(), lines=lines.assign(blup=lines["blue"], source="predicted"))
    table = read(path, "Lines")
    assert table["genotype"] == ["=1+1", "007", "X"] and table["blue"] == [1.5, 2, None]
    assert "rust_predicted" in read(path) and "not among these plots: X" in export.heard.text("warning")


@pytest.mark.parametrize("format", ["Excel", "Field Book", "Breedbase", "statgenSTA"])
def test_predictions_never_pass_for_observations(export, format):
    plots = trial(**PREDICTION, score_auc=1.0, score_visual=2.0, other=3.0)
    table = read(export(plots, format, ["rust", "score", "score_auc", "score_visual", "other"], predicted=["other"]))
    assert {"rust", "score_predicted", "score_auc_predicted", "score_visual", "other_predicted"} <= table.keys()
    assert "score" not in table


def test_the_workbook_has_the_models_card(export, tiny_models):
    model = tiny_models["Baseline"]
    said = method(export(trial(**PREDICTION), traits=["score"], model=model))
    assert "score_predicted: Predicted by a model" in said and read_card(model).validation.model.headline in said


def test_a_long_layer_gives_a_column_per_date_and_counts_each_plot_once(export):
    ids = [101, 101, None, None, 105, 106]
    early = trial(plot_id=ids, date="2026-06-01", ndvi=[0.1, 0.2, 0.3, 0.4, 0.5, 0.6], flag=["cloud"] + [None] * 5)
    late = trial(plot_id=ids, date="2026-06-08", ndvi=early["ndvi"] + 0.3)
    path = export(
        pd.concat([early, late[::-1]], ignore_index=True).drop(columns=["row", "col"]), traits=["ndvi", "rust"]
    )
    table, lines = read(path), pd.DataFrame(read(path, "Lines"))
    assert table["ndvi_2026_06_01"] == list(early["ndvi"]) and table["rust"] == [1, 2, 0, 3, None, 8]
    assert table["ndvi_2026_06_08"] == pytest.approx(list(late["ndvi"]))
    assert table["flag"][:3] == ["cloud (2026-06-01); same id as another plot", "same id as another plot", "no id"]
    assert list(lines[lines["genotype"] == "=1+1"]["uncorrected_mean"]) == pytest.approx([0.25, 0.55, 2])
    assert lines["plots"].max() == 2


def test_the_field_for_the_app(export):
    place = shapely.Point(-96.3431604, 36.6677618)
    plots = trial(id=[1, 2, 3, 4, 5, None], walk=[10, 9, 1, 2, 3, 4], empty=None, **{"cover [%]": 5})
    plots = plots.set_geometry([place.buffer(1e-5, cap_style="square")] * 6, crs=4326).to_crs(3857)
    table = read(export(plots, "Field Book", ["empty", "cover [%]"], id="id"))
    assert list(table) == ["unique_id", "walk", "row", "col", "genotype", "cover ___", "geo_coordinates"]
    assert table["unique_id"] == list("34521") and table["geo_coordinates"][0] == "-96.34316040;36.66776180"
    assert export.result.left_out_count == 1 and "no id (1): feature 5" in export.heard.text("warning")
    assert read(export(pd.DataFrame({"plot_id": [7]}), "Field Book", [])) == {
        "plot_id": ["7"],
        "walk": ["1"],
        "geo_coordinates": [None],
    }


@pytest.mark.parametrize("layout", ["table", "database"])
def test_the_apps_export_brings_back_the_scores_and_nothing_else(export, tmp_path, layout):
    plots = trial(**PREDICTION, flag="hail", height=0.1 + 0.2)
    field = export(plots.assign(walk=range(6, 0, -1), priority=1), "Field Book", ["rust", "score", "height"])
    joined = join_field_book(plots, app_export(field, tmp_path / "app.csv", "rust", {"105": [6], "101": [1]}, layout))
    assert list(joined.table) == ["rust", "flag"] and list(joined.table["rust"]) == [1, 2, 0, 3, 6, 8]


def test_breedbase_gets_variables_and_notes_but_no_excluded_plot(export):
    plots = trial(**PREDICTION, review=["excluded"] + [None] * 5)
    variables = "rust = Leaf rust|CO_321:0000001\n\nscore=Rust by drone|day 45|COMP:0000002"
    table = read(export(plots, "Breedbase", ["rust", "score"], variables=variables))
    assert list(table) == [
        "observationunit_name",
        "Leaf rust|CO_321:0000001",
        "Rust by drone|day 45|COMP:0000002",
        "notes",
    ]
    assert table["observationunit_name"] == ["102", "103", "104", "105", "106"] and export.result.left_out_count == 1
    assert (
        "predicted" in table["notes"][0] and table["notes"][4] == "." and "refuse" not in export.heard.text("warning")
    )
    assert list(read(export(trial(), "Breedbase"))) == ["observationunit_name", "rust"]
    assert "(VARIABLES)" in export.heard.text("warning")


@pytest.mark.parametrize(("blocks", "role"), [([1, 1, 1, 2, 2, 2], "repId"), ([1, 1, 2, 2, 3, 3], "subBlock")])
def test_the_table_for_statgen(export, blocks, role):
    plots = trial(block=blocks, review=["excluded"] + [None] * 5, year=1.0, **{"1000 grains (g)": 40.5})
    table = read(export(plots, "statgenSTA", ["rust", "year", "1000 grains (g)"]))
    design = ["plotId", "genotype", "rowCoord", "colCoord", role]
    assert list(table) == [*design, "rust", "trait_year", "trait_1000_grains__g_", "review"]
    assert table["rust"] == [None, "2", "0", "3", None, "8"] and f'{role} = "{role}"' in export.heard.text("info")


@pytest.mark.parametrize(
    ("plots", "options", "message"),
    [
        (trial(), {"name": "kept.csv"}, r"must end in \.xlsx"),
        (trial(), {"traits": []}, r"\(TRAITS\)"),
        (trial(), {"traits": ["mildew"]}, "no column 'mildew'"),
        (trial()[:0], {}, "no plots"),
        (trial(), {"lines": gpd.GeoDataFrame(trial())}, r"\(LINES\) has no trait"),
        (trial(plot_id=[1, 1, 2, 3, 4, 5]), {"format": "Field Book"}, "repeats 1"),
        (trial(plot_id=[1, 2, 3] * 2, trial=list("xxxyyy")), {"format": "Breedbase"}, "one trial at a time"),
        (trial(plot_id=list("abcde/")), {"format": "Field Book"}, "no id with /"),
        (trial(plot_id=None), {"format": "Breedbase"}, "No plot has an id"),
        (trial(), {"format": "Breedbase", "variables": "rust = Leaf rust"}, r"\(VARIABLES\)"),
        (trial(x=1), {"format": "Breedbase", "traits": ["rust", "x"], "variables": "rust=a|C:1\nx=b|C:1"}, "several"),
        (trial().drop(columns="genotype"), {"format": "statgenSTA"}, r"\(GENOTYPE\)"),
        (trial(row=list("AAABBB")), {"format": "statgenSTA"}, "numbers in 'row'"),
    ],
)
def test_bad_input_is_named_and_leaves_an_earlier_export(export, plots, options, message):
    earlier = export(trial(), name="kept.xlsx")
    before = earlier.read_bytes()
    with pytest.raises(PlotScoreError, match=message):
        export(plots, **{"name": "kept.xlsx"} | options)
    assert earlier.read_bytes() == before
