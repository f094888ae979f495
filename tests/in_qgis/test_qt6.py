"""What Qt 5 allows and Qt 6, and so QGIS 4, does not."""

import ast
import enum
import importlib
from pathlib import Path

import pytest

import plotscore

GONE = {
    *("exec_", "print_", "qApp", "QRegExp", "QRegExpValidator", "QDesktopWidget", "QTextCodec", "QVariant"),
    *("MidButton", "TextColorRole", "BackgroundColorRole", "HighQualityAntialiasing"),
    *("setMargin", "toTime_t", "fromTime_t", "localPos", "globalPos", "screenPos", "posF", "byteCount"),
}


def qt5_only(source):
    """Names that have gone, and members of enums that are not reached through their enum."""
    tree = ast.parse(source)
    classes = {
        alias.asname or alias.name: getattr(importlib.import_module(node.module), alias.name, None)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.")
        for alias in node.names
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in GONE:
            yield node.id
        elif isinstance(node, ast.Attribute):
            owner = classes.get(getattr(node.value, "id", None))
            member = getattr(owner, node.attr, None)
            is_enum = isinstance(member, (int, enum.Enum)) and type(member) is not int
            if node.attr in GONE or (isinstance(owner, type) and is_enum):
                yield ast.unparse(node)


@pytest.mark.parametrize("use", ["Qt.AlignLeft", "Qgis.Warning", "QgsTask.CanCancel", "dialog.exec_", "QRegExp"])
def test_the_check_knows_qt5_when_it_sees_it(use):
    imports = "from qgis.core import Qgis, QgsTask\nfrom qgis.PyQt.QtCore import Qt\n"
    assert list(qt5_only(f"{imports}{use}\nQt.AlignmentFlag.AlignLeft, Qgis.QGIS_VERSION_INT")) == [use]


def test_the_source_has_nothing_that_only_qt5_allows():
    paths = Path(plotscore.__file__).parent.rglob("*.py")
    assert not [(path.name, use) for path in paths for use in qt5_only(path.read_text(encoding="utf-8"))]
