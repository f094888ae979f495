"""The rules of plugins.qgis.org. `make lint` runs its Bandit scan."""

import ast
import configparser
import re
import sys
import zipfile
from pathlib import PurePosixPath

import pytest

from support import ROOT

TEXT = {".py", ".txt", ".md", ".csv", ".svg", ".model3"}


@pytest.fixture(scope="module")
def archive(plugin_zip):
    with zipfile.ZipFile(plugin_zip) as opened:
        yield opened


def packages(archive):
    return re.findall(r"^[\w-]+", archive.read("plotscore/core/requirements.txt").decode(), re.MULTILINE)


def test_it_is_small_and_holds_no_programs_or_hidden_files(plugin_zip, archive):
    assert plugin_zip.stat().st_size < 25e6
    for member in archive.infolist():
        path = PurePosixPath(member.filename)
        assert path.suffix in {*TEXT, ".png"} or path.name == "LICENSE", path
        assert not any(part.startswith(".") or part == "__pycache__" for part in path.parts), path
        assert not member.external_attr >> 16 & 0o111, path


def test_the_metadata_is_complete_and_names_the_packages(archive):
    parser = configparser.ConfigParser()
    parser.read_string(archive.read("plotscore/metadata.txt").decode())
    metadata = dict(parser["general"])  # which a bare % would stop
    assert all(metadata[key] for key in ("name", "description", "about", "version", "author", "qgisminimumversion"))
    assert {"email", "repository", "tracker", "homepage"} <= set(metadata) and "supportsqt6" not in metadata
    assert not [name for name in packages(archive) if name not in metadata["about"]]


def test_the_requirements_are_what_the_core_imports(archive):
    imported = set()
    for path in (ROOT / "core").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    listed = {name.lower().replace("opencv-python-headless", "cv2").replace("-", "_") for name in packages(archive)}
    assert imported - sys.stdlib_module_names == listed
