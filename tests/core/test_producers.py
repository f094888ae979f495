"""One season, saved as each producer saves it, must give the same indices, and the same scores from one model."""

from dataclasses import dataclass, replace
from datetime import date

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from rasterio.features import geometry_mask
from rasterio.transform import Affine

from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.catalog_flights import catalog_flights
from plotscore.core.jobs.plot_indices import plot_indices
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.card import read_card
from support import FIVE, write_raster

RGB = ("red", "green", "blue")


@dataclass
class Flown:
    """Reflectance and elevation, NaN where there is no data."""

    day: date
    bands: dict
    transform: Affine
    dsm: np.ndarray
    dsm_transform: Affine

    @property
    def alpha(self):
        return 255 * np.isfinite(self.bands["red"]).astype("float32")

    @property
    def celsius(self):
        return 20 + 20 * self.bands["red"]

    @property
    def picture(self):
        return [(np.nan_to_num(self.bands[band]) * 600).clip(0, 255).astype("uint8") for band in RGB]

    def write(self, path, bands, fill=np.nan, dtype=None, **options):
        values = [np.nan_to_num(band, nan=fill).astype(dtype or band.dtype) for band in bands]
        write_raster(path, values, **{"transform": self.transform, **options})

    def write_dsm(self, path, fill, **options):
        self.write(path, [self.dsm], fill, transform=self.dsm_transform, nodata=fill, **options)


def pix4dmapper(folder, flown):
    site = f"Green_Farm_{flown.day:%Y%m%d}"
    for band, values in flown.bands.items():
        name = f"{site}_transparent_reflectance_{band.replace('rededge', 'red edge')}.tif"
        flown.write(folder / "4_index" / name, [values], -10000, nodata=-10000)
    flown.write(folder / f"{site}_index_ndvi.tif", [flown.bands["nir"]])
    flown.write(folder / f"{site}_transparent_mosaic_red.tif", [flown.picture[0], flown.alpha.astype("uint8")])
    flown.write(folder / f"{site}_transparent_mosaic_group1.tif", flown.picture, colours=RGB)
    flown.write_dsm(folder / f"{site}_dsm.tif", -10000)


def pix4dfields(folder, flown):
    folder /= f"{flown.day:%d %B %Y}"
    flown.write(folder / "Ortho.data.tif", [flown.bands[band] for band in FIVE[1:]], -10000)
    flown.write(folder / "Ortho.rgb.tif", flown.picture, colours=RGB)
    flown.write(folder / "Thermal.data.tif", [(flown.celsius + 273.15) * 100], -10000)
    flown.write_dsm(folder / "Surface model.data.tif", -10000)


def metashape(folder, flown):
    stored = [(values * 32768).round() for values in flown.bands.values()]
    names = ("Blue", "Green", "Red", "Red edge", "NIR")
    tags = {"TIFFTAG_SOFTWARE": "Agisoft Metashape", "TIFFTAG_DATETIME": "2026:09:30 12:00:00"}
    flown.write(folder / f"{flown.day:%Y_%m_%d}.tif", stored, 65535, "uint16", names=names, tags=tags, tiled=True)
    flown.write_dsm(folder / f"{flown.day:%Y_%m_%d}_DEM.tif", -32767)


def opendronemap(folder, flown):
    folder /= f"task {flown.day:%j}"
    bands = [*(flown.bands[band] for band in (*RGB, "nir", "rededge", "green")), flown.celsius, flown.alpha]
    names, colours = ("Red", "Green", "Blue", "NIR", "RedEdge", "Panchro", "LWIR", ""), ["undefined"] * 7 + ["alpha"]
    tags = {"TIFFTAG_SOFTWARE": "ODM 3.6.0", "TIFFTAG_DATETIME": f"{flown.day:%Y:%m:%d} 11:02:00+00:00"}
    for name in ("odm_orthophoto.tif", "odm_orthophoto.original.tif"):
        flown.write(folder / "odm_orthophoto" / name, bands, 0, names=names, colours=colours, tags=tags)
    flown.write_dsm(folder / "odm_dem" / "dsm.tif", -9999, tags=tags)


