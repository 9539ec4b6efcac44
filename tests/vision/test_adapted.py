"""Fits heads on made-up features, for which no published weights are needed."""

import numpy as np
import pytest
import torch

from agenticvision.vision.adapted.crops import crop_objects
from agenticvision.vision.adapted.features import MOST_CROPS, Features
from agenticvision.vision.adapted.fitting import fit_heads
from agenticvision.vision.adapted.heads import DetrHeads
from agenticvision.vision.adapted.model import AdaptedModel
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.files import Description, load_weights
from agenticvision.vision.zero_shot import Concept

DETR_CLASSES = ["car", "bus", "person", ""]
CLASSES = ["bus", "car", "van"]
SEEN_AS = {"car": "car", "van": "car", "bus": "bus", "person": "person", "nothing": ""}
LOOKS = dict(zip(SEEN_AS, np.eye(5, dtype=np.float32), strict=True))


@pytest.fixture(scope="module")
def detr():
    """Reads a class from a query's first four values, and a box's logits from the last four."""
    heads = DetrHeads(8, 4, DETR_CLASSES).requires_grad_(False)
    heads.classifier.weight.copy_(6 * torch.eye(4, 8))
    heads.classifier.bias.zero_()
    first, second, last = heads.locator[::2]
    for layer, weight, bias in (
        (first, torch.eye(8), 5),
        (second, torch.eye(8), 0),
        (last, torch.eye(8)[4:], -5),
    ):
        layer.weight.copy_(weight)
        layer.bias.fill_(bias)
    return heads


def image_of(*things):
    """Returns the features of things in a row, and the boxes of those that are in `CLASSES`."""
    boxes = [(0.05 + 0.2 * place, 0.4, 0.1, 0.2) for place in range(len(things))]
    centred = torch.tensor([(x + w / 2, y + h / 2, w, h) for x, y, w, h in boxes])
    seen = torch.eye(4)[[DETR_CLASSES.index(SEEN_AS[thing]) for thing in things]]
    queries = torch.cat([seen, centred.logit()], dim=1).numpy()

    features = Features(queries, np.stack([LOOKS[t] for t in things]), np.arange(len(things)))
    wanted = [place for place, thing in enumerate(things) if thing in CLASSES]
    return features, Truth([things[p] for p in wanted], [boxes[p] for p in wanted])


def fitted(detr, images, parents=None, **arguments):
    concepts = [Concept(name, name, parents=(parents or {}).get(name, ())) for name in CLASSES]
    features, truths = zip(*images, strict=True)
    captions = np.zeros((len(CLASSES), 5), np.float32)
    heads = fit_heads(features, truths, concepts, captions, detr, **{"epochs": 3} | arguments)
    return AdaptedModel(heads, Description(kind="adapted", classes=CLASSES, usual_confidence=0.35))


def labels_found(model, *things):
    found = model.predict(image_of(*things)[0], model.usual_confidence)
    return [each.label for each in sorted(found, key=lambda each: each.box)]


@pytest.fixture(scope="module")
def model(detr):
    rng = np.random.default_rng(0)
    things = ["car", "van", "person", "nothing"]
    return fitted(detr, [image_of(*rng.permutation(things).tolist()) for _ in range(12)])


def test_a_class_that_detr_lacks_is_told_by_its_look(model):
    assert labels_found(model, "van", "car", "nothing", "van") == ["van", "car", "van"]


def test_a_class_without_examples_keeps_what_detr_knows(model):
    features, _ = image_of("bus")
    without_crop = Features(features.queries, features.crops, np.array([1]))
    assert [each.label for each in model.predict(without_crop, 0.35)] == ["bus"]


def test_a_class_without_examples_starts_from_its_kin(detr):
    cars = [image_of("car", "nothing")] * 4
    assert labels_found(fitted(detr, cars), "person") == []
    assert labels_found(fitted(detr, cars, {"van": ("person",)}), "person") == ["van"]


def test_what_is_never_labelled_is_background(model):
    assert labels_found(model, "person", "car") == ["car"]


def test_objects_in_an_ignored_region_are_no_background(detr):
    features, truth = image_of("car", "car", "car", "car")
    first_only = truth.labels[:1], truth.boxes[:1]

    def confidence(regions):
        model = fitted(detr, [(features, Truth(*first_only, regions))] * 8)
        return model.predict(features)[0].confidence

    assert confidence([(0.2, 0, 0.8, 1)]) > confidence([]) + 0.25


def test_with_no_time_left_it_still_gives_a_model(detr):
    model = fitted(detr, [image_of("car", "van")] * 8, time_used=lambda: 1)
    assert labels_found(model, "van", "car") == ["van", "car"]


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded = AdaptedModel.of(*load_weights(tmp_path / "model.safetensors"))
    features, _ = image_of("van", "car")
    assert loaded.predict(features) == model.predict(features) != []


def test_crops_show_the_objects_and_twins_share_one(detr):
    queries = torch.from_numpy(image_of("car", "nothing", "bus")[0].queries[[0, 1, 2, 0]])
    image = torch.zeros(1, 3, 200, 400)
    image[0, 0, :, :100] = 255

    crops, rows = crop_objects(image, queries, detr)
    assert len(crops) == rows[1] == 2 and rows[0] == rows[3]
    assert crops[rows[0], 0].min() > 250 and crops[rows[2]].max() == 0

    crops, rows = crop_objects(image, queries[1:2], detr)
    assert len(crops) == 0 and rows.tolist() == [0]


@pytest.mark.parametrize("count", [0, 3, MOST_CROPS])
def test_features_survive_packing(count):
    rng = np.random.default_rng(0)
    queries = rng.random((100, 256), np.float32)
    features = Features(queries, rng.random((count, 768), np.float32), np.arange(100) % (count + 1))
    unpacked = Features.unpacked(features.packed())
    assert (unpacked.looks == features.looks).all() and (unpacked.queries == queries).all()
