"""The report of `trainmodel`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from geopandas import GeoSeries

from ..imagery.bands import describe
from ..models.card import Card
from ..models.description import card_table
from ..models.ensemble import Part
from ..models.predictor import Lesson
from ..models.training import Trained, Validated
from ..plots.outlines import Outline
from ..plots.scored_plots import lie_in_blocks
from .accuracy import accuracy_sections
from .charts import bars, heat_table, lines
from .comparison import Comparison
from .error_maps import error_maps
from .judgement import against_baseline, judge
from .learning_curve import more_plots
from .page import Html, bold, caution, decimal, figure, join, note, page, paragraph, percent, section, table, verdict

_REGRESSIONS = {
    "Baseline": "Ridge regression on band and index statistics",
    "Relevance": "Regression that favours the telling flights and bands",
    "Similarity": "Regression on how alike plots look",
}


def training_report(trained: Trained, lesson: Lesson, outlines: Sequence[Outline], names: np.ndarray) -> str:
    """`names` has each plot's trial."""
    card = trained.model.card
    validation = card.validation
    model = _comparison(trained.held_out, lesson, names)
    baseline = model if card.architecture == "Baseline" else _comparison(trained.baseline, lesson, names)
    judged = judge(model, groups_are_lines=validation.held_out.startswith("whole groups"))
    errors = np.full(len(outlines), np.nan)
    errors[lesson.positions] = model.predicted - model.observed
    method = (
        f"The {validation.groups:,} groups were dealt into {validation.folds} sets, and each set was scored by a model "
        "trained on the others. In brackets are 90% intervals, from drawing whole groups at random. The figures hold "
        "for these plots and flights. On another field or season, check some plots by eye."
    )
    return page(
        f"Model of {card.trait.name}",
        verdict(
            judged.headline,
            judged.accuracy,
            "This model is the baseline. Auto may do better."
            if model is baseline
            else against_baseline(model, baseline),
            join(bold(judged.use), " ", judged.finds),
        ),
        *map(caution, judged.cautions),
        _labels_in_blocks(lesson, outlines),
        Html(card_table(card, with_verdict=False)),
        accuracy_sections({card.architecture: model, "Baseline": baseline}, judged.selection, method),
        error_maps(GeoSeries([one.shape for one in outlines], crs=outlines[0].crs), errors, names),
        section("Learning curves", more_plots(lesson, baseline), *_losses(trained)),
        section("The model's members", _members(trained, model)),
        section("Reliance on each flight", _reliance(card)),
        *(
            section(f"{part.architecture}'s attention", *_attention(part, card))
            for part in trained.model.ensemble.parts
        ),
    )


def _comparison(validated: Validated, lesson: Lesson, trials: np.ndarray) -> Comparison:
    scores = {name: column.to_numpy() for name, column in validated.scores.items()}
    plots = lesson.scores, scores["score"], lesson.groups, trials[lesson.positions]
    return Comparison(lesson.trait, *plots, scores["lo"], scores["hi"], scores.get("chance"))


def _labels_in_blocks(lesson: Lesson, outlines: Sequence[Outline]) -> Html | None:
    if not (lesson.trait.labels and lie_in_blocks([outlines[at] for at in lesson.positions], lesson.scores)):
        return None
    return caution(
        "Plots with the same label lie together in the field, so the model may be telling them apart by soil or light, "
        "not by the crop. As a check, a model of flights from before the treatment should only be guessing."
    )


def _losses(trained: Trained) -> list[Html]:
    figures = []
    for name, losses in trained.losses.items():
        steps, taught, unseen = np.array(losses, float).T
        series, caption = (
            {"Plots that it learnt from": (steps, taught)},
            f"{name}'s loss while it learnt; lower is better.",
        )
        if np.isfinite(unseen).any():
            series["Plots set aside"] = steps, unseen
            caption += " If it rises on the plots set aside, the network is learning the others by heart."
        figures.append(figure(lines(series, "Training step", f"{name}'s loss"), caption))
    return figures


def _members(trained: Trained, model: Comparison) -> Html | None:
    card = trained.model.card
    if len(card.members) < 2:
        return None
    rows = [
        [one.architecture, _REGRESSIONS.get(one.architecture, "Neural network"), decimal(one.weight), decimal(skill)]
        for one, skill in zip(
            card.members, [model.predicting(raw).skill for raw in trained.held_out.by_member.T], strict=True
        )
    ]
    if card.architecture.endswith("adapted"):
        rows[-1][1], rows[-1][3] = "Learns what the others miss in this trial", ""
    return join(
        table(["Member", "What it is", "Weight", f"Held-out {model.skill_name}, alone"], rows),
        note("The score is the weighted sum of the members'. Each fold chose its weights without its held-out plots."),
    )


def _dates(card: Card) -> list[str]:
    return [str(flight.date or f"Flight {at + 1}") for at, flight in enumerate(card.inputs.flights)]


def _reliance(card: Card) -> Html | None:
    if len(card.inputs.flights) < 2:
        return None
    return figure(
        bars(_dates(card), [flight.reliance for flight in card.inputs.flights], "Typical change in a score"),
        "How far scores move when one flight is hidden from this model. A model trained without that flight might "
        "make up for it from the others.",
    )


def _attention(part: Part, card: Card) -> list[Html]:
    attention, dates, parts = part.predictor.attention(), _dates(card), []
    if (bands := attention.get("bands")) is not None:
        channels = [*(describe([band]) for band in card.inputs.bands), *card.inputs.indices]
        heads = [f"Head {at + 1}" for at in range(len(bands))]
        chart = heat_table(channels, heads, bands.T, "Band or index", percent)
        parts.append(figure(chart, "Each head mixes the bands and indices into one picture, in these shares."))
    labels = {
        "flights": [dates[round(place)] if place >= 0 else "Not flown" for place in part.flights],
        "chunks": [f"Chunk {at + 1}" for at in range(attention["chunks"].shape[1])] if "chunks" in attention else [],
    }
    for name, caption in (
        ("flights", "Over flights."),
        ("chunks", "Over chunks, from one end of a plot to the other."),
    ):
        if name in attention and len(labels[name]) > 1:
            parts.append(
                figure(bars(labels[name], attention[name].mean(axis=0), "Share of attention", percent), caption)
            )
    if not parts:
        return []
    warning = paragraph(
        "Do not plan flights or choose a camera on these weights. Attention can peak a flight after the one that "
        "matters; only training again on fewer flights and bands shows what can be left out."
    )
    whole = (
        note("Plots were not cut into chunks, so all of a plot counts equally.")
        if len(labels["chunks"]) == 1
        else Html()
    )
    return [warning, *parts, whole]
