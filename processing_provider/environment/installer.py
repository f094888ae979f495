"""Sets up the environment: QGIS's pip fetches uv, and uv does the rest."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsProcessingFeedback

from ...core.errors import PlotScoreError
from ..interpreter import Interpreter, outside_qgis, python_of_qgis
from . import probe, sources
from .commands import Failed, check, run
from .folder import Folder, State

DOWNLOAD_MB, DISK_MB = 450, 1500
# Each step, by the percentage at which it starts.
STEPS = {
    0: "Fetching the installer…",
    5: "Preparing Python…",
    10: "Downloading and installing the packages…",
    90: "Checking that the packages load…",
}
_UV = "uv>=0.14,<0.15"
_STANDALONE_PYTHON = "3.12"


def set_up(folder: Folder, feedback: QgsProcessingFeedback) -> None:
    with folder.changing():
        state = folder.state()
        if state is not State.READY:
            _Installer(folder, feedback).install(keep_packages=state is State.OUTDATED)


class _Installer:
    def __init__(self, folder: Folder, feedback: QgsProcessingFeedback) -> None:
        self._folder, self._feedback, self._pip = folder, feedback, _pip()
        folder.downloads.mkdir(exist_ok=True)
        # Whatever a cancelled program leaves is in our folder, and goes with it.
        self._variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder.downloads))
        self._variables.update(
            UV_CACHE_DIR=str(folder.downloads / "cache"),
            UV_PYTHON_INSTALL_DIR=str(folder.path / "python"),
            UV_LINK_MODE="hardlink",
            PIP_USER="0",
            PIP_REQUIRE_VIRTUALENV="0",
            PIP_NO_CACHE_DIR="1",
            PIP_DISABLE_PIP_VERSION_CHECK="1",
        )

    def install(self, keep_packages: bool) -> None:
        folder = self._folder
        fetching, preparing, installing, checking = STEPS
        self._begin(fetching)
        settings = sources.pip_settings(self._run_pip("config", "list")) if self._pip else {}
        uv = Interpreter(self._fetch_uv(), {**sources.uv_variables(settings), **outside_qgis(), **self._variables})

        self._begin(preparing)
        folder.receipt.unlink(missing_ok=True)
        if not keep_packages:
            self._make_venv(uv)

        self._begin(installing)
        free = shutil.disk_usage(folder.path).free

        def show_progress() -> None:  # uv reports no percentage, but the disk fills as it works
            share = min((free - shutil.disk_usage(folder.path).free) / (DISK_MB * 1e6), 0.98)
            self._feedback.setProgress(max(installing + share * (checking - installing), self._feedback.progress()))

        wanted = [*probe.requirements(), *self._torch(), *sources.uv_options(settings)]
        run(uv, ["pip", "install", "--python", folder.python, "--no-build", *wanted], self._feedback, show_progress)

        self._begin(checking)
        check(Interpreter(folder.python, outside_qgis()), self._feedback)
        shutil.rmtree(folder.downloads, ignore_errors=True)
        folder.receipt.write_text("\n".join(probe.requirements()))

    def _begin(self, percent: int) -> None:
        self._feedback.setProgressText(STEPS[percent])
        self._feedback.setProgress(percent)

    def _run_pip(self, *arguments: str | Path) -> str:
        python = python_of_qgis()
        python.environment.update(self._variables)
        return run(python, [*self._pip, *arguments], self._feedback)

    def _fetch_uv(self) -> Path:
        if self._pip:
            target = self._folder.downloads / "uv"
            self._run_pip("install", "--quiet", "--upgrade", "--only-binary=:all:", "--target", target, _UV)
            return next(path for path in target.glob("*/uv*") if path.name in ("uv", "uv.exe"))
        if found := shutil.which("uv"):
            return Path(found)
        raise PlotScoreError(
            "QGIS's Python has no pip with which to download. Install the system's python3-pip package, or uv, "
            "which needs no administrator, and try again."
        )

    def _make_venv(self, uv: Interpreter) -> None:
        # A Python of our own outlives upgrades of QGIS, which on Windows move QGIS's. That of macOS makes no venv.
        standalone: list[str | Path] = ["--managed-python", "--python", _STANDALONE_PYTHON]
        choices = [standalone]
        if sys.version_info >= probe.OLDEST_PYTHON and sys.platform != "darwin":
            of_qgis: list[str | Path] = ["--python", python_of_qgis().path]
            choices = [standalone, of_qgis] if sys.platform == "win32" else [of_qgis]
        for choice in choices:
            if self._folder.venv.exists():
                shutil.rmtree(self._folder.venv)
            try:
                run(uv, ["venv", "--no-project", *choice, self._folder.venv], self._feedback)
                return
            except Failed:
                if choice is choices[-1]:
                    raise

    def _torch(self) -> list[str]:
        """Nothing on Windows and macOS, whose usual torch has no CUDA, or if the user has chosen a build."""
        if sys.platform != "linux" or os.environ.get("UV_TORCH_BACKEND"):
            return []
        versions = ""
        if self._pip:
            with suppress(Failed):
                versions = self._run_pip("index", "versions", "torch")
        return [sources.cpu_torch(versions)]


def _pip() -> list[str | Path]:
    """The arguments that make QGIS's Python run pip; none if it has no pip."""
    if importlib.util.find_spec("pip"):
        return ["-m", "pip"]
    bundled = sorted(Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled").glob("pip-*.whl"))
    return [bundled[-1] / "pip"] if bundled else []
