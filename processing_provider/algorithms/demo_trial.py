from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingOutputDefinition,
    QgsProcessingOutputFile,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterFolderDestination,
)

from ...core.choices import DEFAULT_DEMO_SIZE, DEMO_SIZES
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..raster_styles import show_true_colour
from ..styles import outline_plots

SIZE, FIELD_BOOK, TRUTH = "SIZE", "FIELD_BOOK", "TRUTH"


class DemoTrial(Algorithm):
    """Simulates a wheat trial on which to try PlotScore.

    You get multispectral flights, surface models, the plots with their field book, and a flights table. The season
    has rust, a drought treatment and a storm. As in a real trial, lines differ in colour and ripening, the light
    changes, plots are sown slightly off, and two scorers disagree. Some plots have no rust score.

    <b>Size</b>: tiny has 48 plots and small has 256; both take seconds. Medium has 520. Paper has 1,064 plots on
    seven flights at 2.5 cm, takes a minute or two, and fills 2.3 GB.

    The true value of every trait is in truth.gpkg, so you can see how near a result comes.
    """

    TITLE = "1.1 Create a demo trial"
    GROUP = "prepare"
    TAGS = "example,sample,simulate,tutorial"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.choice(SIZE, "Size", DEMO_SIZES, DEFAULT_DEMO_SIZE),
            *p.advanced(p.seed()),
            QgsProcessingParameterFolderDestination(p.FOLDER, "Folder for the trial"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputVectorLayer(p.PLOTS, "Plots"),
            QgsProcessingOutputFile(p.FLIGHTS, "Flights table"),
            QgsProcessingOutputFile(FIELD_BOOK, "Field book"),
            QgsProcessingOutputVectorLayer(TRUTH, "True plots and traits"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        folder = call.destination(p.FOLDER)
        trial = call.job("demo_trial", folder=folder, size=call.choice(SIZE), seed=call.integer(p.SEED))
        call.load(trial["flights"], "Demo flights (simulated)")
        call.load(trial["picture"], f"{Path(trial['picture']).stem} (simulated)", show_true_colour)
        call.load(trial["plots"], "Demo plots (simulated)", outline_plots)
        return {p.FOLDER: folder, **{name: trial[name.lower()] for name in (p.PLOTS, p.FLIGHTS, FIELD_BOOK, TRUTH)}}
