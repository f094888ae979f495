import gc
import weakref
from contextlib import suppress

import numpy as np
import pytest
import spyndex
from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.formula import Formula
from plotscore.core.imagery.indices import catalogue, choose_indices, index_named
from support import FIVE, scene

SYMBOLS = dict(zip(("B", "G", "R", "RE1", "N"), FIVE, strict=True))
CONSTANTS = {name: constant.default for name, constant in spyndex.constants.items() if constant.default is not None}
SUPPORTED = [name for name, index in spyndex.indices.items() if set(index.bands) <= {*SYMBOLS, *CONSTANTS}]
PIXELS = {band: values.astype(float) for band, values in scene(shape=(4, 30)).items()}


@pytest.mark.parametrize("name", SUPPORTED)
def test_formula_agrees_with_spyndex(name):
    # The catalogue's default L of 1 is EVI's; the soil-adjusted indices were published with 0.5.
    given = {**CONSTANTS, "L": 1.0 if name.startswith("EVI") else 0.5}
    expected = spyndex.computeIndex(name, {**given, **{symbol: PIXELS[band] for symbol, band in SYMBOLS.items()}})
    np.testing.assert_allclose(index_named(name).formula(PIXELS), expected, rtol=1e-9, atol=1e-12)


def test_the_catalogue_holds_nothing_else():
    assert {index.name for index in catalogue().values() if index.title} == {*SUPPORTED, "NDRE"}
    assert index_named("ndre").expression == index_named("NDREI").expression


@pytest.mark.parametrize(
    ("name", "power"), [("NDVI", 0), ("ExG", 1), ("ARI", -1), ("EVI", None), ("OSAVI", None), ("thermal", 0)]
)
def test_how_an_index_depends_on_scale(name, power):
    assert index_named(name).scale_power == power


def test_own_formulas_may_use_indices_and_functions():
    (index,) = choose_indices([], "Mine = max(NDVI, 0.5)^2 + sqrt(NIR) * (red > 0.1) - -1", FIVE)
    ndvi = (PIXELS["nir"] - PIXELS["red"]) / (PIXELS["nir"] + PIXELS["red"])
    expected = np.maximum(ndvi, 0.5) ** 2 + np.sqrt(PIXELS["nir"]) * (PIXELS["red"] > 0.1) + 1
    np.testing.assert_allclose(index.formula(PIXELS), expected)


@pytest.mark.parametrize(
    "text",
    ["__import__('os').getcwd()", "nir.real", "nir[0]", "lambda: nir", "'a' * nir", "swir / nir", "1 + 1", "nir +",
     "0,5 * nir", "nir + " * 200 + "1", "-" * 300 + "nir", "sqrt(nir, red)", "nir\0", "nir if red else blue"],
)  # fmt: skip
def test_anything_but_arithmetic_on_bands_is_refused(text):
    with pytest.raises(PlotScoreError):
        Formula.parse(text)


@given(st.lists(st.sampled_from(["nir", "red", "9", "0", "1e400", "sqrt", "min", *"+-*/^()<,. "]), max_size=12))
def test_a_formula_is_refused_or_gives_a_value_for_each_pixel(words):
    try:
        formula = Formula.parse("".join(words))
    except PlotScoreError:
        return
    assert formula(PIXELS).shape == (4, 30)


def test_a_formula_cannot_pass_for_a_known_index():
    with pytest.raises(PlotScoreError, match="taken"):
        choose_indices([], "ndvi = nir / red", FIVE)


@given(
    st.text(max_size=20)
    | st.builds(lambda part, count: part * count + "nir", st.text("-+(^2", max_size=2), st.integers(0, 499))
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_any_text_is_a_formula_or_is_refused(text):
    with suppress(PlotScoreError):
        assert Formula.parse(text)(PIXELS).shape == (4, 30)


def _combined(left, symbol, right):
    operation = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}[symbol]
    with np.errstate(all="ignore"):
        return f"({left[0]} {symbol} {right[0]})", operation(left[1], right[1])


_LEAVES = st.sampled_from([*PIXELS.items(), ("NIR", PIXELS["nir"]), ("2", 2.0), ("0.16", 0.16)])


@given(st.recursive(_LEAVES, lambda part: st.builds(_combined, part, st.sampled_from("+-*/^"), part), max_leaves=8))
def test_any_arithmetic_agrees_with_numpy(formula):
    text, expected = _combined(formula, "*", ("red", PIXELS["red"]))
    np.testing.assert_allclose(Formula.parse(text)(PIXELS), expected, rtol=1e-9)


def test_a_formula_lets_go_of_its_pixels_at_once():
    pixels = {"nir": np.ones(3), "red": np.ones(3)}
    nir = weakref.ref(pixels["nir"])
    gc.disable()
    try:
        index_named("NDVI").formula(pixels)
        del pixels
        assert nir() is None
    finally:
        gc.enable()
