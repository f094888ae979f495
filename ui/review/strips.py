"""The plots' pictures: prepared in the background, kept in a temporary folder, and checked before they are shown."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsProcessingUtils, QgsVectorLayer

from ...core import limits
from ...core.errors import PlotScoreError
from ...core.imagery.strip import LARGEST_BATCH, Strip, changed_at, read_strip, strip_path
from ...processing_provider.algorithms.review_pictures import KEYS
from ...processing_provider.layers import file_of, plain_value
from ...processing_provider.parameters import FOLDER, PLOTS
from ..runner import Finished, Runner
from ..trial_panel import TrialPanel

_MOST_AHEAD = 2000  # plots; bounds the space taken on disk
_NEEDED_SOON = 4  # plots


class Strips:
    """It has a runner of its own, which leaves the dock's free for other work."""

    def __init__(self, trial: TrialPanel) -> None:
        self._trial = trial
        self.runner = Runner(unobtrusive=True)
        self.runner.bar.setFormat("Preparing pictures: %p%")
        self._subject: list[Any] = []
        self._folder: Path | None = None
        self._asked_for: list[int] = []  # empty again once they are all done
        self._unusable: dict[int, str] = {}

    @property
    def is_halted(self) -> bool:
        """Whether the work failed or the user cancelled it. It then waits for `stop`, or for another trial."""
        return bool(self._asked_for) and not self.runner.is_busy

    def find(self, plot: QgsFeature) -> Strip | None:
        """The pictures of the ground under the plot on the chosen flights, or None if they are yet to be made."""
        if (subject := self._current_subject()) != self._subject:
            self.discard()
            self._subject = subject
        if self._folder is None or not (path := strip_path(self._folder, plot.id())).exists():
            return None
        strip, outline = read_strip(path), plot.geometry()
        if strip is None:
            if self._unusable.setdefault(plot.id(), outline.asWkt()) == outline.asWkt():
                raise PlotScoreError("This plot has no usable outline. Draw it again, or exclude it.")
            del self._unusable[plot.id()]
        elif not strip.is_up_to_date:
            self.discard()
            return None
        elif not outline.isEmpty() and all(
            0 <= share <= 1 for vertex in outline.vertices() for share in strip.placement.locate(vertex.x(), vertex.y())
        ):
            return strip
        path.unlink()
        if self.runner.is_busy:
            self.stop()  # it has the outlines as they were
        return None

    def prepare(self, ids: Sequence[int]) -> bool:
        """See to it that these plots get their pictures, in this order. Returns whether any is still to come."""
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="plotscore-review-", dir=QgsProcessingUtils.tempFolder()))
        made = {int(path.stem) for path in self._folder.glob("*.json")}
        missing = [one for one in ids[:_MOST_AHEAD] if one not in made]
        if not missing or self.is_halted:
            return False
        coming = [one for one in self._asked_for if one not in made][: LARGEST_BATCH + _NEEDED_SOON]
        if not self.runner.is_busy or set(ids[:_NEEDED_SOON]) - made - set(coming):
            self.stop()
            self._asked_for = missing
            where = {PLOTS: self._trial.plots.currentLayer().id(), FOLDER: str(self._folder)}
            parameters = {**self._trial.parameters(), **where, KEYS: " ".join(map(str, missing))}
            self.runner.start("reviewpictures", parameters, "", self._finish)
        return True

    def stop(self) -> None:
        self._asked_for = []
        self.runner.abandon()

    def discard(self) -> None:
        self.stop()
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder, self._unusable = None, {}

    def _finish(self, _: Finished) -> str:
        self._asked_for = []
        return ""

    def _current_subject(self) -> list[Any]:
        """All that the pictures depend on, but for the outlines and the rasters, which each strip answers for."""
        plots, flights = self._trial.plots.currentLayer(), self._trial.flights.currentLayer()
        file = file_of(flights)
        subject = [plots.id(), plots.crs().toWkt(), flights.source(), file and changed_at(file)]
        if not isinstance(flights, QgsVectorLayer):
            return [*subject, self._trial.bands.text()]
        rows = flights.getFeatures(QgsFeatureRequest().setLimit(limits.RASTER_FILES))
        return [*subject, *([plain_value(value) for value in row.attributes()] for row in rows)]
