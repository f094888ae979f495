from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputDefinition,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFolderDestination,
)

from ...core.choices import DEFAULT_IMAGE_FORMAT, IMAGE_FORMATS
from ...core.columns import find_id_field
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call

ID, FORMAT, PIXEL_SIZE, LENGTH, WIDTH = "ID", "FORMAT", "PIXEL_SIZE", "LENGTH", "WIDTH"
INDEX, IMAGE_COUNT = "INDEX", "IMAGE_COUNT"


class ExtractPlots(Algorithm):
    """Cuts out a straightened image of every plot on every flight.

    All plots lie the same way, long side across. A plot's images line up pixel for pixel from flight to flight and
    from band to band, even where their resolutions differ.

    <b>GeoTIFF</b> keeps the values of every band, and opens in place on the map. <b>PNG</b> gives colour pictures
    to look at or share.

    Each flight gets a subfolder. The table index.csv lists every plot and date with its file, or says why it has none.
    """

    TITLE = "3.6 Extract plot images"
    GROUP = "measure"
    TAGS = "clip,crop,cut,chips,rectify,png"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.explained(p.column(ID, "Column that names the files", optional=True), "If empty, plot_id or plot."),
            p.choice(FORMAT, "Format", IMAGE_FORMATS, DEFAULT_IMAGE_FORMAT),
            p.margin(),
            *p.advanced(
                p.number(PIXEL_SIZE, "Pixel size in metres (if empty, that of the sharpest flight)"),
                p.integer(LENGTH, "Or one length for all images, in pixels"),
                p.integer(WIDTH, "And one width, in pixels"),
            ),
            QgsProcessingParameterFolderDestination(p.FOLDER, "Folder for the images"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputFile(INDEX, "Index table"), QgsProcessingOutputNumber(IMAGE_COUNT, "Images")]

    def perform(self, call: Call) -> dict[str, Any]:
        folder = call.destination(p.FOLDER)
        id_field = call.text(ID) or find_id_field(self.plots.fields.names())
        result = call.job(
            "extract_plots",
            plots=self.plots.for_worker(id_field),
            imagery=self.imagery,
            folder=folder,
            id_field=id_field,
            image_format=call.choice(FORMAT),
            margin=call.number(p.MARGIN),
            pixel_size=call.number(PIXEL_SIZE),
            length=call.integer(LENGTH),
            width=call.integer(WIDTH),
        )
        call.load(result["index"], "Plot images")
        return {p.FOLDER: folder, INDEX: result["index"], IMAGE_COUNT: result["image_count"]}
