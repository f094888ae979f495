from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputString

from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..environment.commands import check
from ..environment.folder import Folder
from ..environment.installer import DISK_MB, DOWNLOAD_MB, set_up
from ..interpreter import find_interpreter, named_interpreter

ACTION, PYTHON = "ACTION", "PYTHON"
INSTALL, CHECK, REMOVE = "install", "check", "remove"
SIZES = f"about {DOWNLOAD_MB} MB, which take {DISK_MB / 1000:g} GB on disk"


class SetUp(Algorithm):
    __doc__ = f"""Downloads the Python packages that PlotScore needs.

    <b>install</b> downloads {SIZES}, into a folder of PlotScore's own. It needs no administrator, and leaves
    QGIS's own packages as they are. <b>remove</b> deletes that folder.

    <b>check</b> loads each package in the Python that you name, or else in the one that PlotScore uses now.
    """

    TITLE = "Set up PlotScore"
    GROUP = "prepare"
    TAGS = "install,environment,packages"
    IS_HIDDEN = True  # this is for qgis_process; in the desktop, the set-up dialog asks first and then runs it

    def inputs(self) -> list[p.Parameter]:
        return [
            p.choice(ACTION, "What to do", (INSTALL, CHECK, REMOVE), INSTALL),
            p.text(PYTHON, "Python to check"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputString(PYTHON, "The Python that was set up or checked")]

    def perform(self, call: Call) -> dict[str, Any]:
        action, folder = call.choice(ACTION), Folder.of_user()
        if action == REMOVE:
            folder.remove()
            return {PYTHON: ""}
        if action == INSTALL:
            set_up(folder, call.feedback)
            return {PYTHON: str(folder.python)}
        named = call.text(PYTHON)
        python = named_interpreter(named) if named else find_interpreter()
        check(python, call.feedback)
        return {PYTHON: str(python.path)}
