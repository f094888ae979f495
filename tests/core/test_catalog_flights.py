import numpy as np
import pytest

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flights import read_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.catalog_flights import catalog_flights
from plotscore.core.jobs.index_raster import index_raster
from plotscore.core.jobs.plot_indices import plot_indices
from support import Heard, box, plots_of, scene, write_raster, write_scene

SCENE = scene()
OPAQUE = np.full((200, 240), 255, "float32")
PICTURE = [(SCENE[band] * 900).astype("uint8") for band in ("red", "green", "blue")]
RGB = ("red", "green", "blue")


@pytest.mark.parametrize(
    "labels",
    [{}, {"names": ("Gray-0",) * 5}, {"colours": (*RGB, "undefined", "undefined")}],
    ids=["none", "useless", "rgb"],
)
def test_unnamed_bands_are_asked_for(tmp_path, labels):
    write_raster(tmp_path / "2026-06-05.tif", SCENE.values(), **labels)
    with pytest.raises(PlotScoreError, match=r"5 bands in 2026-06-05\.tif.*BANDS"):
        catalog_flights(tmp_path / "flights.csv", tmp_path)
    assert not (tmp_path / "flights.csv").exists()
    catalog_flights(tmp_path / "flights.csv", tmp_path, bands="blue, green, red, red edge, NIR")
    assert read_flights(tmp_path / "flights.csv")[0].bands == tuple(SCENE)


@pytest.mark.parametrize(
    ("bands", "message"),
    [
        ("blue,green,nir,rededge,red", "darker in NIR than in red"),
        ("blue,green,red,nir,rededge", "brighter in red edge than in NIR"),
        ("red,green,blue,rededge,nir", "brighter in blue than in red"),
        ("blue,red,green,rededge,nir", "brighter in red than in green"),
    ],
)
def test_a_band_order_that_contradicts_the_pixels_stops(tmp_path, bands, message):
    write_raster(tmp_path / "2026-06-05.tif", SCENE.values())
    with pytest.raises(PlotScoreError, match=message):
        catalog_flights(tmp_path / "flights.csv", tmp_path, bands=bands)
    assert catalog_flights(tmp_path / "flights.csv", tmp_path, bands=bands, trust_bands=True).flight_count == 1


def test_an_untagged_alpha_band_does_not_pass_for_nir(tmp_path):
    write_raster(tmp_path / "a.tif", [*PICTURE, OPAQUE.astype("uint8")], colours=(*RGB, "undefined"))
    with pytest.raises(PlotScoreError, match="transparency"):
        catalog_flights(tmp_path / "flights.csv", tmp_path, bands="red,green,blue,nir")
    catalog_flights(tmp_path / "flights.csv", tmp_path)
    assert read_flights(tmp_path / "flights.csv")[0].bands == (*RGB, "alpha")


def test_nir_tagged_as_alpha_is_asked_about(tmp_path):
    write_raster(tmp_path / "a.tif", [*PICTURE, (SCENE["nir"] * 400).astype("uint8")], colours=(*RGB, "alpha"))
    with pytest.raises(PlotScoreError, match="4 bands"):
        catalog_flights(tmp_path / "flights.csv", tmp_path)


def test_two_files_for_the_same_ground_and_date_are_not_mixed(tmp_path):
    write_scene(tmp_path / "2026-06-05_morning.tif", SCENE)
    write_scene(tmp_path / "2026-06-05_noon.tif", scene(1))
    with pytest.raises(PlotScoreError, match="same ground"):
        catalog_flights(tmp_path / "flights.csv", tmp_path)


def test_missing_dates_are_left_to_fill_in_and_not_measured_without(tmp_path):
    write_scene(tmp_path / "early.tif", SCENE)
    write_scene(tmp_path / "late.tif", scene(1))
    heard = Heard()
    catalog_flights(tmp_path / "flights.csv", tmp_path, feedback=heard.feedback)
    assert "no date for early.tif and late.tif" in heard.text("warning")
    with pytest.raises(PlotScoreError, match="have no dates"):
        plot_indices(plots_of(box(0, 0, 9, 9)), Imagery(tmp_path / "flights.csv"))


def test_our_own_results_are_not_taken_for_flights(tmp_path):
    flight = write_scene(tmp_path / "2026-06-05.tif", SCENE)
    index_raster(Imagery(rasters=[flight]), tmp_path / "2026-06-05_nir.tif", ["nir"])
    assert catalog_flights(tmp_path / "flights.csv", tmp_path).file_count == 1


def test_ready_made_maps_of_different_indices_are_not_mixed(tmp_path):
    for name in ("2026-06-05_NDVI.tif", "2026-06-20_NDRE.tif"):
        write_raster(tmp_path / name, [SCENE["nir"]])
    with pytest.raises(PlotScoreError, match="different indices"):
        catalog_flights(tmp_path / "flights.csv", tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    flight = write_scene(tmp_path / "2026-06-05.tif", SCENE)
    flight.write_bytes(flight.read_bytes()[:200_000])
    with pytest.raises(PlotScoreError, match=r"2026-06-05\.tif cannot be read"):
        catalog_flights(tmp_path / "flights.csv", tmp_path)
