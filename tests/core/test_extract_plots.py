import cv2
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.extract_plots import extract_plots
from plotscore.core.plots.frames import common_direction, plot_frame
from plotscore.core.plots.outlines import plot_outlines
from support import NORTH, PIXEL, WEST, box, plots_of, rasters, scene, tilted_plots, write_raster, write_scene


def write_coordinates(path, pixel=PIXEL, names=("dsm", "dtm")):
    """A raster whose values say where they are: metres east and south of its corner."""
    centres = ((np.arange(round(12 / pixel)) + 0.5) * pixel).astype("float32")
    return write_raster(path, np.meshgrid(centres, centres), names, pixel=pixel)


def extract(tmp_path, plots, imagery, **options):
    index = pd.read_csv(extract_plots(plots, imagery, tmp_path / "images", **options).index, dtype={"plot_id": str})
    return index, [tmp_path / "images" / path for path in index.path.dropna()]


def read(path):
    with rasterio.open(path) as dataset:
        return dataset.read()


def test_images_open_in_place_and_line_up_across_flights_and_bands(tmp_path):
    imagery = rasters(
        write_coordinates(tmp_path / "2026-06-05.tif"),
        write_coordinates(tmp_path / "2026-06-12_a.tif", 0.08),
        write_coordinates(tmp_path / "2026-06-12_b.tif", 0.12, ("pan", "value")),
    )
    index, paths = extract(tmp_path, tilted_plots(), imagery)
    assert len(paths) == 8 and set(zip(index.length_px, index.width_px, strict=True)) == {(90, 24)}
    for path in paths:
        with rasterio.open(path) as image:
            x, y = image.transform * np.meshgrid(np.arange(90) + 0.5, np.arange(24) + 0.5)
            assert image.crs.to_epsg() == 32632 and image.transform.determinant < 0  # not mirrored
            for band, values in zip(image.descriptions, image.read(), strict=True):
                np.testing.assert_allclose(values, x - WEST if band in ("dsm", "pan") else NORTH - y, atol=0.01)


def test_a_trapezium_is_mapped_by_homography(tmp_path):
    corners = np.array([(2, 2), (10, 3), (10, 5), (2, 6)])
    plots = plots_of(shapely.Polygon(corners * (1, -1) + (WEST, NORTH)))
    _, (path,) = extract(tmp_path, plots, rasters(write_coordinates(tmp_path / "a.tif")), length=201, width=101)
    east, south = read(path)
    # A homography takes the middle to where the diagonals cross; a bilinear map would give 6.
    assert (east[50, 100], south[50, 100]) == pytest.approx((2 + 8 * 2 / 3, 4), abs=0.01)
    np.testing.assert_allclose([east[0, 0], south[0, 0], east[-1, -1], south[-1, -1]], [2, 2, 10, 5], atol=0.06)


def test_resampling_is_bicubic(tmp_path):
    wave = np.broadcast_to(np.sin(np.arange(240) * 2 * np.pi / 5), (200, 240)).astype("float32")
    _, (path,) = extract(
        tmp_path, plots_of(box(20.5, 20, 100, 20)), rasters(write_raster(tmp_path / "a.tif", [wave + 2]))
    )
    # Bilinear would be off by 0.19 half way between pixels.
    np.testing.assert_allclose(read(path)[0, 10] - 2, np.sin((np.arange(100) + 20.5) * 2 * np.pi / 5), atol=0.05)


@pytest.mark.parametrize("period", [2.2, 3.1, 4.4])
def test_crop_rows_leave_no_false_pattern_when_shrunk(tmp_path, period):
    rows = np.broadcast_to(np.sin(np.arange(240) * 2 * np.pi / period), (200, 240)).astype("float32")
    imagery = rasters(write_raster(tmp_path / "a.tif", [rows + 2]))
    _, (path,) = extract(tmp_path, plots_of(box(20, 20, 200, 40)), imagery, pixel_size=4 * PIXEL)
    assert np.abs(read(path)[0, :, 2:-2] - 2).max() < 0.03


@given(st.floats(0, 360), st.sampled_from([1.0, 3.0]), st.randoms(use_true_random=False))
def test_plots_lie_the_same_way_whatever_their_vertices(angle, length, random):
    shapes = []
    for _ in range(4):
        tilted = shapely.affinity.rotate(box(0, 0, 20 * length, 20), angle + random.uniform(-2, 2))
        ring = np.roll(shapely.get_coordinates(tilted.segmentize(0.4))[:-1], random.randrange(9), axis=0)
        shapes.append(shapely.Polygon(ring[:: random.choice((1, -1))]))
    outlines = plot_outlines(plots_of(*shapes))
    direction = common_direction([plot_frame(outline) for outline in outlines])
    frames = [plot_frame(outline, direction) for outline in outlines]
    assert np.ptp([frame.corners for frame in frames], axis=0).max() < 0.15
    assert (frames[0].length, frames[0].width) == pytest.approx((length, 1))


def test_margin_gaps_and_round_plots(tmp_path):
    values = np.full((200, 240), 5, "float32")
    values[:, :40] = -10000
    plots = plots_of(box(10, 20, 60, 30), box(100, 100, 40, 40).centroid.buffer(1), box(900, 0, 60, 30))
    index, (half, round_plot) = extract(
        tmp_path, plots, rasters(write_raster(tmp_path / "a.tif", [values])), margin=0.25
    )
    assert read(half).shape == (1, 20, 50)
    assert np.isnan(read(half)[0, :, :25]).all() and np.allclose(read(half)[0, :, 25:], 5)
    assert np.isfinite(read(round_plot)).mean() == pytest.approx(np.pi / 4, abs=0.02)
    assert index.flag.fillna("").tolist() == ["imagery on only 50% of the plot", "", "no imagery"]


def test_pngs_are_true_colour_and_odd_ids_stay_text(tmp_path):
    plots = plots_of(*[box(10, 20, 20, 60)] * 4, plot_id=["=1+1", "../a", "007", "007"])
    index, paths = extract(tmp_path, plots, rasters(write_scene(tmp_path / "a.tif", scene())), image_format="PNG")
    assert index.plot_id.tolist() == ["'=1+1", "../a", "007", "007"]
    assert len(set(paths)) == 4 and {path.parent for path in paths} == {tmp_path / "images" / "undated"}
    blue, green, red, alpha = cv2.imread(str(paths[0]), cv2.IMREAD_UNCHANGED).mean(axis=(0, 1))
    assert green > red > blue and alpha == 255


def test_someone_elses_index_is_left_alone(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "index.csv").write_text("mine")
    with pytest.raises(PlotScoreError, match="not PlotScore's"):
        extract(tmp_path, tilted_plots(), rasters(write_scene(tmp_path / "a.tif", scene())))
