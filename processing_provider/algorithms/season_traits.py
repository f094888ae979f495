from __future__ import annotations

from typing import Any

from ...core.columns import DATE, FLAG, REVIEW
from ...core.errors import PlotScoreError
from ...core.trial.season_columns import identity_columns
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..layers import flight_dates
from ..long_source import LongSource
from ..output import goes_to_shapefile
from ..preselection import id_in, likely
from ..styles import colour_plots

ID, TRAITS, THRESHOLD, SOWN, DATE_FIELD = "ID", "TRAITS", "THRESHOLD", "SOWN", "DATE_FIELD"
AREA_FROM, AREA_TO, AVERAGE_REPEATS = "AREA_FROM", "AREA_TO", "AVERAGE_REPEATS"
_SHAPEFILE_COLUMNS = 255
_OF_PREDICTIONS = ("_lo", "_hi", "source")


class SeasonTraits(Algorithm):
    """Sums up each plot's season: area under the curve, peak, rates of change, and when a threshold is crossed.

    Choose a layer or table with a row for each plot and date, such as the result of 'Measure indices per plot' or
    your own disease scores. The result has a row for each plot, and for each trait a column for each date and these:

    <b>auc</b> is the area under the curve (AUDPC, for disease scores), and <b>avg</b> that area per day. <b>max</b> is
    the highest value seen; it is the <b>peak</b> only if lower values come before and after it. <b>growth</b> and
    <b>senescence</b> are the fastest rise before it and fall after it, per day. With a threshold, <b>rise</b> is when
    the curve first reaches it, and <b>fall</b> when it first drops to it after its highest value.

    Each date is also given as a number of days, for analysis: since sowing, or else the day of the year.

    A missing flight in mid-season is bridged by a straight line. A plot that lacks the first or last flight has no
    area. What cannot be measured is left empty, and <b>flag</b> says why. Plots excluded in review get no values.
    """

    TITLE = "3.4 Summarise the season"
    GROUP = "measure"
    TAGS = "season traits,audpc,auc,area under the curve,peak,growth,senescence,maturity,threshold,wide,pivot"

    plots: LongSource

    def inputs(self) -> list[p.Parameter]:
        layer = likely(lambda layer: bool(flight_dates(layer)))
        return [
            p.plots_or_table(layer, "Plots or a table, with a row per plot and date"),
            p.column(ID, "Plot id", likely=id_in(layer)),
            p.columns(TRAITS, "Traits"),
            p.explained(
                p.number(THRESHOLD, "Threshold, to find when it is crossed", least=None),
                "In the trait's own units, such as 0.5 for cover. It applies to every trait chosen.",
            ),
            p.explained(p.date(SOWN, "Sowing date, to count days from"), "If empty, days are days of the year."),
            *p.advanced(
                p.explained(
                    p.column(DATE_FIELD, "Column of dates", optional=True), "If empty, the column called date."
                ),
                p.trial("Each site or season then has its own ids and dates. If empty, the column called trial."),
                p.date(AREA_FROM, "Start of the area (if empty, the trial's first date)"),
                p.date(AREA_TO, "End of the area (if empty, the trial's last date)"),
                p.explained(
                    p.switch(AVERAGE_REPEATS, "Average repeated values"),
                    "For several samples from one plot on one date. Otherwise different values are refused.",
                ),
            ),
            p.table_output(p.OUTPUT, "Season traits"),
        ]

    def read_layers(self, call: Call) -> None:
        self.plots = LongSource(call)
        self._traits = call.columns(TRAITS)
        self._date, self._trial = call.text(DATE_FIELD) or DATE, self.plots.trial_column(call.text(p.TRIAL))
        if self.plots.fields.lookupField(self._date) < 0:
            raise PlotScoreError(
                f"There is no column '{self._date}'. Choose a layer with a row for each plot and date, such as the "
                f"result of 'Measure indices per plot', or choose the column of dates ({DATE_FIELD})."
            )
        self._missed = self.plots.missed(call.layer(p.PLOTS), self._traits, self._date, self._trial)

    def perform(self, call: Call) -> dict[str, Any]:
        names = self.plots.fields.names()
        identity = [call.text(ID), self._trial, *identity_columns(names)]
        notes = [name for name in names if name.lower() in (FLAG, REVIEW) or name.lower().endswith(_OF_PREDICTIONS)]
        is_shapefile = goes_to_shapefile(call)
        result = call.job(
            "season_traits",
            plots=self.plots.for_worker(*identity, *notes, self._date, *self._traits),
            id_field=call.text(ID),
            traits=self._traits,
            threshold=call.number(THRESHOLD),
            sown=call.date(SOWN),
            date_field=self._date,
            trial=self._trial,
            area_from=call.date(AREA_FROM),
            area_to=call.date(AREA_TO),
            average_repeats=call.switch(AVERAGE_REPEATS),
            missed=self._missed,
            short_names=is_shapefile,
        )
        self.plots.collapse(call, result, always=identity, never=[self._date, *self._traits])
        if is_shapefile and (count := len(self.plots.fields) + len(result["table"]["columns"])) > _SHAPEFILE_COLUMNS:
            raise PlotScoreError(f"The result has {count} columns, too many for a shapefile. Save it as a GeoPackage.")
        written = self.plots.write(call, result["table"])
        call.style(written.destination, lambda layer: colour_plots(layer, written.first_column))
        return {p.OUTPUT: written.destination}
