import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.engine.rendering import as_json
from support.models import build_yolo

pytestmark = pytest.mark.slow


def boxes(**by_label):
    return fo.Detections(
        detections=[fo.Detection(label=k, bounding_box=v) for k, v in by_label.items()]
    )


@pytest.fixture
def yolo(tmp_path):
    return str(build_yolo(tmp_path / "my model.pt"))


@pytest.fixture
def labelled(dataset, yolo):
    """The first two samples' true boxes are the model's best guesses. The third has no labels."""
    agv.auto_label(dataset, model=yolo)
    best = [found[0] for found in dataset.values("auto_labels.detections.bounding_box")]
    truth = [boxes(Ship=best[0], buoy=[0.1, 0.1, 0.1, 0.1]), boxes(Ship=best[1]), None]
    dataset.set_values("ground_truth", truth)
    dataset.set_values("camera", ["pier", "mast", "mast"])
    return dataset


def test_map_by_class_camera_and_degradation(labelled, yolo):
    report = agv.evaluate(labelled, models=[yolo], aliases={"boat": "Ship"})
    (result,) = report.results
    assert (result.media, result.images) == ("original", 2)
    assert result.by_class == {"Ship": result.mAP}
    assert result.mAP == labelled.load_evaluation_results(result.key).mAP() > 0
    assert result.by_degradation == {
        "haze": result.by_camera["mast"],
        "clean": result.by_camera["pier"],
    }
    assert as_json(report)["unknown_classes"] == {yolo: ["buoy"]}
    assert labelled.count_values("ground_truth.detections.label") == {"Ship": 2, "buoy": 1}
    again = agv.evaluate(labelled, models=[yolo], aliases={"boat": "Ship"})
    assert (again.processed, again.results) == (0, [result])


def test_restored_pixels_are_made_if_need_be_and_compared(labelled, yolo):
    report = agv.evaluate(labelled, yolo, ["restored", "original"], aliases={"boat": "Ship"})
    original, restored = report.results
    assert labelled.exists("restored_filepath").count() == 1
    assert restored.by_degradation["clean"] == original.by_degradation["clean"]
    assert "On these images, restoring" in str(report)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "none of the labelled classes"),
        ({"aliases": {"boat": "Shop"}}, "Unknown labelled class"),
        ({"field": "camera"}, "Unknown field of boxes"),
    ],
)
def test_what_cannot_be_measured_is_refused(labelled, yolo, options, problem):
    with pytest.raises(agv.AgenticVisionError, match=problem):
        agv.evaluate(labelled, [yolo], **options)
