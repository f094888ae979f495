import datetime

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.transform import from_origin

from fields import CELL, EAST, HEIGHTS, SHAPE, SOUTH, TERRAIN, cells, crop, dsm, ortho, plots
from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import LOG
from plotscore.core.imagery.bands import parse_bands
from plotscore.core.imagery.ground_level import find_ground
from plotscore.core.imagery.height import with_height
from plotscore.core.imagery.reader import open_flights
from plotscore.core.imagery.rectify import PlotImage
from plotscore.core.jobs.canopy_height import canopy_height
from plotscore.core.jobs.height_raster import height_raster
from plotscore.core.plots.frames import plot_frame
from plotscore.core.plots.outlines import plot_outlines
from support import REAL_DATA, Heard, box, needs_real_data, plots_of, rasters, write_raster


@settings(max_examples=15)
@given(st.floats(-50, 3000), st.floats(-0.2, 0.2), st.floats(-0.2, 0.2), st.floats(-0.001, 0.001))
def test_the_ground_is_found_whatever_its_level_slope_and_dome(level, east, south, dome):
    ground = level + east * EAST + south * SOUTH + dome * ((EAST - 10) ** 2 + (SOUTH - 12) ** 2)
    error = find_ground((ground + crop()).astype("float32"), CELL).surface - ground
    assert np.abs(error[20:220, 20:180]).max() < 0.02


@pytest.mark.parametrize(
    ("where", "metres"),
    [
        (np.s_[:60, 150:], 12),
        (np.s_[180:, :70], 3),
        (np.s_[:, 5:15], -0.8),
        (np.s_[::37, ::41], -4),
        (np.s_[100:108, 100:108], -4),
    ],
    ids=["tree", "shed", "ditch", "blunders", "pit"],
)
def test_what_is_neither_crop_nor_soil_leaves_the_ground_alone(where, metres):
    surface = TERRAIN + crop()
    surface[where] += metres
    error = find_ground(surface.astype("float32"), CELL).surface - TERRAIN
    assert np.abs(error[20:220, 20:180]).max() < 0.04


@pytest.mark.parametrize(
    ("hills", "height", "length"), [(0.4, 0.8, 5), (0, 0.25, 9.3)], ids=["rolling field", "long, low plots"]
)
def test_the_ground_follows_the_alleys_and_not_the_crop(hills, height, length):
    south, east = np.indices((300, 300)) * 0.2
    ground = hills * np.sin(east / 7) * np.cos(south / 8)
    surface = (ground + height * (south % (length + 1) < length)).astype("float32")
    assert np.percentile(np.abs(find_ground(surface, 0.2).surface - ground)[30:-30], 95) < 0.05


@pytest.mark.parametrize("source", ["the alleys", "the bare soil", "the DTM", "ground.tif"])
def test_every_source_of_ground_gives_the_true_heights_despite_offset_and_tilt(tmp_path, source):
    files, ground, heard = [dsm(tmp_path, 20, crop(), offset=-2.1, tilt=0.01)], None, Heard()
    if source == "ground.tif":
        ground = write_raster(tmp_path / source, [TERRAIN[:150].astype("float32")], pixel=CELL)  # part of the field
    elif source != "the alleys":
        files.append(dsm(tmp_path, 1, 0, name="dtm" if source == "the DTM" else "dsm"))
    table = canopy_height(plots(), rasters(*files), ground=ground, feedback=heard.feedback).table
    last = table[table.date == "2026-06-20"]
    assert f"The ground is from {source}" in heard.text("info")
    assert last.height.to_numpy() == pytest.approx(HEIGHTS, abs=0.025)
    assert last.volume.to_numpy() == pytest.approx(HEIGHTS * 1.5 * 4, rel=0.03)
    assert last.height_sd.max() < 0.015 and 0 < last.ground_err.max() < 0.03 and last.flag.isna().all()


def test_a_young_green_crop_is_not_taken_for_bare_soil_unless_named(tmp_path):
    young = crop() > 0
    imagery = rasters(dsm(tmp_path, 1, 0.12 * young), ortho(tmp_path, 1, young), dsm(tmp_path, 20, crop()))
    found, named = (
        canopy_height(plots(), imagery, bare_date=date).table.height_mean.to_numpy()[1::2]
        for date in (None, datetime.date(2026, 6, 1))
    )
    assert found == pytest.approx(HEIGHTS, abs=0.02) and named == pytest.approx(HEIGHTS - 0.12, abs=0.03)


