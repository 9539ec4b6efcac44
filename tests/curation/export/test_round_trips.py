"""What comes in goes out again, in every format that can hold it, and the rest is counted."""

import itertools
import json
import uuid
from pathlib import Path

import fiftyone as fo
import numpy as np
import pytest
import shapely
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import agenticvision as agv
from agenticvision.curation.ontology.skeletons import Skeletons
from agenticvision.storage.shapes import Skeleton
from agenticvision.vision.augmentation.regions import mask_of
from agenticvision.vision.boxes import corners_of
from agenticvision.vision.detection.ultralytics_setup import import_ultralytics
from agenticvision.vision.masks import encode_runs
from support.drawn_sets import ODD_TEXT, POINT_NAMES, beside, objects_of, write_drawn_set

pytestmark = pytest.mark.slow

IMAGES = 6
ATTRIBUTES = ("hull", "moored", "index", "confidence")
HOLDS = {
    "cvat": {"outlines", "shape", "mask", "keypoints", "attributes", "crowds"},
    "coco": {"outlines", "mask", "keypoints", "attributes", "crowds"},
    "voc": {"outlines", "attributes"},
    "voc_devkit": {"outlines", "attributes"},
    "yolo_pose": {"keypoints"},
    "yolo": set(),
    "csv": {"attributes"},
}


class Exports:
    """One delivery, which is exported and read back once in each format."""

    def __init__(self, folder):
        self.folder = folder
        self.prefix = f"test-{uuid.uuid4().hex[:8]}"
        report = agv.ingest(write_drawn_set(folder / "in", seed=0, image_count=IMAGES), self.prefix)
        assert report.skipped == []
        self.source = report.dataset
        self.objects = objects_of(self.source)
        self._reports = {}

    def report(self, format):
        if format not in self._reports:
            dest = self.folder / format
            self._reports[format] = agv.export(self.source, dest, format, segment=False)
        return self._reports[format]

    def path(self, format):
        return Path(self.report(format).path)

    def back(self, format):
        name = f"{self.prefix}-{format}"
        if not fo.dataset_exists(name):
            assert agv.ingest(self.path(format), name).skipped == []
        return fo.load_dataset(name)

    def of_class(self, label):
        return {stem: found for (stem, name), found in self.objects.items() if name == label}


@pytest.fixture(scope="module")
def exports(database, tmp_path_factory):
    exports = Exports(tmp_path_factory.mktemp("round_trips"))
    yield exports
    fo.delete_datasets(f"{exports.prefix}*")


def assert_near(found, expected, within=0.02):
    np.testing.assert_allclose(found, expected, rtol=0, atol=within)


@pytest.mark.parametrize("format", HOLDS)
def test_every_object_comes_back_with_what_the_format_holds(exports, format):
    holds = HOLDS[format]
    back = objects_of(exports.back(format))
    assert set(back) == {key for key in exports.objects if "crowds" in holds or key[1] != "crowded"}
    assert exports.back(format).count_sample_tags() == {"train": IMAGES / 2, "val": IMAGES / 2}

    for key, found in back.items():
        source = exports.objects[key]
        assert_near(found["box"], source["box"], within=0.1 if key[1] == "round" else 0.02)
        if "outlines" in holds:
            parts = zip(found.get("outlines", ()), source.get("outlines", ()), strict=True)
            for part, source_part in parts:
                assert_near(part, source_part)
        if "shape" in holds:
            assert found.get("shape") == source.get("shape")
        if "mask" in holds:
            assert np.array_equal(found.get("mask"), source.get("mask"))
        if "keypoints" in holds:
            assert found.get("visible") == source.get("visible")
            assert_near(found.get("keypoints", []), source.get("keypoints", []))
        if "attributes" in holds:
            for name in (*ATTRIBUTES, "occluded", "iscrowd"):
                values = [
                    each["detection"].get_attribute_value(name, None) for each in (found, source)
                ]
                assert values[0] == values[1] or not any(values), (key, name)


@pytest.mark.parametrize("format", ["coco", "cvat"])
def test_keypoints_keep_their_names_and_edges(exports, format):
    skeleton = Skeletons(exports.back(format), "ground_truth_keypoints").of("posed", 3)
    assert skeleton == Skeleton(POINT_NAMES, ((0, 2),))


