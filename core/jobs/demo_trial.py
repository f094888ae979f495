from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..choices import DEFAULT_DEMO_SIZE, DEFAULT_SEED
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..files import staged_folder
from ..simulation import trial
from ..simulation.scenario import RUST_SCORED, SIZES, STORM, date_of

_NOTE = "simulated_trial.txt"
_NOTE_TEXT = f"""A wheat trial simulated by PlotScore. Nothing in it was measured.

{trial.PLOTS:18}the plots as planned, with the field book's columns
{trial.FLIGHTS:18}the flights table, for the files in {trial.IMAGERY}/
{trial.FIELD_BOOK:18}rust (1-9), lodging (0-100), height (m), maturity (days after sowing), yield (t/ha)
{trial.FIELD_MAP:18}the plot ids, a line for each row of plots, starting with row 1
{trial.TRUTH:18}the plots as they were sown, with the true value of each trait
{trial.TRUE_OFFSETS:18}the metres by which each flight must move to lie on the truth
{trial.TRUE_LEAN:18}the degrees by which the storm bent the stems

Treatment WD is kept dry and WW is watered. A storm strikes on {date_of(STORM)}.
"""


@dataclass(frozen=True)
class DemoTrial:
    plots: Path
    flights: Path
    field_book: Path
    truth: Path
    picture: Path  # the flight of the day on which rust was scored


def demo_trial(
    folder: Path, size: str = DEFAULT_DEMO_SIZE, seed: int = DEFAULT_SEED, feedback: Feedback = LOG
) -> DemoTrial:
    """Write a simulated wheat trial into `folder`, in place of any earlier one."""
    if size not in SIZES:
        raise PlotScoreError(f"'{size}' is not a size. The sizes are {listing(SIZES)}.")
    names = (trial.PLOTS, trial.FLIGHTS, trial.FIELD_BOOK, trial.TRUTH, trial.FIELD_MAP, trial.IMAGERY)
    if not (folder / _NOTE).exists() and (taken := [name for name in names if (folder / name).exists()]):
        raise PlotScoreError(f"{folder} already holds {listing(taken)}. Choose an empty folder for the demo trial.")
    with staged_folder(folder, feedback) as stage:
        trial.write_trial(stage, SIZES[size], seed, feedback)
        (stage / _NOTE).write_text(_NOTE_TEXT, encoding="utf-8")
        # An earlier trial of another size was flown on other days.
        for day in {day for scenario in SIZES.values() for day in scenario.flight_days}:
            for path in trial.flight_files(day):
                (folder / path).unlink(missing_ok=True)
    plots, flights, field_book, truth = (folder / name for name in names[:4])
    return DemoTrial(plots, flights, field_book, truth, folder / trial.flight_files(RUST_SCORED)[0])
