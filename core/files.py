"""Writing results so that a failure leaves earlier files as they were."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import PlotScoreError
from .feedback import Feedback


@contextmanager
def staged_folder(folder: Path, feedback: Feedback) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".plotscore-", dir=folder) as name:
        stage = Path(name)
        feedback.scratch(stage)
        yield stage
        for file in [path for path in stage.rglob("*") if path.is_file()]:
            target = folder / file.relative_to(stage)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)


@contextmanager
def staged_file(path: Path, feedback: Feedback) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once it is written."""
    with staged_folder(path.parent, feedback) as stage:
        yield stage / path.name


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise PlotScoreError(f"{output.name} is one of the inputs. Choose another name for the output.")
