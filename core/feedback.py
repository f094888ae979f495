"""How a job reports while it runs."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

_LOG_LEVELS = {"info": logging.INFO, "warning": logging.WARNING}


def _log(kind: str, value: Any) -> None:
    if kind in _LOG_LEVELS:
        logging.getLogger("plotscore").log(_LOG_LEVELS[kind], value)


@dataclass(frozen=True)
class Feedback:
    """Passes messages and progress to `send(kind, value)`, which may be called from several threads."""

    send: Callable[[str, Any], None] = _log
    start: float = 0.0
    span: float = 1.0

    def info(self, message: str) -> None:
        self.send("info", message)

    def warn(self, message: str) -> None:
        self.send("warning", message)

    def progress(self, fraction: float) -> None:
        self.send("progress", self.start + self.span * fraction)

    def scratch(self, folder: Path) -> None:
        """Name a folder of unfinished output, for the caller to remove should it kill the job."""
        self.send("scratch", str(folder))

    def part(self, start: float, end: float) -> Feedback:
        """Feedback for a step that fills the stretch from `start` to `end` of this progress bar."""
        return replace(self, start=self.start + self.span * start, span=self.span * (end - start))

    def parts(self, count: int) -> list[Feedback]:
        return [self.part(step / count, (step + 1) / count) for step in range(count)]


LOG = Feedback()
