import gc
import json
import os
import sys

import pytest
from qgis.core import QgsProject, QgsVectorLayer
from qgis.utils import plugins


@pytest.fixture
def files():
    return json.loads(os.environ["PLOTSCORE_TEST"])["files"]


@pytest.fixture(autouse=True)
def clean_project():
    yield
    QgsProject.instance().clear()
    gc.collect()  # or a later task's thread might, and delete this test's layers there
    assert not {"torch", "rasterio", "geopandas", "cv2"} & set(sys.modules)


@pytest.fixture
def plots(files):
    return QgsProject.instance().addMapLayer(QgsVectorLayer(files["plots"], "plots"))


@pytest.fixture
def dock():
    plugins["plotscore"].action.trigger()
    dock = plugins["plotscore"].dock
    dock.scoring.model.choose("")
    dock.trial.selected_only.setChecked(False)
    return dock
