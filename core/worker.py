"""The worker process: reads one job as JSON from standard input, and answers with one JSON message a line.

A message is `[kind, value]`: any number of progress, info, warning and scratch, and then a result or an error.
Empty lines in between are the worker's check that somebody is still listening.
"""

from __future__ import annotations

import dataclasses
import importlib
import json
import os
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from .decoding import decode, is_layer
from .errors import PlotScoreError
from .feedback import Feedback
from .files import explain_os_error

if TYPE_CHECKING:
    import pandas as pd
    from geopandas import GeoDataFrame

_PROGRESS_INTERVAL = 0.05  # seconds
_HEARTBEAT = 0.5  # seconds
_BLOCK_CACHE_MB = "64"  # to begin with


class _Replies:
    def __init__(self) -> None:
        # The real standard output is kept for replies; whatever a library prints goes to standard error.
        self._stream = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)
        self._lock = threading.Lock()
        self._last_progress = 0.0
        self._scratch: list[str] = []
        threading.Thread(target=self._beat, daemon=True).start()

    def send(self, kind: str, value: Any) -> None:
        if kind == "progress":
            if time.monotonic() - self._last_progress < _PROGRESS_INTERVAL:
                return
            self._last_progress = time.monotonic()
        if kind == "scratch":
            self._scratch.append(value)
        self._write(json.dumps([kind, value], allow_nan=False))

    def _beat(self) -> None:
        while True:
            time.sleep(_HEARTBEAT)
            self._write("")

    def _write(self, line: str) -> None:
        with self._lock:
            try:
                print(line, file=self._stream, flush=True)
            except OSError:
                # QGIS has gone, so the worker clears up after itself. Twice, as other threads may still be writing.
                for folder in self._scratch * 2:
                    shutil.rmtree(folder, ignore_errors=True)
                os._exit(1)


def prepare_libraries() -> None:
    """Before they are imported."""
    os.environ.setdefault("GDAL_CACHEMAX", _BLOCK_CACHE_MB)
    os.environ["PROJ_NETWORK"] = "OFF"  # a datum grid that fails to download turns coordinates into infinity


def serve() -> None:
    replies = _Replies()
    prepare_libraries()
    request = json.loads(sys.stdin.buffer.read())
    try:
        replies.send("result", _run(request["job"], request["arguments"], Feedback(replies.send)))
    except ModuleNotFoundError as error:
        replies.send("missing", error.name)
    except Exception as error:
        replies.send("error", explain(error))
    # Every file is closed by now, and unloading the libraries would only keep the user waiting.
    os._exit(0)


def _run(name: str, arguments: dict[str, Any], feedback: Feedback) -> dict[str, Any]:
    job = getattr(importlib.import_module(f".jobs.{name}", __package__), name)
    types = get_type_hints(job)
    decoded = {key: _layer(one) if is_layer(types[key]) else decode(types[key], one) for key, one in arguments.items()}
    result = job(**decoded, feedback=feedback)
    return {field.name: _encode(field.name, getattr(result, field.name)) for field in dataclasses.fields(result)}


def explain(error: Exception) -> str:
    if isinstance(error, PlotScoreError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or use fewer plots or flights."
    if isinstance(error, OSError) and error.strerror:
        return explain_os_error(error)
    return f"PlotScore met a fault of its own. Please report it with this text:\n{traceback.format_exc()}"


def _layer(sent: dict[str, Any]) -> GeoDataFrame:
    import shapely
    from geopandas import GeoDataFrame, GeoSeries

    shapes = GeoSeries(shapely.from_wkb(sent["wkb"], on_invalid="fix"), index=sent["keys"], crs=sent["crs"])
    return GeoDataFrame(sent["columns"], index=sent["keys"], geometry=shapes.rename("plotscore geometry"))


def _encode(name: str, value: Any) -> Any:
    if name == "table":
        return {"keys": value.index.tolist(), "columns": [_column(column) for _, column in value.items()]}
    return str(value) if isinstance(value, Path) else value


def _column(column: pd.Series) -> dict[str, Any]:
    if column.dtype.name == "geometry":
        return {"name": column.name, "kind": "geometry", "values": [shape and shape.wkb_hex for shape in column]}
    kind = {"f": "number", "i": "integer", "M": "date"}.get(column.dtype.kind, "text")
    values = column.dt.strftime("%Y-%m-%d") if kind == "date" else column
    return {"name": column.name, "kind": kind, "values": values.astype(object).where(column.notna(), None).tolist()}
