"""Where the environment lives, and what state it is in."""

from __future__ import annotations

import enum
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QLockFile

from ...core.errors import PlotScoreError
from .probe import requirements

PLACE_VARIABLE = "PLOTSCORE_SETUP_FOLDER"


class State(enum.Enum):
    ABSENT = "PlotScore needs to download its Python packages before first use."
    UNFINISHED = "PlotScore's set-up has not finished."
    OUTDATED = "This version of PlotScore needs other Python packages than those that were set up."
    ORPHANED = "The Python on which PlotScore was set up has gone, as can happen when QGIS is upgraded."
    READY = "PlotScore is set up."


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def of_user(cls) -> Folder:
        # On Windows, QGIS's profile is in the roaming folder, which a network may copy at every log-on.
        local = os.environ.get("LOCALAPPDATA") if os.name == "nt" else None
        place = os.environ.get(PLACE_VARIABLE) or local or QgsApplication.qgisSettingsDirPath()
        return cls(Path(place, "plotscore-environment").absolute())

    @property
    def venv(self) -> Path:
        return self.path / "venv"

    @property
    def python(self) -> Path:
        return self.venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def downloads(self) -> Path:
        """Kept until a set-up succeeds, so that another try need not start again."""
        return self.path / "downloads"

    @property
    def receipt(self) -> Path:
        """The requirements that were installed. It is written last, so only a finished set-up has one."""
        return self.path / "installed.txt"

    def state(self) -> State:
        if not self.receipt.is_file():
            return State.UNFINISHED if self.path.exists() else State.ABSENT
        if not self._has_python():
            return State.ORPHANED
        return (
            State.READY if self.receipt.read_text(errors="replace").splitlines() == requirements() else State.OUTDATED
        )

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Keep any other QGIS out meanwhile. The lock of one that crashed is taken over."""
        lock = QLockFile(f"{self.path}.lock")
        lock.setStaleLockTime(0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
                raise PlotScoreError("PlotScore is already being set up, perhaps in another QGIS. Try again later.")
            yield
        except OSError as error:
            raise PlotScoreError(
                f"Could not change {error.filename or self.path}: {error.strerror}. Close any other QGIS, see that the "
                f"disk has room, and try again. The variable {PLACE_VARIABLE} can name another place."
            ) from error
        finally:
            lock.unlock()

    def remove(self) -> None:
        with self.changing():
            self.receipt.unlink(missing_ok=True)  # first, in case the rest is only partly removed
            shutil.rmtree(self.path)

    def _has_python(self) -> bool:
        try:
            homes = re.findall(r"^home = (.+)", (self.venv / "pyvenv.cfg").read_text("utf-8", "replace"), re.MULTILINE)
        except OSError:
            return False
        return self.python.is_file() and all(Path(home).is_dir() for home in homes)
