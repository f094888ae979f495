"""Every algorithm as a step in the modeller and as a row in the batch dialog, and the ready-made models."""

import sys
from pathlib import Path

import processing
import pytest
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.gui.ProviderActions import ProviderContextMenuActions
from processing.modeler.ModelerDialog import ModelerDialog
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProject,
    QgsVectorLayer,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtWidgets import QApplication, QTextEdit
from qgis.utils import iface

from driving import column, corners_of, fills, loaded

REGISTRY = QgsApplication.processingRegistry()
TRIAL = {"PLOTS": ("alignplots", "OUTPUT"), "FLIGHTS": ("alignflights", "OUTPUT")}
LESSON = {**TRIAL, "TARGET": "rust", "GROUP": "genotype", "ARCHITECTURE": "Baseline"}
RANKED = {"PLOTS": ("trainmodel", "OUTPUT"), "TRAITS": ["rust", "score"]}


def steps(corners, outline, network):
    """In the order of the work. A pair stands for an earlier step's result."""
    flights = {"FLIGHTS": ("catalogflights", "OUTPUT")}
    size = {"ROWS": 4, "COLS": 12, "PLOT_LENGTH": 3, "PLOT_WIDTH": 1.2}
    return {
        "demotrial": {"SIZE": "tiny"},
        "catalogflights": {"FOLDER": ("demotrial", "FOLDER")},
        "detectplots": {"AREA": outline, **flights},
        "creategrid": {"CORNERS": corners, **size, "FIRST_NUMBER": 1001, "NUMBERING": "Serpentine by row"},
        "joinfieldbook": {"PLOTS": ("creategrid", "OUTPUT"), "FIELD_BOOK": ("demotrial", "FIELD_BOOK")},
        "alignplots": {"PLOTS": ("joinfieldbook", "OUTPUT"), **flights},
        "alignflights": {"PLOTS": ("alignplots", "OUTPUT"), **flights},
        **dict.fromkeys(("checkplots", "plotindices", "extractplots", "canopyheight", "detectlodging"), TRIAL),
        "indexraster": flights,
        "seasontraits": {"PLOTS": ("plotindices", "OUTPUT"), "ID": "plot_id", "TRAITS": ["ndvi_mean"]},
        "trainmodel": LESSON,
        "planflights": LESSON,
        "scoreplots": {**TRIAL, "MODEL": ("trainmodel", "MODEL")},
        "selectplots": {**TRIAL, "COUNT": 10, "MODEL": ("trainmodel", "MODEL")},
        "explainmodel": {**TRIAL, "MODEL": network},
        "evaluatescores": {"PLOTS": ("trainmodel", "OUTPUT"), "OBSERVED": "rust", "PREDICTED": "score"},
        "analysetrial": {**RANKED, "GENOTYPE": "genotype", "ROW": "row", "COL": "col"},
        "exportscores": {**RANKED, "ID": "plot_id", "LINES": ("analysetrial", "OUTPUT")},
    }


@pytest.fixture
def chain(files, plots, tmp_path):
    hull = processing.run("qgis:minimumboundinggeometry", {"INPUT": plots, "TYPE": 3, "OUTPUT": "memory:"})["OUTPUT"]
    outline = processing.run("native:buffer", {"INPUT": hull, "DISTANCE": 1, "OUTPUT": str(tmp_path / "area.gpkg")})
    return steps(corners_of(plots, tmp_path / "corners.gpkg"), outline["OUTPUT"], files["TriNet"])


def test_every_algorithm_in_one_model_with_temporary_outputs(chain):
    shown = [
        one
        for one in REGISTRY.providerById("plotscore").algorithms()
        if not isinstance(one, QgsProcessingModelAlgorithm)
    ]
    assert {one.name() for one in shown} - {"reviewpictures", "setup"} == set(chain)
    model, kept = QgsProcessingModelAlgorithm(), ("scoreplots", "seasontraits", "analysetrial")
    for name, values in chain.items():
        child = QgsProcessingModelChildAlgorithm(f"plotscore:{name}")
        child.setChildId(name)
        for key, one in values.items():
            child.addParameterSources(
                key, [Source.fromChildOutput(*one) if type(one) is tuple else Source.fromStaticValue(one)]
            )
        if name in kept:
            output = QgsProcessingModelOutput(name, name)
            output.setChildId(name)
            output.setChildOutputName("OUTPUT")
            child.setModelOutputs({name: output})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    results = processing.runAndLoadResults(
        model, {one.name(): loaded() for one in model.destinationParameterDefinitions()}
    )
    assert set(results["CHILD_RESULTS"]) == set(chain)
    assert Path(results["CHILD_RESULTS"]["exportscores"]["OUTPUT"]).read_bytes().startswith(b"PK")
    scores, season, lines = (QgsProject.instance().mapLayersByName(name)[0] for name in kept)
    assert len(set(fills(scores))) >= 4 and all(column(season, "ndvi_mean_auc"))
    assert set(zip(column(lines, "trait"), column(lines, "source"))) == {("rust", "observed"), ("score", "predicted")}


