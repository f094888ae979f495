"""The set-up, with the real pip and uv, but with a folder of tiny wheels in place of the internet."""

import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsSettings
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMessageBox
from qgis.utils import plugins

from driving import TEMPORARY, click, failure, run, wait_until
from plotscore.processing_provider import interpreter
from plotscore.processing_provider.environment import installer, probe, sources
from plotscore.processing_provider.environment.folder import Folder, State


def write_wheel(folder, name, version, code=""):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder, python = tmp_path_factory.mktemp("wheels"), interpreter.python_of_qgis().path
    subprocess.run([python, "-m", "pip", "download", "-qqq", "-d", folder, installer._UV], check=True)
    for name, version in (("torch", "2.13.0+cpu"), ("torch", "2.14.0"), ("barley", "1.0"), ("oats", "1.0")):
        write_wheel(folder, name, version)
    write_wheel(folder, "rye", "1.0", "raise OSError('a DLL is missing')")
    return folder


@pytest.fixture
def require(monkeypatch, tmp_path):
    """Stands a short list in for the plugin's own, for the probe inside QGIS and for its copy outside."""
    script, listed = tmp_path / "plugin/a/b/probe.py", tmp_path / "plugin/core/requirements.txt"
    for path in (script, listed):
        path.parent.mkdir(parents=True)
    monkeypatch.setattr(probe, "__file__", shutil.copy(probe.__file__, script))
    monkeypatch.setattr(probe, "REQUIREMENTS", listed)
    return lambda *lines: listed.write_text("\n".join(lines))


