"""Runs one job in a worker process, and turns its replies into Processing feedback."""

from __future__ import annotations

import json
import queue
import shutil
import subprocess  # nosec B404
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from qgis.core import QgsProcessingFeedback

from ..core.errors import PlotScoreError
from .interpreter import WHERE_TO_SET, find_interpreter

_PLUGIN_FOLDER = Path(__file__).parents[1]
# The plugin's folder takes the place of the working directory on the path, where a stray file could be imported.
_START = "import sys; sys.path[0] = sys.argv[1]; from core.worker import serve; serve()"
_POLL = 0.05  # seconds between looks at the Cancel button


class Cancelled(Exception):
    pass


def run_job(job: str, arguments: Mapping[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """The fields of the result of `core.jobs.<job>`."""
    python = find_interpreter()
    with ExitStack() as cleanup:
        request, errors = (cleanup.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        request.write(json.dumps({"job": job, "arguments": arguments}, default=str).encode())
        request.seek(0)
        try:
            worker = subprocess.Popen(  # nosec B603
                [str(python.path), "-c", _START, str(_PLUGIN_FOLDER)],
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=python.environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise PlotScoreError(f"{python.path} cannot be run: {error.strerror}. See {WHERE_TO_SET}.") from error
        scratch: list[str] = []
        try:
            assert worker.stdout is not None  # nosec B101
            for kind, value in _replies(worker.stdout, feedback):
                if kind == "result":
                    return dict(value)
                if kind == "error":
                    raise PlotScoreError(value)
                if kind == "missing":
                    raise PlotScoreError(
                        f"The Python at {python.path} lacks the package '{value}'. In {WHERE_TO_SET}, press Set up "
                        "(after Remove, if it was set up before), or name a Python that has PlotScore's packages."
                    )
                if kind == "scratch":
                    scratch.append(value)
                elif kind == "progress":
                    feedback.setProgress(max(100 * value, feedback.progress()))
                else:
                    (feedback.pushWarning if kind == "warning" else feedback.pushInfo)(value)
            raise PlotScoreError(_crash_message(worker.wait(), errors))
        finally:
            worker.kill()
            worker.wait()
            for folder in scratch:
                shutil.rmtree(folder, ignore_errors=True)


def _replies(stream: IO[bytes], feedback: QgsProcessingFeedback) -> Iterator[tuple[str, Any]]:
    """The worker's messages as they come. A thread does the waiting, so that Cancel is noticed meanwhile."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def relay() -> None:
        with stream:
            for line in stream:
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=relay, daemon=True).start()
    while not feedback.isCanceled():
        try:
            line = lines.get(timeout=_POLL)
        except queue.Empty:
            continue
        if not line:
            return
        if line.startswith(b'["') and line.endswith(b"\n"):  # not a start-up banner, nor cut short by a crash
            yield json.loads(line)
    raise Cancelled


def _crash_message(status: int, errors: IO[bytes]) -> str:
    errors.seek(0)
    last_words = errors.read().decode(errors="replace")[-1500:].strip()
    return (
        f"PlotScore's worker process stopped unexpectedly (status {status}). The computer may have run out of memory, "
        f"or the Python in {WHERE_TO_SET} may be broken. Earlier files are unchanged.\n{last_words}"
    ).strip()
