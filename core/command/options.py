"""A job's parameters as options of the command line, by their annotations."""

from __future__ import annotations

import argparse
import dataclasses
import datetime
import inspect
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from ..decoding import is_layer
from ..number_text import parse_number

_READERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    str: (str, "TEXT"),
    int: (int, "N"),
    float: (parse_number, "NUMBER"),
    Path: (Path, "PATH"),
    datetime.date: (datetime.date.fromisoformat, "YYYY-MM-DD"),
}


def add_options(parser: argparse.ArgumentParser, job: Callable[..., Any]) -> None:
    """A dataclass gives an option for each of its fields, prefixed only where the name would be ambiguous."""
    own = _parameters(job)
    inner = {name: _parameters(kind) for name, (kind, _) in own.items() if dataclasses.is_dataclass(kind)}
    uses = Counter([*own, *(field for fields in inner.values() for field in fields)])
    for name, (kind, default) in own.items():
        for field, (field_kind, field_default) in inner.get(name, {}).items():
            _add(parser, field if uses[field] == 1 else f"{name}_{field}", f"{name}.{field}", field_kind, field_default)
        if name not in inner:
            _add(parser, name, name, kind, default)


def arguments_of(job: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given. A layer is still its path."""
    arguments = {}
    for name, (kind, _) in _parameters(job).items():
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            arguments[name] = kind(**{key.partition(".")[2]: given[key] for key in given if key.startswith(f"{name}.")})
        elif name in given:
            arguments[name] = given[name]
    return arguments


def _parameters(target: Any) -> dict[str, tuple[Any, Any]]:
    kinds, parameters = get_type_hints(target), inspect.signature(target).parameters
    return {name: (kinds[name], one.default) for name, one in parameters.items() if name != "feedback"}


def _add(parser: argparse.ArgumentParser, name: str, destination: str, kind: Any, default: Any) -> None:
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    is_required = default is inspect.Parameter.empty
    is_shown = isinstance(default, str | int | float | tuple) and default not in ("", ())
    options: dict[str, Any] = {"help": f"default: {default}".replace("%", "%%") if is_shown else None}
    if kind is bool:
        options.update(action=argparse.BooleanOptionalAction)
    elif is_layer(kind):
        options.update(type=Path, metavar="LAYER")
    elif get_origin(kind) is Mapping:
        options.update(type=json.loads, metavar="JSON")
    elif get_origin(kind) is Sequence:
        reader, shown = _READERS[get_args(kind)[0]]
        options.update(type=reader, metavar=shown, nargs="+", action="extend")
    else:
        options.update(zip(("type", "metavar"), _READERS[kind], strict=True))
    flag = f"--{name.replace('_', '-')}"
    parser.add_argument(flag, dest=destination, required=is_required, default=argparse.SUPPRESS, **options)
