from __future__ import annotations

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithm import ICON
from .algorithms.align_flights import AlignFlights
from .algorithms.align_plots import AlignPlots
from .algorithms.analyse_trial import AnalyseTrial
from .algorithms.canopy_height import CanopyHeight
from .algorithms.catalog_flights import CatalogFlights
from .algorithms.check_plots import CheckPlots
from .algorithms.create_grid import CreateGrid
from .algorithms.demo_trial import DemoTrial
from .algorithms.detect_lodging import DetectLodging
from .algorithms.detect_plots import DetectPlots
from .algorithms.evaluate_scores import EvaluateScores
from .algorithms.explain_model import ExplainModel
from .algorithms.export_scores import ExportScores
from .algorithms.extract_plots import ExtractPlots
from .algorithms.index_raster import IndexRaster
from .algorithms.join_field_book import JoinFieldBook
from .algorithms.plan_flights import PlanFlights
from .algorithms.plot_indices import PlotIndices
from .algorithms.review_pictures import ReviewPictures
from .algorithms.score_plots import ScorePlots
from .algorithms.season_traits import SeasonTraits
from .algorithms.select_plots import SelectPlots
from .algorithms.set_up import SetUp
from .algorithms.train_model import TrainModel
from .interpreter import SETTING, SETTING_TITLE
from .workflows import load_workflows

ALGORITHMS = (
    SetUp,
    DemoTrial,
    CatalogFlights,
    CreateGrid,
    DetectPlots,
    JoinFieldBook,
    AlignPlots,
    AlignFlights,
    CheckPlots,
    ReviewPictures,
    PlotIndices,
    IndexRaster,
    CanopyHeight,
    DetectLodging,
    SeasonTraits,
    ExtractPlots,
    SelectPlots,
    TrainModel,
    ScorePlots,
    EvaluateScores,
    ExplainModel,
    PlanFlights,
    AnalyseTrial,
    ExportScores,
)


class PlotScoreProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "plotscore"

    def name(self) -> str:
        return "PlotScore"

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def svgIconPath(self) -> str:
        return str(ICON)

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        setting = Setting(self.name(), SETTING, SETTING_TITLE, "", valuetype=Setting.FILE)
        ProcessingConfig.addSetting(setting)
        setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(SETTING)

    def loadAlgorithms(self) -> None:
        for algorithm in (*(kind() for kind in ALGORITHMS), *load_workflows()):
            self.addAlgorithm(algorithm)

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]
