"""Masks of classes follow a renaming, and the ontology takes no class without a name."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.ontology.ontology import Ontology


def areas(*names):
    boxes = [fo.Detection(label=name, bounding_box=[0, 0, 1, 1]) for name in names]
    return fo.Detections(detections=boxes)


def test_masks_of_classes_are_renamed(dataset):
    dataset.set_values("ground_truth", [areas("ship"), areas(), areas()])
    dataset.set_values("ground_truth_semantic", [areas("ship", "sea"), areas("sea", "sky"), None])
    agv.standardize_labels(dataset, {"ship": "boat", "sea": "water"}, remember=False)
    assert dataset.values("ground_truth_semantic.detections.label") == [
        ["boat", "water"],
        ["water", "sky"],
        None,
    ]


def test_a_class_that_was_emptied_by_hand_is_refused(tmp_path):
    (path := tmp_path / "ontology.json").write_text('{"classes": [{"name": " "}]}')
    with pytest.raises(agv.StorageError, match="a class needs a name"):
        Ontology.read(path)
