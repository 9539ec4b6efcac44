import fiftyone as fo
import pytest
import torch

import agenticvision as agv
from agenticvision.storage import selections
from agenticvision.storage.fields import Role, role_of
from agenticvision.vision.boxes import box_around, clip
from support.meanwhile import before_writing, draw
from support.models import build_yolo
from support.toy_sets import box

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def yolo(tmp_path_factory):
    return build_yolo(tmp_path_factory.mktemp("yolo") / "boats.pt")


def test_the_default_detector_finds_the_motorcycle_and_the_astronaut(dataset):
    agv.auto_label(dataset, classes=["Motorcycle", "person"])
    motorcycle, _, astronaut = dataset.values("auto_labels.detections")
    assert [found.label for found in motorcycle] == ["Motorcycle"]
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
        ({"model": yolo, "classes": ["baot"]}, "Unknown class 'baot'; did you mean boat"),
        ({"field": "ground_truth"}, "never writes to ground_truth"),
        ({"confidence": 50}, "confidence=50"),
        ({"model": "nobody/nothing"}, "The weights of nobody/nothing cannot be had"),
        ({"model": broken}, "cannot be had"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=message):
            agv.auto_label(dataset, **arguments)
    assert not dataset.has_field("auto_labels")


def test_uncertain_labels_wait_in_a_view_and_the_users_own_are_untouched(dataset, yolo):
    dataset.set_values("ground_truth", [fo.Detections(detections=[box("boat")]) for _ in dataset])
    before = dataset.values("ground_truth")
    report = agv.auto_label(dataset.limit(1), model=yolo, confidence=1e-4)
    waiting = dataset.load_saved_view(report.review_view)
    assert 0 < report.uncertain == waiting.count("auto_labels.detections") < report.labels
    assert waiting.max("auto_labels.detections.confidence") < 0.625
    assert dataset.values("ground_truth") == before


def test_the_users_names_and_the_ontologys_are_written(dataset, yolo):
    view = dataset.limit(1)
    agv.auto_label(view, ["Boats", "boat"], yolo)
    assert view.distinct("auto_labels.detections.label") == ["Boats"]
    agv.define_class("boat", parent="watercraft")
    agv.define_class("watercraft", aliases=["craft"])
    agv.auto_label(view, ["craft"], yolo)
    assert view.distinct("auto_labels.detections.label") == ["watercraft"]


@pytest.mark.parametrize("task", ["seg", "obb"])
def test_outlines_are_kept_and_accepted_with_their_boxes(dataset, tmp_path, task):
    view = dataset.limit(1)
    agv.auto_label(view, model=build_yolo(tmp_path / f"{task}.pt", f"yolo11n-{task}.yaml"))
    agv.accept_labels(view, uncertain=True)
    sample = view.first()
    boxes = {each.id: each.bounding_box for each in sample.ground_truth.detections}
    assert sample.ground_truth_polygons.polylines
    for outline in sample.ground_truth_polygons.polylines:
        around = clip(box_around(outline.points[0]))
        assert around == pytest.approx(boxes[outline.box_id], abs=0.03)


def test_yolo_world_is_told_the_classes(dataset, tmp_path, monkeypatch):
    asked = []

    def text_vectors(self, text, *args, **options):  # Its CLIP cannot be downloaded here.
        asked.append(text)
        return torch.ones(1, len(text), 512)

    world = build_yolo(tmp_path / "yolov8s-worldv2.pt", "yolov8n-worldv2.yaml")
    monkeypatch.setattr("ultralytics.nn.tasks.WorldModel.get_text_pe", text_vectors)
    agv.auto_label(dataset.limit(2), ["Tug: a small strong boat"], world, confidence=1e-6)
    assert asked == [["tug", "a small strong boat"]]
    assert dataset.distinct("auto_labels.detections.label") == ["Tug"]


def test_classes_beyond_the_detectors(dataset):
    classes = ["pagoda", "spaceman: an astronaut in an orange suit", "zebra"]
    agv.auto_label(dataset, classes, confidence=0.27)  # Two false alarms lie at the default.
    assert dataset.values("auto_labels.detections.label") == [[], ["pagoda"], ["spaceman"]]


def test_examples_teach_names_that_mean_nothing(dataset):
    bike, _, astronaut = dataset
    bike["known"] = fo.Detections(detections=[box("type B", 0.15, 0.15, 0.78, 0.75)])
    astronaut["known"] = fo.Detections(detections=[box("type A", 0.04, 0.03, 0.68, 0.96)])
    bike.save(), astronaut.save()
    view = dataset.exists("known")
    agv.auto_label(view, ["type A", "type B"], examples="known", confidence=0.2)
    assert [names[0] for names in view.values("auto_labels.detections.label")] == [
        "type B",
        "type A",
    ]


def test_whole_images_from_restored_pixels(dataset):
    classes = ["astronaut", "motorcycle", "landscape"]
    agv.auto_label(dataset, classes, field="scene", whole_images=True, media="restored")
    assert dataset.values("scene.label") == ["motorcycle", "landscape", "astronaut"]
    assert dataset.count("restored_filepath") == 2
    assert agv.accept_labels(dataset, "scene", "kind").added == 3


def test_a_review_outlasts_new_settings_and_peoples_labels_are_refused(dataset, yolo):
    view = dataset.limit(1)
    agv.auto_label(view, model=yolo)
    view.tag_labels("rejected", "auto_labels")
    agv.auto_label(view, ["boat"], yolo, confidence=0.3)
    assert dataset.count_label_tags()["rejected"] == dataset.count("auto_labels.detections") > 0
    view.set_values("mine", [fo.Detections(detections=[box("boat")])])
    with pytest.raises(agv.AgenticVisionError, match="never writes to mine"):
        agv.auto_label(view, model=yolo, field="mine")


def test_a_box_drawn_meanwhile_stays(dataset, yolo):
    view = dataset.limit(1)
    with before_writing("auto_labels", lambda: draw(dataset, "auto_labels", box("buoy"))):
        agv.auto_label(view, model=yolo)
    assert view.distinct("auto_labels.detections.label") == ["boat", "buoy"]
    assert role_of(dataset.get_field("auto_labels")) is Role.PREDICTIONS

    with before_writing("auto_labels", lambda: draw(dataset, "auto_labels", box("swimmer"))):
        (skipped,) = agv.auto_label(view, model=yolo, confidence=0.99).skipped
    assert skipped.cause == "edited"
    assert view.distinct("auto_labels.detections.label") == ["boat", "buoy", "swimmer"]


def test_the_report_counts_a_view_too_long_for_a_query(dataset, yolo, monkeypatch):
    monkeypatch.setattr(selections, "MOST_IDS_IN_A_QUERY", 0)
    agv.auto_label(dataset.skip(2), model=yolo)
    report = agv.auto_label(dataset.limit(1), model=yolo)
    assert report.labels == dataset.limit(1).count("auto_labels.detections") > 0
