"""A study of plans in words, and as a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..errors import listing
from ..imagery.bands import HEIGHT, describe
from ..imagery.flight_matching import when
from ..models.card import Performance, TrainingFlight
from .plans import Plan, camera_name
from .study import FULL, ONE_BAND, ONE_FLIGHT, UNTIL, Study


def advice(study: Study, flown: Sequence[TrainingFlight]) -> list[str]:
    """A headline, and then the reasons."""
    name, full = study.trait.name, study.confirmed[FULL]

    def figure(performance: Performance) -> str:
        text = performance.headline
        return f"{text} (F1 {performance.detection.f1:.2f})" if study.trait.labels and performance.detection else text

    baseline = study.compared[UNTIL][full.plan]
    if study.recommended is None and study.architecture != "Baseline" and baseline.is_dependable:
        return [
            f"No plan is recommended: {study.architecture} did not learn '{name}'.",
            f"It reached {figure(full.performance)}, and the baseline {figure(baseline)}. Plan with Baseline or Auto.",
        ]
    if study.recommended is None:
        return [
            f"No plan is recommended: these flights do not show '{name}' well enough.",
            f"With every flight and band, {study.architecture} reached {figure(full.performance)} on plots that it had "
            "not seen, which is too little, or too uncertain, to plan on. Fewer flights did not mend that.",
            "Check that the plots lie on the crop, score more of them, or fly nearer to the day of scoring.",
        ]
    chosen = study.confirmed[study.recommended]
    if chosen is full:
        lines = [
            "Keep every flight and band: no cheaper plan kept the accuracy.",
            f"On plots that it had not seen, {study.architecture} reached {figure(full.performance)}.",
        ]
    else:
        count, plan = len(chosen.plan.flights), chosen.plan
        lines = [
            f"{count} of the {len(flown)} flights {'keeps' if count == 1 else 'keep'} the accuracy for '{name}': "
            f"{listing((when(flown[flight]) for flight in plan.flights), most=len(flown))}. "
            f"Camera: {camera_name(plan.bands)}.",
            f"On plots that had no part in choosing them, plans chosen in this way reached {figure(chosen.performance)}"
            f" with {study.architecture}. Every flight and band reached {figure(full.performance)} on the same plots.",
        ]
    if not chosen.performance.is_dependable:
        lines.append("Even so, the model is weak: do not keep or discard lines on its scores alone.")
    if study.first_seen is not None:
        by_then = figure(list(study.compared[UNTIL].values())[study.first_seen])
        lines.append(f"The trait can first be seen on {when(flown[study.first_seen])}, with {by_then} by then.")
    flight, band = when(flown[study.best(ONE_FLIGHT).flights[0]]), describe(study.best(ONE_BAND).bands)
    lines.append(f"The flight that tells most by itself is {flight}, and the band is {band}.")
    if chosen is not full and HEIGHT in chosen.plan.bands:
        lines.append("Height needs the level of the ground, so also keep any DTM or flight over bare soil.")
    return lines


def dates(flights: Iterable[int], flown: Sequence[TrainingFlight]) -> str:
    return ", ".join(str(flown[flight].date or "undated") for flight in flights)


def interval(plan: Plan) -> int | None:
    """In flights: 2 is every second one."""
    return plan.flights[1] - plan.flights[0] if len(plan.flights) > 1 else None


def plan_table(study: Study, flown: Sequence[TrainingFlight]) -> pd.DataFrame:
    """A row for each plan. Those that were only compared follow those that were confirmed."""

    def row(kind: str, plan: Plan, performance: Performance, is_confirmed: bool) -> dict[str, object]:
        detection = performance.detection if study.trait.labels else None
        return {
            "kind": kind,
            "recommended": int(is_confirmed and kind == study.recommended),
            "source": "confirmed" if is_confirmed else "compared",
            "model": study.architecture if is_confirmed else "Baseline",
            "camera": camera_name(plan.bands),
            "flights": len(plan.flights),
            "first": flown[plan.flights[0]].date,
            "last": flown[plan.flights[-1]].date,
            "interval": interval(plan),
            "accuracy": performance.skill,
            "r2": performance.accuracy.r2,
            "rmse": performance.accuracy.rmse,
            "auc": detection.auc if detection else np.nan,
            "f1": detection.f1 if detection else np.nan,
            "bands": ",".join(plan.bands),
            "dates": dates(plan.flights, flown),
        }

    rows = [row(kind, one.plan, one.performance, True) for kind, one in study.confirmed.items()]
    rows += [row(kind, *one, False) for kind, plans in study.compared.items() for one in plans.items()]
    return pd.DataFrame(rows).astype({"first": "datetime64[s]", "last": "datetime64[s]", "interval": "Int64"})
