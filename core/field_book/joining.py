"""Which of the field book's columns the plots get, and under what names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from ..columns import FLAG, free_name
from ..feedback import Feedback
from ..plots.attributes import field_names
from ..plots.origins import is_measured, is_prediction
from .book import Book
from .filling import Filled, earlier_values, is_same
from .names import id_key
from .values import Value

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_RESERVED = (FLAG, "fid", "geom", "geometry")


@dataclass(frozen=True)
class NewColumns:
    values: dict[str, list[Value]] = field(default_factory=dict)
    filled: dict[str, Filled] = field(default_factory=dict)  # by the column that has, or would have, what was replaced

    def flags(self, count: int) -> list[list[str]]:
        changed = {one.name: one.changed for one in self.filled.values()}
        return [[f"{name} changed by the field book" for name in changed if changed[name][at]] for at in range(count)]

    def had_value(self, plot: int) -> bool:
        return any(one.old[plot] is not None for one in self.filled.values())


def new_columns(
    book: Book,
    columns: Mapping[str, list[Value]],
    plots: GeoDataFrame,
    identity: Mapping[str, list[Value]],
    protected: Sequence[str],
    feedback: Feedback,
) -> NewColumns:
    """The book's columns, less those that the plots have already. None takes the name of one that places a plot."""
    theirs = {name.lower(): name for name in field_names(plots)}
    present = {key: plots[name].tolist() for key, name in theirs.items()} | dict(identity)
    keys = {name.lower() for name in protected}
    # What plots had under other ids may have come from a mirrored map, and must not pass for part of this book.
    are_renamed = any(
        name in theirs and not _agree(ids, plots[theirs[name]].tolist()) for name, ids in identity.items()
    )
    new = NewColumns(dict(identity))
    for name, values in columns.items():
        key, own = name.lower(), theirs.get(name.lower())
        original = book.copies.get(name, name).lower()
        if original in present and adds_nothing(values, present[original], key in keys):
            continue
        if key in (*keys, *_RESERVED) or (own and is_prediction(plots, own)):
            renamed = free_name(f"book_{name}", [*columns, *new.values])
            feedback.info(f"The field book's column '{name}' is called '{renamed}' in the output.")
            name, own = renamed, theirs.get(renamed.lower())
        if not own or are_renamed or is_measured(plots, own):
            new.values[name] = values
            continue
        filled = Filled(own, earlier_values(plots[own], values), values)
        kept_in = free_name(f"{own}_earlier", [*theirs, *columns, *new.values])
        new.filled[kept_in] = filled
        new.values.update({own: filled.values} | ({kept_in: filled.replaced} if any(filled.changed) else {}))
    return new


def adds_nothing(values: Sequence[Value], present: Sequence[object], are_ids: bool) -> bool:
    return all(
        not pd.isna(old) and (id_key(str(new)) == id_key(str(old)) if are_ids else is_same(old, new))
        for new, old in zip(values, present, strict=True)
        if new is not None
    )


def _agree(ids: Sequence[Value], present: Sequence[object]) -> bool:
    return all(
        id_key(str(new)) == id_key(str(old))
        for new, old in zip(ids, present, strict=True)
        if not (new is None or pd.isna(old))
    )
