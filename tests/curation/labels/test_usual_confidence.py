"""The real DETR, OWL-ViT and SigLIP, on one photo."""

import fiftyone as fo
import pytest

import agenticvision as agv
from support.photos import photo, save

pytestmark = pytest.mark.slow


def test_an_unusual_class_leaves_the_boxes_of_a_known_one_as_they_are(name, tmp_path):
    dataset = fo.Dataset(name, persistent=True)
    dataset.add_sample(fo.Sample(filepath=str(save(tmp_path / "a.jpg", photo("motorcycle")))))
    known = ["motorcycle", "bench", "bicycle", "bottle"]

    agv.auto_label(dataset, known, field="alone")
    agv.auto_label(dataset, [*known, "cardboard box"], field="mixed")

    def boxes(field):
        found = dataset.first()[field].detections
        return sorted((b.label, round(b.confidence, 3), b.tags) for b in found if b.label in known)

    assert boxes("mixed") == boxes("alone") != []
