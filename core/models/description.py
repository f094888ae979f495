"""A model's card in words, for the dock and the report. Standard library only."""

from __future__ import annotations

from html import escape

from ..errors import listing
from ..imagery.bands import describe
from .card import Card


def card_table(card: Card, with_verdict: bool = True) -> str:
    """An HTML table of what the model predicts, what it needs, and how well it validated."""
    inputs, validation = card.inputs, card.validation
    dates = [f"{flight.date.day} {flight.date:%b}" if flight.date else "any date" for flight in inputs.flights]
    when = listing(dates) if len(dates) <= 7 else f"{dates[0]} to {dates[-1]}"
    scale = "reflectance" if all(flight.is_reflectance for flight in inputs.flights) else "uncalibrated"
    beside = "" if card.architecture == "Baseline" else f" (baseline {validation.baseline.r2:.2f})"
    facts = {
        "Predicts": f"{card.target}, from {card.lowest:g} to {card.highest:g} ({card.architecture})",
        "Bands": f"{describe(inputs.bands)}; {scale}; {inputs.pixel_metres * 100:.2g} cm pixels",
        "Flights": f"{len(dates)}: {when}",
        "Accuracy": f"R² {validation.accuracy.r2:.2f}{beside}; "
        f"nine scores in ten are within {card.calibration.interval:.2g}",
        "Tested on": f"{validation.plots} plots, holding out {validation.held_out}",
    }
    if with_verdict:
        facts["Verdict"] = card.verdict
    rows = (
        f'<tr><th align="left" nowrap>{name}&nbsp;</th><td>{escape(fact)}</td></tr>' for name, fact in facts.items()
    )
    return f"<table>{''.join(rows)}</table>"
