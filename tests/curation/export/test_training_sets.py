"""What an export holds, what it keeps out, and what it says of itself."""

import json
from pathlib import Path

import fiftyone as fo
import pytest
import yaml
from fiftyone import ViewField as F
from hypothesis import given
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.export.card import _as_text
from agenticvision.storage.splits import split_of
from agenticvision.storage.targets import has_size
from support.toy_sets import box, toy_set


@pytest.fixture
def toys(name, tmp_path):
    contents = [("train", "red", "blue"), ("train", "red"), ("val", "red", "blue"), ("train",)]
    return toy_set(name, tmp_path / "in", contents)


def sample_of(dataset, number):
    return dataset.skip(number).first()


def change(dataset, number, **values):
    sample = sample_of(dataset, number)
    sample.update_fields(values)
    sample.save()
    return sample


def add_boxes(dataset, number, *boxes):
    sample = sample_of(dataset, number)
    sample.ground_truth.detections += boxes
    sample.save()


def yolo_labels(folder):
    """The classes in each image's file, or None if the image has no file."""
    names = yaml.safe_load((folder / "data.yaml").read_text())["names"]
    labels = {}
    for image in sorted(folder.glob("images/*/*")):
        path = folder / "labels" / image.parent.name / f"{image.stem}.txt"
        lines = path.read_text().splitlines() if path.exists() else None
        labels[image.stem] = lines and sorted(names[int(line.split()[0])] for line in lines)
    return labels


def coco_of(folder, split="train"):
    return json.loads((folder / "annotations" / f"instances_{split}.json").read_text())


def test_an_image_that_nobody_labelled_is_not_background(toys, tmp_path):
    change(toys, 1, ground_truth=None)
    report = agv.export(toys, tmp_path / "out", "yolo")
    assert yolo_labels(tmp_path / "out") == {"0": ["blue", "red"], "2": ["blue", "red"], "3": []}
    assert report.left_out == {"unlabelled": 1}
    assert "1 unlabelled image" in str(report)

    agv.export(toys, tmp_path / "all", "yolo", include=["unlabelled"])
    assert yolo_labels(tmp_path / "all")["1"] is None


def test_a_view_with_no_labelled_image_is_refused_unless_only_images_are_wanted(toys, tmp_path):
    view = toys.select(change(toys, 1, ground_truth=None).id)
    with pytest.raises(agv.InvalidInputError, match="include="):
        agv.export(view, tmp_path / "out")
    assert agv.export(view, tmp_path / "out", "unlabelled").processed == 1


@pytest.fixture
def with_regions(toys):
    regions = [box("DontCare"), box("red", iscrowd=1)]
    no_size = [
        box("red", 0.5, 0.5, 0, 0.2),
        box("red", 0.5, 0.5, 0.004, 0.2),
        box("red", 2, 2, 1, 1),
    ]
    add_boxes(toys, 3, *regions, *no_size)
    return toys


@pytest.mark.parametrize("format", ["yolo", "voc", "csv"])
@pytest.mark.slow
def test_regions_and_boxes_of_no_size_are_no_targets(with_regions, tmp_path, format):
    report = agv.export(with_regions, tmp_path / "out", format)
    assert report.boxes == 5
    assert "Left out 2 boxes marking a crowd" in str(report)
    assert "Left out 3 boxes under a pixel" in str(report)

    texts = [path for path in (tmp_path / "out").rglob("*.*") if path.suffix != ".png"]
    assert not any("DontCare" in path.read_text() for path in texts)


def test_formats_that_can_mark_a_region_do_so(with_regions, tmp_path):
    agv.export(with_regions, tmp_path / "coco")
    content = coco_of(tmp_path / "coco")
    assert [entry["iscrowd"] for entry in content["annotations"]] == [0, 0, 0, 1]
    assert [category["name"] for category in content["categories"]] == ["blue", "red"]

    agv.export(with_regions, tmp_path / "kitti", "kitti")
    lines = (tmp_path / "kitti" / "train" / "labels" / "3.txt").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["DontCare", "DontCare"]


def test_every_box_can_be_asked_for(with_regions, tmp_path):
    assert agv.export(with_regions, tmp_path / "out", "yolo", targets_only=False).boxes == 10


def test_patches_give_only_their_own_boxes_with_their_outlines(toys, tmp_path):
    blue = sample_of(toys, 0).ground_truth.detections[1]
    outline = fo.Polyline(points=[[(0, 0), (0.5, 0), (0, 0.5)]], box_id=blue.id)
    change(toys, 0, ground_truth_polygons=fo.Polylines(polylines=[outline]))

    patches = toys.to_patches("ground_truth").match(F("ground_truth.label") == "blue")
    assert agv.export(patches, tmp_path / "out").boxes == 2
    (annotation,) = coco_of(tmp_path / "out")["annotations"]
    assert annotation["segmentation"] == [[0, 0, 48, 0, 0, 48]]


