"""Builds .conda/ from environment.yml, on a machine that need have only Python 3."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREFIX = ROOT / ".conda"
_INSTALL_WITH_RATTLER = """
import asyncio, sys, rattler
async def install(prefix, *specs):
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, execute_link_scripts=True, show_progress=False)
asyncio.run(install(*sys.argv[1:]))
"""


def main() -> None:
    dependencies = (ROOT / "environment.yml").read_text().partition("dependencies:")[2]
    from_conda, from_pip = (re.findall(r"- (\S+)", part) for part in dependencies.split("- pip:"))
    if sys.platform == "linux":
        from_conda.append("xorg-xvfb-server")  # a screen for the desktop tests
    shutil.rmtree(PREFIX, ignore_errors=True)
    print("Installing QGIS and the libraries from conda-forge. This takes some minutes.", flush=True)
    if shutil.which("micromamba"):
        _run("micromamba", "create", "-qy", "-p", PREFIX, "--override-channels", "-c", "conda-forge", *from_conda)
    else:
        with tempfile.TemporaryDirectory() as tools:
            python = Path(tools, "bin", "python")
            _run(sys.executable, "-m", "venv", tools)
            _run(python, "-m", "pip", "install", "--quiet", "py-rattler")
            _run(python, "-c", _INSTALL_WITH_RATTLER, PREFIX, *from_conda)
    _run(PREFIX / "bin" / "python", "-m", "pip", "install", "--quiet", "--root-user-action=ignore", *from_pip)

    # Xvfb's package can put an empty folder where the link to the keyboard layouts belongs, and then cannot start.
    keyboards = PREFIX / "share" / "X11" / "xkb"
    if keyboards.is_dir() and not (keyboards / "rules").exists():
        shutil.rmtree(keyboards)
        keyboards.symlink_to("../xkeyboard-config-2")

    # The tests and mypy find the checkout here as `plotscore`, whatever its folder is called.
    (PREFIX / "dev").mkdir()
    (PREFIX / "dev" / "plotscore").symlink_to("../..")


def _run(*command: str | Path) -> None:
    subprocess.run([str(word) for word in command], check=True)


if __name__ == "__main__":
    main()
