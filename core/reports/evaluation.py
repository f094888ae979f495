"""The report of `evaluatescores`."""

from __future__ import annotations

from ..errors import listing
from ..plots.compared_plots import ComparedPlots
from ..plots.provenance import Provenance
from .accuracy import accuracy_sections
from .comparison import Comparison
from .error_maps import error_maps
from .judgement import Judgement
from .page import bold, caution, join, note, page, verdict

UNFAIR = "Not a fair test: these plots seem to have trained the model that scored them."


def evaluation_report(plots: ComparedPlots, comparison: Comparison, judged: Judgement, origin: Provenance) -> str:
    if origin.held_out is False:
        opening = verdict(UNFAIR, origin.explanation, judged.accuracy)
    else:
        opening = verdict(
            judged.headline, judged.accuracy, join(bold(judged.use), " ", judged.finds), origin.explanation
        )
    drawn = (
        f"whole groups of {plots.group} at random."
        if plots.group
        else "plots at random. If lines are replicated, choose their column as the group, or these are too narrow."
    )
    left_out = [f"{count:,} ({reason})" for reason, count in plots.reasons.value_counts().items()]
    chosen = None if origin.held_out is False else judged.selection
    return page(
        f"{plots.predicted_name} against {comparison.trait.name}",
        opening,
        *map(caution, judged.cautions),
        note(f"Rows left out: {listing(left_out)}.") if left_out else None,
        accuracy_sections(
            {plots.predicted_name: comparison}, chosen, f"In brackets are 90% intervals, from drawing {drawn}"
        ),
        None
        if plots.places is None
        else error_maps(plots.places, plots.errors[plots.shown], plots.trials[plots.shown]),
    )
