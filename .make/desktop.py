"""Runs a script in the QGIS desktop, in a new profile into which the plugin's zip is installed.

    desktop.py ZIP SCRIPT FOLDER

The script's `main(iface, folder)` is called once QGIS is up. QGIS has no window on the user's screen: it runs under
the Xvfb of `make env` on Linux, and off screen elsewhere. The exit status says whether `main` returned.
"""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack
from pathlib import Path

_SETTINGS = r"""[qgis]
checkVersion=false
askToSaveProjectChanges=false
[fonts]
downloadMissingFonts=false
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
askToSaveMemoryLayers=false
[core]
NewsFeed\httpsfeedqgisorg\disabled=true
[plugin-manager]
automatically-check-for-updates=false
"""
_XVFB = Path(__file__).resolve().parents[1] / ".conda" / "bin" / "Xvfb"
_SCREEN = (1500, 940)
_LONGEST = 3600  # seconds


def launch(archive: Path, script: Path, folder: Path) -> int:
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        settings = home / "profiles" / "default" / "QGIS"
        settings.mkdir(parents=True)
        (settings / "QGIS3.ini").write_text(_SETTINGS)
        arguments = tuple(str(path.resolve()) for path in (archive, script, folder, home / "passed"))
        (home / "start.py").write_text(f"import runpy; runpy.run_path({__file__!r})['inside_qgis'](*{arguments!r})")
        environment = {**os.environ, "XDG_RUNTIME_DIR": str(home), "QT_QPA_PLATFORM": "offscreen"}
        if _XVFB.exists():
            command = [_XVFB, *"-displayfd 1 -nolisten tcp -dpi 96 -screen 0 {}x{}x24".format(*_SCREEN).split()]
            screen = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
            cleanup.callback(screen.terminate)
            environment.update(DISPLAY=f":{int(screen.stdout.readline())}", QT_QPA_PLATFORM="xcb")
        command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", home, "--code", home / "start.py"]
        status = subprocess.run(command, env=environment, cwd=home, timeout=_LONGEST, check=False).returncode
        return status or int(not (home / "passed").exists())


def inside_qgis(archive: str, script: str, folder: str, passed: str) -> None:
    import pyplugin_installer
    from qgis.core import Qgis, QgsProject
    from qgis.PyQt.QtCore import QTimer
    from qgis.PyQt.QtWidgets import QApplication, QLabel
    from qgis.utils import iface, plugins

    def fail(*error: object) -> None:
        traceback.print_exception(*error, file=sys.__stderr__)
        sys.__stderr__.flush()
        os._exit(1)

    def refuse_dialog() -> None:
        if dialog := QApplication.activeModalWidget():
            raise RuntimeError(" ".join(label.text() for label in dialog.findChildren(QLabel)))

    def run() -> None:
        sys.excepthook = fail  # QGIS's own would wait for a click
        iface.mainWindow().setGeometry(0, 0, *_SCREEN)
        watch = QTimer(interval=200, timeout=refuse_dialog)  # with which QGIS would report a broken plugin
        watch.start()
        pyplugin_installer.instance().installFromZipFile(archive)
        watch.stop()
        assert "plotscore" in plugins, "The plugin did not load"
        for item in iface.messageBar().items():
            if item.level() == Qgis.MessageLevel.Success:  # QGIS's own word that the plugin is installed
                iface.messageBar().popWidget(item)
        sys.path.append(str(Path(script).parent))
        runpy.run_path(script)["main"](iface, Path(folder))
        Path(passed).touch()
        QgsProject.instance().clear()
        iface.actionExit().trigger()

    QTimer.singleShot(0, run)


if __name__ == "__main__":
    sys.exit(launch(*map(Path, sys.argv[1:])))
