"""Which Python runs the worker, and in what environment."""

from __future__ import annotations

import functools
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsSettings

from ..core.errors import PlotScoreError
from .environment import probe
from .environment.folder import Folder, State

SETTING = "PLOTSCORE_PYTHON"  # the name of both the environment variable and the provider's setting
SETTING_TITLE = "A Python of your own with PlotScore's packages (usually empty)"
WHERE_TO_SET = "Raster > PlotScore > Set up PlotScore"
HOW_TO_SET_UP = f"Choose {WHERE_TO_SET}, and press Set up. Without the desktop: qgis_process run plotscore:setup"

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
    """The user's own choice; or the environment that the plugin set up; or QGIS's Python, if it has the packages."""
    if chosen := chosen_python():
        return named_interpreter(chosen)
    folder = Folder.of_user()
    state = folder.state()
    if state is State.READY:
        return Interpreter(folder.python, outside_qgis())
    if _qgis_has_packages():
        return python_of_qgis()
    raise PlotScoreError(f"{state.value} {HOW_TO_SET_UP}")


def chosen_python() -> str:
    return os.environ.get(SETTING) or ProcessingConfig.getSetting(SETTING) or ""


def named_interpreter(path: str) -> Interpreter:
    if not Path(path).is_file():
        where = f"the variable {SETTING}" if path == os.environ.get(SETTING) else WHERE_TO_SET
        raise PlotScoreError(f"There is no Python at {path}. Correct it in {where}.")
    return Interpreter(Path(path).absolute(), outside_qgis())


def python_of_qgis() -> Interpreter:
    # Not sys.executable, which is the QGIS program itself on Windows and macOS.
    prefix = Path(sys.prefix)
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for path in (prefix / "python.exe", prefix / "bin" / versioned, Path(sys.executable).with_name("python")):
        if path.is_file():
            return Interpreter(path, {**_proxy_of_qgis(), **os.environ})
    raise PlotScoreError(f"QGIS's own Python was not found. Name a Python of your own in {WHERE_TO_SET}.")


def outside_qgis() -> dict[str, str]:
    """The environment variables for a program that is not QGIS's."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_OF_QGIS)}
    if root := variables.get("OSGEO4W_ROOT"):
        # The Windows installer's own list of certificates would hide the system's, where an employer's are.
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            if variables.get(name, "").startswith(root):
                del variables[name]
    return {**_proxy_of_qgis(), **variables}


def _proxy_of_qgis() -> dict[str, str]:
    """The HTTP proxy of Settings > Options > Network, as environment variables."""
    settings = QgsSettings()
    kind, host, port, user, password = (
        settings.value(f"proxy/proxy{name}", "", str) for name in ("Type", "Host", "Port", "User", "Password")
    )
    if not (settings.value("proxy/proxyEnabled", False, bool) and host and kind.startswith("Http")):
        return {}
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    address = f"http://{login}{host}:{port or 80}"
    direct = (urlsplit(url).hostname or url for url in settings.value("proxy/noProxyUrls", [], list) if url)
    return {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": ",".join(direct)}


@functools.cache
def _qgis_has_packages() -> bool:
    return not probe.faults(load=False)
