import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from exactextract import exact_extract
from hypothesis import given
from hypothesis import strategies as st
from rasterio.warp import Resampling, calculate_default_transform, reproject

from plotscore.core.choices import STATISTICS
from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.imagery.statistics import summarise
from plotscore.core.jobs.plot_indices import plot_indices
from support import (
    CRS,
    FIVE,
    NORTH,
    PIXEL,
    WEST,
    Heard,
    box,
    plots_of,
    rasters,
    scene,
    tilted_plots,
    write_raster,
    write_scene,
)

SCENE = scene()
NDVI = (SCENE["nir"].astype(float) - SCENE["red"]) / (SCENE["nir"].astype(float) + SCENE["red"])
PLOT = plots_of(box(10, 20, 50, 30))
IN_PLOT = np.s_[20:50, 10:60]


@pytest.fixture
def flight(tmp_path):
    return write_scene(tmp_path / "2026-06-05.tif", SCENE)


def by_numpy(values, name):
    plain = {"mean": np.mean, "median": np.median, "sd": np.std, "min": np.min, "max": np.max}
    return plain[name](values) if name in plain else np.percentile(values, int(name[1:]))


def test_statistics_agree_with_point_in_polygon_and_numpy(flight):
    plots = tilted_plots()
    plots.loc[3, "geometry"] = (box(150, 20, 40, 40) - box(160, 30, 9, 9)) | box(200, 100, 20, 20)
    table = plot_indices(plots, rasters(flight), ["NDVI", "nir"], STATISTICS).table
    x, y = np.meshgrid(WEST + (np.arange(240) + 0.5) * PIXEL, NORTH - (np.arange(200) + 0.5) * PIXEL)
    for key, shape in plots.geometry.items():
        inside = shapely.contains_xy(shape, x, y)
        for name in STATISTICS:
            assert table[f"ndvi_{name}"][key] == pytest.approx(by_numpy(NDVI[inside], name), abs=1e-6)
            assert table[f"nir_{name}"][key] == pytest.approx(by_numpy(SCENE["nir"][inside], name), abs=1e-6)
        assert table.cover[key] == pytest.approx((NDVI[inside] > 0.45).mean())
    assert (table.valid == 1).all() and table.flag.isna().all() and (table.date == "2026-06-05").all()


def test_statistics_agree_with_exactextract(flight):
    ours = plot_indices(tilted_plots(), rasters(flight), ["nir"], ["mean", "sd"]).table
    theirs = exact_extract(str(flight), tilted_plots(), ["mean", "stdev"], output="pandas")
    # exactextract weights the pixels on the edge; we take those whose centres are inside.
    np.testing.assert_allclose(ours[["nir_mean", "nir_sd"]], theirs[["band_5_mean", "band_5_stdev"]], rtol=0.003)


@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=1, max_size=40))
def test_any_values_are_summarised_as_numpy_would(values):
    expected = [by_numpy(np.array(values), name) for name in STATISTICS]
    np.testing.assert_allclose(summarise(np.array(values, "float32"), STATISTICS), expected, rtol=1e-6, atol=1e-6)


def test_vegetation_only_and_own_rule(flight):
    table = plot_indices(PLOT, rasters(flight), vegetation_only=True, vegetation="nir > 0.45").table
    assert table.ndvi_mean[0] == pytest.approx(NDVI[IN_PLOT][SCENE["nir"][IN_PLOT] > 0.45].mean(), abs=1e-6)
    bare = plot_indices(plots_of(box(0, 0, 10, 10)), rasters(flight), vegetation_only=True).table
    assert np.isnan(bare.ndvi_mean[0]) and (bare.cover[0], bare.flag[0]) == (0, "no vegetation")


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3857", "+proj=utm +zone=32 +units=us-ft"])
def test_margin_is_in_metres_whatever_the_crs(flight, crs):
    table = plot_indices(PLOT.to_crs(crs), rasters(flight), margin=5 * PIXEL).table
    assert table.ndvi_mean[0] == pytest.approx(NDVI[25:45, 15:55].mean(), abs=1e-6)


@pytest.mark.filterwarnings("ignore:Best transformation")
@pytest.mark.parametrize(("crs", "warns"), [("EPSG:31467", True), ("EPSG:25832", False), ("EPSG:4326", False)])
def test_a_change_of_datum_is_warned_of(flight, crs, warns):
    heard = Heard()
    assert plot_indices(PLOT.to_crs(crs), rasters(flight), feedback=heard.feedback).table.valid[0] == 1
    assert ("different datums" in heard.text("warning")) == warns


def test_imagery_in_degrees(flight, tmp_path):
    with rasterio.open(flight) as source:
        transform, width, height = calculate_default_transform(
            CRS, "EPSG:4326", 240, 200, *source.bounds, dst_width=900, dst_height=600
        )
        warped = np.full((5, height, width), np.nan, "float32")
        reproject(
            rasterio.band(source, [1, 2, 3, 4, 5]),
            warped,
            dst_transform=transform,
            dst_crs="EPSG:4326",
            resampling=Resampling.nearest,
        )
    path = write_raster(tmp_path / "degrees.tif", warped, FIVE, crs="EPSG:4326", transform=transform)
    assert plot_indices(PLOT, rasters(path)).table.ndvi_mean[0] == pytest.approx(NDVI[IN_PLOT].mean(), abs=0.005)


