"""What the real dialogs have chosen when they open, and the mistakes that they used to let through."""

import re
from pathlib import Path

import processing
import pytest
from qgis.core import QgsApplication, QgsProject, QgsVariantUtils, QgsVectorLayer
from qgis.utils import iface

from driving import TEMPORARY, column, failure, fills, run
from plotscore.processing_provider.styles import MODEL_PROPERTY, colour_plots


def chosen(name):
    dialog = processing.createAlgorithmDialog(f"plotscore:{name}")
    values = {key: wrapper.parameterValue() for key, wrapper in dialog.mainWidget().wrappers.items()}
    dialog.close()
    return {key: None if QgsVariantUtils.isNull(value) else value for key, value in values.items()}


def opened(source):
    layer = QgsVectorLayer(str(source), "table") if isinstance(source, (str, Path)) else source
    iface.setActiveLayer(QgsProject.instance().addMapLayer(layer))
    return layer


def result(name, **parameters):
    done = run(name, **parameters, OUTPUT=TEMPORARY)
    return opened(done.context.takeResultLayer(done.layer().id()))


def test_dialogs_take_the_plots_and_flights_but_not_a_long_layer_or_the_first_column(plots, files):
    flights = opened(files["flights"])
    long = result("plotindices", PLOTS=plots, FLIGHTS=flights)
    train = chosen("trainmodel")
    assert [train[key] for key in ("PLOTS", "FLIGHTS", "GROUP")] == [plots.id(), flights.id(), "genotype"]
    assert not train["TARGET"] and not chosen("Flights to ranked lines")["TARGET"]
    assert "each plot once" in failure("canopyheight", PLOTS=long, FLIGHTS=flights, OUTPUT=TEMPORARY)
    iface.setActiveLayer(flights)
    assert [chosen("seasontraits")[key] for key in ("PLOTS", "ID")] == [long.id(), "plot_id"]
    assert chosen("exportscores")["ID"] == "plot_id"
    assert "numbers the plots" in failure(
        "trainmodel", PLOTS=plots, FLIGHTS=flights, TARGET="plot_id", MODEL=TEMPORARY, OUTPUT=TEMPORARY
    )


def test_the_flights_of_two_seasons_are_not_guessed_between(plots, files, tmp_path):
    (tmp_path / "other.csv").write_text("date,path,bands\n2025-06-01,a.tif,red\n")
    opened(files["flights"])
    other = opened(tmp_path / "other.csv")
    assert chosen("plotindices")["FLIGHTS"] == other.id()
    iface.setActiveLayer(plots)
    assert not chosen("plotindices")["FLIGHTS"]


def test_a_score_is_ranked_in_the_direction_of_its_trait(plots, files):
    scored = result("scoreplots", PLOTS=plots, FLIGHTS=files["flights"], MODEL=files["Baseline"])
    scored.setCustomProperty(MODEL_PROPERTY, files["Baseline"])
    assert [chosen("evaluatescores")[key] for key in ("OBSERVED", "PREDICTED")] == ["rust", "score"]
    lower = chosen("analysetrial")["LOWER_IS_BETTER"]
    assert "rust" in lower and "yield" not in lower
    lines = result("analysetrial", PLOTS=scored, TRAITS=["score"], LOWER_IS_BETTER=[*lower, "mildew"])
    assert set(column(lines, "better")) == {"lower"}
    assert [chosen("exportscores")[key] for key in ("PLOTS", "LINES")] == [scored.id(), lines.id()]
    assert "predicts rust, and higher" in run("analysetrial", PLOTS=scored, TRAITS=["score"], OUTPUT=TEMPORARY).log


@pytest.mark.parametrize("name", ["error", "yield_residual"])
def test_differences_are_white_at_zero_and_every_legend_entry_has_a_colour(name, tmp_path):
    rows = "".join(f'"POLYGON((0 0,1 0,1 1,0 0))",{value}\n' for value in (-3.5, 0.0, 0.1, 3.0))
    (tmp_path / "plots.csv").write_text(f"wkt,{name}\n{rows}")
    layer = QgsVectorLayer(f"{(tmp_path / 'plots.csv').as_uri()}?wktField=wkt", "plots", "delimitedtext")
    colour_plots(layer, name)
    assert fills(layer) == ["#2166ac", "#f7f7f7", "#f7f7f7", "#b2182b"]
    assert all(item.symbol() for item in layer.renderer().legendSymbolItems())


def test_the_toolbox_sorts_into_the_order_of_the_work():
    algorithms = QgsApplication.processingRegistry().providerById("plotscore").algorithms()
    numbered = sorted(
        (one for one in algorithms if re.match(r"\d", one.displayName())), key=lambda one: one.displayName()
    )
    assert all(one.displayName()[0] == one.group()[0] for one in numbered)
    work = ["catalogflights", "creategrid", "joinfieldbook", "selectplots", "trainmodel", "scoreplots", "exportscores"]
    assert [one.name() for one in numbered if one.name() in work] == work
