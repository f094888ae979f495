"""Runs pytest inside the QGIS desktop, on the modules that test_desktop.py names."""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest


def main(iface, folder):
    here = Path(__file__).parent
    modules = [str(here / f"{name}.py") for name in json.loads(os.environ["PLOTSCORE_TEST"])["modules"]]
    # The project's own settings and fixtures would bring in the checkout and the heavy libraries.
    isolated = ["-c", os.devnull, f"--rootdir={here}", f"--confcutdir={here}", f"--basetemp={folder / 'tests'}"]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with redirect_stdout(sys.__stdout__):
        status = pytest.main(
            [
                *modules,
                *isolated,
                "-p",
                "no:cacheprovider",
                "-p",
                "no:faulthandler",
                "--capture=sys",
                "--tb=short",
                "-vrP",
            ]
        )
    sys.__stdout__.flush()
    assert status == 0
