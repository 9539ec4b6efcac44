import json
from collections import Counter
from statistics import median

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.augmentation.copying import SampleCopier
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.roles import store_roles
from agenticvision.vision.images import load_image
from support.meanwhile import once_after
from support.photos import save
from support.toy_sets import BAR, box, boxes_fit, disc_mask, road_frame, toy_set

MIXED = [("train", "red", "green")] * 3 + [("val", "blue")] * 2 + [("test", "blue"), (None, "blue")]


@pytest.fixture
def toys(name, tmp_path):
    yield toy_set(name, tmp_path, MIXED)
    fo.delete_datasets(f"{name}-*")


@pytest.mark.slow
def test_transform_makes_a_new_dataset_and_leaves_the_old(toys):
    agv.score_quality(toys)
    toys.set_values("quality_flag", [True] * len(toys))
    before = agv.commit(toys, "before")
    report = agv.transform(toys, [{"name": "resize", "params": {"width": 128, "height": 64}}])
    made = report.dataset
    assert made.persistent and len(made) == report.processed == len(toys)
    assert load_image(made.first().filepath).pixels.shape == (64, 128, 3)
    assert made.values("tags") == toys.values("tags")
    assert made.values("transformed_from") == toys.values("id")
    fields = made.get_field_schema().keys() - fo.Dataset().get_field_schema().keys()
    assert fields - {"agv_state", "augmentation", "transformed_from"} == {
        "ground_truth",
        "ground_truth_state",
        "quality_flag",
    }
    path = "ground_truth.detections.bounding_box"
    assert np.allclose(made.values(path, unwind=True), toys.values(path, unwind=True), atol=1e-3)
    assert made.first().augmentation["operations"][0]["name"] == "Resize"
    assert not agv.diff(toys, before.number).changed


@pytest.mark.slow
def test_transform_goes_on_where_it_stopped(toys):
    made = agv.transform(toys, "HorizontalFlip").dataset
    made.delete_samples(made.last())
    again = agv.transform(toys, "HorizontalFlip")
    assert (again.dataset.name, again.processed) == (made.name, 1)
    assert agv.transform(toys, "VerticalFlip").dataset.name == f"{made.name}-2"
    with pytest.raises(agv.AgenticVisionError, match="nothing is overwritten"):
        agv.transform(toys, "VerticalFlip", name=toys.name)


def test_every_kind_of_label_follows(toys):
    sample = toys.first()
    mask = np.tri(24, dtype=bool)
    sample.ground_truth = fo.Detections(detections=[box("red", 0, 0.25, 0.25, 0.25, mask=mask)])
    link = {"label": "red", "box_id": sample.ground_truth.detections[0].id}
    outline = fo.Polyline(points=[[(0, 0.25), (0.25, 0.5), (0, 0.5)]], closed=True, **link)
    lane = fo.Polyline(label="lane", points=[[(0.1, 0.9), (0.4, 0.6)]])
    sample["ground_truth_polygons"] = fo.Polylines(polylines=[outline, lane])
    joints = fo.Keypoint(points=[(0.1, 0.4), (float("nan"),) * 2], **link)
    sample["ground_truth_keypoints"] = fo.Keypoints(keypoints=[joints])
    sample["water"] = fo.Segmentation(mask=np.tri(48, dtype=np.uint8))
    sample["weather"] = fo.Classification(label="fair")
    sample.save()
    made = agv.transform(toys.limit(1), ["HorizontalFlip"]).dataset.first()
    (flipped,) = made.ground_truth.detections
    assert flipped.bounding_box == pytest.approx([0.75, 0.25, 0.25, 0.25], abs=1e-4)
    assert np.array_equal(flipped.mask, mask[:, ::-1])
    outline, lane = made.ground_truth_polygons.polylines
    assert np.allclose(outline.points, [[(1, 0.25), (0.75, 0.5), (1, 0.5)]], atol=1e-4)
    assert np.allclose(lane.points, [[(0.9, 0.9), (0.6, 0.6)]], atol=1e-4)
    (joints,) = made.ground_truth_keypoints.keypoints
    assert np.allclose(joints.points, [(0.9, 0.4), (np.nan,) * 2], atol=1e-4, equal_nan=True)
    assert outline.box_id == joints.box_id == flipped.id != link["box_id"]
    assert made.water.mask[0, -1] == 1 and made.water.mask[0, 0] == 0
    assert made.weather.label == "fair"


@pytest.mark.parametrize(
    "operation", ["CutMix", "Mosaic", "CopyPaste(anywhere=True)", "MixUp(weight=0.1)"]
)
@pytest.mark.slow
def test_splits_are_never_mixed_and_held_out_ones_left_alone(toys, operation):
    report = agv.augment(toys, [operation], copies=2)
    added = toys.exists("augmented_from")
    assert report.processed == len(added) == 8
    assert added.count_sample_tags() == {"train": 6}
    assert added.match_tags("train").distinct("ground_truth.detections.label") == ["green", "red"]
    assert operation.startswith("MixUp") or all(map(boxes_fit, added))


