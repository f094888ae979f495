"""Running algorithms as the toolbox does, and looking at what QGIS then shows."""

import time
from dataclasses import dataclass, field

from qgis.core import (
    QgsApplication,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRenderContext,
    QgsVariantUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

TEMPORARY = "TEMPORARY_OUTPUT"


def wait_until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QTest.qWait(10)


@dataclass
class Background:
    """An algorithm running as a background task."""

    context: QgsProcessingContext = field(default_factory=QgsProcessingContext)
    feedback: QgsProcessingFeedback = field(default_factory=QgsProcessingFeedback)
    progress: list = field(default_factory=list)
    succeeded: object = None

    def start(self, name, parameters):
        self.context.setProject(QgsProject.instance())
        self.algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"plotscore:{name}")
        assert self.algorithm.checkParameterValues(parameters, self.context) == (True, "")
        self.task = QgsProcessingAlgRunnerTask(self.algorithm, parameters, self.context, self.feedback)
        self.task.progressChanged.connect(self.progress.append)
        self.task.executed.connect(self._finish)
        QgsApplication.taskManager().addTask(self.task)
        return self

    def wait(self):
        wait_until(lambda: self.succeeded is not None)
        self.log = self.feedback.textLog()
        return self

    def layer(self, name="OUTPUT"):
        return QgsProcessingUtils.mapLayerFromString(self.results[name], self.context)

    def _finish(self, succeeded, results):
        self.succeeded, self.results = succeeded, results


def run(name, **parameters):
    done = Background().start(name, parameters).wait()
    assert done.succeeded, done.log
    return done


def failure(name, **parameters):
    done = Background().start(name, parameters).wait()
    assert not done.succeeded and "Traceback" not in done.log, done.log
    return done.log


def loaded(destination=TEMPORARY):
    return QgsProcessingOutputLayerDefinition(str(destination), QgsProject.instance())


def column(layer, name):
    return [None if QgsVariantUtils.isNull(feature[name]) else feature[name] for feature in layer.getFeatures()]


def fills(layer):
    """The colour in which each feature is drawn, or None if it is not drawn."""
    context, renderer = QgsRenderContext(), layer.renderer().clone()
    context.expressionContext().appendScopes(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
    renderer.startRender(context, layer.fields())
    colours = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        symbols = renderer.symbolsForFeature(feature, context)
        assert len(symbols) <= 1
        colours.append(symbols[0].color().name() if symbols else None)
    renderer.stopRender(context)
    return colours


def colours_on_screen(layer):
    """The colour of the map canvas at the middle of each plot."""
    canvas = iface.mapCanvas()
    canvas.setDestinationCrs(layer.crs())
    canvas.setExtent(layer.extent().buffered(1))
    canvas.refresh()
    QTest.qWait(300)
    canvas.waitWhileRendering()
    iface.messageBar().clearWidgets()
    picture = canvas.viewport().grab().toImage()
    points = (
        canvas.getCoordinateTransform().transform(one.geometry().centroid().asPoint()) for one in layer.getFeatures()
    )
    return [picture.pixelColor(int(point.x()), int(point.y())).name() for point in points]


def click(button):
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def type_into(line, text):
    line.clear()
    QTest.keyClicks(line, text)
    QTest.keyClick(line, Qt.Key.Key_Return)


def pick(box, text):
    """Choose from a drop-down list with the keyboard."""
    wanted = box.findText(text)
    assert wanted >= 0
    while box.currentIndex() != wanted:
        QTest.keyClick(box, Qt.Key.Key_Down if box.currentIndex() < wanted else Qt.Key.Key_Up)


def corners_of(plots, path):
    """A file of the tiny trial's outer corners, in order round it from plot 1."""
    points = QgsVectorLayer(f"Point?crs={plots.crs().authid()}", "corners", "memory")
    by_place = {(plot["row"], plot["col"]): plot.geometry() for plot in plots.getFeatures()}
    for vertex, place in enumerate([(1, 1), (1, 12), (4, 12), (4, 1)]):
        corner = QgsFeature()
        corner.setGeometry(QgsGeometry(by_place[place].vertexAt(vertex)))
        points.dataProvider().addFeature(corner)
    options = QgsVectorFileWriter.SaveVectorOptions()
    QgsVectorFileWriter.writeAsVectorFormatV3(points, str(path), QgsProject.instance().transformContext(), options)
    return str(path)
