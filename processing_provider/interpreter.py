"""Which Python runs the worker, and in what environment."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig

from ..core.errors import PlotScoreError

SETTING = "PLOTSCORE_PYTHON"  # the name of both the environment variable and the provider's setting
SETTING_TITLE = "Python with PlotScore's packages (empty for QGIS's own)"
WHERE_TO_SET = "Settings > Options > Processing > Providers > PlotScore"

# These point at QGIS's own Python, GDAL and PROJ, and break any other's.
_OF_QGIS = (
    "PYTHONHOME",
    "PYTHONPATH",
    "PYTHONEXECUTABLE",
    "PROJ_",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
    "LD_LIBRARY",
    "DYLD_",
)


@dataclass(frozen=True)
class Interpreter:
    path: Path
    environment: dict[str, str]


def find_interpreter() -> Interpreter:
    chosen = os.environ.get(SETTING) or ProcessingConfig.getSetting(SETTING)
    if not chosen:
        return Interpreter(_python_of_qgis(), dict(os.environ))
    if not Path(chosen).is_file():
        raise PlotScoreError(f"There is no Python at {chosen}. Correct it in {WHERE_TO_SET}, or in {SETTING}.")
    return Interpreter(
        Path(chosen), {name: value for name, value in os.environ.items() if not name.startswith(_OF_QGIS)}
    )


def _python_of_qgis() -> Path:
    # Not sys.executable, which is the QGIS program itself on Windows and macOS.
    prefix = Path(sys.prefix)
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for path in (prefix / "python.exe", prefix / "bin" / versioned, Path(sys.executable).with_name("python")):
        if path.is_file():
            return path
    raise PlotScoreError(f"QGIS's own Python was not found. Name a Python in {WHERE_TO_SET}.")
