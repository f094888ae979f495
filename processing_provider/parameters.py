"""Short ways to declare parameters, and the ones that several algorithms share."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsVectorLayer,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..core.choices import DEFAULT_LARGEST_GAP, DEFAULT_SEED
from ..core.imagery.indices import catalogue
from .preselection import genotype_in, likely_flights, likely_plots, preselected

PLOTS, FLIGHTS, RASTERS, BANDS, SCALE, TRUST_BANDS = "PLOTS", "FLIGHTS", "RASTERS", "BANDS", "SCALE", "TRUST_BANDS"
INDICES, FORMULAS, MARGIN, SEED, MODEL = "INDICES", "FORMULAS", "MARGIN", "SEED", "MODEL"
DATE, FOLDER, OUTPUT, REPORT = "DATE", "FOLDER", "OUTPUT", "REPORT"
TRIAL, LARGEST_GAP = "TRIAL", "LARGEST_GAP"
MODEL_FILTER = "PlotScore models (*.safetensors)"


def explained(parameter: Parameter, explanation: str) -> Parameter:
    parameter.setHelp(explanation)
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(parameters)


def text(name: str, title: str, default: str | None = None, lines: bool = False) -> Parameter:
    return QgsProcessingParameterString(name, title, default, multiLine=lines, optional=True)


def switch(name: str, title: str) -> Parameter:
    return QgsProcessingParameterBoolean(name, title, False)


def number(name: str, title: str, default: float | None = None, least: float | None = 0) -> Parameter:
    return _number(name, title, Qgis.ProcessingNumberParameterType.Double, default, least)


def integer(name: str, title: str, default: int | None = None, least: int = 0) -> Parameter:
    return _number(name, title, Qgis.ProcessingNumberParameterType.Integer, default, least)


def date(name: str, title: str) -> Parameter:
    return QgsProcessingParameterDateTime(name, title, Qgis.ProcessingDateTimeParameterDataType.Date, optional=True)


def choice(name: str, title: str, options: Sequence[str], default: str) -> Parameter:
    return QgsProcessingParameterEnum(name, title, list(options), defaultValue=default, usesStaticStrings=True)


def choices(name: str, title: str, options: Sequence[str], default: Sequence[str] = ()) -> Parameter:
    return QgsProcessingParameterEnum(
        name, title, list(options), True, list(default) or None, optional=not default, usesStaticStrings=True
    )


def column(name: str, title: str, optional: bool = False, likely: str = "", default: str | None = None) -> Parameter:
    """The dialog opens with the `likely` column, or with none."""
    field = QgsProcessingParameterField(name, title, default, parentLayerParameterName=PLOTS, optional=optional)
    return preselected(field, likely)


def columns(name: str, title: str, optional: bool = False) -> Parameter:
    return QgsProcessingParameterField(
        name, title, parentLayerParameterName=PLOTS, allowMultiple=True, optional=optional
    )


def genotype(name: str, title: str = "Genotype") -> Parameter:
    return column(name, title, optional=True, likely=genotype_in(likely_plots()))


def folder(name: str, title: str) -> Parameter:
    return QgsProcessingParameterFile(name, title, Qgis.ProcessingFileParameterBehavior.Folder, optional=True)


def plots() -> Parameter:
    source = QgsProcessingParameterFeatureSource(PLOTS, "Plots", [Qgis.ProcessingSourceType.VectorPolygon])
    return preselected(source, likely_plots())


def plots_or_table(likely: QgsVectorLayer | None, title: str = "Plots, or a table") -> Parameter:
    return preselected(QgsProcessingParameterFeatureSource(PLOTS, title, [Qgis.ProcessingSourceType.Vector]), likely)


def plots_output(title: str) -> Parameter:
    return QgsProcessingParameterFeatureSink(OUTPUT, title, Qgis.ProcessingSourceType.VectorPolygon)


def table_output(name: str, title: str, optional: bool = False) -> Parameter:
    """With outlines or without."""
    return QgsProcessingParameterFeatureSink(name, title, Qgis.ProcessingSourceType.Vector, optional=optional)


def flights_output(title: str) -> Parameter:
    return QgsProcessingParameterFileDestination(OUTPUT, title, "CSV files (*.csv)")


def clear_flight() -> Parameter:
    return date(DATE, "Date of the flight to use (if empty, the earliest clear one)")


def imagery() -> list[Parameter]:
    table = QgsProcessingParameterFeatureSource(
        FLIGHTS, "Flights table", [Qgis.ProcessingSourceType.Vector], optional=True
    )
    preselected(table, likely_flights())
    return [
        explained(table, "Made by 'Catalogue flights'. Filter it to use only some flights; empty it to use rasters."),
        *rasters(),
    ]


def rasters() -> list[Parameter]:
    layers = QgsProcessingParameterMultipleLayers(
        RASTERS, "Or raster layers", Qgis.ProcessingSourceType.Raster, optional=True
    )
    return [
        layers,
        explained(
            text(BANDS, "Band order, for rasters that do not name their bands"),
            "In file order, such as blue,green,red,rededge,nir. Also pan, thermal, dsm, dtm, value, alpha and skip.",
        ),
        *advanced(
            explained(
                text(SCALE, "Scale from the rasters' values to reflectance"),
                "Such as 1/32768 for Metashape. Ratios such as NDVI do not need it; EVI and SAVI do.",
            ),
            explained(
                switch(TRUST_BANDS, "Trust the band order"), "Carry on even if the pixels seem to contradict it."
            ),
        ),
    ]


def indices() -> list[Parameter]:
    return [
        explained(
            choices(INDICES, "Indices and bands (NDVI if none is chosen)", [one.name for one in catalogue().values()]),
            "With nothing chosen, a camera without NIR gives NGRDI. The log shows each formula.",
        ),
        *advanced(
            explained(
                text(FORMULAS, "Your own formulas, one a line", lines=True),
                "Such as: ratio = nir / rededge. Use band and index names, + - * / ^, sqrt, abs, ln, min and max.",
            )
        ),
    ]


def margin() -> Parameter:
    return explained(
        number(MARGIN, "Margin to leave out round each plot, in metres", 0.0),
        "Keeps soil, neighbours and the border effect out of the result.",
    )


def model(title: str = "Model file", name: str = MODEL, optional: bool = False) -> Parameter:
    return QgsProcessingParameterFile(name, title, fileFilter=MODEL_FILTER, optional=optional)


def report(title: str) -> Parameter:
    return QgsProcessingParameterFileDestination(REPORT, title, "HTML files (*.html)", optional=True)


def trial(explanation: str) -> Parameter:
    return explained(column(TRIAL, "Column that names each plot's trial", optional=True), explanation)


def seasons() -> list[Parameter]:
    """For matching the flights of one trial or season to those of another."""
    return [
        trial("For a flights table that holds several sites or seasons. If empty, the column called trial."),
        largest_gap(),
    ]


def largest_gap() -> Parameter:
    return integer(LARGEST_GAP, "Most days between a flight and the one that it stands for", DEFAULT_LARGEST_GAP)


def seed() -> Parameter:
    return explained(integer(SEED, "Random seed", DEFAULT_SEED), "The same seed gives the same result.")


def _number(
    name: str, title: str, kind: Qgis.ProcessingNumberParameterType, default: float | None, least: float | None
) -> Parameter:
    parameter = QgsProcessingParameterNumber(name, title, kind, default, optional=default is None)
    if least is not None:
        parameter.setMinimum(least)
    return parameter
