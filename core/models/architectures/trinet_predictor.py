"""TriNet as a predictor. The encoder runs on the best processor there is; the regressor is too small to gain."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from ...feedback import Feedback
from ..predictor import Learnt, Lesson
from ..season import Season
from ..standardise import centre_and_spread, standardise
from .backbone import pretrained_weights
from .network import NetworkPredictor, best_device, one_thread_each, watched_plots
from .trinet import Encoder, Regressor, Settings
from .trinet_encoder_training import train_encoder
from .trinet_regressor_training import train_regressor

_NARROWEST = 24  # pixels; narrower plots are enlarged
_SMALL_IMAGE = 64 * 64  # pixels; features of smaller images are noisy enough to be worth a second view


class TriNetPredictor(NetworkPredictor):
    SETTINGS = Settings
    centre: Tensor
    spread: Tensor

    def __init__(self, flights: int, bands: int, indices: int, settings: Settings) -> None:
        super().__init__(flights, bands, indices, settings)
        features = settings.features(bands + indices)
        self.encoder = Encoder(flights, bands + indices, settings).to(best_device())
        self.regressor = Regressor(flights, features, settings)
        self.register_buffer("centre", torch.zeros(flights, settings.chunks, features))
        self.register_buffer("spread", torch.ones(flights, settings.chunks, features))

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        width, length = lesson.season.typical_size(lesson.positions)
        zoom, views = min(math.ceil(_NARROWEST / width), 4), 2 if width * length < _SMALL_IMAGE else 1
        self = cls.untrained(lesson, zoom=zoom, views=views)
        self.encoder.backbone.load_state_dict(pretrained_weights(lesson.backbone_folder, feedback))
        unwatched = lesson.without(watched_plots(lesson))
        train_encoder(self.encoder, unwatched, np.random.default_rng(lesson.seed), feedback.part(0, 0.6))
        features = self.features(lesson.season, feedback.part(0.6, 0.9))

        centre, spread = centre_and_spread(features[lesson.positions])
        self.centre, self.spread = torch.tensor(centre), torch.tensor(spread)
        self.fix_trait(lesson.scores)
        mean, sd = self.trait.tolist()
        inputs, target = standardise(features[lesson.positions], centre, spread), (lesson.scores - mean) / sd
        inner, losses = train_regressor(
            self.regressor, inputs, target, lesson.groups, self.settings.tuning_steps, feedback.part(0.9, 1)
        )
        return Learnt(self, features, inner * sd + mean, losses)

    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        @torch.no_grad()
        def encode(image: np.ndarray) -> np.ndarray:
            features = np.full(self.centre.shape, np.nan, np.float32)
            images, flights = self._flown(season, image)
            if len(flights):
                encoded = self.encoder(images, flights, self.settings.zoom)
                if self.settings.views == 2:
                    encoded = (encoded + self.encoder(images.flip(2, 3), flights, self.settings.zoom).flip(1)) / 2
                features[flights.tolist()] = encoded.cpu().numpy()
            return features

        with one_thread_each():
            return season.measure(encode, feedback)

    @torch.no_grad()
    def predict(self, features: np.ndarray) -> np.ndarray:
        mean, sd = self.trait.tolist()
        return np.asarray(self.regressor(self._inputs(features)).double().numpy() * sd + mean)

    def evidence(self, season: Season, position: int, features: np.ndarray) -> np.ndarray:
        """Grad-CAM, summed over the flights: the backbone's maps, each weighted by how much the score gains from it."""
        inputs = self._inputs(features[None]).requires_grad_()
        (slopes,) = torch.autograd.grad(self.regressor(inputs).sum(), inputs)
        images, flights = self._flown(season, season.images[position])
        weights = (slopes[0] * self.trait[1] / self.spread).sum(dim=1)[flights.tolist(), :, None, None]

        @torch.no_grad()
        def weighted(view: Tensor) -> Tensor:
            return (weights * self.encoder.maps(view, flights, self.settings.zoom).cpu()).sum(dim=(0, 1))

        # The backbone's grid is off centre, which averaging with the half turn makes up for.
        return np.asarray((weighted(images) + weighted(images.flip(2, 3)).flip(0, 1)).numpy() / 2)

    def attention(self) -> dict[str, np.ndarray]:
        layers = {"bands": self.encoder.spectral, "flights": self.regressor.time, "chunks": self.regressor.chunks}
        ablated = {"bands": not self.settings.heads, "flights": not self.settings.has_time_attention}
        return {name: layer().detach().cpu().numpy() for name, layer in layers.items() if not ablated.get(name)}

    def _flown(self, season: Season, image: np.ndarray) -> tuple[Tensor, Tensor]:
        """The channels of the flights that have the plot, and which those are."""
        flights, device = np.flatnonzero(np.isfinite(image[:, 0]).any(axis=(1, 2))), self.encoder.centre.device
        return torch.from_numpy(season.channels(image[flights])).to(device), torch.tensor(flights, device=device)

    def _inputs(self, features: np.ndarray) -> Tensor:
        return torch.tensor(standardise(features, self.centre.numpy(), self.spread.numpy()))
