"""The stem and first stage of ResNet-34, pretrained on ImageNet and frozen."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights
from torch.utils.checkpoint import checkpoint

from ...errors import PlotScoreError
from ...feedback import Feedback

FEATURES = 64
_REPOSITORY = "timm/resnet34.tv_in1k"
_REVISION = "1b7b21cca82ff974d341713f777bf740c2db38c4"  # pragma: allowlist secret
_FILE = "model.safetensors"
_BLOCKS = 3
_PIXELS_AT_ONCE = 200_000


class Backbone(nn.Module):
    """Three channels in; 64 feature maps out, a quarter of the size. Batch norm is folded into the convolutions."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, FEATURES, 7, stride=2, padding=3)
        self.first = nn.ModuleList(nn.Conv2d(FEATURES, FEATURES, 3, padding=1) for _ in range(_BLOCKS))
        self.second = nn.ModuleList(nn.Conv2d(FEATURES, FEATURES, 3, padding=1) for _ in range(_BLOCKS))
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """A slice at a time, and in training anew for the gradient. That takes less memory, and less time too."""
        slices = images.split(max(_PIXELS_AT_ONCE // images[0, 0].numel(), 1))
        if images.requires_grad:
            return torch.cat([checkpoint(self.maps, some, use_reentrant=False) for some in slices])
        return torch.cat([self.maps(some) for some in slices])

    def maps(self, images: Tensor) -> Tensor:
        maps = self.stem(images.contiguous(memory_format=torch.channels_last))
        maps = functional.max_pool2d(maps, 3, stride=2, padding=1).relu()
        for first, second in zip(self.first, self.second, strict=True):
            maps = second(first(maps).relu_()).add_(maps).relu_()
        return maps


def pretrained_weights(folder: Path | None, feedback: Feedback) -> Mapping[str, Tensor]:
    """`Backbone`'s weights, from the user's folder, or else downloaded once into Hugging Face's cache."""
    path = folder / _FILE if folder else _download(feedback)
    layers = {"stem": ("conv1", "bn1")}
    for block in range(_BLOCKS):
        layers[f"first.{block}"] = f"layer1.{block}.conv1", f"layer1.{block}.bn1"
        layers[f"second.{block}"] = f"layer1.{block}.conv2", f"layer1.{block}.bn2"
    weights: dict[str, Tensor] = {}
    try:
        with safe_open(path, "pt") as file:
            for name, (conv, norm) in layers.items():
                parts = ("running_mean", "running_var", "weight", "bias")
                mean, variance, gain, bias = (file.get_tensor(f"{norm}.{part}") for part in parts)
                kernel = file.get_tensor(f"{conv}.weight")
                folded = fuse_conv_bn_weights(kernel, None, mean, variance, 1e-5, gain, bias)
                weights[f"{name}.weight"], weights[f"{name}.bias"] = folded
        Backbone().load_state_dict(weights)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise PlotScoreError(f"{path} is missing, or is not ResNet-34. {_BY_HAND}") from error
    return weights


_BY_HAND = f"Save {_FILE} from huggingface.co/{_REPOSITORY} in a folder, and name that folder under Advanced."


def _download(feedback: Feedback) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(_REPOSITORY, _FILE, revision=_REVISION), str):
        return Path(cached)
    feedback.info("Downloading ResNet-34 from huggingface.co (87 MB). This happens only once.")
    try:
        return Path(hf_hub_download(_REPOSITORY, _FILE, revision=_REVISION))
    except Exception as error:  # the hub's client raises many unrelated types
        raise PlotScoreError(f"ResNet-34 could not be downloaded ({type(error).__name__}). {_BY_HAND}") from error
