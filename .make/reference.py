"""Writes docs/reference.md from the algorithms themselves. Run it in the desktop, with `make reference`."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingModelAlgorithm
from qgis.gui import QgisInterface

_IMAGERY = ("FLIGHTS", "RASTERS", "BANDS", "SCALE", "TRUST_BANDS")
_MOST_OPTIONS = 14
_OPENING = """# Algorithm reference

<!-- Written by `make reference` from the algorithms. Change those, and not this page. -->

Parameters in **bold** must be given, and those in *italics* are under Advanced. An arrow marks a file or layer that
is written. Scripts must name each of those in bold; `TEMPORARY_OUTPUT` will do.
See also [what the algorithms share](algorithms.md).

## Imagery

Every algorithm that lists imagery takes these. Give `FLIGHTS` or `RASTERS`.
"""


def reference() -> str:
    registry = QgsApplication.processingRegistry()
    hidden = Qgis.ProcessingAlgorithmFlag.HideFromToolbox
    algorithms = [one for one in registry.providerById("plotscore").algorithms() if not one.flags() & hidden]
    algorithms.sort(key=lambda one: (one.group(), one.displayName()))
    shared = map(registry.algorithmById("plotscore:plotindices").parameterDefinition, _IMAGERY)
    parts = [_OPENING, _table(list(map(_row, shared)))]
    for group, members in itertools.groupby(algorithms, key=lambda one: one.group()):
        parts += [f"## {group}\n", *map(_section, members)]
    return "\n".join(parts)


def _section(algorithm: Any) -> str:
    parameters = algorithm.parameterDefinitions()
    has_imagery = algorithm.parameterDefinition("FLIGHTS") is not None
    rows = [
        "| **imagery** | [See above](#imagery) | |" if has_imagery and one.name() == "FLIGHTS" else _row(one)
        for one in parameters
        if not (has_imagery and one.name() in _IMAGERY[1:])
    ]
    results = sorted({one.name() for one in algorithm.outputDefinitions()} - {one.name() for one in parameters})
    others = f"\nIt also gives {', '.join(f'`{name}`' for name in results)}.\n" if results else ""
    title = f"### {algorithm.displayName()}\n\n`{algorithm.id()}`: {algorithm.shortDescription().rstrip('.')}.\n"
    if isinstance(algorithm, QgsProcessingModelAlgorithm):
        return f"{title}\nIt takes and gives {', '.join(f'`{one.name()}`' for one in parameters)}.\n"
    return f"{title}\n{_table(rows)}{others}"


def _table(rows: list[str]) -> str:
    return "\n".join(["| Parameter | Meaning | Default |", "|---|---|---|", *rows, ""])


def _row(parameter: Any) -> str:
    flags, default = parameter.flags(), parameter.defaultValue()
    is_needed = not flags & Qgis.ProcessingParameterFlag.Optional and default is None
    mark = "**" if is_needed else "*" if flags & Qgis.ProcessingParameterFlag.Advanced else ""
    meaning = f"{parameter.description()}. {parameter.help()}"
    if parameter.type() == "enum" and len(parameter.options()) <= _MOST_OPTIONS:
        meaning += f" One of {', '.join(f'`{option}`' for option in parameter.options())}."
    shown = ", ".join(default) if isinstance(default, list) else "" if default in (None, "") else default
    cells = f"{'→ ' * parameter.isDestination()}{mark}`{parameter.name()}`{mark}", " ".join(meaning.split()), str(shown)
    return f"| {' | '.join(re.sub('[|<]', lambda found: f'&#{ord(found[0])};', cell) for cell in cells)} |"


def main(iface: QgisInterface, folder: Path) -> None:
    (folder / "reference.md").write_text(reference(), encoding="utf-8")