@pytest.mark.slow
def test_checkout_removes_what_was_added_and_a_seed_brings_it_back(toys):
    def files(**arguments):
        report = agv.augment(toys, ["Affine(rotate=(-30, 30))"], **arguments)
        made = toys.exists("augmented_from").values("filepath")
        assert agv.augment(toys, ["Affine(rotate=(-30, 30))"], **arguments).processed == 0
        agv.checkout(toys, report.saved_version)
        assert len(toys) == len(MIXED)
        return made

    assert files(seed=1) == files(seed=1) != files(seed=2)


@pytest.mark.slow
def test_balancing_reaches_half_the_median(name, tmp_path):
    crowded = [("train", "red", "red", "green", "green")] * 14
    dataset = toy_set(name, tmp_path, [*crowded, ("train", "blue", "red", "green")])
    report = agv.augment(dataset, balance=True)
    counts = dataset.count_values("ground_truth.detections.label")
    assert counts == report.after and not report.short
    assert median(counts.values()) / 2 <= counts["blue"] < median(counts.values())
    assert all(map(boxes_fit, dataset))
    assert agv.augment(dataset, balance=True).processed == 0


def test_balancing_says_where_the_data_does_not_allow_it(name, tmp_path):
    contents = [("train", *["red"] * 4)] * 20 + [("train", "green"), ("val", "blue")]
    report = agv.augment(toy_set(name, tmp_path, contents), balance=True)
    assert report.after["green"] == 21
    assert "too few images" in report.short["green"] and "validation" in report.short["blue"]
    assert "Under half the median" in str(report)


def test_left_to_itself_it_makes_the_weather_that_is_lacking(dataset):
    report = agv.augment(dataset)
    assert +Counter(report.added) == {"rain": 1, "night": 1}  # One of the photos is hazy.
    night = dataset.match({"augmentation.operations.name": "Night"}).first()
    before = load_image(dataset[night.augmented_from].filepath).pixels
    assert load_image(night.filepath).pixels.mean() < 0.6 * before.mean()
    assert night.severity_low_light is None


@pytest.mark.slow
def test_it_does_not_rain_indoors(dataset):
    dataset.set_values("ground_truth", [fo.Detections(detections=[box("Bed")]) for _ in dataset])
    assert +Counter(agv.augment(dataset).added) == {"night": 1}


def test_an_unreadable_image_costs_only_itself(toys, tmp_path):
    (tmp_path / "0.png").write_text("not a picture")
    report = agv.augment(toys, ["Mosaic"])
    assert report.processed == 3 and len(report.skipped) == 1


