"""`plotscore JOB --option value …` runs a job without QGIS, logs to standard error, and prints its results as JSON."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import inspect
import json
import logging
import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_type_hints

from .. import jobs
from ..decoding import is_layer
from ..errors import PlotScoreError
from ..feedback import LOG
from ..files import refuse_overwriting
from ..worker import explain, prepare_libraries
from .options import add_options, arguments_of

_FOR_THE_DOCK = ("review_pictures",)


def main(words: Sequence[str] | None = None) -> int:
    # Jobs are called as in the toolbox, and only the one that is asked for is imported.
    names = {
        one.name.replace("_", ""): one.name
        for one in pkgutil.iter_modules(jobs.__path__)
        if one.name not in _FOR_THE_DOCK
    }
    parser = argparse.ArgumentParser(
        "plotscore", description="A score for every plot of a field trial, from drone flights."
    )
    parser.add_argument("job", choices=names, metavar="JOB", help=f"one of: {', '.join(names)}")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="see plotscore JOB --help")
    chosen = parser.parse_args(words)
    prepare_libraries()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("plotscore").setLevel(logging.INFO)
    job = getattr(importlib.import_module(f"{jobs.__name__}.{names[chosen.job]}"), names[chosen.job])
    try:
        print(json.dumps(_run(job, vars(_parser(chosen.job, job).parse_args(chosen.options))), default=str, indent=1))  # noqa: T201
    except Exception as error:
        print(explain(error), file=sys.stderr)  # noqa: T201
        return 1
    return 0


def _parser(name: str, job: Callable[..., Any]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"plotscore {name}", description=inspect.getdoc(job), allow_abbrev=False)
    add_options(parser, job)
    for number, (field, option) in enumerate(_tables(job).items()):
        parser.add_argument(
            f"--{option}",
            dest=f"result.{field}",
            type=Path,
            required=not number,
            metavar="FILE",
            help=".gpkg, .geojson or .csv",
        )
    return parser


def _tables(job: Callable[..., Any]) -> dict[str, str]:
    """The fields of the job's result that are tables, and the option that names the file of each."""
    kinds = get_type_hints(get_type_hints(job)["return"])
    tables = [name for name, kind in kinds.items() if name == "table" or kind == dict[str, list[Any]]]
    return {name: "output" if name == "table" else name for name in tables}


def _run(job: Callable[..., Any], given: dict[str, Any]) -> dict[str, Any]:
    arguments, kinds = arguments_of(job, given), get_type_hints(job)
    sources = {name: path for name, path in arguments.items() if is_layer(kinds[name])}
    tables = _tables(job)
    destinations = {field: path for field in tables if (path := given.pop(f"result.{field}"))}
    if not (sources or destinations):
        return dataclasses.asdict(job(**arguments))
    import pandas as pd

    from . import layers  # slow to load, and not every job has layers

    inputs = [layers.file_and_layer(one)[0] for one in given.values() if isinstance(one, Path)]
    for path in destinations.values():
        layers.check_destination(path)
        refuse_overwriting(path, inputs)
    for name in arguments.keys() & {"output", "report", "raster"}:
        refuse_overwriting(arguments[name], [layers.file_and_layer(one)[0] for one in sources.values()])
    if len({path.resolve() for path in destinations.values()}) < len(destinations):
        raise PlotScoreError("Give each result a file of its own.")
    arguments |= {name: layers.read_layer(path) for name, path in sources.items()}
    results = dict(vars(job(**arguments)))
    how = {name: results.pop(name) for name in results.keys() & {"plot_of_row", "filled", "outdated"}}
    for field, path in destinations.items():
        table = pd.DataFrame(results[field]) if isinstance(results[field], dict) else results[field]
        layers.write_layer(
            layers.joined(arguments["plots"], table, LOG, **how) if "plots" in arguments else table, path, LOG
        )
    return {name: value for name, value in results.items() if name not in tables} | {
        tables[field]: path for field, path in destinations.items()
    }
