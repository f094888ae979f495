"""The map tool with which a trial's corners are clicked, dragged and taken back."""

from __future__ import annotations

import math

from qgis.core import QgsCoordinateTransform, QgsCsException, QgsPointXY, QgsProject
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import QEvent, QObject, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence

from ..core.plots.ruler import Point

_REACH = 10  # pixels within which a press takes hold of a corner


class CornerTool(QgsMapTool):
    changed = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.corners: list[Point] = []  # in `crs`, which follows the map's
        self.crs = canvas.mapSettings().destinationCrs()
        self.pointer: Point | None = None  # where the next corner would go
        self._held: int | None = None
        self._earlier: list[list[Point]] = []
        self.setCursor(Qt.CursorShape.CrossCursor)
        canvas.destinationCrsChanged.connect(self._follow_crs)

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def undo(self) -> None:
        if self._earlier:
            self.corners, self._held = self._earlier.pop(), None
            self.changed.emit()

    def clear(self) -> None:
        if self.corners:
            self._earlier.append(self.corners)
            self.corners, self._held = [], None
            self.changed.emit()

    def forget(self) -> None:
        """Clear beyond undoing."""
        self.corners, self._earlier, self._held = [], [], None
        self.changed.emit()

    def activate(self) -> None:
        super().activate()
        self.canvas().installEventFilter(self)
        self.canvas().setFocus()

    def deactivate(self) -> None:
        self.canvas().removeEventFilter(self)
        self._held = None
        self._point_at(None)
        super().deactivate()

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.undo()
        elif event.button() == Qt.MouseButton.LeftButton:
            self._held = self._corner_under(event)
            if self._held is not None:
                self._earlier.append(list(self.corners))
            elif len(self.corners) < 4:
                self._earlier.append(list(self.corners))
                self.corners.append(_place(event))
                self._point_at(None)

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._held is not None:
            self.corners[self._held] = _place(event)
            self._point_at(None)
            return
        over_corner = self._corner_under(event) is not None
        self.setCursor(Qt.CursorShape.SizeAllCursor if over_corner else Qt.CursorShape.CrossCursor)
        self._show_next(None if over_corner or len(self.corners) == 4 else _place(event))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if self._held is not None and self._earlier[-1] == self.corners:
            self._earlier.pop()  # held but not moved
        self._held = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keys are taken here, or QGIS's own shortcuts would get them and undo or delete in some layer."""
        if event.type() == QEvent.Type.Leave:
            self._show_next(None)
        elif event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            action = self.undo if _is_undo(event) else self.clear if event.key() == Qt.Key.Key_Escape else None
            if action:
                event.accept()
                if event.type() == QEvent.Type.KeyPress:
                    action()
                return True
        return False

    def _show_next(self, place: Point | None) -> None:
        if place != self.pointer:
            self._point_at(place)

    def _point_at(self, place: Point | None) -> None:
        self.pointer = place
        self.changed.emit()

    def _corner_under(self, event: QgsMapMouseEvent) -> int | None:
        pointer = event.originalMapPoint()
        distances = [math.dist(corner, (pointer.x(), pointer.y())) for corner in self.corners]
        is_near = distances and min(distances) <= _REACH * self.canvas().mapUnitsPerPixel()
        return distances.index(min(distances)) if is_near else None

    def _follow_crs(self) -> None:
        before, self.crs = self.crs, self.canvas().mapSettings().destinationCrs()
        transform = QgsCoordinateTransform(before, self.crs, QgsProject.instance())
        try:
            moved = [transform.transform(QgsPointXY(*corner)) for corner in self.corners]
        except QgsCsException:
            moved = []
        self.corners = [(point.x(), point.y()) for point in moved]
        self._earlier = [self.corners[:count] for count in range(len(moved))]
        self._held = None
        self._point_at(None)


def _place(event: QgsMapMouseEvent) -> Point:
    """Snapped to surveyed points, if the project's snapping is on."""
    point = event.snapPoint()
    return point.x(), point.y()


def _is_undo(key: QKeyEvent) -> bool:
    return key.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) or key.matches(QKeySequence.StandardKey.Undo)
