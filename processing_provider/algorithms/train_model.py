from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber, QgsProcessingParameterFileDestination

from ...core.choices import ARCHITECTURES, DEFAULT_ARCHITECTURE, FEATURE_SETS, WITH_HEIGHT
from ...core.columns import REVIEW, find_id_field
from ...core.errors import PlotScoreError
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..plot_source import PlotSource
from .score_plots import write_scores

TARGET, GROUP, UNREPLICATED, ARCHITECTURE = "TARGET", "GROUP", "UNREPLICATED", "ARCHITECTURE"
POSITIVE, BASE_MODEL, FEATURES = "POSITIVE", "BASE_MODEL", "FEATURES"
LOWEST, HIGHEST, BACKBONE_FOLDER = "LOWEST", "HIGHEST", "BACKBONE_FOLDER"
BASELINE_R2 = "BASELINE_R2"
# On held-out plots. Those that do not apply to the trait are left empty.
MEASURES = {
    "R2": "R²",
    "RMSE": "Root mean square error",
    "MAE": "Mean absolute error",
    "ACCURACY": "Share of yes and no that is right",
    "PRECISION": "Precision",
    "RECALL": "Recall",
    "F1": "F1",
    "AUC": "AUC",
    "SEVERITY_R2": "R² among affected plots",
    "SEVERITY_RMSE": "Root mean square error among affected plots",
    "SEVERITY_MAE": "Mean absolute error among affected plots",
}


class TrainModel(Algorithm):
    """Learns a trait from the plots that you scored by eye, and scores the rest.

    Choose the column with your <b>scores</b>: numbers, such as rust from 1 to 9, or two labels, such as WD and WW.
    Plots with no score are scored by the model. It needs 20 scored plots, and does much better with a hundred.

    Choose the <b>genotype</b> column too. The model is tested on lines that it has never seen, because one that
    merely recognises a line from its other replicate looks better than it is. In an unreplicated trial, blocks of
    the field are held out instead.

    Leave the architecture on <b>Auto</b>, which combines regressions with the neural network that suits your trait.
    It takes some minutes, and may download 87 MB the first time. <b>Baseline</b> takes seconds. The others are single
    networks: TriNet for disease, the CNNs for lodging, and BLSTM for drought.

    To use last season's or a colleague's model on this trial, score a few dozen plots and give it as the <b>model to
    adapt</b>.

    In the result, <b>source</b> is "held-out" where a scored plot was predicted by a model that had not seen its
    line, and "predicted" for the others. Colour or review by <b>score_error</b> to find doubtful visual scores, and by
    <b>score_uncertainty</b> to find plots worth a visit. Save the model file to use it with 'Score plots'.
    """

    TITLE = "4.2 Train a model"
    GROUP = "score"
    TAGS = "trinet,cnn,blstm,disease,rust,lodging,drought,machine learning,deep learning,regression,classification"

    def inputs(self) -> list[p.Parameter]:
        return [
            *lesson_inputs(DEFAULT_ARCHITECTURE),
            p.model("Model to adapt to this trial", BASE_MODEL, optional=True),
            *p.advanced(
                p.number(LOWEST, "Lowest possible score (if empty, the lowest given)", least=None),
                p.number(HIGHEST, "Highest possible score (if empty, the highest given)", least=None),
            ),
            QgsProcessingParameterFileDestination(p.MODEL, "Model file", p.MODEL_FILTER),
            p.report("Report on the model"),
            p.plots_output("Scored plots"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        titles = {**MEASURES, BASELINE_R2: "The baseline's R²"}
        return [QgsProcessingOutputNumber(name, title) for name, title in titles.items()]

    def perform(self, call: Call) -> dict[str, Any]:
        model, report = call.destination(p.MODEL), call.destination(p.REPORT) or None
        result = call.job(
            "train_model",
            **lesson_arguments(call, self.plots),
            imagery=self.imagery,
            base_model=call.file(BASE_MODEL),
            lowest=call.number(LOWEST),
            highest=call.number(HIGHEST),
            model=model,
            report=report,
        )
        measures = {name: result["measures"].get(name.lower()) for name in MEASURES}
        files = {p.MODEL: model, p.REPORT: report, p.OUTPUT: write_scores(call, self.plots, result, model)}
        return {**files, **measures, BASELINE_R2: result["baseline_r2"]}


def lesson_inputs(architecture: str) -> list[p.Parameter]:
    """What to learn, and from what."""
    return [
        p.plots(),
        *p.imagery(),
        p.column(TARGET, "Visual scores to learn"),
        p.genotype(GROUP, "Genotype, or another group to hold out"),
        p.switch(UNREPLICATED, "The trial is unreplicated"),
        p.explained(
            p.text(POSITIVE, "For labels, the one that counts as yes"),
            "Such as WD. If empty, a label such as yes, lodged or WD is recognised, or else the rarer one is taken.",
        ),
        p.choice(ARCHITECTURE, "Architecture", ARCHITECTURES, architecture),
        *p.advanced(
            p.choice(FEATURES, "Imagery to learn from", FEATURE_SETS, WITH_HEIGHT),
            p.margin(),
            *p.seasons(),
            p.seed(),
            p.explained(
                p.folder(BACKBONE_FOLDER, "Folder with ResNet-34, for computers without internet"),
                "It must hold model.safetensors from huggingface.co/timm/resnet34.tv_in1k.",
            ),
        ),
    ]


def lesson_arguments(call: Call, plots: PlotSource) -> dict[str, Any]:
    target, group, trial = call.text(TARGET), call.text(GROUP), call.text(p.TRIAL)
    if target.lower() == "fid" or find_id_field([target]):  # a model learns the place in the field all too well
        raise PlotScoreError(f"'{target}' numbers the plots. Choose the column with your scores ({TARGET}).")
    return {
        "plots": plots.for_worker(target, group, plots.if_present(REVIEW), plots.trial_column(trial)),
        "target": target,
        "group": group,
        "unreplicated": call.switch(UNREPLICATED),
        "positive": call.text(POSITIVE),
        "architecture": call.choice(ARCHITECTURE),
        "features": call.choice(FEATURES),
        "margin": call.number(p.MARGIN),
        "trial": trial,
        "largest_gap": call.integer(p.LARGEST_GAP),
        "seed": call.integer(p.SEED),
        "backbone_folder": call.file(BACKBONE_FOLDER),
    }
