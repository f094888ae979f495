"""Writing results so that a failure leaves earlier files as they were."""

from __future__ import annotations

import errno
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import PlotScoreError
from .feedback import Feedback

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def staged_folder(folder: Path, feedback: Feedback) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` once all are written."""
    # Not mkdtemp: on Windows, files made in its folder stay private to their owner after they move.
    stage = folder / f".plotscore-{uuid.uuid4().hex[:8]}"
    try:
        stage.mkdir(parents=True)
        feedback.scratch(stage)
        yield stage
        moves = {file: folder / file.relative_to(stage) for file in stage.rglob("*") if file.is_file()}
        # All are checked first, so that one open file does not leave a mixture of old and new.
        for target in moves.values():
            check_replaceable(target)
            target.parent.mkdir(parents=True, exist_ok=True)
        for file, target in moves.items():
            file.replace(target)
    except OSError as error:
        raise PlotScoreError(explain_os_error(error, folder)) from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def staged_file(path: Path, feedback: Feedback) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once it is written."""
    with staged_folder(path.parent, feedback) as stage:
        yield stage / path.name


def check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise PlotScoreError(f"{path} is a folder. Choose another name for the output.")
    # A GeoPackage's latest changes lie beside it while it is open, and would corrupt any file that took its place.
    if path.exists() and any(path.with_name(path.name + end).exists() for end in ("-wal", "-journal")):
        raise PlotScoreError(f"{path} is open in QGIS or another program. Close it there, or choose another name.")
    try:
        if path.exists():
            path.replace(path)  # changes nothing, but Windows refuses it while another program has the file open
    except OSError as error:
        raise PlotScoreError(explain_os_error(error, path)) from error


def explain_os_error(error: OSError, place: object = "a file") -> str:
    """`place` stands in if the error names no file, as that of a full disk does not."""
    if error.errno in _NO_ROOM:
        return f"Could not write to {place}: the disk is full ({error.strerror}). Free some space, or save elsewhere."
    return (
        f"Could not use {error.filename2 or error.filename or place}: {error.strerror or error}. "
        "Is it open in another program or read-only, or is the disk full?"
    )


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise PlotScoreError(f"{output.name} is one of the inputs. Choose another name for the output.")
