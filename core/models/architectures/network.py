"""What the networks share: their settings, their place in a model file, and the processor that they run on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, field, fields
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import PlotScoreError
from ..predictor import Lesson, Predictor, Tensors, shaped
from ..validation import held_out_folds


def setting(default: int, most: int, least: int = 1) -> Any:
    """A field of a network's settings. Its range holds for users and for model files alike."""
    return field(default=default, metadata={"range": range(least, most + 1)})


def best_device() -> torch.device:
    if torch.cuda.is_available():
        # Full precision and fixed algorithms: scores must match the CPU's, and a seed must fix the model.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.deterministic = True
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@contextmanager
def one_thread_each() -> Iterator[None]:
    """For when plots are spread over the cores, which is faster than spreading each plot over them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class NetworkPredictor(nn.Module, Predictor):
    SETTINGS: ClassVar[Any]  # a dataclass of `setting`s
    trait: Tensor  # the mean and SD by which the network's output becomes a score

    def __init__(self, flights: int, bands: int, indices: int, settings: Any) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("trait", torch.tensor([0.0, 1.0]))

    @classmethod
    def untrained(cls, lesson: Lesson, **defaults: float) -> Self:
        """With the lesson's settings, or else these defaults, and with the lesson's seed."""
        try:
            settings = cls._settings({**defaults, **lesson.settings})
        except ValueError as error:
            raise PlotScoreError(f"{error}.") from error
        torch.manual_seed(lesson.seed)
        season = lesson.season
        return cls(season.shape[0], len(season.bands), len(season.indices), settings)

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], flights: int, bands: int, indices: int) -> Self:
        self = cls(flights, bands, indices, cls._settings(settings))
        shapes = {name: tuple(tensor.shape) for name, tensor in self.state_dict().items()}
        if set(tensors) != set(shapes):
            raise ValueError("its weights do not fit its card")
        self.load_state_dict({name: torch.tensor(tensor) for name, tensor in shaped(tensors, **shapes).items()})
        return self.eval()

    def store(self) -> tuple[Tensors, dict[str, float]]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}, asdict(self.settings)

    def fix_trait(self, scores: np.ndarray) -> None:
        self.trait.copy_(torch.tensor([scores.mean(), scores.std() or 1.0]))

    @classmethod
    def _settings(cls, values: Mapping[str, float]) -> Any:
        ranges = {one.name: one.metadata["range"] for one in fields(cls.SETTINGS)}
        for name, value in values.items():
            if value != int(value) or int(value) not in ranges.get(name, ()):
                raise ValueError(f"This network cannot have {name[:40]} = {value:g}")
        return cls.SETTINGS(**{name: int(value) for name, value in values.items()})


def watched_plots(lesson: Lesson) -> np.ndarray:
    """A mask of the lesson's plots that a network is checked on while it learns from the others."""
    return held_out_folds(lesson.groups)[-1]
