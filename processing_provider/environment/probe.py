"""Whether a Python has the worker's packages. Run as a script, it answers for the Python that runs it, in JSON."""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import json
import re
import sys
from contextlib import suppress
from pathlib import Path

REQUIREMENTS = Path(__file__).parents[2] / "core" / "requirements.txt"
OLDEST_PYTHON = (3, 11)
FOR_NETWORKS = ("torch", "huggingface_hub")  # everything else works without these
_MODULES = {"opencv-python-headless": "cv2"}


def requirements() -> list[str]:
    lines = (line.partition("#")[0].strip() for line in REQUIREMENTS.read_text(encoding="utf-8").splitlines())
    return sorted(filter(None, lines))


def faults(load: bool) -> dict[str, str]:
    """What is wrong, by package. Inside QGIS the packages may be looked for, but never loaded."""
    if sys.version_info < OLDEST_PYTHON:
        return {"Python": "is {}.{}, not {}.{} or later".format(*sys.version_info[:2], *OLDEST_PYTHON)}
    found = {}
    for line in requirements():
        name, oldest = re.findall(r"^([\w-]+)(?:>=([\d.]+))?", line)[0]
        if fault := _fault(name, oldest, load):
            found[name] = fault
    return found


def _fault(name: str, oldest: str, load: bool) -> str:
    module = _MODULES.get(name, name.lower().replace("-", "_"))
    if importlib.util.find_spec(module) is None:
        return "is missing"
    with suppress(importlib.metadata.PackageNotFoundError):  # conda gives some packages other names
        version = importlib.metadata.version(name)
        if _numbers(version) < _numbers(oldest):
            return f"is {version}, not {oldest} or later"
    if load:
        try:
            importlib.import_module(module)
        except Exception as error:
            return f"does not load ({error})"
    return ""


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


if __name__ == "__main__":
    sys.stdout.write(f"\nplotscore:{json.dumps(faults(load=True))}\n")
