import subprocess
import sys

import geopandas as gpd
import pytest
from hypothesis import settings

from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.demo_trial import demo_trial
from plotscore.core.jobs.train_model import train_model
from support import ROOT
from trials import simulate

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

collect_ignore = ["in_qgis"]  # test_desktop.py runs these inside QGIS


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return demo_trial(tmp_path_factory.mktemp("tiny trial é"), "tiny")


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return demo_trial(tmp_path_factory.mktemp("small"), "small")


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """160 plots with sowing errors, weeds, and one plot in twenty empty."""
    return simulate(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="session")
def tiny_models(tiny, tmp_path_factory):
    """Model files of rust, by architecture. TriNet's training is cut short."""
    folder, plots = tmp_path_factory.mktemp("models"), gpd.read_file(tiny.plots)
    settings = {"TriNet": {"spectral_steps": 3, "tuning_steps": 20}, "Baseline": {}}
    for name, quick in settings.items():
        path = folder / f"{name}.safetensors"
        train_model(plots, Imagery(tiny.flights), "rust", path, group="genotype", architecture=name, settings=quick)
    return {name: folder / f"{name}.safetensors" for name in settings}


@pytest.fixture(scope="session")
def plugin_zip(tmp_path_factory):
    path = tmp_path_factory.mktemp("dist") / "plotscore.zip"
    subprocess.run([sys.executable, ROOT / ".make" / "package.py", path], check=True)
    return path


def pytest_collection_modifyitems(items):
    """The longest first, so that no core stands idle at the end."""
    items.sort(key=lambda item: item.path.name != "test_desktop.py")
