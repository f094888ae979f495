"""The reviewer's keys, and a button for each."""

from __future__ import annotations

from qgis.PyQt.QtCore import QEvent, QObject, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..widgets import narrow

# Steps right and down the pictures, and the arrow for them.
DIRECTIONS = {"left": (-1, 0, "←"), "up": (0, -1, "↑"), "down": (0, 1, "↓"), "right": (1, 0, "→")}
# A bare arrow never moves a plot, since that is what people press to see the next one.
_NUDGE_KEYS = {"plot": "Shift", "row": "Ctrl"}
_COMMANDS = {
    **dict.fromkeys(("Right", "Down", "Space"), "next"),
    **dict.fromkeys(("Left", "Up"), "previous"),
    **dict.fromkeys(("Return", "Enter"), "score"),
    **dict.fromkeys(("Ctrl+Y", "Ctrl+Shift+Z"), "redo"),
    **{"A": "accept", "X": "exclude", "R": "reopen", "E": "explain", "Ctrl+Z": "undo", "Esc": "drop score"},
    **{f"{held}+{way.title()}": f"{what} {way}" for what, held in _NUDGE_KEYS.items() for way in DIRECTIONS},
}
# A key that is held down must not decide plots that nobody has seen, nor make the pictures flicker.
_NOT_REPEATED = ("accept", "exclude", "score", "explain")
_MODIFIERS = {
    "Ctrl": Qt.KeyboardModifier.ControlModifier,
    "Alt": Qt.KeyboardModifier.AltModifier,
    "Shift": Qt.KeyboardModifier.ShiftModifier,
}
_SCORE_STARTS = set("0123456789.,-")


class Controls(QWidget):
    """Takes the keys that are pressed on `pictures` or in the score box."""

    commanded = pyqtSignal(str)

    def __init__(self, pictures: QWidget) -> None:
        super().__init__()
        self._pictures = pictures
        self.buttons: dict[str, QAbstractButton] = {}
        self.step = QSpinBox(minimum=1, maximum=100, value=5, suffix=" cm")
        self.step.setToolTip("How far one nudge moves, on the ground")
        self.score = QLineEdit(placeholderText="Score, Enter")
        self.score_column = narrow(QComboBox())
        self.keys_hint = QLabel("Click the pictures to use the keys.")
        policy = self.keys_hint.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.keys_hint.setSizePolicy(policy)

        deciding = {"previous": "←", "accept": "A", "exclude": "X", "reopen": "R", "next": "→", "explain": "E"}
        rows = [
            [self._button(command, f"{command.title()}\n{key}") for command, key in deciding.items()],
            [*self._nudging("plot"), self.step],
            [*self._nudging("row"), self._button("undo", f"Undo {_native('Ctrl+Z')}")],
            [self.score, QLabel("into"), self.score_column, self._button("new column", "New…")],
            [self.keys_hint, self._button("save", "Save edits")],
        ]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for widgets in rows:
            layout.addLayout(row := QHBoxLayout())
            for widget in widgets:
                row.addWidget(widget)
        for widget in (self.step, self.buttons["undo"]):
            widget.setFixedWidth(self.buttons["undo"].sizeHint().width())
        self.buttons["explain"].setCheckable(True)
        self.buttons["explain"].setToolTip("Tint the pictures where the model sees its trait")
        for widget in (pictures, self.score):
            widget.installEventFilter(self)
        self.score_column.activated.connect(lambda: pictures.setFocus())
        self.step.lineEdit().returnPressed.connect(lambda: pictures.setFocus())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.keys_hint.setVisible(event.type() == QEvent.Type.FocusOut)
        elif event.type() == QEvent.Type.ShortcutOverride:
            # Accepting makes it a key press here, and not a shortcut of QGIS's. Ctrl+S and the like stay QGIS's.
            if _keys(event) in _COMMANDS or not _keys(event).startswith(("Ctrl", "Alt")):
                event.accept()
                return True
        elif event.type() == QEvent.Type.KeyPress:
            return self._press(watched, event)
        return False

    def _press(self, watched: QObject, event: QKeyEvent) -> bool:
        if command := _COMMANDS.get(_keys(event)):
            if not (event.isAutoRepeat() and command in _NOT_REPEATED):
                self.commanded.emit(command)
            return True
        if watched is self._pictures and event.text() in _SCORE_STARTS:
            self.score.setFocus()
            self.score.insert(event.text())
        return watched is self._pictures and event.key() not in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)

    def _nudging(self, what: str) -> list[QWidget]:
        label = QLabel(f"Move {what}: {_native(_NUDGE_KEYS[what] + '+A')[:-1]}")
        label.setFixedWidth(self.fontMetrics().horizontalAdvance("Move plot: Shift+ "))
        return [label, *(self._button(f"{what} {way}", arrow) for way, (_, _, arrow) in DIRECTIONS.items())]

    def _button(self, command: str, text: str) -> QAbstractButton:
        button = self.buttons[command] = QToolButton(text=text, focusPolicy=Qt.FocusPolicy.NoFocus)
        button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        button.setAccessibleName(command)
        button.clicked.connect(lambda: self.commanded.emit(command))
        return button


def _keys(event: QKeyEvent) -> str:
    held = [name for name, modifier in _MODIFIERS.items() if event.modifiers() & modifier]
    return "+".join([*held, QKeySequence(event.key()).toString()])


def _native(keys: str) -> str:
    return str(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText))
