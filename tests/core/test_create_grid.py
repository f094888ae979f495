import math

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.create_grid import create_grid
from plotscore.core.plots.design import STARTS, Design
from plotscore.core.plots.numbering import ORDERS, Numbering
from plotscore.core.plots.outlines import plot_outlines
from support import CRS, NORTH, WEST, Heard

EARTH = Geod(ellps="WGS84")
BOX = [(0, 0), (20, 0), (20, 17), (0, 17)]


def grid(points, rows, cols, numbering=None, keep_border=False, heard=None, **design):
    """Plots from corners given in metres from a spot in UTM, and moved back to that origin."""
    corners = gpd.GeoDataFrame(geometry=shapely.points(np.reshape(points, (-1, 2)) + np.array([WEST, NORTH])), crs=CRS)
    feedback = (heard or Heard()).feedback
    table = create_grid(corners, Design(rows, cols, **design), numbering or Numbering(), keep_border, feedback).table
    return table.set_geometry(table.translate(-WEST, -NORTH))


def field_map(table):
    return table.pivot(index="row", columns="col", values="plot_id").to_numpy().tolist()


def bounds(table, row, col):
    return pytest.approx(table[(table.row == row) & (table.col == col)].total_bounds.tolist(), abs=1e-6)


def sides(table):
    return np.linalg.norm(np.diff(shapely.get_coordinates(table.geometry).reshape(-1, 5, 2), axis=1), axis=2)


@st.composite
def outlines(draw):
    """Roughly 40 by 60 m, at any angle, clockwise or not, with each corner up to a metre out."""
    nudges = np.reshape(draw(st.lists(st.floats(-1, 1), min_size=8, max_size=8)), (4, 2))
    points = (np.array([(0, 0), (40, 0), (40, 60), (0, 60)]) + nudges) * (1, draw(st.sampled_from([1, -1])))
    angle = draw(st.floats(0, math.tau))
    return points @ np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("Straight by row", [[101, 102, 103], [104, 105, 106]]),
        ("Serpentine by row", [[101, 102, 103], [106, 105, 104]]),
        ("Straight by column", [[101, 103, 105], [102, 104, 106]]),
        ("Serpentine by column", [[101, 104, 105], [102, 103, 106]]),
    ],
)
def test_numbering(order, expected):
    table = grid(BOX, 2, 3, Numbering(order, 101))
    assert field_map(table) == expected and table.plot_id.tolist() == list(range(101, 107))


@given(outlines(), st.integers(1, 9), st.integers(1, 9), st.sampled_from(ORDERS))
def test_without_sizes_plots_tile_the_outline_from_the_first_corner(points, rows, cols, order):
    table, outline = grid(points, rows, cols, Numbering(order)), shapely.Polygon(points)
    assert table.area.sum() == pytest.approx(outline.area)
    assert table.union_all(grid_size=1e-6).symmetric_difference(outline).area < 1e-3
    for point, place in zip(points, [(1, 1), (1, cols), (rows, cols), (rows, 1)], strict=True):
        nearest = table.loc[table.distance(shapely.Point(point)).idxmin()]
        assert (nearest.row, nearest.col) == place


@given(outlines(), st.integers(2, 9), st.integers(2, 20))
def test_plots_keep_their_size_and_touch_an_uneven_outline(points, rows, cols):
    table = grid(points, rows, cols, plot_length=6, plot_width=1.5)
    assert np.abs(sides(table) / (1.5, 6, 1.5, 6) - 1).max() < 1e-3
    assert table.union_all().area == pytest.approx(table.area.sum())
    assert table.union_all().convex_hull.hausdorff_distance(shapely.Polygon(points)) < 1e-6
    outer = table.row.isin([1, rows]) | table.col.isin([1, cols])
    assert ((table.distance(shapely.LinearRing(points)) < 1e-6) == outer).all()