def test_a_plot_is_measured_alike_alone_and_one_off_the_imagery_is_empty(tmp_path):
    imagery = rasters(dsm(tmp_path, 20, crop()))
    alone = canopy_height(plots_of(plots().geometry[9], box(9000, 0, 30, 80)), imagery).table
    assert alone.height[0] == canopy_height(plots(), imagery).table.height[9]
    assert np.isnan(alone.height[1]) and alone.flag[1] == "no imagery"


@pytest.mark.parametrize(
    ("crs", "corner", "pixel", "unit", "flag"),
    [
        ("EPSG:2265", (2_800_000, 470_000), (CELL / 0.3048,) * 2, 0.3048, "elevations taken to be in feet"),
        ("EPSG:4326", (9, 51), (CELL / 70_198, CELL / 111_248), 1, ""),
    ],
)
def test_maps_in_feet_and_degrees_give_metres(tmp_path, crs, corner, pixel, unit, flag):
    transform = from_origin(*corner, *pixel)
    values = ((TERRAIN + crop()) / unit).astype("float32")
    path = write_raster(tmp_path / "dsm.tif", [values], crs=crs, transform=transform)
    rows, cols = cells(9)
    outline = gpd.GeoSeries.from_xy(*transform * (np.array([cols.start, cols.stop]), np.array([rows.start, rows.stop])))
    row = canopy_height(plots_of(outline.union_all().envelope, crs=crs), rasters(path)).table.fillna({"flag": ""})
    assert (row.height[0], row.volume[0]) == pytest.approx((HEIGHTS[9], 6 * HEIGHTS[9]), rel=0.02)
    assert row.flag[0] == flag


def test_a_closed_canopy_is_refused_unless_it_is_already_a_height_model(tmp_path):
    green = ortho(tmp_path, 20, np.ones(SHAPE, bool))
    with pytest.raises(PlotScoreError, match="No ground is visible"):
        canopy_height(plots(), rasters(dsm(tmp_path, 20, 0.8), green))
    with pytest.raises(PlotScoreError, match="holds elevations"):
        canopy_height(plots(), rasters(dsm(tmp_path, 20, 0.8), green), correct=False)
    assert canopy_height(plots(), rasters(dsm(tmp_path, 20, 0.8))).table.flag.str.contains("no soil visible").all()
    table = canopy_height(plots(), rasters(dsm(tmp_path, 20, 0.8 - TERRAIN), green), correct=False).table
    assert table.height_mean.to_numpy() == pytest.approx(0.8, abs=0.01)


def test_height_is_a_band_of_flights_with_a_dsm_but_not_one_to_name(tmp_path):
    without = ortho(tmp_path, 1, crop() > 0)
    flights = open_flights(rasters(without, dsm(tmp_path, 20, crop()), ortho(tmp_path, 20, crop() > 0)), LOG)
    first, second = with_height(flights)
    image = PlotImage.at_resolution(plot_frame(plot_outlines(plots())[5]), 0.04)
    assert first is flights[0] and "height" not in flights[1].bands
    assert np.median(image.read(second, ["nir", "height"])[0], axis=(1, 2)) == pytest.approx(
        (0.5, HEIGHTS[5]), abs=0.02
    )
    with pytest.raises(PlotScoreError, match="not a band"):
        parse_bands("height")
    with pytest.raises(PlotScoreError, match="needs a DSM"):
        canopy_height(plots(), rasters(without))


def test_the_raster_needs_no_plots_and_never_replaces_a_dsm(tmp_path):
    surface = dsm(tmp_path, 20, crop())
    height_raster(rasters(surface), tmp_path / "height.tif")
    with rasterio.open(tmp_path / "height.tif") as dataset:
        assert dataset.descriptions == ("height 2026-06-20",)
        assert np.abs(dataset.read(1) - crop()).max() < 0.05
    with pytest.raises(PlotScoreError, match="one of the inputs"):
        height_raster(rasters(surface), surface)


@needs_real_data
def test_the_potato_headland_is_near_zero(tmp_path):
    bare, canopy = (REAL_DATA / "potato-dsm-pair" / f"EX_DSM{number}.tif" for number in (0, 1))
    height_raster(rasters(canopy), tmp_path / "height.tif", ground=bare)
    with rasterio.open(tmp_path / "height.tif") as dataset:
        heights = dataset.read(1)
    assert abs(np.nanmedian(heights[:1000, :40])) < 0.03 and np.nanpercentile(heights, 99) > 0.25
