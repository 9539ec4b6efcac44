"""Runs the real DETR and SigLIP, on as few photos as will do."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.labels.detector_features import FeatureTask
from agenticvision.engine import progress
from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.images import load_image
from support.photos import save, spoilt
from support.toy_sets import box

pytestmark = pytest.mark.slow

OBJECTS = {
    "astronaut": box("spacefarer", 0.04, 0.03, 0.68, 0.97),
    "motorcycle": box("bike", 0.14, 0.15, 0.79, 0.76),
}


@pytest.fixture
def photos(name, tmp_path):
    """Two photos to train on, one mirrored to validate on, and one without labels."""
    dataset = fo.Dataset(name, persistent=True)

    def add(stem, pixels, split, truth):
        path = str(save(tmp_path / f"{stem}.jpg", pixels))
        labels = fo.Detections(detections=[truth.copy()]) if truth else None
        dataset.add_sample(fo.Sample(filepath=path, tags=[split], ground_truth=labels))

    for photo, truth in OBJECTS.items():
        add(photo, spoilt(photo), "train", truth)
    add("mirrored", spoilt("motorcycle")[:, ::-1], "val", box("bike", 0.07, 0.15, 0.79, 0.76))
    add("coffee", spoilt("coffee"), "train", None)
    return dataset


def test_it_learns_new_names_resumes_and_runs_as_onnx(photos, monkeypatch):
    looked_at = []
    embed = FeatureTask.embed
    monkeypatch.setattr(
        FeatureTask, "embed", lambda task, images: looked_at.extend(images) or embed(task, images)
    )

    def interrupt(_, text):
        if text.startswith("Training"):
            raise KeyboardInterrupt

    with progress.on_progress(interrupt), pytest.raises(KeyboardInterrupt):
        agv.train(photos, model="adapted")
    report = agv.train(photos, model="adapted")
    assert len(looked_at) == 3

    model = report.model
    assert (model.kind, model.classes) == ("adapted", ["bike", "spacefarer"])
    assert model.scores["val_mAP50"] == 1 and len(model.images_trained_on()) == 2
    assert report.left_out == {"unlabelled": 1}
    assert agv.train(photos, model="adapted").model == model

    val = photos.match_tags("val")
    agv.auto_label(val, model="latest")
    found = val.first().auto_labels.detections[0]
    assert found.label == "bike"

    exported = load_detector(model.onnx)
    same = exported.detect(load_image(val.first().filepath).pixels, exported.usual_confidence)[0]
    assert same.label == "bike" and same.confidence == pytest.approx(found.confidence, abs=0.1)
    assert overlaps([same.box], [found.bounding_box]) > 0.9
