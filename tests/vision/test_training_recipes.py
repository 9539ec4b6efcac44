"""The recipes in `training/` still make what the package loads."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import training
from agenticvision.vision.restorers.networks import ToneNet
from support.photos import photo, psnr, save
from training.perceiver import examples, footage
from training.perceiver.labels import RealPhotos, ordinal_loss
from training.restorers import detail, night


@pytest.mark.parametrize("seed", range(10))
def test_a_restorers_example_lines_up_with_its_target(seed):
    faulty, target, _ = detail.example([photo("coffee")], 80, np.random.default_rng(seed))
    assert faulty.shape == target.shape == (64, 64, 3)


@pytest.mark.parametrize("seed", range(6))
def test_a_nights_target_is_brighter_and_keeps_its_blacks(seed):
    rng = np.random.default_rng(seed)
    frame = night.as_night_frame(photo("china")[::4, ::4], is_daylit=True, rng=rng)
    target = night.brightened(frame)

    assert target.mean() > frame.mean()
    assert np.quantile(target.mean(axis=2), 0.01) < 8


@pytest.mark.parametrize("seed", range(12))
def test_a_perceivers_example_is_seeded_and_its_bounds_are_in_order(seed, tmp_path):
    save(tmp_path / "a.jpg", photo("coffee")[:200, :300])
    photos = RealPhotos({name: [tmp_path / "a.jpg"] for name in examples.REAL_CLASS_WEIGHTS})

    first, second = (examples.example(photos, np.random.default_rng(seed)) for _ in range(2))
    assert all(map(np.array_equal, first, second))
    for bounds in (first.scene_bounds, first.patch_bounds):
        assert np.all(bounds[:, 0] <= bounds[:, 1])


def test_a_coarser_quantiser_does_more_damage():
    frame = photo("coffee")[:128, :192].copy()
    fidelity = [
        psnr(footage.through_h264(frame, quantiser, np.random.default_rng(0)), frame)
        for quantiser in footage.H264_QUANTISER
    ]
    assert fidelity == sorted(fidelity, reverse=True)
    assert fidelity[0] > 33


def test_the_loss_pushes_a_level_only_towards_its_bounds():
    levels = torch.tensor([0.0, 2.5, 4.0], requires_grad=True)
    ordinal_loss(levels, torch.tensor([[2.0, 3.0]] * 3)).backward()

    too_low, within, too_high = levels.grad.tolist()
    assert too_low < 0 < too_high
    assert abs(within) < too_high / 10


@pytest.mark.slow
def test_a_recipe_writes_weights_that_its_network_loads(tmp_path):
    for name in ("pristine", "clean", "low_light"):
        save(tmp_path / name / "a.jpg", photo("coffee"))
    weights = tmp_path / "tone.safetensors"

    options = ["--minutes", "0.01", "--workers", "0", "--batch", "4"]
    command = [sys.executable, "-m", "training.restorers.tone", tmp_path, weights, *options]
    subprocess.run(command, check=True, cwd=Path(training.__file__).parents[1])

    tensors = load_file(weights)
    ToneNet().load_state_dict(tensors)
    assert all(tensor.isfinite().all() for tensor in tensors.values())
