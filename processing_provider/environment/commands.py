"""Running one program of the set-up, and explaining its failure."""

from __future__ import annotations

import json
import re
import subprocess  # nosec B404
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsProcessingFeedback

from ...core.errors import PlotScoreError, listing
from ..interpreter import Interpreter
from ..job_runner import Cancelled
from . import probe

_POLL = 0.1  # seconds between looks at the Cancel button
_CAUSES = {
    r"no space left|not enough space|quota exceeded": "The disk is full. Make room, and try again.",
    r"certificate": "The server's certificate was not trusted. Your IT staff may need to name theirs in SSL_CERT_FILE.",
    r"permission denied|access is denied|being used by another": (
        "A file could not be changed. Close any other QGIS, and try again; a virus scanner can also cause this."
    ),
    r"no solution found": "Some packages are not available for this computer from your package index.",
    r"connect|dns error|timed out|proxy|failed to (fetch|download)|no matching distribution": (
        "The packages could not be downloaded. Check the internet connection, and the proxy in "
        "Settings > Options > Network if you use one, and try again."
    ),
}


class Failed(PlotScoreError):
    def __init__(self, program: Path, status: int, output: str) -> None:
        causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, output, re.IGNORECASE))
        cause = next(causes, f"{program.name} stopped with status {status}.")
        super().__init__(f"{cause}\n\n{output.strip()[-700:]}".strip())


def run(
    program: Interpreter,
    arguments: list[str | Path],
    feedback: QgsProcessingFeedback,
    meanwhile: Callable[[], None] = lambda: None,
) -> str:
    """All that the program printed."""
    with tempfile.TemporaryFile() as printed:
        try:
            process = subprocess.Popen(  # nosec B603
                [str(word) for word in (program.path, *arguments)],
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                cwd=program.path.parent,  # not the user's folder, where a stray file could be imported
                env=program.environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise PlotScoreError(f"{program.path} cannot be run: {error.strerror}.") from error
        try:
            while process.poll() is None and not feedback.isCanceled():
                meanwhile()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL)
        finally:
            process.kill()
            process.wait()
        if feedback.isCanceled():
            raise Cancelled
        printed.seek(0)
        output = printed.read().decode(errors="replace")
    if process.returncode:
        raise Failed(program.path, process.returncode, output)
    return output


def check(python: Interpreter, feedback: QgsProcessingFeedback) -> None:
    """Load each of the worker's packages in that Python. Refuse it if it cannot run the jobs."""
    answers = re.findall(r"^plotscore:(.+)", run(python, [probe.__file__], feedback), re.MULTILINE)
    if not answers:
        raise PlotScoreError(f"{python.path} is not a Python.")
    faults = json.loads(answers[0])
    reasons = listing(f"{name} {fault}" for name, fault in faults.items())
    if set(faults) - set(probe.FOR_NETWORKS):
        raise PlotScoreError(f"PlotScore cannot use {python.path}: {reasons}.")
    if faults:
        feedback.pushWarning(f"Neural networks will not work, because {reasons}. Train with Baseline.")
