from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber, QgsProcessingParameterFileDestination

from ...core.choices import ARCHITECTURES, DEFAULT_ARCHITECTURE
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from .score_plots import write_scores

TARGET, GROUP, UNREPLICATED, ARCHITECTURE = "TARGET", "GROUP", "UNREPLICATED", "ARCHITECTURE"
LOWEST, HIGHEST, BACKBONE_FOLDER = "LOWEST", "HIGHEST", "BACKBONE_FOLDER"
REPORT, R2, RMSE, BASELINE_R2 = "REPORT", "R2", "RMSE", "BASELINE_R2"


class TrainModel(Algorithm):
    """Learns a trait from the plots that you scored by eye, and scores the rest.

    Choose the column with your <b>scores</b>: any number, such as rust from 1 to 9. Plots with no score are left out
    of training and are scored by the model. It needs 20 scored plots, and does much better with a hundred.

    Choose the <b>genotype</b> column too. The model is tested on lines that it has never seen, because one that
    merely recognises a line from its other replicate looks better than it is. In an unreplicated trial, blocks of
    the field are held out instead.

    <b>TriNet</b> is a neural network that follows colour and texture through the season. It takes some minutes, and
    downloads 87 MB the first time. <b>Baseline</b> is a regression on index statistics. It takes seconds, and is
    often as good; the report compares the two.

    In the result, <b>source</b> is "held-out" where a scored plot was predicted by a model that had not seen its
    line, and "predicted" for the others. Save the model file to use it with 'Score plots'.
    """

    TITLE = "Train a model"
    GROUP = "score"
    TAGS = "trinet,disease,rust,machine learning,deep learning,regression"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.column(TARGET, "Visual scores to learn"),
            p.column(GROUP, "Genotype, or another group to hold out", optional=True),
            p.switch(UNREPLICATED, "The trial is unreplicated"),
            p.choice(ARCHITECTURE, "Architecture", ARCHITECTURES, DEFAULT_ARCHITECTURE),
            *p.advanced(
                p.margin(),
                p.number(LOWEST, "Lowest possible score (if empty, the lowest given)", least=None),
                p.number(HIGHEST, "Highest possible score (if empty, the highest given)", least=None),
                p.seed(),
                p.explained(
                    p.folder(BACKBONE_FOLDER, "Folder with ResNet-34, for computers without internet"),
                    "It must hold model.safetensors from huggingface.co/timm/resnet34.tv_in1k.",
                ),
            ),
            QgsProcessingParameterFileDestination(p.MODEL, "Model file", p.MODEL_FILTER),
            QgsProcessingParameterFileDestination(REPORT, "Report", "HTML files (*.html)", optional=True),
            p.plots_output("Scored plots"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputNumber(R2, "R² on held-out plots"),
            QgsProcessingOutputNumber(RMSE, "Root mean square error on held-out plots"),
            QgsProcessingOutputNumber(BASELINE_R2, "The baseline's R² on the same plots"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        target, group = call.text(TARGET), call.text(GROUP)
        model, report = call.destination(p.MODEL), call.destination(REPORT) or None
        result = call.job(
            "train_model",
            plots=self.plots.for_worker(target, group, self.plots.review_column),
            imagery=self.imagery,
            target=target,
            group=group,
            unreplicated=call.switch(UNREPLICATED),
            architecture=call.choice(ARCHITECTURE),
            margin=call.number(p.MARGIN),
            lowest=call.number(LOWEST),
            highest=call.number(HIGHEST),
            seed=call.integer(p.SEED),
            backbone_folder=call.file(BACKBONE_FOLDER),
            model=model,
            report=report,
        )
        measures = {name: result[name.lower()] for name in (R2, RMSE, BASELINE_R2)}
        return {p.MODEL: model, REPORT: report, p.OUTPUT: write_scores(call, self.plots, result, model), **measures}
