"""Reasons to look at a plot by eye. Each has a concern from 0 to 1, and is put into words from a quarter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from .alignment import EMPTY_BELOW, Alignment
from .field_frame import Block
from .frames import plot_frame
from .outlines import Outline, centres_in_metres

WORTH_SAYING = 0.25
_NEIGHBOURS = 8


@dataclass(frozen=True)
class Finding:
    position: int
    concern: float
    reason: str


def concern_of(amount: float, tolerable: float) -> float:
    """Reaches `WORTH_SAYING` at the tolerable amount and keeps rising, so that the worse of two faults comes first."""
    ratio = (max(amount, 0) / tolerable) ** 2
    return ratio / (ratio + 1 / WORTH_SAYING - 1)


def off_canopy(block: Block, alignment: Alignment) -> list[Finding]:
    off = 1 - (1 - np.abs(alignment.shifts) / block.size).clip(0).prod(axis=1)
    return [
        Finding(position, concern_of(share, 0.15), f"{np.hypot(*shift):.2f} m off its canopy")
        for position, share, shift in zip(block.positions, off, alignment.shifts, strict=True)
    ]


def empty(block: Block, alignment: Alignment) -> list[Finding]:
    return [
        Finding(
            position,
            concern_of(1 - cover, 0.35),
            "little or no crop" if cover < EMPTY_BELOW else f"only {cover:.0%} of the usual canopy",
        )
        for position, cover in zip(block.positions, alignment.cover, strict=True)
        if np.isfinite(cover)
    ]


def overlapping(outlines: Sequence[Outline], other_concern: np.ndarray) -> list[Finding]:
    """Of two plots that overlap, the one with more else amiss takes most of the blame."""
    shapes = np.array([outline.shape for outline in outlines], object)
    one, other = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    one, other = one[one != other], other[one != other]
    shares = shapely.area(shapely.intersection(shapes[one], shapes[other])) / shapely.area(shapes[one])
    blame = np.where(other_concern[other] > other_concern[one] + 0.1, 0.3, 1.0)
    worst: dict[int, Finding] = {}
    for position, share, weight in sorted(
        zip(one.tolist(), shares, blame, strict=True), key=lambda pair: pair[1] * pair[2]
    ):
        # Polygons that take in the alleys overlap by slivers once each is centred on its canopy.
        worst[position] = Finding(position, weight * concern_of(share, 0.1), f"{share:.0%} overlaps another plot")
    return list(worst.values())


def combined(findings: Sequence[Finding], count: int) -> np.ndarray:
    """Each plot's concern, from those of its findings."""
    calm = np.ones(count)
    for finding in findings:
        calm[finding.position] *= 1 - finding.concern
    return 1 - calm


def odd_in_size(outlines: Sequence[Outline]) -> list[Finding]:
    positions = [position for position, outline in enumerate(outlines) if outline.shape]
    if len(positions) < 3:
        return []
    kept = [outlines[position] for position in positions]
    frames = [plot_frame(outline) for outline in kept]
    areas = shapely.area([outline.shape for outline in kept]) * [outline.metres_per_unit.prod() for outline in kept]
    sizes = np.column_stack([areas, [frame.length for frame in frames], [frame.width for frame in frames]])
    centres = centres_in_metres(kept)
    nearest = KDTree(centres).query(centres, min(_NEIGHBOURS + 1, len(kept)))[1]
    findings = []
    for position, changes in zip(positions, sizes / np.median(sizes[nearest], axis=1) - 1, strict=True):
        worst = np.abs(changes).argmax()
        word = (("smaller", "larger"), ("shorter", "longer"), ("narrower", "wider"))[worst][int(changes[worst] > 0)]
        reason = f"{abs(changes[worst]):.0%} {word} than its neighbours"
        findings.append(Finding(position, concern_of(abs(changes[worst]), 0.1), reason))
    return findings
