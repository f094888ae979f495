"""The rules on what may import what, and on what the zip holds."""

import ast
import configparser
import re
import subprocess
import sys
import zipfile

import pytest

from support import ROOT

LAYERS = ["core", "processing_provider", "ui"]
SOURCES = [
    ROOT / "__init__.py",
    ROOT / "plugin.py",
    *(path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")),
]


def imports(path, nested=True):
    """The modules that a file imports; the plugin's own as paths from its root."""
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree) if nested else tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1]
            module = base.joinpath(*(node.module or "").split("."))
            for file in [module / alias.name for alias in node.names] if module.is_dir() else [module]:
                yield file.with_suffix(".py").relative_to(ROOT).as_posix()


def loaded_by_qgis():
    found, waiting = set(), [path for path in SOURCES if "core" not in path.relative_to(ROOT).parts]
    while waiting:
        found.add(path := waiting.pop())
        waiting += {ROOT / name for name in imports(path, nested=False) if name.endswith(".py")} - found
    return found


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], *(["qgis", "processing"] if layer == "core" else [])}
    used = {name.split("/")[0] for path in (ROOT / layer).rglob("*.py") for name in imports(path)}
    assert not used & {*forbidden, "PyQt5", "PyQt6", "pickle"}


def test_models_read_no_rasters():
    assert not {name for path in (ROOT / "core/models").rglob("*.py") for name in imports(path)} & {
        "rasterio",
        "geopandas",
    }


def test_qgis_loads_only_the_standard_library_and_keeps_to_python_39():
    for path in loaded_by_qgis():
        outside = {name for name in imports(path, nested=False) if not name.endswith(".py")}
        assert outside <= {*sys.stdlib_module_names, "qgis", "processing"}, path
        ast.parse(path.read_text(), feature_version=(3, 9))


def test_jobs_import_no_torch_until_trinet_is_used(tiny_models):
    jobs = ", ".join(f"core.jobs.{path.stem}" for path in (ROOT / "core/jobs").glob("[a-z]*.py"))
    load = "core.models.model.Model.load(pathlib.Path(sys.argv[1]))"
    code = f"import sys, pathlib, {jobs}; {load}; print('torch' in sys.modules)"
    for architecture, expected in (("Baseline", "False"), ("TriNet", "True")):
        answer = subprocess.check_output([sys.executable, "-c", code, tiny_models[architecture]], cwd=ROOT, text=True)
        assert answer.strip() == expected


def test_resources_lists_every_asset():
    assets = {
        path.relative_to(ROOT).as_posix()
        for layer in LAYERS
        for path in (ROOT / layer).rglob("*.*")
        if path.suffix not in (".py", ".pyc")
    }
    assert set(re.findall(r"<file>(.+)</file>", (ROOT / "resources.qrc").read_text())) == assets


def test_zip_is_one_plugin_folder(plugin_zip):
    with zipfile.ZipFile(plugin_zip) as archive:
        names = archive.namelist()
        metadata = configparser.ConfigParser()
        metadata.read_string(archive.read("plotscore/metadata.txt").decode())
    assert {name.split("/")[0] for name in names} == {"plotscore"}
    assert {"plotscore/LICENSE", f"plotscore/{metadata['general']['icon']}"} <= set(names)
    assert not [name for name in names if "/tests/" in name or name.endswith(".pyc")]
    assert dict(metadata["general"])["hasprocessingprovider"] == "yes"
