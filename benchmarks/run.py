"""Times every algorithm on simulated trials, beside peers: run.py FOLDER [small | paper | files | tenfold ...]

`small` is timed through every interface. `files` and `tenfold` are made from the `paper` trial.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import rasterio

import runs as r
from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.jobs.demo_trial import demo_trial
from published_trinet import estimated_seconds

HERE = Path(__file__).resolve().parent
ZIP = HERE.parent / "dist" / "plotscore.zip"
COMMAND = sys.executable, "-c", "import sys; from plotscore.core.command.main import main; sys.exit(main())"
PEER = sys.executable, HERE / "peers.py"
IMAGE_SHAPES = {"small": (5, 18, 28, 80), "paper": (7, 18, 64, 372)}
FIELD_STEP = 110  # metres from one copy of the field to the next


def timed(*command: str | Path, **options: Any) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, text=True, **options)
    return time.perf_counter() - start


def simulated(size: str, root: Path) -> Path:
    if not (root / size / "trial" / "flights.csv").exists():
        demo_trial(root / size / "trial", size)
    return root / size / "trial"


def in_desktop(runs: r.Runs, folder: Path, dock: bool = False) -> pd.DataFrame:
    (folder / "runs.json").write_text(json.dumps({"runs": runs, "dock": dock}, default=str))
    subprocess.run([sys.executable, HERE.parent / ".make/desktop.py", ZIP, HERE / "toolbox.py", folder], check=True)
    return pd.DataFrame(json.loads((folder / "desktop.json").read_text())).T


def under_qgis_process(runs: r.Runs, folder: Path) -> dict[str, float]:
    timed(sys.executable, "-m", "zipfile", "-e", ZIP, folder / "plugins")
    isolated = {"QGIS_CUSTOM_CONFIG_PATH": str(folder), "QGIS_PLUGINPATH": str(folder / "plugins")}
    options = {"env": {**os.environ, **isolated, "QT_QPA_PLATFORM": "offscreen"}}
    subprocess.run(["qgis_process", "plugins", "enable", "plotscore"], capture_output=True, check=False, **options)
    return {
        name: timed(
            "qgis_process", "run", f"plotscore:{one}", "-", input=json.dumps({"inputs": inputs}, default=str), **options
        )
        for name, (one, inputs) in runs.items()
    }


def whole_trial(size: str, root: Path) -> pd.DataFrame:
    trial, folder = simulated(size, root), root / size
    plots = gpd.read_file(trial / "plots.gpkg")
    outline = plots.dissolve().minimum_rotated_rectangle()
    outline.buffer(1).to_file(folder / "outline.gpkg")
    outline.extract_unique_points().explode().to_file(folder / "corners.gpkg")
    runs = r.every_algorithm(trial, folder)
    table = in_desktop(runs, folder, dock=size == "small")
    again = set(runs) - {r.TRINET, r.AUTO} if size == "small" else {r.FIVE_BANDS, r.THIRTEEN, r.RASTER}
    runs = {name: run for name, run in runs.items() if name in again}
    table["qgis_process"] = under_qgis_process(runs, folder)
    table["command"] = {name: timed(*COMMAND, *r.as_command(*run)) for name, run in runs.items()}

    files = trial / "plots.gpkg", folder / "peer.csv", trial / r.FLIGHT
    table.loc[r.FIVE_BANDS, "peer"] = timed(*PEER, "statistics", *files)
    season = trial / "plots.gpkg", folder / "peer_images", *trial.glob(r.EVERY_FLIGHT)
    table.loc[r.IMAGES, "peer"] = warping = timed(*PEER, "images", *season)
    table.loc["Decoding those flights on all cores", "peer"] = timed(*PEER, "decoding", *season)
    training, scoring = estimated_seconds(plots.rust.count(), len(plots), IMAGE_SHAPES[size])
    table.loc[[r.TRINET, r.SCORING], "peer"] = training, warping + scoring
    check_agreement(folder)
    return table.assign(ratio=table.peer / table.desktop)


def check_agreement(folder: Path) -> None:
    bands, indices, zonal = (gpd.read_file(folder / f"{name}.gpkg") for name in ("bands", "13", "zonal"))
    with rasterio.open(folder / "ndvi.tif") as ours, rasterio.open(folder / "peer.tif") as theirs:
        raster = abs(ours.read(1, masked=True) - theirs.read(1, masked=True)).max()
    with (
        rasterio.open(folder / "images/2026-06-24/plot_1001.tif") as ours,
        rasterio.open(folder / "peer_images/2026-06-24_multispectral_0.tif") as theirs,
    ):
        image = abs(ours.read()[4].mean() * 32768 / theirs.read()[4].mean() - 1)
    gaps = {
        "NIR means and exactextract's": (bands.nir_mean / pd.read_csv(folder / "peer.csv").band_5_mean - 1).abs().max(),
        "NDVI means and zonal statistics": (indices.ndvi_mean - zonal["_mean"]).abs().max(),
        "NDVI rasters": raster,
        "a plot image and rasterio's": image,
    }
    print("Largest differences:", "; ".join(f"{name} {gap:.1g}" for name, gap in gaps.items()))
    if max(gaps.values()) > 0.01:
        raise SystemExit("The results do not agree.")


def other_files(trial: Path, folder: Path) -> pd.DataFrame:
    """One flight, saved in other ways."""
    ways = {
        "striped, uncompressed": [("striped", [], [])],
        "float32, LZW, striped": [("float", ["-ot", "Float32", "-unscale"], ["COMPRESS=LZW"])],
        "a file per band, LZW, tiled": [
            (band, ["-b", str(at)], ["COMPRESS=LZW", "TILED=YES"]) for at, band in enumerate(r.BANDS, 1)
        ],
    }
    runs = {}
    for way, files in ways.items():
        paths = [folder / f"{name}.tif" for name, *_ in files]
        for path, (_, options, creation) in zip(paths, files, strict=True):
            timed(
                "gdal_translate", *options, *(word for one in creation for word in ("-co", one)), trial / r.FLIGHT, path
            )
        inputs = {"PLOTS": trial / "plots.gpkg", "RASTERS": paths, "INDICES": r.BANDS, "OUTPUT": folder / "result.gpkg"}
        runs[f"5 bands, {way}"] = "plotindices", {**inputs, **r.STATISTICS}
    return in_desktop(runs, folder)


def tenfold(trial: Path, folder: Path) -> pd.DataFrame:
    """Ten copies of the field side by side, as blocks of each flight."""
    plots, rows = gpd.read_file(trial / "plots.gpkg"), read_flights(trial / "flights.csv")
    copies = [
        plots.assign(geometry=plots.translate(0, copy * FIELD_STEP), row=plots.row + 7 * copy) for copy in range(10)
    ]
    pd.concat(copies).to_file(folder / "plots.gpkg")
    rows = [replace(row, dy=copy * FIELD_STEP) for row in rows for copy in range(10)]
    days = {"flights": "", "one": "06-24", "storm": ("06-24", "07-02")}
    for name, endings in days.items():
        write_flights([row for row in rows if str(row.date).endswith(endings)], folder / f"{name}.csv", folder)
    usual = r.every_algorithm(folder, folder)
    flights = {r.FIVE_BANDS: "one", "Detect lodging": "storm", "Analyse trial": ""}
    flights |= dict.fromkeys(("Canopy height", "Train Baseline", r.AUTO), "flights")
    runs = {
        name: (usual[name][0], {**usual[name][1], "RASTERS": None, "FLIGHTS": folder / f"{table}.csv"})
        for name, table in flights.items()
    }
    return in_desktop(runs, folder)


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    for part in sys.argv[2:] or ("small", "paper", "files", "tenfold"):
        (root / part).mkdir(parents=True, exist_ok=True)
        if part in IMAGE_SHAPES:
            table = whole_trial(part, root)
        else:
            table = {"files": other_files, "tenfold": tenfold}[part](simulated("paper", root), root / part)
        print(f"{part}, in seconds:\n{table.to_string(float_format='%.2f', na_rep='')}\n", flush=True)
