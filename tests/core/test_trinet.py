import shutil

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import LOG
from plotscore.core.models.architectures import backbone
from plotscore.core.models.architectures.trinet import Encoder, Regressor, Settings
from plotscore.core.models.architectures.trinet_regressor_training import train_regressor


def test_the_backbone_is_resnet_34s_stem_and_first_stage(tmp_path):
    path = hf_hub_download(backbone._REPOSITORY, "model.safetensors", revision=backbone._REVISION)
    published = load_file(path)

    def layer(values, conv, norm, stride=1):
        kernel = published[f"{conv}.weight"]
        statistics = (published[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(
            functional.conv2d(values, kernel, None, stride, kernel.shape[-1] // 2), *statistics
        )

    images = torch.randn(2, 3, 40, 70, generator=torch.Generator().manual_seed(0))
    expected = functional.max_pool2d(layer(images, "conv1", "bn1", stride=2).relu(), 3, 2, 1)
    for block in ("layer1.0", "layer1.1", "layer1.2"):
        inner = layer(expected, f"{block}.conv1", f"{block}.bn1").relu()
        expected = (expected + layer(inner, f"{block}.conv2", f"{block}.bn2")).relu()

    shutil.copy(path, tmp_path)
    network = backbone.Backbone()
    network.load_state_dict(backbone.pretrained_weights(tmp_path, LOG))
    torch.testing.assert_close(network(images), expected, atol=1e-4, rtol=1e-4)


def test_a_folder_without_resnet_is_explained(tmp_path):
    (tmp_path / "model.safetensors").write_text("not weights")
    with pytest.raises(PlotScoreError, match="not ResNet-34"):
        backbone.pretrained_weights(tmp_path, LOG)


def test_the_regressor_finds_the_flight_with_the_signal_and_tuning_learns_a_curve():
    random = np.random.default_rng(0)
    features = random.normal(size=(600, 4, 1, 64)).astype("float32")
    signal = random.normal(size=600)
    features[:, 2] = 0.9 * signal[:, None, None] + 0.4 * features[:, 2]
    target = signal.clip(0)
    target = (target - target.mean()) / target.std()
    errors = []
    for steps in (1, 600):
        torch.manual_seed(0)
        regressor = Regressor(4, 64, Settings())
        train_regressor(regressor, features[:400], target[:400], np.arange(400), steps, LOG)
        errors.append(np.mean((regressor(torch.tensor(features[400:])).detach().numpy() - target[400:]) ** 2))
    assert regressor.time().argmax() == 2
    assert errors[1] < 0.7 * errors[0] < 0.3


def test_features_are_the_means_of_the_maps_that_explain_them():
    torch.manual_seed(0)
    encoder, images, flights = Encoder(2, 5, Settings(chunks=3)).eval(), torch.randn(2, 5, 14, 39), torch.arange(2)
    chunks = encoder.maps(images, flights, zoom=2).tensor_split(3, dim=3)
    torch.testing.assert_close(encoder(images, flights, 2), torch.stack([one.mean(dim=(2, 3)) for one in chunks], 1))