@pytest.mark.parametrize("plots_crs", [None, CRS])
def test_imagery_without_a_crs(tmp_path, plots_crs):
    path = write_scene(tmp_path / "local.tif", SCENE, crs=None)
    table = plot_indices(plots_of(*PLOT.geometry, crs=plots_crs), rasters(path)).table
    assert table.ndvi_mean[0] == pytest.approx(NDVI[IN_PLOT].mean(), abs=1e-6) and pd.isna(table.date[0])


def test_plots_elsewhere_are_an_error_and_not_empty_results(flight):
    with pytest.raises(PlotScoreError, match="None of the plots lies on the imagery"):
        plot_indices(PLOT.set_crs("EPSG:32633", allow_override=True), rasters(flight))


@pytest.mark.parametrize(
    ("dtype", "fill", "declared"),
    [("float32", fill, declared) for fill in (-10000, -32767, -9999, -3.4e38, np.nan) for declared in (True, False)]
    + [
        ("float32", 3.4e38, False),
        ("float32", 0, False),
        ("float32", 255, False),
        ("float32", 65535, False),
        ("uint16", 65535, True),
        ("uint16", 65535, False),
        ("uint16", 0, False),
        ("uint8", 255, True),
        ("uint8", 255, False),
    ],
)
def test_fill_values_never_count(tmp_path, dtype, fill, declared):
    stored = (np.stack(list(SCENE.values())) * {"float32": 1, "uint16": 30000, "uint8": 400}[dtype]).astype(dtype)
    expected = stored[4, 20:50, 35:60].mean(dtype=float)
    stored[:, :, :35] = fill
    path = write_raster(tmp_path / "a.tif", stored, FIVE, nodata=fill if declared else None)
    row = plot_indices(PLOT, rasters(path), ["nir"]).table.iloc[0]
    assert (row.nir_mean, row.valid, row.flag) == (pytest.approx(expected), 0.5, "imagery on only 50% of the plot")


def test_one_saturated_band_is_not_missing_data(tmp_path):
    picture = np.stack([(SCENE[band] * 900).astype("uint8") for band in ("red", "green", "blue")])
    picture[1, :, :35] = 255
    path = write_raster(tmp_path / "a.tif", picture, colours=("red", "green", "blue"), nodata=255)
    assert plot_indices(PLOT, rasters(path)).table.valid[0] == 1


@pytest.mark.parametrize("bands", [FIVE, ("value",)])
def test_alpha_hides_pixels_in_float_files(tmp_path, bands):
    values = list(SCENE.values()) if bands == FIVE else [NDVI.astype("float32")]
    alpha = np.where(np.arange(240) < 35, 0, np.full((200, 240), 255)).astype("float32")
    path = write_raster(tmp_path / "ndvi.tif", [*values, alpha], colours=["undefined"] * len(bands) + ["alpha"])
    table = plot_indices(PLOT, rasters(path, bands=",".join(bands) if bands == FIVE else "")).table
    assert table.iloc[0, 1] == pytest.approx(NDVI[20:50, 35:60].mean(), abs=1e-6)


def test_blocks_of_a_mosaic_are_joined(tmp_path):
    left = write_scene(tmp_path / "2026-06-05-0.tif", {band: values[:, :40] for band, values in SCENE.items()})
    right = write_scene(
        tmp_path / "2026-06-05-1.tif", {band: values[:, 40:] for band, values in SCENE.items()}, west=WEST + 40 * PIXEL
    )
    assert plot_indices(PLOT, rasters(left, right)).table.ndvi_mean[0] == pytest.approx(NDVI[IN_PLOT].mean(), abs=1e-6)


def test_a_coarser_thermal_file_is_read_in_celsius(flight, tmp_path):
    kelvin = np.random.default_rng(0).uniform(290, 305, (20, 24)).astype("float32")
    thermal = write_raster(tmp_path / "2026-06-05_lwir.tif", [kelvin], pixel=10 * PIXEL)
    table = plot_indices(PLOT, rasters(flight, thermal), ["thermal", "NDVI"], ["mean", "max"]).table
    assert table.thermal_mean[0] == pytest.approx(kelvin[2:5, 1:6].mean() - 273.15, abs=1e-3)
    assert table.thermal_max[0] == pytest.approx(kelvin[2:5, 1:6].max() - 273.15, abs=1e-3)
    assert table.ndvi_mean[0] == pytest.approx(NDVI[IN_PLOT].mean(), abs=1e-6)


@pytest.mark.parametrize("stored", [(SCENE["nir"] * 100).astype("uint8"), (SCENE["nir"] * 9000).astype("uint16")])
def test_thermal_in_an_unknown_unit_is_refused(tmp_path, stored):
    with pytest.raises(PlotScoreError, match="not in a known unit"):
        plot_indices(PLOT, rasters(write_raster(tmp_path / "thermal.tif", [stored])), ["thermal"])