def test_cvat_keeps_lines_points_and_classes_of_the_image(exports):
    def loose(dataset):
        found = {}
        for sample, kind in itertools.product(dataset, ("polygons", "keypoints", "classes")):
            for label in beside(sample, kind):
                if not label.has_attribute("box_id"):
                    points = np.round(getattr(label, "points", []), 4).tolist()
                    key = (Path(sample.filepath).stem, kind, label.label)
                    found[key] = (points, label.get_attribute_value("lane", None))
        return found

    assert len(loose(exports.source)) == 4 * IMAGES
    assert loose(exports.back("cvat")) == loose(exports.source)
    assert exports.report("cvat").not_held == {}


@pytest.mark.parametrize("format", ["cvat", "coco", "voc"])
def test_a_semantic_mask_comes_back_as_one(exports, format):
    def water_of(dataset):
        areas = {Path(sample.filepath).stem: beside(sample, "semantic") for sample in dataset}
        return {
            stem: (area.label, np.round(area.bounding_box, 4).tolist(), area.mask.tolist())
            for stem, (area,) in areas.items()
        }

    assert water_of(exports.back(format)) == water_of(exports.source)


def test_classes_of_the_image_are_found_beside_the_boxes(exports):
    assert "Wrote ground_truth_classes" in str(exports.report("class_folders"))
    assert f"{IMAGES} classes beyond an image's first" in str(exports.report("class_folders"))

    path = exports.path("fiftyone_classification") / "train" / "labels.json"
    content = json.loads(path.read_text())
    assert [content["classes"][index] for index in content["labels"]["0"]] == ["night", "fog"]


def test_oriented_boxes_keep_their_corners(exports):
    back = objects_of(exports.back("yolo_obb"))
    for stem, source in exports.of_class("turned").items():
        assert_near(back[stem, "turned"]["outlines"], source["outlines"])


def test_segments_cover_the_same_pixels(exports):
    back = objects_of(exports.back("yolo_segments"))
    for key, source in exports.objects.items():
        if "mask" in source or "outlines" in source:
            (outline,) = back[key]["outlines"]
            region = shapely.make_valid(shapely.Polygon(outline.round(2)))
        if "mask" in source:
            rows, columns = (slice(0, side) for side in source["mask"].shape)
            assert np.array_equal(mask_of(region, rows, columns), source["mask"])
        elif "outlines" in source:
            whole = shapely.union_all(list(map(shapely.Polygon, source["outlines"])))
            assert region.symmetric_difference(whole).area < 0.01 * whole.area


def test_kitti_keeps_fractions_and_confidences_and_says_how_it_spells(exports):
    back = objects_of(exports.back("kitti"))
    for stem, source in exports.of_class(ODD_TEXT).items():
        found = back[stem, "=R&D_<_bøat_>"]
        assert_near(found["box"], source["box"])
        assert found["detection"].confidence == source["detection"].confidence
        assert found["detection"].occlusion == 1
    assert "'in parts' as 'in_parts'" in str(exports.report("kitti"))


def test_what_a_format_cannot_hold_is_counted_in_the_report_and_on_the_card(exports):
    loose = {"lines": IMAGES, "points": IMAGES, "image_classes": 2 * IMAGES}
    assert exports.report("coco").not_held == loose
    assert exports.report("voc").not_held == loose | {"keypoints": IMAGES}

    report = exports.report("yolo")
    once = ("rotations", "masks", "keypoints", "confidences", "track_ids")
    expected = loose | dict.fromkeys(once, IMAGES) | {"outlines": 3 * IMAGES}
    assert report.not_held.items() >= expected.items()
    for text in (str(report), Path(report.card).read_text()):
        assert f"the rotation of {IMAGES} boxes" in text
        assert "(hull, moored, occluded)" in text
        assert "export as cvat or fiftyone" in text


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
def test_pycocotools_gives_the_delivered_shapes_full_marks(exports, kind):
    truth = COCO(exports.path("coco") / "annotations" / "instances_train.json")
    image_ids = {Path(image["file_name"]).stem: key for key, image in truth.imgs.items()}
    class_ids = {category["name"]: key for key, category in truth.cats.items()}

    results = []
    for (stem, label), source in exports.objects.items():
        if stem not in image_ids:
            continue
        result = {"image_id": image_ids[stem], "category_id": class_ids[label], "score": 1}
        if kind == "bbox":
            results.append(result | {"bbox": source["box"].tolist()})
        elif kind == "segm":
            results.append(result | {"segmentation": runs_of(source, truth, image_ids[stem])})
        elif "keypoints" in source:
            values = np.c_[np.nan_to_num(source["keypoints"]), source["visible"]]
            results.append(result | {"keypoints": values.ravel().tolist()})

    evaluation = COCOeval(truth, truth.loadRes(results), kind)
    evaluation.params.kpt_oks_sigmas = np.full(len(POINT_NAMES), 0.01)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


