"""`make bench`: times every algorithm in the desktop and under qgis_process, beside peers, on simulated trials.

run.py FOLDER [SIZE ...]
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import geopandas
import pandas as pd

HERE = Path(__file__).resolve().parent
ZIP = HERE.parent / "dist" / "plotscore.zip"
FLIGHT = "flights/2026-06-24_multispectral.tif"
BANDS = ["blue", "green", "red", "rededge", "nir"]
INDICES = ["NDVI", "NDRE", "GNDVI", "EVI", "SAVI", "OSAVI", "NGRDI", "GLI", "VARI", "ExG", "CIG", "CIRE", "MSAVI"]
BAND_STATISTICS, IMAGES, RASTER, TRAINING = (
    "5 bands, one flight",
    "Plot images, one flight",
    "NDVI raster",
    "Train TriNet",
)


def runs(trial: Path, folder: Path) -> dict[str, tuple[str, dict[str, Any]]]:
    one_flight = {"PLOTS": trial / "plots.gpkg", "RASTERS": [trial / FLIGHT]}
    season = {"PLOTS": trial / "plots.gpkg", "FLIGHTS": trial / "flights.csv"}
    statistics = {"STATISTICS": ["mean", "sd", "median"]}
    training = {**season, "TARGET": "rust", "GROUP": "genotype"}
    result, model = {"OUTPUT": folder / "result.gpkg"}, {"MODEL": folder / "trinet.safetensors"}
    listed = {
        "Catalogue": ("catalogflights", {"FOLDER": trial / "flights", "OUTPUT": folder / "flights.csv"}),
        BAND_STATISTICS: (
            "plotindices",
            {**one_flight, **statistics, "INDICES": BANDS, "OUTPUT": folder / "bands.gpkg"},
        ),
        "Detect plots": ("detectplots", {"AREA": folder / "outline.gpkg", "FLIGHTS": season["FLIGHTS"], **result}),
        "Align plots": ("alignplots", {**season, **result}),
        "Align flights": ("alignflights", {**season, "OUTPUT": folder / "aligned.csv"}),
        "Check plots": ("checkplots", {**season, **result}),
        "Join field book": (
            "joinfieldbook",
            {"PLOTS": season["PLOTS"], "FIELD_BOOK": trial / "field_book.csv", **result},
        ),
        "13 indices, one flight": ("plotindices", {**one_flight, **statistics, "INDICES": INDICES, **result}),
        RASTER: ("indexraster", {"RASTERS": [trial / FLIGHT], "OUTPUT": folder / "ndvi.tif"}),
        IMAGES: ("extractplots", {**one_flight, "FOLDER": folder / "images"}),
        "Train Baseline": (
            "trainmodel",
            {**training, "ARCHITECTURE": "Baseline", "MODEL": folder / "b.safetensors", **result},
        ),
        TRAINING: ("trainmodel", {**training, "ARCHITECTURE": "TriNet", **model, **result}),
        "Score with TriNet": ("scoreplots", {**season, **model, **result}),
    }
    return {name: (f"plotscore:{algorithm}", parameters) for name, (algorithm, parameters) in listed.items()}


def timed(*command: str | Path, **options: Any) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, text=True, **options)
    return time.perf_counter() - start


def measure(size: str, folder: Path) -> pd.DataFrame:
    timed(sys.executable, "-m", "zipfile", "-e", ZIP, folder / "plugins")
    isolated = {"QGIS_CUSTOM_CONFIG_PATH": str(folder), "QGIS_PLUGINPATH": str(folder / "plugins")}
    environment = {**os.environ, **isolated, "QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(
        ["qgis_process", "plugins", "enable", "plotscore"], env=environment, capture_output=True, check=False
    )

    def qgis_process(algorithm: str, inputs: dict[str, Any]) -> float:
        request = json.dumps({"inputs": inputs}, default=str)
        return timed("qgis_process", "run", algorithm, "-", input=request, env=environment)

    trial = folder / "trial"
    headless = {"Simulate": qgis_process("plotscore:demotrial", {"SIZE": size, "FOLDER": trial})}
    geopandas.read_file(trial / "plots.gpkg").dissolve().convex_hull.buffer(1).to_file(folder / "outline.gpkg")
    listed = runs(trial, folder)
    (folder / "runs.json").write_text(json.dumps(listed, default=str))
    timed(sys.executable, HERE.parent / ".make" / "desktop.py", ZIP, HERE / "toolbox.py", folder)
    headless |= {name: qgis_process(*run) for name, run in listed.items() if name != TRAINING}
    peer = sys.executable, HERE / "peers.py"
    peers = {
        BAND_STATISTICS: timed(*peer, "statistics", trial / "plots.gpkg", trial / FLIGHT, folder / "peer.csv"),
        IMAGES: timed(*peer, "images", trial / "plots.gpkg", trial / FLIGHT, folder / "peer_images"),
    }
    ours, theirs = geopandas.read_file(folder / "bands.gpkg"), pd.read_csv(folder / "peer.csv")
    gap = (ours.nir_mean / theirs.band_5_mean - 1).abs().max()
    print(f"{size}: NIR means differ from exactextract's by at most {gap:.2%}")
    desktop, r2 = json.loads((folder / "desktop.json").read_text())
    print(f"{size}: R² on held-out genotypes: {r2}")
    table = pd.DataFrame({"desktop": desktop, "qgis_process": headless, "peer": peers})
    return table.assign(ratio=table.peer / table.desktop)


if __name__ == "__main__":
    for size in sys.argv[2:] or ("small", "paper"):
        table = measure(size, Path(sys.argv[1], size).resolve())
        print(f"{size}, in seconds:\n{table.to_string(float_format='%.1f', na_rep='')}\n", flush=True)