@pytest.mark.parametrize(
    "given_sizes",
    [
        {"plot_length": 5, "plot_width": 3.6},
        {"alley": 1, "gap": 0.5},
        {"plot_length": 5, "gap": 0.5},
        {"plot_length": 5, "plot_width": 3.6, "alley": 1, "gap": 0.5},
    ],
)
def test_sizes_give_gaps_and_gaps_give_sizes(given_sizes):
    heard = Heard()
    assert bounds(grid(BOX, 3, 5, heard=heard, **given_sizes), 2, 2) == [4.1, 6, 7.7, 11]
    assert heard.all("info") == ["Plots 1 to 15, each 3.60 m wide and 5.00 m long; gaps 0.50 m, alleys 1.00 m."]


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude"),
    [
        ("EPSG:4326", 10, 60),
        ("EPSG:4326", 147, -35),
        ("EPSG:3857", 10, 60),
        ("EPSG:3857", 36, 0),
        ("EPSG:5070", -120, 37),  # equal area: north is not up, and right angles are not kept
        ("EPSG:3419", -98, 39.5),  # US survey feet
    ],
)
@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(("units", "metres"), [("Metres", 1), ("Feet", 0.3048)])
def test_sizes_are_true_on_the_ground(crs, longitude, latitude, count, units, metres):
    first = (longitude, latitude)
    second = EARTH.fwd(*first, 55, 6.8 * metres)[:2]
    far = [EARTH.fwd(*near, -35, 7.5 * metres)[:2] for near in (second, first)]
    degrees = "EPSG:4269" if longitude < 0 else "EPSG:4326"  # the map's own datum
    to_map = Transformer.from_crs(degrees, crs, always_xy=True)
    points = shapely.MultiPoint([to_map.transform(*point) for point in [first, second, *far][:count]])
    design = Design(4, 10, plot_length=1.5, plot_width=0.5, alley=0.5, units=units)
    table = create_grid(gpd.GeoDataFrame(geometry=[points], crs=crs), design).table
    assert table.crs == crs
    rings = shapely.get_coordinates(table.to_crs(degrees).geometry).reshape(-1, 5, 2)
    for ring in rings:
        assert np.divide(EARTH.line_lengths(*ring.T), metres) == pytest.approx([0.5, 1.5, 0.5, 1.5], rel=2e-4)
    assert EARTH.inv(*rings[-1, 2], *far[0])[2] < 0.002


def test_local_coordinates_are_metres():
    table = create_grid(gpd.GeoDataFrame(geometry=shapely.points(BOX)), Design(3, 5, 5, 3.6)).table
    assert table.crs is None and bounds(table, 2, 2) == [4.1, 6, 7.7, 11]


def test_two_points_and_a_side():
    sizes = {"plot_length": 5, "plot_width": 3.6, "alley": 1}
    assert bounds(grid(BOX[:2], 3, 5, **sizes), 2, 2) == [4.1, 6, 7.7, 11]
    assert bounds(grid(BOX[:2], 3, 5, side="Right", **sizes), 2, 2) == [4.1, -11, 7.7, -6]


@pytest.mark.parametrize(("reach", "warnings"), [(20.1, 0), (16, 1), (50, 1)])
def test_with_every_size_given_the_second_point_is_a_direction(reach, warnings):
    heard = Heard()
    table = grid([(0, 0), (reach, 0)], 3, 5, heard=heard, plot_length=5, plot_width=3.6, gap=0.5)
    assert bounds(table, 3, 5) == [16.4, 10, 20, 15] and len(heard.all("warning")) == warnings


@pytest.mark.parametrize(
    ("start", "expected"),
    list(zip(STARTS, [[0, 0, 4, 8.5], [16, 0, 20, 8.5], [16, 8.5, 20, 17], [0, 8.5, 4, 17]], strict=True)),
)
def test_any_starting_corner(start, expected):
    table = grid(BOX, 2, 5, start=start)
    assert bounds(table, 1, 1) == expected and table.plot_id[0] == 1


@pytest.mark.parametrize("known", [{"gap": 0.5}, {"plot_width": 2.75}])
def test_wheel_tracks(known):
    table = grid(BOX, 1, 6, track_every=2, track_width=1, **known)
    assert table.bounds.minx.tolist() == pytest.approx([0, 3.25, 7, 10.25, 14, 17.25])


