"""Each verb of a request works on the samples that are meant for it, or the plan asks."""

import shutil

import fiftyone as fo
import pytest
from PIL import Image
from skimage import data

import agenticvision as agv
from agenticvision.assistant.planning.builtin.planner import draft
from agenticvision.assistant.plans import Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory

KNOWN = Inventory(
    classes=["car", "truck", "boat"],
    cameras=["cam01", "cam02"],
    batches=["acme"],
    tags=["train", "val", "test", "hard"],
)
CAM01 = "images from camera cam01"


def last_step_for(request):
    step = draft(request, Situation(inventory=KNOWN)).steps[-1]
    return step.action, step.where and str(step.where)


@pytest.mark.parametrize(
    ("request_", "action", "where"),
    [
        ("delete cam01 from train", "remove_samples", f"{CAM01}, in the train split"),
        ("remove boats from train", "remove_labels", "boat boxes in images in the train split"),
        ("remove hard from cam01", "untag", CAM01),
        ("strip the boats off cam01", "remove_labels", f"boat boxes in {CAM01}"),
        ("cam01 should be test only", "tag", CAM01),
        ("tag the duplicates as spare", "tag", "images that are duplicates"),
        ("trucks are really cars, rename them", "standardize_labels", None),
        ("frames without labels: delete", "remove_samples", "images with no boxes"),
    ],
)
def test_a_plain_verb_gets_its_object(request_, action, where):
    assert last_step_for(request_) == (action, where)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "action", "where"),
    [
        ("tag cam01 as x and export", "export", CAM01),
        ("score cam01 then export as yolo", "export", CAM01),
        ("tag cam01 as x and export everything", "export", None),
        ("delete cam01 and export as coco", "export", None),
        ("move cam01 to val and export as coco", "export", None),
        ("augment train x3 and export as yolo", "export", None),
        ("find red boats and export as yolo", "export", "images that were found"),
        ("flip the duplicates", "transform", "images that are duplicates"),
        ("export the duplicates", "export", "images that are duplicates"),
        ("export train as yolo and val as coco", "export", "images in the val split"),
        ("remove duplicates from train", "remove_duplicates", "images in the train split"),
    ],
)
def test_a_step_gets_its_object(request_, action, where):
    assert last_step_for(request_) == (action, where)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "question"),
    [
        ("remove cam01 from train", "only leave that split"),
        ("take cam01 off the test set", "only leave that split"),
        ("tag cam01 as x and cam02 as y and export", "or on all images"),
        ("drop the hard ones from val", "only leave that split"),
        ("dedupe cam01 then split 80/10/10", "or on all images"),
        ("remove boats from cam01 and export", "or on all images"),
        ("find duplicates and flip them", "what find_duplicates finds"),
        ("find label issues and export them", "what find_label_issues finds"),
        ("remove boats and rename car to auto in acme", "Are both changes"),
    ],
)
def test_two_readings_are_asked_about(request_, question):
    with pytest.raises(UnfitError, match=question):
        last_step_for(request_)


@pytest.mark.slow
def test_an_export_without_duplicates_finds_them_first(name, tmp_path):
    Image.fromarray(data.coffee()).save(tmp_path / "coffee.jpg")
    Image.fromarray(data.chelsea()).save(tmp_path / "cat.jpg")
    shutil.copy(tmp_path / "cat.jpg", tmp_path / "cat_again.jpg")
    box = {"label": "thing", "bounding_box": [0.1, 0.1, 0.5, 0.5]}
    dataset = fo.Dataset(name)
    dataset.add_samples(
        fo.Sample(str(path), ground_truth=fo.Detections(detections=[fo.Detection(**box)]))
        for path in sorted(tmp_path.glob("*.jpg"))
    )

    talk = agv.run(f"export without duplicates as yolo to {tmp_path}/out", dataset)
    assert "2 images" in talk.pending.sentence
    assert not dataset.has_field("duplicate_of")

    talk.approve()
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == 2
    assert len(dataset) == 3