def test_errors_come_before_anything_is_written(toys):
    before = fo.list_datasets()
    for call, message in [
        (lambda: agv.transform(toys, ["Blur", "Rezise"]), "did you mean Resize"),
        (lambda: agv.transform(toys, "RandomCrop(height=500, width=9)"), "RandomCrop failed"),
        (lambda: agv.augment(toys, "CopyPaste(classes=['gren'])"), "did you mean green"),
        (lambda: agv.augment(toys, copys=2), "did you mean copies"),
        (lambda: agv.augment(toys, balance=True, field="groundtruth"), "did you mean ground_truth"),
        (lambda: agv.augment(toys.match_tags("val")), "leaves alone"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=message):
            call()
    assert fo.list_datasets() == before and not agv.versions(toys)


@pytest.mark.slow
def test_a_copy_has_the_users_own_fields_and_no_marks_of_an_evaluation(toys):
    toys.add_sample_field("is_night", fo.BooleanField, description="Taken after dusk")
    toys.set_values("is_night", [True] * len(toys))
    toys.set_values("eval_weight", [0.5] * len(toys))
    toys.set_field("ground_truth.detections.eval_note", "mine", _allow_missing=True).save()
    toys.clone_sample_field("ground_truth", "found")
    toys.evaluate_detections("found", eval_key="trial")

    agv.augment(toys.limit(1), ["HorizontalFlip"])
    copy = toys.last()
    assert (copy.is_night, copy.eval_weight, copy.trial_tp) == (True, 0.5, None)
    stored_box = copy.ground_truth.detections[0].to_dict()
    assert stored_box["eval_note"] == "mine" and not {"trial", "trial_id"} & stored_box.keys()


def test_a_models_labels_keep_their_role_in_a_transformed_dataset(toys):
    toys.clone_sample_field("ground_truth", "found")
    store_roles(toys, {"found": Role.PREDICTIONS})
    made = agv.transform(toys.limit(1), "HorizontalFlip").dataset
    assert role_of(made.get_field("found")) is Role.PREDICTIONS
    assert made.count("found.detections") == 2
    assert [(run.step, run.status, run.processed) for run in agv.runs(made)] == [
        ("transform", "done", 1)
    ]


@pytest.mark.parametrize("step", [agv.augment, agv.transform])
def test_a_box_that_is_drawn_meanwhile_stays(toys, monkeypatch, step):
    def draw():
        sample = toys.first()
        sample.ground_truth.detections.append(box("by hand"))
        sample.save()

    once_after(monkeypatch, SampleCopier, "make", draw)
    step(toys.limit(1), ["HorizontalFlip"])
    assert toys.values("ground_truth.detections.label")[0] == ["red", "green", "by hand"]


def test_adding_nothing_saves_no_version(toys):
    agv.augment(toys, ["HorizontalFlip"])
    assert agv.augment(toys, ["HorizontalFlip"]).saved_version is None
    assert (len(agv.versions(toys)), len(agv.runs(toys))) == (1, 1)


@pytest.mark.slow
def test_only_labelled_images_are_copied_and_only_targets_counted(name, tmp_path):
    dataset = toy_set(name, tmp_path, [("train", "red")] * 2 + [("validation", "red")])
    first, second, _ = dataset
    first.ground_truth.detections += [
        box("DontCare"),
        box("crowd", iscrowd=1),
        box("speck", 0.5, 0.5, 0, 0),
    ]
    first.save()
    second.ground_truth = None
    second.save()

    report = agv.augment(dataset, copies=1, balance=True)
    assert dataset.distinct("augmented_from") == [first.id]
    assert (report.after, report.left_out, report.short) == ({"red": 2}, {"unlabelled": 1}, {})
    assert agv.augment(dataset, copies=1, include=["unlabelled"]).processed == 1


@pytest.mark.slow
@pytest.mark.parametrize("has_outlines", [True, False])
def test_balancing_pastes_only_outlined_objects_of_the_same_camera(name, tmp_path, has_outlines):
    dataset = fo.Dataset(name, persistent=True)
    for number in range(8):
        cars = [(20 + 24 * column, 95) for column in range(6)]
        riders = [(40 + 30 * number, 55)] if number < 2 else []
        pixels, discs = road_frame({"red": cars, "blue": riders})
        masks = {"mask": disc_mask()} if has_outlines else {}
        truth = fo.Detections(detections=[box(label, *place, **masks) for label, place in discs])
        path = save(tmp_path / f"road_frame{number}.png", pixels)
        dataset.add_sample(fo.Sample(filepath=str(path), ground_truth=truth, tags=["train"]))

    report = agv.augment(dataset, balance=True)
    assert bool(report.pasted) == has_outlines and not report.short
    assert ("pasted nothing" in str(report)) != has_outlines
    for copy in dataset.exists("augmented_from"):
        assert boxes_fit(copy) and not load_image(copy.filepath).pixels[:BAR].any()

    # The label of a pasted object follows the frame that it was cut from.
    dataset.limit(2).map_labels("ground_truth", {"blue": "rider"}).save()
    agv.augment(dataset, copies=0)
    assert dataset.count_values("ground_truth.detections.label")["rider"] == report.after["blue"]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_a_flip_swaps_the_keypoints_that_a_delivery_names(name, tmp_path, format):
    save(tmp_path / "a.png", np.full((100, 100, 3), 90, np.uint8))
    if format == "coco":
        points = [50, 20, 2, 60, 30, 2, 30, 40, 2]
        content = {
            "images": [{"id": 1, "file_name": "a.png"}],
            "categories": [{"id": 1, "name": "car", "keypoints": ["roof", "lamp_l", "lamp_r"]}],
            "annotations": [
                {"image_id": 1, "category_id": 1, "bbox": [10, 10, 80, 80], "keypoints": points}
            ],
        }
        (tmp_path / "labels.json").write_text(json.dumps(content))
    else:
        (tmp_path / "data.yaml").write_text("names: [car]\nkpt_shape: [3, 2]\nflip_idx: [0, 2, 1]")
        (tmp_path / "a.txt").write_text("0 .5 .5 .8 .8 .5 .2 .6 .3 .3 .4")

    dataset = agv.ingest(tmp_path, dataset=name).dataset
    agv.augment(dataset, ["HorizontalFlip"])
    (flipped,) = dataset.last().ground_truth_keypoints.keypoints
    assert np.allclose(flipped.points, [(0.5, 0.2), (0.7, 0.4), (0.4, 0.3)], atol=1e-4)


@pytest.mark.slow
def test_a_flip_swaps_cocos_keypoints_and_no_default_flips_unknown_ones(toys):
    points = [(0.1 + index / 50, 0.5) for index in range(17)]
    person, other = toys.limit(2)
    person["pose"] = fo.Keypoints(keypoints=[fo.Keypoint(points=points, visible=[*range(17)])])
    other["pose"] = fo.Keypoints(keypoints=[fo.Keypoint(points=points[:4])])
    person.save()
    other.save()

    report = agv.transform(toys.limit(2), ["HorizontalFlip"])
    (flipped,) = report.dataset.first().pose.keypoints
    assert flipped.visible[:5] == [0, 2, 1, 4, 3]
    assert flipped.points[1][0] == pytest.approx(1 - points[2][0], abs=1e-4)
    assert "1 mirrored image keep their order" in str(report)

    agv.augment(toys.select(other.id), copies=6)
    for copy in toys.exists("augmented_from"):
        assert not (np.diff(np.array(copy.pose.keypoints[0].points)[:, 0]) < 0).any()
