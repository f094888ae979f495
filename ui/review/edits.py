"""A reviewer's changes to the plots. Each is one step on the layer's undo stack, and is made whole or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import Qgis, QgsFeature, QgsField, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from ...core.columns import CONCERN, EXCLUDED, REVIEW, find_id_field
from ...core.errors import PlotScoreError
from ...core.number_text import parse_number
from ...processing_provider.layers import without_outlines, written
from .cells import cell, decision, plot_name

_ROW, _COL, _TRIAL = "row", "col", "trial"
_DECISION_LENGTH = 10  # characters
_OWN_COLUMNS = (Qgis.FieldOrigin.Provider, Qgis.FieldOrigin.Edit)
_MAKE_A_COPY = "Right-click it, choose Export, save it as a GeoPackage, and review that copy."


class Edits:
    """Each method returns what to tell the user, or raises PlotScoreError."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self.layer = layer
        self._plot_of_step: dict[tuple[int, str], int] = {}

    def score_columns(self) -> list[str]:
        """The numeric columns that a score may go into: not those that say which plot this is."""
        fields = self.layer.fields()
        protected = {_ROW, _COL, CONCERN, "fid", find_id_field(fields.names()).lower()}
        return [
            field.name()
            for number, field in enumerate(fields)
            if field.isNumeric()
            and field.name().lower() not in protected
            and number not in self.layer.primaryKeyAttributes()
            and fields.fieldOrigin(number) in _OWN_COLUMNS
        ]

    def decide(self, plot: QgsFeature, verdict: str | None) -> str:
        self._check_review_column(plot)
        said = f"{(verdict or 'reopened').capitalize()} {plot_name(plot)}"
        if verdict != decision(plot):
            with self._step(plot, said):
                if self.layer.fields().lookupField(REVIEW) < 0:
                    self._add_column(QgsField(REVIEW, QMetaType.Type.QString, len=_DECISION_LENGTH))
                self._set(plot, REVIEW, verdict)
        return said

    def score(self, plot: QgsFeature, column: str, text: str) -> str:
        if column not in self.score_columns():
            raise PlotScoreError("Choose the column that your scores go into, or add one with New.")
        value, before = _storable(text, self.layer.fields().field(column)), cell(plot, column)
        said = f"Set {column} of {plot_name(plot)} to {written(value)}"
        said += "" if before is None else f" (it was {written(before)})"
        with self._step(plot, said):
            self._set(plot, column, value)
        return said

    def add_score_column(self, plot: QgsFeature, name: str) -> str:
        if self.layer.fields().lookupField(name) >= 0 or name.lower() == REVIEW:
            raise PlotScoreError(f"The name '{name}' is taken. Choose another.")
        is_shapefile = self.layer.storageType() == "ESRI Shapefile"
        if is_shapefile and len(name.encode()) > 10:
            raise PlotScoreError("A shapefile's column names have at most 10 letters. Choose a shorter name.")
        said = f"Added the column {name}"
        with self._step(plot, said):
            self._add_column(QgsField(name, QMetaType.Type.Double, "", *((20, 6) if is_shapefile else ())))
        return said

    def move(self, plot: QgsFeature, shift: tuple[float, float], how: str, whole_row: bool) -> str:
        """Move by `shift` in map units, which `how` puts into words."""
        plots = self._row_of(plot) if whole_row else [plot]
        what = f"row {written(cell(plot, _ROW))} ({len(plots)} plots)" if whole_row else plot_name(plot)
        said = f"Moved {what} {how}"
        with self._step(plot, said):
            for one in filter(QgsFeature.hasGeometry, plots):
                outline = one.geometry()
                outline.translate(*shift)
                self._insist(self.layer.changeGeometry(one.id(), outline), "its outlines be moved")
        return said

    def undo(self) -> tuple[str, int | None]:
        """Also returns the plot that was under review at that step, if it was made here."""
        stack = self.layer.undoStack()
        if not stack.canUndo():
            raise PlotScoreError("There is nothing to undo. Saved edits cannot be undone.")
        step = stack.index(), stack.undoText()
        stack.undo()
        self.layer.triggerRepaint()
        return f"Undone: {step[1]}", self._plot_of_step.get(step)

    def redo(self) -> tuple[str, int | None]:
        stack = self.layer.undoStack()
        if not stack.canRedo():
            raise PlotScoreError("There is nothing to redo.")
        stack.redo()
        self.layer.triggerRepaint()
        return f"Redone: {stack.undoText()}", self._plot_of_step.get((stack.index(), stack.undoText()))

    def save(self) -> str:
        if self.layer.isEditable() and not self.layer.commitChanges():
            reasons = " ".join(" ".join(self.layer.commitErrors()).split())
            raise PlotScoreError(f"The edits could not be saved. Is the file open in another program? {reasons}")
        if self.layer.isTemporary():
            return "This layer is temporary: to keep your work, right-click it and choose Make Permanent"
        return f"Saved the edits to '{self.layer.name()}'"

    @contextmanager
    def _step(self, plot: QgsFeature, text: str) -> Iterator[None]:
        layer = self.layer
        if layer.readOnly() or not (layer.isEditable() or layer.startEditing()):
            raise PlotScoreError(f"The layer '{layer.name()}' is read-only, so nothing was changed. {_MAKE_A_COPY}")
        layer.beginEditCommand(text)
        try:
            yield
        except BaseException:
            layer.destroyEditCommand()
            raise
        layer.endEditCommand()
        self._plot_of_step[layer.undoStack().index(), text] = plot.id()
        layer.triggerRepaint()

    def _set(self, plot: QgsFeature, column: str, value: str | float | None) -> None:
        number = self.layer.fields().lookupField(column)
        self._insist(self.layer.changeAttributeValue(plot.id(), number, value), "its values be changed")

    def _add_column(self, field: QgsField) -> None:
        self._insist(self.layer.addAttribute(field), f"the column '{field.name()}' be added")

    def _insist(self, succeeded: bool, change: str) -> None:
        if not succeeded:
            raise PlotScoreError(f"The layer '{self.layer.name()}' does not let {change}. {_MAKE_A_COPY}")

    def _check_review_column(self, plot: QgsFeature) -> None:
        fields = self.layer.fields()
        if (number := fields.lookupField(REVIEW)) < 0:
            return
        field = fields[number]
        fits = field.type() == QMetaType.Type.QString and not 0 < field.length() < len(EXCLUDED)
        holds_a_note = cell(plot, REVIEW) is not None and decision(plot) is None
        if not fits or holds_a_note or fields.fieldOrigin(number) not in _OWN_COLUMNS:
            raise PlotScoreError(
                f"Decisions are kept in a text column named '{REVIEW}', but this layer uses '{field.name()}' for "
                "something else. Rename that column in the layer's properties, under Fields."
            )

    def _row_of(self, plot: QgsFeature) -> list[QgsFeature]:
        """Trials that share a layer each have their own rows."""
        if cell(plot, _ROW) is None:
            raise PlotScoreError(f"The row of {plot_name(plot)} is not known. Give it in a column named '{_ROW}'.")
        ids = [
            other.id()
            for other in without_outlines(self.layer)
            if all(cell(other, column) == cell(plot, column) for column in (_ROW, _TRIAL))
        ]
        return list(self.layer.getFeatures(ids))


def _storable(text: str, field: QgsField) -> float:
    """The typed number, provided that the column would keep it exactly."""
    try:
        value = parse_number(text)
    except ValueError as error:
        raise PlotScoreError(f"{error}. Type a score such as 7 or 6.5.") from error
    remedy = "Type another score, or add a column for decimals with New."
    is_whole = field.type() != QMetaType.Type.Double
    if is_whole and not value.is_integer():
        raise PlotScoreError(f"The column '{field.name()}' holds only whole numbers, so not {text}. {remedy}")
    if field.precision() > 0 and round(value, field.precision()) != value:
        raise PlotScoreError(f"The column '{field.name()}' would round {text}. {remedy}")
    if (is_whole and abs(value) >= 2**31) or 0 < field.length() < len(str(int(value))) + field.precision():
        raise PlotScoreError(f"{text} is too large for the column '{field.name()}'. {remedy}")
    return int(value) if is_whole else value
