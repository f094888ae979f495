"""`make first-use`: in a QGIS without the packages, press Set up, run the dock's demo, and train a TriNet."""

import subprocess
import sys
import time

from qgis.PyQt.QtTest import QTest
from qgis.utils import plugins

from driving import TEMPORARY, click, colours_on_screen, failure, run, wait_until
from plotscore.processing_provider.environment.folder import Folder
from plotscore.processing_provider.interpreter import find_interpreter


def main(iface, folder):
    folder.mkdir(parents=True, exist_ok=True)
    plugin, window = plugins["plotscore"], iface.mainWindow()
    dialog = plugin.setup
    plugin.action.trigger()
    assert "press Set up" in failure("demotrial", FOLDER=TEMPORARY)
    photograph(window, folder / "1_bare.png")
    click(plugin.banner.button)
    photograph(dialog, folder / "2_consent.png")

    start = time.monotonic()
    click(dialog.set_up_button)
    wait_until(lambda: dialog.runner.bar.value() > 20 or not dialog.runner.is_busy, 3000)
    photograph(dialog, folder / "3_progress.png")
    wait_until(lambda: not dialog.runner.is_busy, 3000)
    photograph(dialog, folder / "4_done.png")
    assert dialog.runner.message.text().startswith("Done") and not plugin.banner.isVisible(), (
        dialog.runner.message.text()
    )
    size = sum(path.lstat().st_size for path in Folder.of_user().path.rglob("*"))
    say(f"Set up {size / 1e6:.0f} MB in {time.monotonic() - start:.0f} s")
    click(dialog.close_button)

    dock = plugin.dock
    for button in (dock.scoring.demo_button, dock.scoring.score_button):
        click(button)
        wait_until(lambda: not dock.runner.is_busy)
        say(dock.runner.message.text())
    assert len(set(colours_on_screen(dock.scoring.colours.layer.currentLayer()))) >= 5
    photograph(window, folder / "5_scored.png")

    python = find_interpreter()
    code = "import torch, rasterio; print(torch.version.cuda, torch.__version__, rasterio.__file__)"
    found = subprocess.check_output([python.path, "-c", code], env=python.environment, text=True)
    say(f"CUDA, torch and rasterio: {found}")
    assert found.startswith("None ") and str(Folder.of_user().path) in found

    trial = run("demotrial", SIZE="tiny", FOLDER=TEMPORARY).results
    inputs = {"PLOTS": trial["PLOTS"], "FLIGHTS": trial["FLIGHTS"], "TARGET": "rust", "GROUP": "genotype"}
    model = str(folder / "trinet.safetensors")
    trained = run("trainmodel", **inputs, ARCHITECTURE="TriNet", MODEL=model, OUTPUT=TEMPORARY)
    say(f"TriNet on the tiny trial (simulated): R2 {trained.results['R2']:.2f}")
    assert not {"torch", "rasterio", "geopandas"} & set(sys.modules)


def say(text):
    print(text, file=sys.__stdout__, flush=True)


def photograph(widget, path):
    QTest.qWait(100)
    widget.grab().save(str(path))
