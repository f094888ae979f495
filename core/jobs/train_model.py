from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_ARCHITECTURE, DEFAULT_LARGEST_GAP, DEFAULT_SEED, WITH_HEIGHT
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..files import refuse_overwriting, staged_file
from ..imagery.flight_matching import place_flights, when
from ..imagery.lesson import check_architecture, read_lesson
from ..imagery.model_fit import is_known, match_flights
from ..imagery.scoring_season import with_flags
from ..imagery.source import Imagery
from ..imagery.training_season import TrainingSeason
from ..imagery.trials import trial_names
from ..models.card import Performance
from ..models.ensemble import Ensemble
from ..models.fitting import adapting, recipe_for
from ..models.model import Model
from ..models.season import places_within
from ..models.training import train
from ..reports.page import check_report_name
from ..reports.training import training_report
from .score_plots import named, report_scores

# An adapted model is validated on the new flights, so those may lie farther from the base model's own.
_GAPS_WHEN_ADAPTING = 2


@dataclass(frozen=True)
class TrainedModel:
    table: pd.DataFrame  # indexed like the plots
    r2: float
    rmse: float
    baseline_r2: float
    # All the held-out figures that apply to the trait, such as mae, auc and severity_r2.
    measures: dict[str, float]
    lowest: float  # the trait's scale
    highest: float


def train_model(
    plots: GeoDataFrame,
    imagery: Imagery,
    target: str,
    model: Path,
    report: Path | None = None,
    group: str = "",
    unreplicated: bool = False,
    architecture: str = DEFAULT_ARCHITECTURE,
    positive: str = "",
    base_model: Path | None = None,
    features: str = WITH_HEIGHT,
    trial: str = "",
    seed: int = DEFAULT_SEED,
    margin: float = 0.0,
    lowest: float | None = None,
    highest: float | None = None,
    largest_gap: int = DEFAULT_LARGEST_GAP,
    backbone_folder: Path | None = None,
    settings: Mapping[str, float] | None = None,
    feedback: Feedback = LOG,
) -> TrainedModel:
    """Learn the `target` column from the imagery, validate on held-out groups, and write the `model` file.

    With a `base_model`, that is adapted instead, and it decides the architecture, bands and margin.
    `settings` replace the network's defaults, such as those of `trinet.Settings`.
    """
    check_architecture(architecture)
    check_report_name(report)
    if model.suffix.lower() != ".safetensors":
        raise PlotScoreError("The model file's name must end in .safetensors.")
    refuse_overwriting(model, [base_model] if base_model else [])
    base = Model.load(base_model) if base_model else None
    if base and base.card.trait.name.lower() != target.lower():
        feedback.warn(f"The model to adapt learnt '{base.card.trait.name}'. It helps only if '{target}' is that trait.")
    reading = 0.7 if base or architecture == "Baseline" else 0.1
    given = read_lesson(
        plots,
        imagery,
        target,
        group=group,
        unreplicated=unreplicated,
        positive=positive,
        features=features,
        trial=trial,
        seed=seed,
        margin=margin,
        lowest=lowest,
        highest=highest,
        largest_gap=largest_gap,
        backbone_folder=backbone_folder,
        settings=settings,
        base=base.card.inputs if base else None,
        feedback=feedback.part(0, reading),
    )
    lesson, read, trials = given.lesson, given.read, trial_names(given.trials)
    if base:
        architecture = f"{base.card.architecture.removesuffix(', adapted')}, adapted"
        recipe = adapting(_on_flights(base, read, largest_gap), lesson, feedback.part(reading, 0.9))
    else:
        recipe = recipe_for(architecture, lesson, feedback)
    flights = f"{len(read.flights)} flights" if len(read.flights) > 1 else "one flight"
    feedback.info(f"Training {architecture} on {len(lesson.scores)} scored plots and {flights}.")
    step = feedback.part(0.9 if base else reading, 1)
    trained = train(architecture, recipe, lesson, read.inputs, given.held_out, trials, step)

    card, table = trained.model.card, with_flags(trained.table, read.flags)
    with staged_file(model, feedback) as path:
        trained.model.save(path)
    if report:
        with staged_file(report, feedback) as path:
            path.write_text(training_report(trained, lesson, given.outlines, trials), encoding="utf-8")
    report_scores(table, card, feedback)
    performance, baseline = card.validation.model, card.validation.baseline
    if architecture != "Baseline":
        feedback.info(f"The baseline has {baseline.headline} on the same plots.")

    observed = pd.Series(lesson.scores, lesson.positions).reindex(table.index)
    table.insert(table.shape[1] - 1, "error", (table["score"] - observed).abs())
    source = observed.notna().map({True: "held-out", False: "predicted"}).where(table["score"].notna())
    table = named(table, "score")
    table.insert(3, "source", source)
    accuracy = performance.accuracy
    figures = accuracy.r2, accuracy.rmse, baseline.accuracy.r2, _measures(performance)
    return TrainedModel(table.set_axis(plots.index), *figures, card.trait.lowest, card.trait.highest)


def _on_flights(base: Model, read: TrainingSeason, largest_gap: int) -> Ensemble:
    """The base model's members, taking the new trial's flights for their own."""
    inputs, gap = base.card.inputs, _GAPS_WHEN_ADAPTING * largest_gap
    match_flights(inputs, read.flights, gap)  # for its refusals
    places = place_flights(inputs.flights, read.flights, gap)[0]
    if (places < 0).all():
        raise PlotScoreError(
            f"The model to adapt was trained on {listing(map(when, inputs.flights))}, and no flight is within {gap} "
            "days of any of those. Fill in the sowing dates, or train a new model."
        )
    if is_known(inputs, read.flights):
        raise PlotScoreError(
            "The model to adapt was trained on these very flights, so no fair test of the result is possible. "
            "Leave it out, and train a new model on all your scores."
        )
    return Ensemble([replace(part, flights=places_within(part.flights, places)) for part in base.ensemble.parts])


def _measures(performance: Performance) -> dict[str, float]:
    parts = asdict(performance)
    severity = {f"severity_{name}": value for name, value in (parts["severity"] or {}).items()}
    return parts["accuracy"] | (parts["detection"] or {}) | severity