def test_the_first_wheel_track_can_come_early():
    table = grid(BOX, 1, 6, track_every=3, track_first=1, track_width=1)
    assert table.bounds.minx.tolist() == pytest.approx([0, 4, 7, 10, 14, 17])


def test_border_plots_take_room_but_no_numbers():
    table = grid(BOX, 2, 6, border_rows=1, border_cols=2)
    assert field_map(table) == [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12]] and bounds(table, 1, 1) == [4, 4.25, 6, 8.5]
    kept = grid(BOX, 2, 6, keep_border=True, border_rows=1, border_cols=2)
    assert kept.plot_id.isna().sum() == 28 and bounds(kept, 0, -1) == [0, 0, 2, 4.25]


def test_corners_a_little_tight_give_no_overlap():
    table = grid([(0, 0), (19.9, 0), (19.95, 17), (0, 17)], 3, 10, plot_width=2)
    assert table.union_all().area == pytest.approx(table.area.sum()) and sides(table)[:, 0].min() > 1.98


def test_a_single_row_keeps_its_length_midway_between_the_corners():
    assert bounds(grid(BOX, 1, 5, plot_length=16), 1, 1) == [0, 0.5, 4, 16.5]


def test_a_polygons_vertices_serve_as_corners():
    assert bounds(grid([*BOX, BOX[0]], 2, 5), 2, 5) == [16, 8.5, 20, 17]


@pytest.mark.parametrize(
    ("points", "design", "message"),
    [
        ([BOX[at] for at in (0, 1, 3, 2)], {}, "crosses itself"),
        ([BOX[at] for at in (0, 2, 1, 3)], {}, "crosses itself"),
        ([(0, 0), (20, 0), (5, 5), (0, 17)], {}, "Corner 3 lies in line with the others, or inside"),
        ([(0, 0), (20, 0), (20, 0), (0, 17)], {}, "Corners 2 and 3 are in the same place"),
        (BOX[:3], {}, "not 3 points"),
        ([], {}, "not 0 points"),
        (BOX[:2], {"plot_width": 2}, "plot length is needed"),
        (BOX, {"plot_width": 4.5}, "20.00 m apart along the rows, but with a plot width of 4.5 m, 5 columns .* 22.50"),
        (BOX, {"plot_length": 6}, "17.00 m apart across the rows"),
        (BOX, {"plot_width": 3, "gap": 0.3}, "would take 16.20 m.* leave the gap empty"),
        (BOX, {"alley": 9}, "no room for the plots"),
        (BOX, {"cols": 201, "plot_width": 0.1}, "201 columns would take 20.10"),
        (BOX, {"rows": 1, "plot_length": 5}, "1 row would take 5.00 m"),
        (BOX, {"gap": -1}, "cannot be negative"),
        (BOX, {"track_every": 2}, "give both their width"),
        (BOX, {"rows": 0}, "at least one row"),
        (BOX, {"rows": 1000, "cols": 1000}, "Too many plots"),
        (BOX, {"units": "Yards"}, "Metres and Feet"),
    ],
)
def test_refusals(points, design, message):
    with pytest.raises(PlotScoreError, match=message):
        grid(points, **{"rows": 3, "cols": 5, **design})


def test_metres_labelled_as_degrees_are_refused():
    corners = gpd.GeoDataFrame(geometry=shapely.points(np.add(BOX, (WEST, NORTH))), crs="EPSG:4326")
    with pytest.raises(PlotScoreError, match="true CRS"):
        create_grid(corners, Design(3, 5))


@pytest.mark.parametrize("crs", [27572, 4807])
def test_a_margin_is_in_metres_where_the_datum_counts_in_grads(crs):
    square = gpd.GeoDataFrame(geometry=[shapely.box(600_000, 2_200_000, 600_010, 2_200_010)], crs=27572)
    inner = gpd.GeoSeries([plot_outlines(square.to_crs(crs), 2)[0].shape], crs=crs).to_crs(27572)
    assert inner.total_bounds - square.total_bounds == pytest.approx([2, 2, -2, -2], abs=0.005)