@pytest.fixture
def dialog(monkeypatch, tmp_path, require, dock):
    """The set-up dialog of a QGIS that lacks the packages, and that has no source of packages yet."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "PLOTSCORE_PYTHON")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PLOTSCORE_SETUP_FOLDER", str(tmp_path / "José's files"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_RETRIES", "0")
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    require("barley>=1", "torch>=2")
    interpreter._qgis_has_packages.cache_clear()
    plugin = plugins["plotscore"]
    plugin.action.trigger()
    click(plugin.banner.button)
    yield plugin.setup
    plugin.setup.runner.abandon()
    plugin.setup.close()
    ProcessingConfig.setSettingValue(interpreter.SETTING, "")
    monkeypatch.undo()
    interpreter._qgis_has_packages.cache_clear()
    plugin.banner.refresh()
    assert not plugin.banner.isVisible()


def press(dialog, button):
    click(button)
    wait_until(lambda: not dialog.runner.is_busy)
    return dialog.runner.message.text()


def test_cancel_offline_retry_upgrade_and_removal(dialog, wheels, require, monkeypatch, tmp_path):
    folder, banner = Folder.of_user(), plugins["plotscore"].banner
    assert "Raster > PlotScore > Set up" in failure("demotrial", FOLDER=TEMPORARY)
    assert " MB" in dialog.terms.text() and str(folder.path) in dialog.terms.text() and not folder.path.exists()

    with monkeypatch.context() as network, socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        network.delenv("PIP_NO_INDEX")
        network.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.getsockname()[1]}/simple")
        assert "Check the internet connection" in press(dialog, dialog.set_up_button)  # nothing listens yet
        QTest.qWait(50)
        dialog.grab().save(str(tmp_path.parent / "setup_offline.png"))

        server.listen()
        server.settimeout(60)
        click(dialog.set_up_button)
        with server.accept()[0] as download:  # which never gets an answer
            assert "already being set up" in failure("setup", ACTION="remove")
            assert press(dialog, dialog.runner.cancel_button) == "Cancelled."
            download.settimeout(60)
            while download.recv(4096):  # until the process has gone
                pass
    assert "has not finished" in banner.text.text() and "has not finished" in failure("demotrial", FOLDER=TEMPORARY)

    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    assert press(dialog, dialog.set_up_button).startswith("Done")
    assert interpreter.find_interpreter().path == folder.python and not banner.isVisible()
    assert [path.name for path in folder.venv.rglob("torch-*")] == ["torch-2.13.0+cpu.dist-info"]
    assert not folder.downloads.exists() and not dialog.set_up_button.isVisible()

    require("barley>=1", "oats>=1", "torch>=2")  # as a later version of the plugin might
    assert "needs other Python packages" in failure("demotrial", FOLDER=TEMPORARY)
    run("setup")
    assert folder.state() is State.READY and list(folder.venv.rglob("oats.py"))

    (folder.venv / "pyvenv.cfg").write_text(f"home = {tmp_path / 'QGIS 3.40.1'}\n")
    assert folder.state() is State.ORPHANED

    assert press(dialog, dialog.remove_button) == "Removed."
    assert not list(folder.path.parent.iterdir()) and banner.isVisible()


def test_packages_that_do_not_load_are_no_finished_set_up(dialog, wheels, require, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    require("rye>=1")
    assert "rye does not load (a DLL is missing)" in press(dialog, dialog.set_up_button)
    assert Folder.of_user().state() is State.UNFINISHED


def test_a_python_of_ones_own_is_checked(dialog, require, tmp_path):
    subprocess.run(["python", "-m", "venv", "--without-pip", tmp_path / "own"], check=True)
    python, packages = tmp_path / "own/bin/python", next((tmp_path / "own").glob("lib/*/site-packages"))

    def choose(path):
        dialog.own_python.setFilePath(str(path))
        return press(dialog, dialog.use_button)

    dialog.own.setCollapsed(False)
    QTest.qWait(50)
    assert "There is no Python at" in choose(tmp_path / "python")
    assert "is not a Python" in choose(shutil.which("true"))
    assert "barley is missing" in choose(python)
    write_wheel(tmp_path, "barley", "0.9")
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), packages, "zip")
    assert "barley is 0.9, not 1 or later" in choose(python) and not interpreter.chosen_python()

    require("barley>=0.9", "torch>=2")
    assert "Neural networks will not work, because torch is missing" in choose(python)
    assert interpreter.find_interpreter().path == python and not plugins["plotscore"].banner.isVisible()
    QTest.qWait(50)
    dialog.grab().save(str(tmp_path.parent / "setup_own.png"))
    choose("")
    assert plugins["plotscore"].banner.isVisible()


def test_uv_gets_the_users_pip_settings(monkeypatch, tmp_path):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://a.invalid\nproxy = http://p.invalid:8\ncert = a.pem\nfind-links =\n one\n two\n"
        "[install]\nindex-url = https://b.invalid\n[download]\nproxy = other\n"
    )
    variables = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_CERT": r"C:\b.pem"}
    listed = subprocess.check_output([interpreter.python_of_qgis().path, "-m", "pip", "config", "list"], env=variables)
    found = sources.uv_variables(sources.pip_settings(listed.decode()))
    assert found["UV_DEFAULT_INDEX"] == "https://b.invalid" and found["HTTPS_PROXY"] == "http://p.invalid:8"
    assert found["SSL_CERT_FILE"] == r"C:\b.pem" and found["UV_FIND_LINKS"] == "one,two"


def test_linux_never_gets_the_usual_torch():
    assert sources.cpu_torch("torch (2.14.0)\nAvailable versions: 2.14.0, 2.13.0\n") == "--torch-backend=cpu"
    assert sources.cpu_torch("Available versions: 2.14.0\n  INSTALLED: 2.1.0+cpu") == "--torch-backend=cpu"


def test_other_programs_get_the_proxy_of_qgis_and_none_of_its_paths(monkeypatch):
    for name in ("HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("PYTHONHOME", "PYTHONEXECUTABLE", "PROJ_DATA", "OSGEO4W_ROOT"):
        monkeypatch.setenv(name, sys.prefix)
    monkeypatch.setenv("SSL_CERT_FILE", str(Path(sys.prefix, "bin", "curl-ca-bundle.crt")))
    proxy = {"Enabled": True, "Type": "HttpProxy", "Host": "p.invalid", "Port": 8, "User": "a@b", "Password": "c:d"}
    try:
        for name, value in proxy.items():
            QgsSettings().setValue(f"proxy/proxy{name}", value)
        QgsSettings().setValue("proxy/noProxyUrls", ["https://inside.invalid/simple"])
        variables = interpreter.outside_qgis()
    finally:
        QgsSettings().remove("proxy")
    assert variables["HTTPS_PROXY"] == "http://a%40b:c%3Ad@p.invalid:8" and variables["NO_PROXY"] == "inside.invalid"
    assert not {"PYTHONHOME", "PYTHONEXECUTABLE", "PROJ_DATA", "SSL_CERT_FILE"} & set(variables)
