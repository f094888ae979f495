"""Files of format 1 must always give the same scores, and a stranger's file must be refused or do no harm."""

import json
import pickle
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from format1.scene import HERE, completed, write_trial
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.explain_model import explain_model
from plotscore.core.jobs.extract_plots import extract_plots
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.models.card import MEMBER_TYPES, read_card
from plotscore.core.models.description import card_table
from plotscore.core.models.model import Model

NUMBERS = HERE / "numbers.safetensors"
CARD = json.loads(read_card(NUMBERS).to_json())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("format 1")


@pytest.fixture(scope="module")
def trial(folder):
    return write_trial(folder), Imagery(folder / "flights.csv")


@pytest.fixture(scope="module")
def models(folder):
    return {"disease": NUMBERS, "sick": completed(HERE / "labels.safetensors", folder / "labels.safetensors")}


def test_files_of_format_1_give_the_scores_that_they_always_gave(trial, models):
    tables = [score_plots(*trial, path, name).table.drop(columns="flag") for name, path in models.items()]
    expected = pd.read_csv(HERE / "scores.csv")
    pd.testing.assert_frame_equal(pd.concat(tables, axis=1), expected, check_dtype=False, rtol=0, atol=5e-4)
    assert expected.disease.corr(trial[0].disease) > 0.9
    assert {one.architecture for path in models.values() for one in read_card(path).members} == set(MEMBER_TYPES)


def test_plot_image_sets_keep_to_format_1(trial, tmp_path):
    extract_plots(trial[0][:1], trial[1], tmp_path)
    assert json.loads((tmp_path / "plotscore-images.json").read_text()) == {"format": 1, "margin": 0}
    assert (tmp_path / "index.csv").read_text("utf-8-sig").splitlines()[:2] == [
        "plot_id,date,path,bands,length_px,width_px,length_m,width_m,valid,flag",
        '0,2026-06-05,2026-06-05/plot_0.tif,"green,red,nir",24,12,2.4,1.2,1.0,',
    ]


def rewritten(source, target, card=(), tensors=()):
    """A copy with new values at some places of the card, such as "inputs.margin", and functions applied to tensors."""
    fields, weights = json.loads(read_card(source).to_json()), load_file(source)
    for place, value in dict(card).items():
        *outer, last = (int(key) if key.isdigit() else key for key in place.split("."))
        reduce(getitem, outer, fields)[last] = value
    weights |= {name: np.array(change(weights[name]), order="C") for name, change in dict(tensors).items()}
    save_file(weights, target, {"plotscore": json.dumps(fields)})
    return target


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda whole: whole[:-1000], "incomplete"),
        (lambda whole: whole[:1000], "only the start of one"),
        (lambda whole: whole + b"more", "damaged"),
        (lambda whole: b"", "not a PlotScore model"),
        (lambda whole: pickle.dumps({"weights": 1}), "not a PlotScore model"),
        (lambda whole: b"\xff" * 8 + b"[" * 100_000, "not a PlotScore model"),
        (lambda whole: whole.replace(b'"F16"', b'"I16"'), "wrong type"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    with pytest.raises(PlotScoreError, match="no model file"):
        Model.load(tmp_path / "model.safetensors")
    (tmp_path / "model.safetensors").write_bytes(content(NUMBERS.read_bytes()))
    with pytest.raises(PlotScoreError, match=message):
        Model.load(tmp_path / "model.safetensors")


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({"format": 2}, "newer version.*Update"),
        ({"members.0.architecture": "Future"}, "Update"),
        ({"inputs": None}, "damaged"),
        ({"inputs.flights": CARD["inputs"]["flights"] * 300}, "flights make no sense"),
        ({"inputs.flights": CARD["inputs"]["flights"] * 2}, "do not fit"),
        ({"inputs.pixel_metres": 0.0005}, "pixel size"),
        ({"members": [{**CARD["members"][0], "flights": [0] * 400}] * 60}, "members make no sense"),
        ({"members": [{**CARD["members"][0], "weight": 0}]}, "members make no sense"),
        ({"members.0.weight": 1e200}, "damaged"),
        ({"members.3.settings.width": 1e9}, "cannot have width"),
        ({"trait.unaffected": 99, "calibration.odds": [1] * 5}, "scale and labels"),
        ({"trait.name": "\ud800"}, "names"),
        ({"calibration.interval": float("nan")}, "damaged"),
    ],
)
def test_absurd_cards_are_refused(tmp_path, card, message):
    with pytest.raises(PlotScoreError, match=message):
        Model.load(rewritten(NUMBERS, tmp_path / "model.safetensors", card))


@pytest.mark.parametrize(
    ("ending", "change", "message"),
    [
        ("centre", lambda one: one * np.nan, "not numbers"),
        ("centre", lambda one: one + np.inf, "not numbers"),
        ("centre", lambda one: one.astype("float32") + 1e30, "absurdly large"),
        ("centre", lambda one: one.astype("int32"), "wrong type"),
        ("centre", lambda one: one.ravel(), "do not fit"),
        ("spread", lambda one: one * 0, "zero or less"),
        ("running_var", lambda one: -1 - one, "zero or less"),
    ],
)
def test_every_kind_of_member_refuses_unsound_weights(models, tmp_path, ending, change, message):
    places = [(path, name) for path in models.values() for name in load_file(path) if name.endswith(ending)]
    assert len(places) >= 4
    for path, name in places:
        with pytest.raises(PlotScoreError, match=message):
            Model.load(rewritten(path, tmp_path / "model.safetensors", tensors={name: change}))


def test_weights_that_overflow_give_no_score(trial, tmp_path):
    layers = [name for name in load_file(NUMBERS) if name.startswith("3.") and name.endswith("weight")]
    huge = dict.fromkeys(layers, lambda one: one.astype("float32") * 1e13)
    table = score_plots(*trial, rewritten(NUMBERS, tmp_path / "model.safetensors", tensors=huge)).table
    assert table.drop(columns="flag").isna().all(axis=None) and (table.flag == "the model gives no number").all()


def test_text_in_a_card_stays_text(trial, tmp_path):
    texts = dict.fromkeys(("trait.name", "architecture", "validation.held_out"), '"><blink>')
    path = rewritten(NUMBERS, tmp_path / "model.safetensors", texts)
    explain_model(trial[0][:6], trial[1], path, tmp_path / "map.tif", tmp_path / "report.html")
    for page in (card_table(read_card(path)), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "&lt;blink&gt;" in page and "<blink" not in page


def places_in(value, prefix=""):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield f"{prefix}{key}"
        if isinstance(inner, (dict, list)):
            yield from places_in(inner, f"{prefix}{key}.")


_EXTREMES = st.sampled_from([0, -1, 1e-320, 1e-29, 1e29, -1e29, 10**400, "0001-01-01", "9999-12-31", None, [], {}])


@given(st.sampled_from(list(places_in(CARD))), _EXTREMES | st.floats() | st.text(max_size=5))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_card_with_any_one_change_is_refused_or_gives_sound_scores(trial, folder, place, value):
    path = rewritten(NUMBERS, folder / "changed.safetensors", {place: value})
    try:
        card_table(read_card(path))
        table = score_plots(trial[0][:1], trial[1], path).table
    except PlotScoreError:
        return
    numbers = table.drop(columns="flag").iloc[0]
    assert np.isfinite(numbers).all() or (numbers.isna().all() and table.flag.notna().all())
