"""Missing boxes are judged by what the dataset labels, and by detectors that have not seen them."""

import fiftyone as fo
import numpy as np
import pytest
from PIL import Image

import agenticvision as agv
from agenticvision.curation.labels.adapted_check import FOLDS, Member, folds_of
from agenticvision.vision.detection.candidates import Candidates
from agenticvision.vision.detection.findings import LabelledBox
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.detection.missing_boxes import MissingBoxes, SeenImage

ON_ROAD = (0.4, 0.4, 0.2, 0.2)
PARKED = (0.7, 0.1, 0.2, 0.2)
MOTORCYCLE = (0.15, 0.15, 0.78, 0.75)


def seen(*labelled):
    """The general detector is sure of both cars. The adapted one knows that one is never boxed."""
    boxes = [ON_ROAD, PARKED]
    candidates = Candidates(np.array(["car"] * 2), boxes, np.array([0.8, 0.15]), np.full(2, 0.99))
    return SeenImage(candidates, labelled, (640, 480))


def test_only_what_the_dataset_labels_elsewhere_is_missing():
    images = [seen(LabelledBox("car", ON_ROAD))] * 90 + [seen()] * 10
    missing = MissingBoxes(images, ["car"])

    scores = {finding.box: finding.score for finding in missing.findings(seen())}
    assert scores[ON_ROAD] > 0.5 and scores[PARKED] < 0.1
    assert missing.findings(seen(LabelledBox("car", (0, 0, 1, 1), is_crowd=True))) == []
    assert [finding.box for finding in missing.findings(seen(LabelledBox("bus", ON_ROAD)))] == [
        PARKED
    ]


def test_an_object_that_only_the_general_detector_sees_is_a_candidate():
    scores, corners = np.zeros((3, 2), np.float32), np.zeros((3, 4), np.float32)
    swimmer = FoundObject("swimmer", 0.9, PARKED)

    candidates = Candidates.of(scores, corners, ["boat", "swimmer"], [swimmer])
    assert (list(candidates.names), candidates.boxes) == (["swimmer"], [PARKED])

    nothing = SeenImage(Candidates.of(scores, corners, ["boat"], []), [], (64, 48))
    assert MissingBoxes([nothing], ["boat"]).findings(nothing) == []


def test_scenes_and_twins_stay_in_one_fold():
    members = [Member(f"file {n}", f"scene {n % 6}", ("", f"{n:02}")) for n in range(30)]
    folds = folds_of([*members, Member("file 0", "scene 1", ("", "99"))])

    assert folds[-1] == folds[0] and set(folds) == set(range(FOLDS))
    assert all(len(set(folds[scene:30:6])) == 1 for scene in range(6))


def test_one_long_scene_is_cut_into_stretches():
    folds = folds_of([Member(f"file {n}", "", ("", f"{n:02}")) for n in range(9)])

    assert folds == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.slow
def test_an_adapted_detector_finds_a_deleted_box(name, three_photos, tmp_path, monkeypatch):
    monkeypatch.setattr("agenticvision.curation.labels.adapted_check._FEWEST_IMAGES", 3)
    monkeypatch.setattr("agenticvision.curation.labels.adapted_check._FEWEST_BOXES", 3)
    photo = Image.open(three_photos / "clean.png")
    dataset = fo.Dataset(name)
    for number in range(5):
        photo.resize((photo.width - number, photo.height)).save(tmp_path / f"{number}.png")
        boxes = [fo.Detection(label="motorcycle", bounding_box=MOTORCYCLE)] if number else []
        labels = fo.Detections(detections=boxes)
        dataset.add_sample(fo.Sample(filepath=tmp_path / f"{number}.png", ground_truth=labels))

    (issue,) = agv.find_label_issues(dataset, threshold=0.5).issues
    assert (issue.kind, issue.sample_id) == ("missing", dataset.first().id)
    assert "elsewhere" in issue.reason
