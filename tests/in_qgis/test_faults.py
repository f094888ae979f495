import os
import signal
import subprocess
import time
from pathlib import Path

import processing
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)

from driving import TEMPORARY, Background, failure, run, wait_until


@pytest.fixture
def workers(monkeypatch):
    """The processes that are started during a test."""
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *args, **options: started.append(popen(*args, **options)) or started[-1]
    )
    return started


def start_long_job(folder):
    running = Background().start("demotrial", {"SIZE": "paper", "FOLDER": str(folder)})
    wait_until(lambda: list(folder.rglob("*.tif")))
    return running


def test_cancel_acts_at_once_and_leaves_nothing(workers, tmp_path):
    running = start_long_job(tmp_path)
    asked = time.monotonic()
    running.task.cancel()
    running.wait()
    print(f"Cancel took {time.monotonic() - asked:.2f} s")
    assert workers[0].returncode == -signal.SIGKILL and not list(tmp_path.iterdir())


def test_a_killed_worker_is_reported(workers, tmp_path):
    running = start_long_job(tmp_path)
    os.kill(workers[0].pid, signal.SIGKILL)
    assert not running.wait().succeeded and "stopped unexpectedly" in running.log and not list(tmp_path.iterdir())


def test_a_python_without_the_packages_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PLOTSCORE_PYTHON", str(tmp_path / "bin" / "python"))
    assert "There is no Python at" in failure("demotrial", FOLDER=TEMPORARY)
    subprocess.run(["python", "-m", "venv", "--without-pip", tmp_path], check=True)
    assert "lacks the package" in failure("demotrial", FOLDER=TEMPORARY)


def test_no_imagery_is_explained(plots):
    assert "either a flights table" in failure("plotindices", PLOTS=plots, OUTPUT=TEMPORARY)


def test_a_raster_that_qgis_cannot_open_is_named_and_not_dropped(files, plots, tmp_path):
    (tmp_path / "cut short.tif").write_bytes(Path(files["picture"]).read_bytes()[:100])
    parameters = {"PLOTS": plots, "RASTERS": [files["picture"], str(tmp_path / "cut short.tif")], "OUTPUT": TEMPORARY}
    with pytest.raises(QgsProcessingException, match=r"cut short\.tif cannot be read"):
        processing.run("plotscore:plotindices", parameters)


def test_text_in_a_card_does_not_become_markup_in_the_log(files, plots, tmp_path):
    model = tmp_path / "model.safetensors"
    model.write_bytes(Path(files["Baseline"]).read_bytes().replace(b'\\"rust\\"', b'\\"<hr>\\"'))
    log = run("scoreplots", PLOTS=plots, FLIGHTS=files["flights"], MODEL=str(model), OUTPUT=TEMPORARY).log
    assert "hr>" in log and "<hr>" not in log


def test_a_models_unknown_choice_is_not_taken_for_the_default(files):
    given = {"PLOTS": files["plots"], "FLIGHTS": files["flights"], "STATISTICS": "average", "OUTPUT": TEMPORARY}
    model, step = QgsProcessingModelAlgorithm("m"), QgsProcessingModelChildAlgorithm("plotscore:plotindices")
    for name, value in given.items():
        step.addParameterSources(name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    model.addChildAlgorithm(step)
    with pytest.raises(QgsProcessingException, match="STATISTICS cannot be 'average'"):
        processing.run(model, {})
