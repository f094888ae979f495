"""The runs that `run.py` times: every algorithm, with its parameters for a simulated trial."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from plotscore.core.choices import ALL_BANDS

Runs = dict[str, tuple[str, dict[str, Any]]]

FLIGHT, EVERY_FLIGHT = "flights/2026-06-24_multispectral.tif", "flights/*_multispectral.tif"
BANDS = ["blue", "green", "red", "rededge", "nir"]
INDICES = ["NDVI", "NDRE", "GNDVI", "EVI", "SAVI", "OSAVI", "NGRDI", "GLI", "VARI", "ExG", "CIG", "CIRE", "MSAVI"]
STATISTICS = {"STATISTICS": ["mean", "sd", "median"]}
FIVE_BANDS, THIRTEEN, RASTER = "5 bands, one flight", "13 indices, one flight", "NDVI raster, one flight"
IMAGES, TRINET, SCORING, AUTO = "Plot images, every flight", "Train TriNet", "Score with TriNet", "Train Auto"


def every_algorithm(trial: Path, folder: Path) -> Runs:
    plots, flights = {"PLOTS": trial / "plots.gpkg"}, {"FLIGHTS": trial / "flights.csv"}
    one_flight, season = {**plots, "RASTERS": [trial / FLIGHT]}, {**plots, **flights}
    lesson, model = {**season, "TARGET": "rust", "GROUP": "genotype"}, {"MODEL": folder / "trinet.safetensors"}
    result, report = {"OUTPUT": folder / "result.gpkg"}, {"REPORT": folder / "report.html"}
    scores, long, other = folder / "scores.gpkg", folder / "long.gpkg", {"MODEL": folder / "other.safetensors"}
    as_published = {"FEATURES": ALL_BANDS}  # 18 channels, without height
    design = {"GENOTYPE": "genotype", "ROW": "row", "COL": "col"}
    return {
        "Catalogue flights": ("catalogflights", {"FOLDER": trial / "flights", "OUTPUT": folder / "flights.csv"}),
        "Create grid": ("creategrid", {"CORNERS": folder / "corners.gpkg", "ROWS": 8, "COLS": 32, **result}),
        "Detect plots": ("detectplots", {"AREA": folder / "outline.gpkg", **flights, **result}),
        "Join field book": ("joinfieldbook", {**plots, "FIELD_BOOK": trial / "field_book.csv", **result}),
        "Align plots": ("alignplots", {**season, **result}),
        "Align flights": ("alignflights", {**season, "OUTPUT": folder / "aligned.csv"}),
        "Check plots": ("checkplots", {**season, **result}),
        FIVE_BANDS: ("plotindices", {**one_flight, **STATISTICS, "INDICES": BANDS, "OUTPUT": folder / "bands.gpkg"}),
        THIRTEEN: ("plotindices", {**one_flight, **STATISTICS, "INDICES": INDICES, "OUTPUT": folder / "13.gpkg"}),
        "NDVI, every flight": ("plotindices", {**season, "OUTPUT": long}),
        RASTER: ("indexraster", {"RASTERS": [trial / FLIGHT], "OUTPUT": folder / "ndvi.tif"}),
        IMAGES: ("extractplots", {**plots, "RASTERS": sorted(trial.glob(EVERY_FLIGHT)), "FOLDER": folder / "images"}),
        "Canopy height": ("canopyheight", {**season, **result}),
        "Detect lodging": ("detectlodging", {**season, **result}),
        "Season traits": ("seasontraits", {"PLOTS": long, "ID": "plot_id", "TRAITS": ["ndvi_mean"], **result}),
        "Select plots": ("selectplots", {**season, "COUNT": 80, **result}),
        "Train Baseline": ("trainmodel", {**lesson, "ARCHITECTURE": "Baseline", **other, **report, "OUTPUT": scores}),
        TRINET: ("trainmodel", {**lesson, "ARCHITECTURE": "TriNet", **as_published, **model, **report, **result}),
        AUTO: ("trainmodel", {**lesson, **other, **report, **result}),
        SCORING: ("scoreplots", {**season, **model, **result}),
        "Explain TriNet": ("explainmodel", {**season, **model, "MAP": folder / "map.tif", **report}),
        "Evaluate scores": (
            "evaluatescores",
            {"PLOTS": scores, "OBSERVED": "rust", "PREDICTED": "score", **report, **result},
        ),
        "Plan flights": ("planflights", {**lesson, **report, **result}),
        "Analyse trial": ("analysetrial", {**plots, "TRAITS": ["rust"], **design, **report, **result}),
        "Export scores": ("exportscores", {**plots, "ID": "plot_id", "TRAITS": ["rust"], "OUTPUT": folder / "a.xlsx"}),
    }


def as_command(algorithm: str, parameters: dict[str, Any]) -> list[str]:
    """The same run in the words of the `plotscore` command."""
    options = {"MAP": "raster", "ID": "id-field" if algorithm == "seasontraits" else "id"}
    words = [algorithm]
    for name, value in parameters.items():
        words += [
            f"--{options.get(name, name.lower().replace('_', '-'))}",
            *(value if type(value) is list else [value]),
        ]
    return list(map(str, words))
