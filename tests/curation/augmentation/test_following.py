"""Copies follow their sources, in the dataset after `augment` and for readers without it."""

import json

import fiftyone as fo
import numpy as np
import pytest
from bson import ObjectId

import agenticvision as agv
from agenticvision.curation.augmentation.following import Staleness, stale_copies, with_fresh_labels
from agenticvision.storage.database import sample_collection
from agenticvision.storage.samples import read_samples
from support.toy_sets import box, boxes_fit, toy_set

pytestmark = pytest.mark.slow

FIELD = "ground_truth"
BENT = "ElasticTransform(alpha=60, sigma=12)"


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [("train", "red", "green", "blue")] * 3)


def copies_in(dataset):
    return dataset.exists("augmented_from")


def copy_of(dataset, source):
    return dataset.match({"augmented_from": source.id}).first()


def names_of(sample):
    sample.reload()
    return [each.label for each in sample.ground_truth.detections]


def staleness_in(samples):
    return {str(key): value for key, value in stale_copies(samples, FIELD).items()}


def as_read(dataset, copy):
    """The copy's boxes, as a step that only reads gets them."""
    stored = read_samples(dataset, [ObjectId(copy.id)], [FIELD])
    (fresh,) = with_fresh_labels(dataset, stored, FIELD, stale_copies(dataset, FIELD))
    return [(each["label"], each["bounding_box"]) for each in fresh[FIELD]["detections"]]


def as_in_release(dataset):
    """Leaves in each copy only what 0.1.0 recorded."""
    added = {f"augmentation.{key}": "" for key in ("number", "sources", "placement")}
    sample_collection(dataset).update_many({}, {"$unset": added})


@pytest.mark.parametrize("operations", [None, ["Affine(rotate=(-9, 9))"], ["Mosaic"], [BENT]])
def test_a_box_drawn_later_lands_where_it_would_have(toys, operations):
    complete = toys.values(FIELD)
    report = agv.augment(toys, operations, copies=1)
    wanted = [as_read(toys, copy) for copy in copies_in(toys)]
    files = copies_in(toys).values("filepath")
    agv.checkout(toys, report.saved_version)

    toys.set_values(FIELD, [fo.Detections(detections=[box("wrong")]) for _ in complete])
    agv.augment(toys, operations, copies=1)
    toys.exists("augmented_from", False).set_values(FIELD, complete)
    assert set(staleness_in(toys).values()) == {Staleness.RELABELLED}
    read = [as_read(toys, copy) for copy in copies_in(toys)]

    report = agv.augment(toys, copies=0)
    assert (report.mended.relabelled, report.mended.overruled, report.processed) == (3, [], 0)
    assert not staleness_in(toys) and agv.augment(toys, copies=0).saved_version is None
    assert read == [as_read(toys, copy) for copy in copies_in(toys)]
    assert all(map(boxes_fit, copies_in(toys)))
    if operations:  # The default framing depends on the labels.
        assert copies_in(toys).values("filepath") == files and read == wanted


def test_edits_on_a_copy_stay_unless_the_source_says_otherwise(toys):
    agv.augment(toys, ["HorizontalFlip"])
    source = toys.first()
    copy = copy_of(toys, source)
    red, green, _ = copy.ground_truth.detections
    red.bounding_box = [0.1, 0.1, 0.2, 0.2]
    green.label = "lime"
    copy.ground_truth.detections = [red, green, box("drawn", 0.7, 0.7, 0.1, 0.1)]
    copy.save()
    assert not staleness_in(toys)

    source.ground_truth.detections[0].label = "pink"
    source.ground_truth.detections[2].label = "navy"
    source.save()
    assert not agv.augment(toys, copies=0).mended.overruled
    assert names_of(copy) == ["pink", "lime", "drawn"]
    assert copy.ground_truth.detections[0].bounding_box == [0.1, 0.1, 0.2, 0.2]

    source.ground_truth.detections[1].label = "olive"
    source.ground_truth.detections.append(box("drawn", 0.2, 0.7, 0.1, 0.1))
    source.save()
    report = agv.augment(toys, copies=0)
    assert names_of(copy) == ["pink", "olive", "drawn"]
    assert report.mended.overruled == [copy.id] and "gave way" in str(report)
    agv.checkout(toys, report.saved_version)
    assert names_of(copy) == ["pink", "lime", "drawn"]


