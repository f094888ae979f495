from pathlib import Path

import pytest
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsVectorLayer

from driving import TEMPORARY, column, failure, run


@pytest.fixture
def tables(plots, tmp_path):
    """A map whose ids say the row and column, and a book of all but its first plot."""
    lines = [[row * 100 + col for col in range(1, 13)] for row in range(1, 5)]
    (tmp_path / "map.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    rows = [f"{plot};00{plot};{plot},5;{plot % 9};7" for line in lines for plot in line]
    (tmp_path / "book.csv").write_text("\n".join(["Plot;line;weight;stand;fid", *rows[1:]]))
    return {"FIELD_BOOK": str(tmp_path / "book.csv"), "FIELD_MAP": str(tmp_path / "map.csv")}


def expected_ids(layer):
    return [row * 100 + col for row, col in zip(column(layer, "row"), column(layer, "col"))]


def test_a_map_and_a_book_join_twice_in_the_background(plots, tables, tmp_path):
    for output in (TEMPORARY, str(tmp_path / "joined.gpkg")):
        done = run("joinfieldbook", PLOTS=plots, **tables, OUTPUT=output)
        layer = done.layer()
        ids = expected_ids(layer)
        assert len(ids) == 48 and column(layer, "plot_id") == ids
        assert column(layer, "line") == [None if plot == 101 else f"00{plot}" for plot in ids]
        assert column(layer, "weight") == [None if plot == 101 else plot + 0.5 for plot in ids]
        assert column(layer, "stand") == [None if plot == 101 else plot % 9 for plot in ids]
        assert column(layer, "flag") == ["not in the field book" if plot == 101 else None for plot in ids]
        assert (done.results["MATCHED_COUNT"], done.results["UNMATCHED_COUNT"]) == (47, 1)
        assert "Check the corners" in done.log


def test_selected_plots_keep_their_place_in_the_whole_trial(plots, tables):
    plots.selectByExpression('"row" = 2 AND "col" IN (3, 4)')
    selected = QgsProcessingFeatureSourceDefinition(plots.id(), selectedFeaturesOnly=True)
    done = run("joinfieldbook", PLOTS=selected, **tables, OUTPUT=TEMPORARY)
    assert sorted(column(done.layer(), "plot_id")) == [203, 204]
    assert (done.results["MATCHED_COUNT"], done.results["UNUSED_COUNT"]) == (2, 0)


def test_a_book_alone_is_matched_by_id(files, tmp_path):
    (tmp_path / "book.csv").write_text("Stake,note\n1002,hail\n")
    book = {"PLOTS": files["plots"], "FIELD_BOOK": str(tmp_path / "book.csv"), "OUTPUT": TEMPORARY}
    assert "(BOOK_ID)" in failure("joinfieldbook", **book)
    done = run("joinfieldbook", **book, BOOK_ID="Stake")
    ids = column(QgsVectorLayer(files["plots"]), "plot_id")
    assert column(done.layer(), "note") == ["hail" if plot == 1002 else None for plot in ids]


def test_the_book_is_not_overwritten(plots, tables):
    book = Path(tables["FIELD_BOOK"])
    before = book.read_text()
    assert "holds the field book" in failure("joinfieldbook", PLOTS=plots, **tables, OUTPUT=str(book))
    assert book.read_text() == before