def dji_terra(folder, flown):
    folder = folder / f"DJI_{flown.day:%Y%m%d}1102_001" / "map"
    flown.write(folder / "index_map" / "LCI.tif", [flown.bands["nir"]])
    for band, name in zip(FIVE[1:], ("Green", "Red", "RedEdge", "NIR"), strict=True):
        flown.write(folder / f"result_{name}.tif", [flown.bands[band]], nodata=np.nan)
    flown.write(folder / "result.tif", flown.picture, colours=RGB)
    flown.write_dsm(folder / "dsm.tif", -9999)


def _read(path, scale=1):
    with rasterio.open(path) as file:
        return (file.read(masked=True).astype("float32") * np.float32(scale)).filled(np.nan), file.transform


def _means(plots, values, transform):
    return [values[~geometry_mask([shape], values.shape, transform)].mean(dtype=float) for shape in plots.geometry]


@pytest.fixture(scope="module")
def season(tiny):
    rows = read_flights(tiny.flights)
    flights = []
    for optical, dsm in zip(rows[::2], rows[1::2], strict=True):
        (bands, transform), (surface, dsm_transform) = _read(optical.path, *optical.scale), _read(dsm.path)
        flights.append(Flown(optical.date, dict(zip(FIVE, bands, strict=True)), transform, surface[0], dsm_transform))
    return flights


@pytest.fixture(scope="module")
def model(tiny, tmp_path_factory):
    """Without blue, which two of the cameras lack; and the scores that it gives on the files that it learnt from."""
    folder, plots = tmp_path_factory.mktemp("model"), gpd.read_file(tiny.plots)
    rows = [replace(row, bands=("skip", *FIVE[1:])) if row.bands == FIVE else row for row in read_flights(tiny.flights)]
    write_flights(rows, folder / "flights.csv", folder)
    imagery, path = Imagery(folder / "flights.csv"), folder / "modèle de rouille.safetensors"
    train_model(plots, imagery, "rust", path, group="genotype", architecture="Baseline")
    assert "height" in read_card(path).inputs.bands
    return path, score_plots(plots, imagery, path).table


@pytest.mark.parametrize("produce", [pix4dmapper, pix4dfields, metashape, opendronemap, dji_terra])
def test_each_producer_gives_the_same_indices_and_scores(tiny, season, model, tmp_path, produce):
    folder, plots = tmp_path / "Essai blé, São João 小麦", gpd.read_file(tiny.plots)
    for flown in season:
        produce(folder, flown)
    catalog_flights(folder / "vols d'été.csv", folder)
    imagery = Imagery(folder / "vols d'été.csv")
    assert {row.date for row in read_flights(imagery.flights)} == {flown.day for flown in season}

    last, some = season[-1], plots[::12]
    red, rededge, nir = (last.bands[band] for band in FIVE[2:])
    truths = {"NDRE": (nir - rededge) / (nir + rededge), "SAVI": 1.5 * (nir - red) / (nir + red + 0.5)}
    truths |= {"thermal": last.celsius} if produce in (pix4dfields, opendronemap) else {}
    table = plot_indices(some, imagery, [*truths, "dsm"]).table
    table = table[table.date == str(last.day)]
    for name, truth in truths.items():
        expected = _means(some, truth, last.transform)
        np.testing.assert_allclose(table[f"{name.lower()}_mean"], expected, atol=1e-4)
    expected = _means(some, last.dsm, last.dsm_transform)
    np.testing.assert_allclose(table.dsm_mean, expected, atol=0.02)

    path, expected = model
    scores = score_plots(plots, imagery, path).table
    assert expected.score.count() > 40 and expected.score.std() > 0.5
    np.testing.assert_allclose(scores[["score", "score_lo"]], expected[["score", "score_lo"]], atol=1e-3)
    assert scores.flag.equals(expected.flag)