@pytest.mark.slow
def test_patches_of_another_field_or_of_an_evaluation(toys, tmp_path):
    change(toys, 3, guesses=fo.Detections(detections=[box("green", confidence=0.9)]))
    agv.export(toys.to_patches("guesses"), tmp_path / "guesses", "yolo")
    assert yolo_labels(tmp_path / "guesses") == {"3": ["green"]}

    toys.evaluate_detections("guesses", eval_key="run")
    missed = toys.to_evaluation_patches("run").match(F("type") == "fn").limit(1)
    assert agv.export(missed, tmp_path / "missed").boxes == 1


def test_classes_chooses_and_orders_them(toys, tmp_path):
    agv.export(toys, tmp_path / "blue", "yolo", classes=["blue"])
    assert yolo_labels(tmp_path / "blue") == {"0": ["blue"], "1": [], "2": ["blue"], "3": []}

    agv.export(toys, tmp_path / "both", "yolo", classes=["red", "blue"])
    assert yaml.safe_load((tmp_path / "both/data.yaml").read_text())["names"] == {
        0: "red",
        1: "blue",
    }
    with pytest.raises(agv.NotFoundError, match="blue"):
        agv.export(toys, tmp_path / "typo", classes=["bleu"])


def test_other_spellings_of_a_split_count(toys, tmp_path):
    change(toys, 2, tags=["validation"])
    change(toys, 1, tags=["Testing"])
    assert agv.export(toys, tmp_path / "out").splits == {"train": 2, "test": 1, "val": 1}
    assert agv.describe(toys).splits == {"train": 2, "val": 1, "test": 1}
    assert split_of(["train", "valid"]) == "val"


def test_frames_between_two_splits_stay_out(toys, tmp_path):
    change(toys, 1, tags=["split_gap"])
    report = agv.export(toys, tmp_path / "out")
    assert (report.splits, report.left_out) == ({"train": 2, "val": 1}, {"split_gap": 1})


@pytest.mark.slow
def test_it_says_what_is_still_wrong(toys, tmp_path):
    change(toys, 1, filepath=sample_of(toys, 2).filepath, tags=["test"])
    version = agv.commit(toys, "With a leak").number

    report = agv.export(toys, tmp_path / "out", version=version)
    counts = {problem.kind: len(problem.view) for problem in report.problems}
    assert counts == {"leaks": 2, "class_missing_from_split": 2}
    assert "The test split has no blue" in str(report)
    assert "The test split has no blue" in Path(report.card).read_text()


@pytest.mark.slow
def test_the_card_tells_the_version_sources_steps_and_counts(toys, tmp_path):
    change(toys, 0, batch="north|pier", licence="CC-BY-4.0")
    add_boxes(toys, 3, box("red", tags=["model-labelled"]))
    agv.standardize_labels(toys, {"blue": "navy"})
    undone = agv.score_quality(toys)
    agv.checkout(toys, undone.saved_version)

    report = agv.export(toys, tmp_path / "out")
    card = Path(report.card).read_text()
    for line in [
        f"- Version: {report.version}, the whole dataset",
        "- Model-labelled: 1 of 6 labels (16.7%)",
        "| samples | 3 | 1 | 4 |",
        "| red | 3 | 1 | 4 |",
        "| north\\|pier | not stated | CC-BY-4.0 | 1 |",
        "| standardize_labels | 2 | done |",
    ]:
        assert line in card
    assert "score_quality" not in card
    assert str(tmp_path) not in card

    toys.clear()
    agv.export(toys, tmp_path / "again", version=report.version)
    assert coco_of(tmp_path / "again") == coco_of(tmp_path / "out")


@given(st.text())
def test_a_name_stays_text_in_the_card(name):
    from markdown_it import MarkdownIt

    words = " ".join(name.replace("\0", "").split())
    (paragraph,) = MarkdownIt().parseInline(f"a {_as_text(words)} z")
    assert {token.type for token in paragraph.children} == {"text"}


@given(st.lists(st.floats(-2, 2) | st.just(float("nan")), min_size=4, max_size=4))
def test_a_box_that_has_a_size_covers_some_of_the_image(values):
    left, top, width, height = values
    if has_size({"bounding_box": values}):
        assert min(left + width, 1) > max(left, 0) and min(top + height, 1) > max(top, 0)
