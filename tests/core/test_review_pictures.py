import base64
import os

import cv2
import numpy as np
import pytest
import shapely

from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import Feedback
from plotscore.core.imagery.source import Imagery
from plotscore.core.imagery.strip import read_strip, strip_path
from plotscore.core.jobs.review_pictures import review_pictures
from support import CRS, NORTH, PIXEL, WEST, box, plots_of, rasters, scene, tilted_plots, write_raster, write_scene

SPOT = shapely.Point(WEST + 72 * PIXEL, NORTH - 62 * PIXEL)  # inside the second tilted plot, off both its axes


def write_spot(path, **options):
    values = np.full((200, 240), 20, "uint8")
    values[60:64, 70:74] = 250
    return write_raster(path, [values] * 3, ("red", "green", "blue"), **options)


def strips(folder, plots, imagery, keys, **options):
    review_pictures(plots, imagery, folder / "strips", keys, **options)
    return [read_strip(strip_path(folder / "strips", key)) for key in keys]


def pixels(picture):
    return cv2.imdecode(np.frombuffer(base64.b64decode(picture.jpeg), np.uint8), cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3857"])
def test_the_placement_finds_a_spot_on_every_flight_even_a_shifted_one(tmp_path, crs):
    write_spot(tmp_path / "a.tif")
    write_spot(tmp_path / "b.tif", west=WEST - 0.4, north=NORTH + 0.25)
    table = tmp_path / "flights.csv"
    table.write_text(
        "date;path;bands;dx;dy\n2026-06-12;b.tif;red,green,blue;0.4;-0.25\n2026-06-05;a.tif;red,green,blue"
    )
    (strip,) = strips(tmp_path, tilted_plots().to_crs(crs), Imagery(table, trust_bands=True), [1])
    spot = plots_of(SPOT).to_crs(crs).geometry[0]
    assert [picture.date for picture in strip.pictures] == ["2026-06-05", "2026-06-12"]
    for image in map(pixels, strip.pictures):
        seen = np.argwhere(image > 190).mean(axis=0) + 0.5
        assert seen == pytest.approx(np.array(strip.placement.locate(spot.x, spot.y))[::-1] * image.shape, abs=0.7)

    moved = [shapely.affinity.translate(spot, *strip.placement.shift(*step)) for step in ((0.3, 0), (0, 0.3))]
    right, down = shapely.get_coordinates(plots_of(*moved, crs=crs).to_crs(CRS).geometry) - SPOT.coords[0]
    assert np.hypot(*right) == pytest.approx(0.3, abs=0.002)
    assert down == pytest.approx([right[1], -right[0]], abs=0.002)  # a quarter turn clockwise, so not mirrored


def test_the_first_plots_asked_for_are_written_first(tmp_path):
    plots = plots_of(*(box(10 + 20 * step, 40, 16, 60) for step in range(10)))
    written = []

    def look(kind, value):
        if kind == "progress" and value:
            written.append({int(path.stem) for path in (tmp_path / "strips").glob("*.json")})

    imagery = rasters(write_scene(tmp_path / "a.tif", scene()))
    strips(tmp_path, plots, imagery, [7, 2, 9, 0, 4], feedback=Feedback(look))
    assert written == [{7, 2}, {7, 2, 9, 0, 4}]


def test_plots_without_imagery_or_an_outline(tmp_path):
    imagery = rasters(write_spot(tmp_path / "a.tif"), trust_bands=True)
    at_edge, outside, none = strips(
        tmp_path, plots_of(box(0, 90, 60, 20), box(900, 0, 60, 20), None), imagery, [0, 1, 2]
    )
    image = pixels(at_edge.pictures[0])
    assert image.shape == (44, 84) and (image[22, 3], image[22, 40]) == pytest.approx((128, 20), abs=4)
    assert outside.pictures[0].jpeg == "" and none is None
    with pytest.raises(PlotScoreError, match="None of the plots lies on the imagery"):
        strips(tmp_path, plots_of(box(900, 0, 60, 20)), imagery, [0])


def test_a_strip_knows_when_its_raster_has_been_replaced(tmp_path):
    path = write_scene(tmp_path / "a.tif", scene())
    (strip,) = strips(tmp_path, tilted_plots(), rasters(path), [0])
    assert strip.is_up_to_date
    os.utime(path, (0, 1))
    assert not strip.is_up_to_date