def test_a_rename_of_all_leaves_nothing_stale_and_hides_no_later_edit(toys):
    agv.augment(toys, ["CutMix"])
    toys.map_labels(FIELD, {"red": "pink"}).save()
    assert not staleness_in(toys)

    toys.exists("augmented_from", False).map_labels(FIELD, {"pink": "rose"}).save()
    agv.augment(toys, copies=0)
    assert toys.distinct(f"{FIELD}.detections.label") == ["blue", "green", "rose"]


def test_copies_of_what_is_no_training_data_are_removed(toys):
    agv.augment(toys, ["HorizontalFlip"])
    deleted, held_out, cleared = toys.limit(3)
    copies = [copy_of(toys, source).id for source in (deleted, held_out, cleared)]
    toys.delete_samples(deleted)
    held_out.tags = ["validation"]
    held_out.save()
    cleared.ground_truth = None
    cleared.save()

    reasons = [Staleness.ORPHANED, Staleness.HELD_OUT, Staleness.UNLABELLED]
    assert staleness_in(toys) == dict(zip(copies, reasons, strict=True))
    report = agv.augment(toys, copies=0)
    assert report.mended.removed == dict.fromkeys(reasons, 1) and not len(copies_in(toys))


def test_an_export_has_no_stale_labels_although_nobody_mended_them(toys, tmp_path):
    agv.augment(toys, ["HorizontalFlip"])
    toys.limit(1).map_labels(FIELD, {"green": "lime"}).save()
    toys.delete_samples(toys.skip(1).first())
    agv.export(toys, tmp_path / "out")

    (content,) = (json.loads(path.read_text()) for path in (tmp_path / "out").rglob("*train*.json"))
    names = {category["id"]: category["name"] for category in content["categories"]}
    exported = [names[annotation["category_id"]] for annotation in content["annotations"]]
    assert (len(content["images"]), exported.count("lime"), exported.count("green")) == (4, 2, 2)


def test_a_mix_is_made_anew_without_an_image_that_is_now_held_out(toys):
    agv.augment(toys, ["Mosaic"])
    toys.limit(1).tag_samples("test")
    report = agv.augment(toys, copies=0)

    assert len(copies_in(toys)) == 2 and report.mended.remade >= 1
    assert toys.first().id not in copies_in(toys).values("augmentation.sources.id", unwind=True)


def test_a_view_that_hides_labels_gets_no_unfiltered_fresh_ones(toys):
    agv.augment(toys, ["HorizontalFlip"])
    toys.limit(1).map_labels(FIELD, {"green": "lime"}).save()
    reds = toys.filter_labels(FIELD, fo.ViewField("label") == "red")
    assert list(staleness_in(reds).values()) == [Staleness.OUTDATED]
    assert len(agv.transform(toys, ["Blur"]).skipped) == 1
    fo.delete_datasets(f"{toys.name}-*")


def test_a_models_predictions_on_a_copy_are_its_own(toys):
    agv.augment(toys, ["HorizontalFlip"])
    toys.set_values("found", [fo.Detections(detections=[box(str(n))]) for n in range(len(toys))])
    toys.evaluate_detections("found", eval_key="trial")
    toys.limit(1).map_labels(FIELD, {"green": "lime"}).save()

    report = agv.augment(toys, copies=0)
    assert (report.mended.relabelled, report.mended.overruled, report.skipped) == (1, [], [])
    assert toys.values("found.detections.label", unwind=True) == list("012345")


def test_copies_of_the_release_follow_too(toys):
    agv.augment(toys, ["Affine(rotate=(-9, 9))"], copies=2)
    agv.augment(toys.limit(2), ["CopyPaste(anywhere=True)"])
    as_in_release(toys)
    assert list(staleness_in(toys).values()) == [Staleness.OUTDATED] * 2

    source = toys.first()
    before = [as_read(toys, copy) for copy in copies_in(toys).limit(2)]
    source.ground_truth.detections[0].label = "pink"
    source.save()
    report = agv.augment(toys, copies=0)

    assert (report.mended.relabelled, report.mended.remade) == (2, 2) and not staleness_in(toys)
    for old, copy in zip(before, copies_in(toys).limit(2), strict=True):
        assert names_of(copy) == ["pink", "green", "blue"]
        assert np.allclose([place for _, place in as_read(toys, copy)], [place for _, place in old])