def runs_of(source, truth, image_id):
    if "mask" in source:
        return encode_runs(source["mask"].astype(np.uint8))
    outlines = source.get("outlines") or [corners_of(source["box"])]
    polygons = [np.ravel(outline).tolist() for outline in outlines]
    return truth.annToRLE({"image_id": image_id, "segmentation": polygons})


@pytest.mark.parametrize(
    ("format", "task"), [("yolo_segments", "segment"), ("yolo_obb", "obb"), ("yolo_pose", "pose")]
)
def test_ultralytics_takes_every_object(exports, format, task):
    import_ultralytics()
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(exports.path(format) / "data.yaml"))
    loaded = YOLODataset(data["train"], data=data, task=task, augment=False)
    assert sum(len(image["cls"]) for image in loaded.labels) == exports.report(format).boxes / 2
    assert len(loaded[0]["cls"]) == exports.report(format).boxes / IMAGES
    if task == "pose":
        assert (data["kpt_shape"], data["flip_idx"]) == ([3, 3], [0, 2, 1])


def test_torchvision_loads_the_devkit_layout(exports):
    from torchvision.datasets import VOCDetection, VOCSegmentation

    folder = exports.path("voc_devkit")
    assert len(VOCDetection(folder, image_set="trainval")) == IMAGES

    _, target = VOCDetection(folder, image_set="val")[0]
    stem = Path(target["annotation"]["filename"]).stem
    names = [each["name"] for each in target["annotation"]["object"]]
    corners = target["annotation"]["object"][names.index(ODD_TEXT)]["bndbox"]
    left, top, width, height = exports.objects[stem, ODD_TEXT]["box"]
    assert_near(list(map(float, corners.values())), [left + 1, top + 1, left + width, top + height])

    base = folder / "VOCdevkit" / "VOC2012"
    legend = [line.split(":")[0] for line in (base / "labelmap.txt").read_text().splitlines()[1:]]
    _, class_map = VOCSegmentation(folder, image_set="val")[0]
    object_map = Image.open(base / "SegmentationObject" / f"{stem}.png")
    mask = exports.objects[stem, "masked"]["mask"]
    assert np.array_equal(np.asarray(class_map) == legend.index("masked"), mask)
    assert np.array_equal(np.asarray(object_map) == names.index("masked") + 1, mask)


@pytest.mark.parametrize(
    ("format", "dataset_type"),
    [("voc", "VOCDetectionDataset"), ("kitti", "KITTIDetectionDataset"), ("bdd", "BDDDataset")],
)
def test_fiftyone_imports_every_box(exports, format, dataset_type):
    dataset = imported(exports, exports.path(format) / "train", dataset_type)
    (field,) = dataset.get_field_schema(embedded_doc_type=fo.Detections)
    assert dataset.count(f"{field}.detections") == exports.report(format).boxes / 2


def test_fiftyone_imports_cvat_and_a_task_declares_what_it_uses(exports):
    dataset = imported(exports, exports.path("cvat") / "train", "CVATImageDataset")
    assert dataset.distinct("detections.detections.hull") == [ODD_TEXT]
    assert dataset.distinct("classifications.classifications.label") == ["fog", "night"]

    definitions = json.loads((exports.path("cvat") / "cvat_labels.json").read_text())
    labels = {label["name"]: label for label in definitions}
    assert {"wake", "lights", "night", "turned"} <= labels.keys()
    assert [point["name"] for point in labels["posed"]["sublabels"]] == list(POINT_NAMES)
    declared = {each["name"]: each["input_type"] for each in labels[ODD_TEXT]["attributes"]}
    assert declared == {"hull": "select", "track_id": "number", "confidence": "number"}


def imported(exports, folder, dataset_type):
    name = f"{exports.prefix}-{dataset_type}"
    return fo.Dataset.from_dir(str(folder), getattr(fo.types, dataset_type), name=name)
