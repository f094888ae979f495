from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFolderDestination

from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call

KEYS = "KEYS"


class ReviewPictures(Algorithm):
    """Prepares the pictures for the dock's Review page.

    Each plot gets one file, with a picture of it and its surroundings on every flight. The files are written in the
    order asked for, and are of use only to the dock. To keep pictures of your plots, use 'Extract plot images'.
    """

    TITLE = "Prepare pictures for review"
    GROUP = "plots"
    TAGS = "review"
    IS_HIDDEN = True

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.text(KEYS, "Feature ids in order, with spaces between (if empty, all)"),
            QgsProcessingParameterFolderDestination(p.FOLDER, "Folder for the pictures"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        folder, plots = call.destination(p.FOLDER), self.plots.for_worker()
        known = {str(key): key for key in plots["keys"]}
        keys = [known[key] for key in call.text(KEYS).split() or known if key in known]
        call.job("review_pictures", plots=plots, imagery=self.imagery, folder=folder, keys=keys)
        return {p.FOLDER: folder}