def test_a_single_scale_spares_the_thermal_band(tmp_path):
    stored = {band: (values * 32768).astype("uint16") for band, values in SCENE.items()}
    path = write_scene(tmp_path / "a.tif", {**stored, "thermal": np.full((200, 240), 30015, "uint16")})
    assert plot_indices(PLOT, rasters(path, scale="1/32768"), ["thermal"]).table.thermal_mean[0] == pytest.approx(
        27, abs=1e-3
    )


def test_the_table_shifts_a_flight(flight, tmp_path):
    (tmp_path / "flights.csv").write_text(
        f"date,path,bands,dx,dy\n2026-06-05,{flight.name},{' '.join(FIVE)},0.15,-0.1\n"
    )
    table = plot_indices(PLOT, Imagery(tmp_path / "flights.csv")).table
    assert table.ndvi_mean[0] == pytest.approx(NDVI[18:48, 7:57].mean(), abs=1e-6)


@pytest.mark.parametrize(("dtype", "gain"), [("uint16", 32768), ("float32", 3e-5)])
def test_evi_needs_reflectance_and_ndvi_does_not(tmp_path, flight, dtype, gain):
    path = write_scene(tmp_path / "raw.tif", {band: (values * gain).astype(dtype) for band, values in SCENE.items()})
    assert plot_indices(PLOT, rasters(path)).table.ndvi_mean[0] == pytest.approx(NDVI[IN_PLOT].mean(), abs=1e-3)
    with pytest.raises(PlotScoreError, match="EVI is only right on reflectance"):
        plot_indices(PLOT, rasters(path), ["EVI"])
    scaled, true = (
        plot_indices(PLOT, one, ["EVI"]).table for one in (rasters(path, scale=f"1/{gain}"), rasters(flight))
    )
    assert scaled.evi_mean[0] == pytest.approx(true.evi_mean[0], abs=1e-3)


def test_a_missing_band_is_explained(tmp_path, flight):
    no_blue = write_scene(tmp_path / "2026-06-12.tif", {band: SCENE[band] for band in FIVE[1:]})
    with pytest.raises(PlotScoreError, match=r"EVI needs blue.*2026-06-12 has green, red, red edge and NIR.*EVI2"):
        plot_indices(PLOT, rasters(no_blue), ["EVI"])
    table = plot_indices(PLOT, rasters(flight, no_blue), ["EVI", "NDVI"]).table
    assert table.evi_mean.isna().tolist() == [False, True] and table.ndvi_mean.notna().all()
    assert table.flag.iloc[1] == "this flight has no blue"


def test_awkward_plots_keep_their_rows_and_say_why(flight):
    corners = shapely.get_coordinates(box(10, 20, 50, 30))
    shapes = [
        None,
        box(900, 0, 9, 9),
        box(10.1, 20.1, 0.2, 0.2),
        shapely.Polygon(corners[[0, 2, 1, 3]]),
        shapely.force_3d(box(10, 20, 50, 30), 9),
    ]
    table = plot_indices(plots_of(*shapes), rasters(flight)).table
    assert table.flag.fillna("").tolist() == [
        "no outline",
        "no imagery",
        "smaller than a pixel",
        "invalid outline, repaired",
        "",
    ]
    np.testing.assert_allclose(table.ndvi_mean, [np.nan, np.nan, NDVI[20, 10], *[NDVI[IN_PLOT].mean()] * 2], atol=1e-6)


def test_a_plot_missing_on_one_date_affects_nothing_else(flight, tmp_path):
    partial = write_scene(tmp_path / "2026-06-12.tif", {band: values[:, :150] for band, values in SCENE.items()})
    heard = Heard()
    table = plot_indices(tilted_plots(), rasters(flight, partial), feedback=heard.feedback).table
    assert table.ndvi_mean.isna().tolist() == [False] * 7 + [True]
    pd.testing.assert_frame_equal(table.loc[[1]], plot_indices(tilted_plots()[1:2], rasters(flight, partial)).table)
    assert max(heard.all("progress")) == pytest.approx(1)


def test_undefined_pixels_are_dropped_and_flagged(flight):
    row = plot_indices(PLOT, rasters(flight), formulas="odd = 1 / (NDVI > 0.45)").table.iloc[0]
    assert (row.odd_mean, row.flag) == (1, "odd is undefined on 20% of the pixels")


@pytest.mark.parametrize("gain", [1, 1e29])
def test_a_single_band_of_any_size_gives_its_statistics(tmp_path, gain):
    path = write_raster(tmp_path / "map.tif", [SCENE["nir"] * np.float32(gain)])
    row, values = plot_indices(PLOT, rasters(path), statistics=["mean", "sd"]).table.iloc[0], SCENE["nir"][IN_PLOT]
    assert (row.value_mean / gain, row.value_sd / gain) == pytest.approx((values.mean(), values.std()), rel=1e-5)
