from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.columns import join_flags, output_names

names = st.lists(st.text("abAB_1", min_size=1, max_size=12), max_size=8)


def test_ours_keep_their_names_and_theirs_move_aside():
    assert output_names(["Score", "score_1", "id"], ["score"]) == ["Score_2", "score_1", "id", "score"]


@given(names, names, st.sampled_from([10, 255]))
def test_names_are_distinct_and_fit(theirs, ours, longest):
    result = output_names(theirs, ours, longest)
    assert len({name.lower() for name in result}) == len(theirs) + len(ours)
    assert all(len(name) <= longest for name in result)


def test_flags_accumulate_without_repeats():
    assert join_flags("a; b", None, "b", "", "c") == "a; b; c"
    assert join_flags(None, "") is None
