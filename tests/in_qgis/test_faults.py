import os
import signal
import subprocess
import time

import pytest

from driving import TEMPORARY, Background, failure, wait_until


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
