"""What one plot's values say about its season. Between flights the curve is a straight line; beyond them, unknown."""

from __future__ import annotations

import bisect
import datetime
import math
from collections.abc import Sequence
from itertools import pairwise

from ..errors import listing

# A rate is taken over at least this many days, or noise between close flights would pass for the fastest change.
_SHORTEST_STRETCH = 5

Point = tuple[int, float]  # a day, as a date's ordinal, and the value then


def written(day: int) -> str:
    return datetime.date.fromordinal(day).isoformat()


class Curve:
    """`found` holds each trait that could be measured, and `reasons` says why the others could not."""

    def __init__(
        self, days: Sequence[int], values: Sequence[float], span: tuple[int, int], threshold: float | None = None
    ) -> None:
        """`days` are all the trial's flights, in order, with NaN in `values` for those that missed this plot."""
        self.found: dict[str, float] = {}
        self.reasons: list[str] = []
        self._points = [(day, value) for day, value in zip(days, values, strict=True) if not math.isnan(value)]
        if len(self._points) < 2:
            self.reasons.append("only one value" if self._points else "no values")
            return
        if missed := [written(day) for day, value in zip(days, values, strict=True) if math.isnan(value)]:
            self.reasons.append(f"no value on {listing(missed, 3)}")
        highest = max(value for _, value in self._points)
        tops = [at for at, value in enumerate(values) if value == highest]
        self._rising = [point for point in self._points if point[0] <= days[tops[0]]]
        self._falling = [point for point in self._points if point[0] >= days[tops[0]]]
        self._area(*span)
        self._peak(values, tops[0], tops[-1])
        self._rates(days[0], days[-1])
        if threshold is not None:
            self._crossings(threshold)

    def _area(self, start: int, end: int) -> None:
        if self._points[0][0] > start or self._points[-1][0] < end:
            self.reasons.append(
                f"no area, as the season's {'start' if self._points[0][0] > start else 'end'} is missing"
            )
            return
        area = 0.0
        for (day, value), (next_day, next_value) in pairwise(self._points):
            left, right = max(day, start), min(next_day, end)
            if left < right:
                area += (right - left) * (value + (next_value - value) * ((left + right) / 2 - day) / (next_day - day))
        self.found.update(auc=area, avg=area / (end - start))

    def _peak(self, values: Sequence[float], first: int, last: int) -> None:
        if any(map(math.isnan, [*values[max(first - 1, 0) : first], *values[last + 1 : last + 2]])):
            self.reasons.append("the peak may be on a missing date")
            return
        self.found["max"] = values[first]
        if last == len(values) - 1:
            self.reasons.append("no peak, as it is highest on the last date")
        elif first == 0:
            self.reasons.append("no peak, as it is highest on the first date")
        else:
            self.found.update(peak=values[first], peak_day=self._rising[-1][0])

    def _rates(self, first_day: int, last_day: int) -> None:
        has_start, has_end = self._points[0][0] == first_day, self._points[-1][0] == last_day
        highest = self._rising[-1][1]
        has_risen, has_fallen = len(self._rising) > 1, any(value < highest for _, value in self._falling)
        if not has_risen and not has_fallen and has_start and has_end:
            self.found.update(growth=0.0, senescence=0.0)  # such as a plot that never had the disease
            return
        if has_risen and has_start and (has_fallen or has_end):
            self.found["growth"] = max(_slopes(self._rising))
        else:
            self.reasons.append("growth not seen" + " in full" * has_risen)
        if has_fallen and has_end and (has_risen or has_start):
            self.found["senescence"] = max(0.0, -min(_slopes(self._falling)))
        else:
            self.reasons.append("senescence not seen" + " in full" * has_fallen)

    def _crossings(self, threshold: float) -> None:
        highest = self._rising[-1][1]
        if highest < threshold:
            self.reasons.append(f"not seen to reach {threshold:g}")
            return
        if self._points[0][1] >= threshold:
            self.reasons.append(f"had already reached {threshold:g}")
        else:
            step = next(step for step in pairwise(self._rising) if step[1][1] >= threshold)
            self.found["rise_day"] = _day_of(threshold, *step)
        falls = (step for step in pairwise(self._falling) if step[0][1] > threshold >= step[1][1])
        if fall := next(falls, None):
            self.found["fall_day"] = _day_of(threshold, *fall)
        else:
            self.reasons.append(f"not seen to fall to {threshold:g}")


def _slopes(points: Sequence[Point]) -> list[float]:
    """Change per day from each flight to the next that is far enough on; or over them all, if none is."""
    days = [day for day, _ in points]
    ends = [bisect.bisect_left(days, day + _SHORTEST_STRETCH) for day in days]
    steps = [(points[at], points[end]) for at, end in enumerate(ends) if end < len(points)]
    # The last flight may be too close to the one before to end any of those.
    if (start := bisect.bisect_right(days, days[-1] - _SHORTEST_STRETCH) - 1) >= 0:
        steps.append((points[start], points[-1]))
    return [(after[1] - before[1]) / (after[0] - before[0]) for before, after in steps or [(points[0], points[-1])]]


def _day_of(value: float, before: Point, after: Point) -> float:
    return before[0] + (after[0] - before[0]) * (value - before[1]) / (after[1] - before[1])
