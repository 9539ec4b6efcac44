"""Trains the last layers of an 8-bit perceiver further, which takes minutes on a CPU.

python -m training.perceiver.retune PHOTOS vision/weights/perceiver.onnx retuned.onnx

The convolutions stay as they are, so each example passes through them only once.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor
from torch.nn import functional as F

from agenticvision.vision.kinds import MAX_LEVEL, Kind
from agenticvision.vision.perceiver.calibration import MEDIUM_FROM
from agenticvision.vision.perceiver.inputs import PerceiverInputs
from agenticvision.vision.sessions import open_session
from training.perceiver.examples import example
from training.perceiver.labels import RealPhotos, ordinal_loss
from training.perceiver.networks import PATCH_KINDS, SCENE_KINDS, Perceiver

STEPS = 1500
BATCH = 64
PATCH_RATE = 1e-3
SCENE_RATE = 3e-4
PATCH_ANCHOR = 0.1
SCENE_ANCHOR = 0.3
# Chosen on the validation photos, to trade false alarms against misses.
SHIFTS: dict[Kind, float] = {
    "noise": 0.15, "motion_blur": 0.15, "defocus_blur": -0.05, "jpeg": -0.45, "rain": -0.1,
}  # fmt: skip

_FEATURE_READERS = ("/detail/patch/mix/mix.0/Gemm", "/scene/looks/looks.0/BatchNormalization")
_VOTE_WEIGHTS = "detail.patch.levels.weight"  # The export transposes these, and drops their name.
_UNNAMED_MATRIX = "onnx::MatMul"


class Features(NamedTuple):
    """What the last layers are given, and the bounds of their levels. Each has a row an example."""

    patches: Tensor
    scene: Tensor
    tones: Tensor
    log_zoom: Tensor
    scene_bounds: Tensor
    patch_bounds: Tensor


def features_of(model: onnx.ModelProto, photos: RealPhotos, count: int, seed: int) -> Features:
    """Makes examples, and passes them through the model's convolutions."""
    tapped = onnx.ModelProto()
    tapped.CopyFrom(model)
    first_inputs = {node.name: node.input[:1] for node in model.graph.node}
    names = [first_inputs[reader][0] for reader in _FEATURE_READERS]
    tapped.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tapped.onnx")
        onnx.save(tapped, path)
        session = open_session(path)

    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        made = example(photos, rng)
        batch = {name: np.asarray(getattr(made, name))[None] for name in PerceiverInputs._fields}
        patches, (scene,) = session.run(names, batch)
        bounds = (made.scene_bounds, made.patch_bounds)
        rows.append((patches, scene, made.tones, made.log_zoom, *bounds))
    return Features(*(torch.tensor(np.array(column)) for column in zip(*rows, strict=True)))


def read_last_layers(model: onnx.ModelProto) -> Perceiver:
    """Returns a network with the model's last layers. Its convolutions are untrained."""
    network = Perceiver().eval()
    weights = {
        name: torch.tensor(numpy_helper.to_array(stored))
        for name, stored in _last_layers(model).items()
    }
    weights[_VOTE_WEIGHTS] = weights[_VOTE_WEIGHTS].T
    network.load_state_dict(weights, strict=False)
    return network


def write_last_layers(network: Perceiver, model: onnx.ModelProto) -> None:
    """Replaces the model's last layers by the network's."""
    weights = network.state_dict()
    weights[_VOTE_WEIGHTS] = weights[_VOTE_WEIGHTS].T
    for name, stored in _last_layers(model).items():
        stored.CopyFrom(numpy_helper.from_array(weights[name].numpy(), stored.name))


def _last_layers(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    stored = model.graph.initializer
    (vote_weights,) = (each for each in stored if each.name.startswith(_UNNAMED_MATRIX))
    named = {each.name: each for each in stored if each.name.startswith(("scene.", "detail."))}
    return named | {_VOTE_WEIGHTS: vote_weights}


def levels_of(network: Perceiver, features: Features) -> tuple[Tensor, Tensor]:
    """Returns the levels of `SCENE_KINDS`, and those of `PATCH_KINDS`."""
    embeddings = network.detail.patch.mix(features.patches)
    patch_levels, _ = network.detail.rate(embeddings, features.log_zoom)
    return network.scene.rate(features.scene, features.tones), patch_levels


def retune(network: Perceiver, features: Features) -> None:
    """Fits the last layers to the bounds, and holds them to each verdict that was right."""
    with torch.no_grad():
        scene_before, patch_before = levels_of(network.eval(), features)
    network.train()
    network.scene.looks[0].eval().requires_grad_(False)

    groups = [{"params": part.parameters()} for part in (network.scene, network.detail)]
    optimizer = torch.optim.Adam(groups, fused=True)
    rates = [SCENE_RATE, PATCH_RATE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rates, STEPS, pct_start=0.1)

    for _ in range(STEPS):
        rows = torch.randint(len(features.scene), (BATCH,))
        batch = Features(*(part[rows] for part in features))
        scene, patch = levels_of(network, batch)
        scene_loss = _loss(scene, scene_before[rows], batch.scene_bounds, SCENE_ANCHOR)
        patch_loss = _loss(patch, patch_before[rows], batch.patch_bounds, PATCH_ANCHOR)

        optimizer.zero_grad()
        torch.autograd.backward(scene_loss + patch_loss)
        optimizer.step()
        schedule.step()
    network.eval()


def _loss(levels: Tensor, before: Tensor, bounds: Tensor, anchor: float) -> Tensor:
    lowest, highest = bounds.unbind(-1)
    was_right = torch.where(before >= MEDIUM_FROM, highest >= MEDIUM_FROM, lowest < MEDIUM_FROM)

    now, then = levels.clamp(0, MAX_LEVEL), before.clamp(0, MAX_LEVEL)
    drift = F.smooth_l1_loss(now, then, reduction="none", beta=0.5)
    return ordinal_loss(levels, bounds) + anchor * (was_right * drift).mean()


def shift(network: Perceiver) -> None:
    """Adds `SHIFTS` to the network's levels."""
    for rater, kinds in ((network.scene, SCENE_KINDS), (network.detail, PATCH_KINDS)):
        bias = rater.get_parameter("head.3.bias")
        bias.data += torch.tensor([SHIFTS.get(kind, 0.0) for kind in kinds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="photos, in a folder for each class")
    parser.add_argument("start", type=Path, help="the ONNX file to start from")
    parser.add_argument("out", type=Path, help="the ONNX file to write")
    parser.add_argument("--examples", type=int, default=11_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    model = onnx.load(options.start)
    features = features_of(model, RealPhotos.find(options.photos), options.examples, options.seed)

    network = read_last_layers(model)
    retune(network, features)
    shift(network)
    write_last_layers(network, model)
    onnx.save(model, options.out)


if __name__ == "__main__":
    main()
