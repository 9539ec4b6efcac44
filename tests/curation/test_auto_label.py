import pytest

import agenticvision as agv
from support.models import build_yolo


@pytest.fixture(scope="module")
def yolo(tmp_path_factory):
    return build_yolo(tmp_path_factory.mktemp("yolo") / "boats.pt")


@pytest.mark.slow
def test_the_default_detector_finds_the_motorcycle_and_the_astronaut(dataset):
    agv.auto_label(dataset, classes=["Motorcycle", "person"])
    motorcycle, _, astronaut = dataset.values("auto_labels.detections")
    assert [found.label for found in motorcycle] == ["motorcycle"]
    assert motorcycle[0].bounding_box == pytest.approx([0.15, 0.15, 0.78, 0.75], abs=0.08)
    assert "person" in [found.label for found in astronaut]


def test_an_ultralytics_checkpoint(dataset, yolo):
    agv.auto_label(dataset.limit(1), model=yolo, field="yolo")
    found = dataset.first().yolo.detections
    assert {detection.label for detection in found} == {"boat"}
    assert all(
        0 <= x <= x + w <= 1 and 0 <= y <= y + h <= 1
        for x, y, w, h in (d.bounding_box for d in found)
    )


def test_new_settings_replace_the_labels_under_a_version(dataset, yolo):
    view = dataset.limit(1)
    agv.auto_label(view, model=yolo)
    report = agv.auto_label(view, model=yolo, confidence=0.99)
    assert dataset.count("auto_labels.detections") == 0
    agv.checkout(dataset, report.saved_version)
    assert dataset.count("auto_labels.detections") > 0


def test_ultralytics_does_not_disturb_the_loader(dataset, folder, yolo):
    (folder / "hazy.jpg").write_text("not a picture")
    (skipped,) = agv.auto_label(dataset.limit(2), model=yolo).skipped
    assert "not an image" in skipped.reason


def test_clear_errors(dataset, yolo, tmp_path, monkeypatch):
    broken = tmp_path / "broken.pt"
    broken.write_bytes(yolo.read_bytes()[:1000])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for arguments, message in [
        ({"model": yolo, "classes": ["boats"]}, "Unknown class 'boats'; did you mean boat"),
        ({"field": "ground_truth"}, "never writes to ground_truth"),
        ({"confidence": 50}, "confidence=50"),
        ({"model": "nobody/nothing"}, "The weights of nobody/nothing cannot be had"),
        ({"model": broken}, "cannot be had"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=message):
            agv.auto_label(dataset, **arguments)
    assert not dataset.has_field("auto_labels")
