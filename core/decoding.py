"""From JSON values to the types that annotations ask for. Anything that does not fit raises ValueError."""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

_LARGEST = 1e30  # so that products of a few numbers stay finite
_hints = cache(get_type_hints)


def is_layer(kind: Any) -> bool:
    """By name, so that jobs without layers need not import geopandas."""
    return any(getattr(one, "__name__", "") == "GeoDataFrame" for one in (kind, *get_args(kind)))


def decode(kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if type(None) in arguments:
        return None if value is None else decode(arguments[0], value)
    if origin in (list, Sequence) and isinstance(value, list):
        return [decode(arguments[0], item) for item in value]
    if origin in (dict, Mapping) and isinstance(value, dict):
        return {key: decode(arguments[1], item) for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        hints = _hints(kind)
        try:
            return kind(**{name: decode(hints[name], item) for name, item in value.items() if name in hints})
        except TypeError as error:
            raise ValueError(f"{kind.__name__} is incomplete") from error
    if kind is Path and isinstance(value, str):
        return Path(value)
    if kind is datetime.date and isinstance(value, str):
        return datetime.date.fromisoformat(value)
    if kind is float and type(value) in (int, float) and abs(value) < _LARGEST:
        return float(value)
    if kind in (str, int, bool) and type(value) is kind:
        return value
    raise ValueError(f"expected {getattr(kind, '__name__', kind)}, found {str(value)[:40]}")
