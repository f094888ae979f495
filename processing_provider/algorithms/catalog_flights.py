from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber

from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call

SOWN, FLIGHT_COUNT, FILE_COUNT = "SOWN", "FLIGHT_COUNT", "FILE_COUNT"


class CatalogFlights(Algorithm):
    """Lists a season's orthomosaics in a flights table, which the other tools take.

    Choose the folder that holds the flights; its subfolders are searched too. PlotScore finds each file's date,
    bands and scale, and tells surface models from pictures. It knows the files of Pix4Dmapper, Pix4Dfields,
    Metashape, OpenDroneMap and DJI Terra. The log shows what it recognised, so please read it.

    If the files do not name their bands, it stops and asks for the <b>band order</b>, such as
    blue,green,red,rededge,nir. It does not guess, because a wrong order gives wrong numbers that look right.

    Dates come from the names of files or folders, written like 2026-06-05 or 20260605. The table is a CSV file that
    you can correct in QGIS or Excel. Save it beside the flights, and the two can be moved together.
    """

    TITLE = "1.2 Catalogue flights"
    GROUP = "prepare"
    TAGS = "catalog,orthomosaic,season,bands,pix4d,metashape,odm,dji"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.folder(p.FOLDER, "Folder of flights"),
            *p.rasters(),
            p.explained(p.date(SOWN, "Sowing date"), "Lets a model match next season's flights by days after sowing."),
            p.flights_output("Flights table"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(FLIGHT_COUNT, "Flights"), QgsProcessingOutputNumber(FILE_COUNT, "Files")]

    def perform(self, call: Call) -> dict[str, Any]:
        output = call.destination(p.OUTPUT)
        result = call.job(
            "catalog_flights", output=output, folder=call.file(p.FOLDER), sown=call.date(SOWN), **self.imagery
        )
        call.load(output, "Flights")
        return {p.OUTPUT: output, FLIGHT_COUNT: result["flight_count"], FILE_COUNT: result["file_count"]}
