import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.engine.rendering import as_json
from agenticvision.storage import selections
from support.meanwhile import before_writing, draw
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


def test_a_box_drawn_meanwhile_stays_beside_the_matches(labelled, yolo):
    drawn = fo.Detection(label="Ship", bounding_box=[0, 0, 0.1, 0.1])
    with before_writing("ground_truth", lambda: draw(labelled, "ground_truth", drawn)):
        (result,) = agv.evaluate(labelled, [yolo], aliases={"boat": "Ship"}).results

    assert labelled.values("ground_truth.detections.label")[0] == ["Ship", "buoy", "Ship"]
    assert labelled.values(f"ground_truth.detections.{result.key}")[0] == ["tp", None, None]
    assert labelled.values(f"{result.key}_tp") == [1, 1, None]
    assert len(labelled.to_evaluation_patches(result.key).match({"type": "tp"})) == 2
    assert not [name for name in fo.list_datasets() if name.startswith("agv-evaluation")]


def test_only_the_matches_of_the_last_evaluation_stay(labelled, yolo, monkeypatch):
    monkeypatch.setattr(selections, "MOST_IDS_IN_A_QUERY", 1)  # As with a very long view.

    def evaluated(samples, **options):
        return agv.evaluate(samples, [yolo], aliases={"boat": "Ship"}, **options)

    key = evaluated(labelled).results[0].key
    assert evaluated(labelled).saved_version is None

    evaluated(labelled.limit(1))
    assert labelled.values(f"{key}_tp") == [1, None, None]
    assert labelled.count(f"ground_truth.detections.{key}") == 1
    assert len(labelled.load_evaluation_view(key)) == 1

    labelled.set_values("second", [boxes(Ship=[0, 0, 0.1, 0.1]), None, None])
    evaluated(labelled, field="second")
    assert labelled.get_evaluation_info(key).config.gt_field == "second"
    assert labelled.count(f"ground_truth.detections.{key}") == 0
