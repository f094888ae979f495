"""A model's card in words, for the dock and the report. Standard library only."""

from __future__ import annotations

from html import escape

from ..errors import listing
from ..imagery.bands import describe
from .card import Card


def card_facts(card: Card) -> dict[str, str]:
    """What the model predicts, what it needs, and how well it validated."""
    trait, inputs, validation = card.trait, card.inputs, card.validation
    used = [flight.date for flight in inputs.flights if flight.reliance] or [flight.date for flight in inputs.flights]
    dates = [f"{date.day} {date:%b}" if date else "any date" for date in used]
    when = listing(dates) if len(dates) <= 7 else f"{dates[0]} to {dates[-1]}"
    scale = "reflectance" if all(flight.is_reflectance for flight in inputs.flights) else "uncalibrated"
    predicts = f"the chance of {trait.labels[1]}" if trait.labels else f"from {trait.lowest:g} to {trait.highest:g}"
    beside = "" if card.architecture == "Baseline" else f" (baseline {validation.baseline.skill:.2f})"
    accuracy = [f"{validation.model.headline}{beside}"]
    if not trait.labels:
        accuracy.append(f"nine scores in ten are within about {card.calibration.interval:.2g}")
    if detection := validation.model.detection:
        accuracy.append(
            f"{detection.accuracy:.0%} right about {'the label' if trait.labels else 'which plots have any'}"
        )
    return {
        "Predicts": f"{trait.name}, {predicts} ({card.architecture})",
        "Bands": f"{describe(inputs.bands)}; {scale}; {inputs.pixel_metres * 100:.2g} cm pixels",
        "Flights": f"{len(dates)}: {when}",
        "Accuracy": "; ".join(accuracy),
        "Tested on": f"{validation.plots} plots, holding out {validation.held_out}",
        "Verdict": validation.model.verdict,
    }


def card_table(card: Card, with_verdict: bool = True) -> str:
    facts = {name: fact for name, fact in card_facts(card).items() if with_verdict or name != "Verdict"}
    rows = (
        f'<tr><th align="left" nowrap>{name}&nbsp;</th><td>{escape(fact)}</td></tr>' for name, fact in facts.items()
    )
    return f"<table>{''.join(rows)}</table>"
