"""Writes the plugin's zip: the code, the metadata, the licence, and the files that resources.qrc lists."""

from __future__ import annotations

import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main(target: Path) -> None:
    files = [ROOT / name for name in ("__init__.py", "plugin.py", "metadata.txt", "LICENSE", "README.md")]
    files += [path for folder in ("core", "processing_provider", "ui") for path in (ROOT / folder).rglob("*.py")]
    files += [ROOT / name for name in re.findall(r"<file>(.+)</file>", (ROOT / "resources.qrc").read_text())]
    files += (ROOT / "docs").glob("*.*")
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(files):
            archive.write(path, Path("plotscore") / path.relative_to(ROOT))
    print(f"Wrote {target}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
