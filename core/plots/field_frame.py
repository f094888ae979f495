"""Coordinates in metres that lie square to a trial: x runs along a row of plots, and y along each plot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .frames import Frame, common_direction, direction_of

# Plots are laid out alike when they differ by less than this.
_SAME_SIZE = 0.2
_SAME_DIRECTION = math.radians(10)


@dataclass(frozen=True)
class FieldFrame:
    crs: str | None
    origin: np.ndarray
    metres_per_unit: np.ndarray
    angle: float  # of the x axis, anticlockwise from the map's

    def to_field(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(((points - self.origin) * self.metres_per_unit) @ rotation(self.angle))

    def to_map(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points @ rotation(-self.angle)) / self.metres_per_unit + self.origin)


@dataclass(frozen=True)
class Block:
    """Plots of about one size and direction."""

    positions: np.ndarray  # among all the plots
    frame: FieldFrame
    centres: np.ndarray
    size: np.ndarray  # width and length

    def lines(self, axis: int) -> np.ndarray:
        """Number the plots' columns (axis 0) or rows (axis 1), from where they lie."""
        order = np.argsort(self.centres[:, axis])
        starts = np.diff(self.centres[order, axis], prepend=-np.inf) > 0.4 * self.size[axis]
        return np.asarray((np.cumsum(starts) - 1)[np.argsort(order)])

    @property
    def pitch(self) -> np.ndarray:
        """The usual step from a plot to the next one in its row, and in its column."""
        pitch = 1.3 * self.size
        for axis in (0, 1):
            lines = self.lines(1 - axis)
            order = np.lexsort((self.centres[:, axis], lines))
            steps = np.diff(self.centres[order, axis])[np.diff(lines[order]) == 0]
            steps = steps[(steps > 0.7 * self.size[axis]) & (steps < 3 * self.size[axis])]
            if steps.size:
                # Not the median, which would fall between the two when every other gap is a wheel track.
                pitch[axis] = np.percentile(steps, 35)
        return pitch


def rotation(angle: float) -> np.ndarray:
    """Row vectors times this turn clockwise by `angle`."""
    return np.array([(math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))])


def blocks_of(frames: Sequence[Frame | None]) -> list[Block]:
    """The plots, grouped by size and direction, the largest group first."""
    waiting = {position: frame for position, frame in enumerate(frames) if frame}
    blocks = []
    while waiting:
        members, positions = list(waiting.values()), np.array(list(waiting))
        sizes = np.array([(frame.width, frame.length) for frame in members])
        directions = np.array([direction_of(frame) for frame in members])
        symmetry = np.array([frame.symmetry for frame in members])
        # Of a few candidates, the plot that most others resemble sets the pattern.
        alike = max(
            (
                (np.abs(sizes / sizes[one] - 1) < _SAME_SIZE).all(axis=1)
                & (np.cos(symmetry * (directions - directions[one])) > np.cos(symmetry * _SAME_DIRECTION))
                for one in np.linspace(0, len(members) - 1, 15).astype(int)
            ),
            key=np.count_nonzero,
        )
        members = [waiting.pop(position) for position in positions[alike]]
        centres = np.array([frame.corners.mean(axis=0) for frame in members])
        outline = members[0].outline
        frame = FieldFrame(outline.crs, centres[0], outline.metres_per_unit, common_direction(members) - math.pi / 2)
        blocks.append(Block(positions[alike], frame, frame.to_field(centres), np.median(sizes[alike], axis=0)))
    return sorted(blocks, key=lambda block: -len(block.positions))