@pytest.fixture(autouse=True)
def past_a_fault_of_qgis(monkeypatch):
    """QGIS's batch dialog raises an error when it lists any algorithm's HTML report, and then carries on."""
    fail = sys.excepthook
    monkeypatch.setattr(sys, "excepthook", lambda *error: "'timestamp'" in str(error[1]) or fail(*error))


def batch(name, rows, folder):
    """Fill the dialog's own widgets, press Run, and return each row's output files and the log."""
    algorithm = REGISTRY.createAlgorithmById(f"plotscore:{name}")
    dialog = BatchAlgorithmDialog(algorithm, iface.mainWindow())
    outputs = [
        {
            one.name(): str(folder / f"{name}_{row}_{one.name()}.{one.defaultFileExtension()}".rstrip("."))
            for one in algorithm.destinationParameterDefinitions()
        }
        for row in range(len(rows))
    ]
    filled = [{"PARAMETERS": values, "OUTPUTS": files} for values, files in zip(rows, outputs)]
    dialog.mainWidget().load_batch_file_3_40_version({"rows": filled})
    dialog.show()
    dialog.runButton().click()
    while not dialog.runButton().isEnabled():
        QApplication.processEvents()
    log = dialog.findChild(QTextEdit, "txtLog").toPlainText()
    dialog.close()
    return outputs, log


def test_every_algorithm_in_the_batch_dialog(chain, tmp_path):
    made = {}
    for name, values in chain.items():
        row = {key: made[one[0]][one[1]] if type(one) is tuple else one for key, one in values.items()}
        (made[name],), log = batch(name, [row], tmp_path)
        assert "Batch execution completed" in log and all(Path(one).exists() for one in made[name].values()), log
        if name == "demotrial":
            made[name]["FIELD_BOOK"] = str(Path(made[name]["FOLDER"], "field_book.csv"))
    scores = QgsVectorLayer(made["scoreplots"]["OUTPUT"])
    assert sum(score is not None for score in column(scores, "score")) > 40


def test_a_batch_finishes_the_trials_that_it_can_and_names_the_cause(files, tmp_path):
    broken = tmp_path / "broken.csv"
    broken.write_text('date,path,bands\n2026-06-24,gone.tif,"red,green,blue"\n')
    rows = [{"PLOTS": files["plots"], "FLIGHTS": one} for one in (files["flights"], str(broken), files["flights"])]
    outputs, log = batch("trainmodel", [{**LESSON, **row} for row in rows], tmp_path)
    assert [Path(one["OUTPUT"]).exists() for one in outputs] == [True, False, True]
    assert "There is no file at" in log and "gone.tif" in log and "Traceback" not in log


def test_ready_made_models_open_as_copies_in_the_designer(tmp_path):
    models = [
        one for one in REGISTRY.providerById("plotscore").algorithms() if isinstance(one, QgsProcessingModelAlgorithm)
    ]
    (action,) = (one for one in ProviderContextMenuActions.actions if "Open a Copy" in (one.name or ""))
    assert len(models) == 5
    for model in models:
        action.setData(model, None)
        assert action.isEnabled() and model.create().canExecute()[0] and model.create().validate()[0]
        action.execute()
        (designer,) = (
            one for one in QApplication.topLevelWidgets() if isinstance(one, ModelerDialog) and one.isVisible()
        )
        assert len(designer.model().childAlgorithms()) >= 2 and not designer.model().sourceFilePath()
        designer.grab().save(str(tmp_path / f"{model.name()}.png"))
        designer.close()
    action.setData(REGISTRY.algorithmById("plotscore:scoreplots"), None)
    assert not action.isEnabled()
