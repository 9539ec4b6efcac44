import numpy as np
import pytest
import torch
from torch import nn
from torchvision.models import resnet18

from agenticvision.core.errors import StepFailedError
from agenticvision.vision.learning.crops import Crop, CropSampler, input_size
from agenticvision.vision.learning.descent import Descent
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.tensors import as_image_batch, normalised
from agenticvision.vision.small.loss import assign_cells, detection_loss
from agenticvision.vision.small.network import Cells, SmallNetwork
from agenticvision.vision.small.stem import Stem

SIZE = (400, 304)
CENTRES = torch.cartesian_prod(*[torch.arange(4.0, 64, 8)] * 2)


def sampler_of(classes):
    """One black image with a white box, which is brighter on its left."""
    pixels = np.zeros((*SIZE[::-1], 3), np.uint8)
    pixels[152:190, 100:120], pixels[152:190, 120:140] = 255, 170
    truth = Truth(classes, [(0.25, 0.5, 0.1, 0.125)])
    return CropSampler([truth], lambda _: pixels, classes, SIZE)


def test_the_boxes_of_crops_lie_on_their_objects():
    sampler, rng = sampler_of(["boat"]), np.random.default_rng(0)
    crops = [sampler.draw(rng) for _ in range(60)]
    assert 40 < sum(len(crop.classes) for crop in crops) < 60

    for crop in crops:
        grey = crop.pixels[..., 1]
        rows, columns = np.nonzero(grey > 60)
        if len(crop.classes):
            edges = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert crop.corners[0] == pytest.approx(edges, abs=1.5)
        else:  # What is cut off is no background.
            assert len(crop.regions) == 1


@pytest.mark.parametrize(("name", "sides"), [("boat", {True, False}), ("turn left", {True})])
def test_a_class_that_names_a_side_is_never_mirrored(name, sides):
    sampler, rng = sampler_of([name]), np.random.default_rng(0)
    seen = set()
    for crop in (sampler.draw(rng) for _ in range(30)):
        for left, top, right, bottom in crop.corners.astype(int):
            row = crop.pixels[(top + bottom) // 2, :, 1]
            if row[left + 3] != row[right - 3]:
                seen.add(bool(row[left + 3] > row[right - 3]))
    assert seen == sides


@pytest.mark.parametrize(
    ("side", "long_side", "size"),
    [(0.01, None, (736, 416)), (0.3, None, (320, 176)), (0.3, 1280, (1280, 720))],
)
def test_the_input_is_as_large_as_the_objects_need(side, long_side, size):
    assert input_size((1920, 1080), [Truth(["a"], [(0, 0, side, side)])], long_side) == size


def test_every_box_gets_a_cell_and_the_smaller_wins():
    corners = torch.tensor([[0.0, 0, 64, 64], [29, 29, 31, 31]])
    rows, targets = assign_cells(CENTRES, corners)
    assert targets.bincount().tolist() == [8, 1]
    assert CENTRES[rows[targets == 1]].tolist() == [[28, 28]]


def test_what_is_found_in_an_ignored_region_costs_nothing():
    presence = torch.where(CENTRES[:, 0] < 32, 5.0, -20.0)[None]
    cells = Cells(presence, torch.zeros(1, 64, 1), torch.zeros(1, 64, 4), CENTRES)
    nothing = np.zeros((0, 4), np.float32)

    def loss(regions):
        return detection_loss(cells, [Crop(None, np.zeros(0, np.int64), nothing, regions)])

    assert loss(np.array([[0, 0, 32, 64]], np.float32)) < 1e-6 and loss(nothing) > 10


def test_the_stem_computes_what_resnets_does():
    torch.manual_seed(0)
    resnet, stem = resnet18().eval(), Stem()
    for values in (resnet.bn1.running_mean, resnet.bn1.running_var, *resnet.bn1.parameters()):
        nn.init.uniform_(values, 0.5, 1.5)
    stem.load_resnet(resnet.state_dict())

    pixels = torch.randint(256, (2, 32, 48, 3), dtype=torch.uint8)
    theirs = resnet.bn1(resnet.conv1(normalised(as_image_batch(pixels)))).relu()
    inside = (..., slice(2, -2), slice(2, -2))  # The colour of the padding differs a little.
    assert stem(pixels).shape == theirs.shape
    assert torch.allclose(stem(pixels)[inside], theirs[inside], atol=1e-4)


def test_a_network_takes_over_the_classes_that_it_shares():
    old, new = SmallNetwork(2), SmallNetwork(3)
    new.take_over(old.state_dict(), ["bus", "car"], ["bike", "bus", "van"])
    assert new.output.weight[6].equal(old.output.weight[5])
    assert new.output.weight[:5].equal(old.output.weight[:5])
    assert new.stem.convolution.weight.equal(old.stem.convolution.weight)


def descent_on_a_line(checkpoint, loss=None, time_used=lambda: 0):
    network = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(network.weight)
    descent = Descent(network, torch.optim.AdamW(network.parameters(), 0.1), checkpoint, 10)

    def misfit(number):
        return (network.weight - number).square().sum() * (loss or 1)

    return network, descent, descent.run(lambda rng: rng.normal(1), misfit, 30, time_used, 0)


def test_an_interrupted_descent_ends_just_as_a_whole_one(tmp_path, monkeypatch):
    monkeypatch.setattr("agenticvision.vision.learning.descent._SECONDS_BETWEEN_CHECKPOINTS", -1)
    whole, _, steps = descent_on_a_line(tmp_path / "whole")
    assert len(list(steps)) == 30

    _, _, steps = descent_on_a_line(tmp_path / "parts")
    for _ in range(12):
        next(steps)
    steps.close()

    resumed, _, steps = descent_on_a_line(tmp_path / "parts")
    assert len(list(steps)) == 18 and resumed.weight.equal(whole.weight)


def test_a_descent_ends_when_its_time_is_up(tmp_path):
    _, descent, steps = descent_on_a_line(tmp_path / "a", time_used=iter([0.2, 0.7, 1]).__next__)
    assert list(steps) == [0.2, 0.7, 1] and descent.steps == 3


def test_a_loss_that_is_no_number_spoils_no_weight(tmp_path):
    network, _, steps = descent_on_a_line(tmp_path / "a", loss=float("nan"))
    with pytest.raises(StepFailedError, match="no longer a number"):
        list(steps)
    assert network.weight.item() == 0
