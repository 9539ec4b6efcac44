import codecs
from pathlib import Path

import fiftyone as fo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.registry import read_labels
from agenticvision.curation.ingest.readers.to_labels import to_labels
from agenticvision.storage.labels import LabelFields
from agenticvision.vision.images import load_image
from support.deliveries import (
    BLANK,
    BOX,
    RELATIVE,
    coco,
    createml,
    cvat,
    kitti,
    labelme,
    only_box,
    table,
    voc,
    write,
    yolo,
)
from support.photos import save, save_turned

each_format = pytest.mark.parametrize(
    "annotate", [coco, voc, yolo, cvat, labelme, createml, kitti, table]
)


def test_a_plain_folder(name, folder):
    report = agv.ingest(folder, name, tags=["night"])
    sample = report.dataset.first()
    assert (report.processed, report.dataset.persistent) == (3, True)
    assert (sample.batch, sample.tags, sample.metadata.width) == ("photos", ["night"], 741)
    assert not report.dataset.has_field("ground_truth")


@pytest.mark.slow
def test_ingesting_twice_adds_nothing(name, folder):
    agv.ingest(folder, name)
    save(folder / "later.png", BLANK)
    report = agv.ingest(str(folder), fo.load_dataset(name))
    assert (report.processed, report.unchanged, len(report.dataset)) == (1, 3, 4)


@each_format
def test_labels_and_splits_are_found(name, root, annotate):
    annotate(root)
    report = agv.ingest(root, name)
    assert only_box(report.dataset) == ("boat", RELATIVE)
    assert (report.dataset.first().tags, report.boxes, report.skipped) == (["train"], 1, [])
    assert "boat" in report.dataset.classes["ground_truth"]


@each_format
@pytest.mark.slow
def test_files_saved_on_windows_read_the_same(name, root, annotate):
    path = annotate(root)
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    path.rename(path.with_suffix(path.suffix.upper()))
    (root / "train/images/a.jpg").rename(root / "train/images/a.JPG")
    assert only_box(agv.ingest(root, name).dataset) == ("boat", RELATIVE)


@pytest.mark.parametrize("annotate", [coco, voc, cvat, labelme, createml, table])
@pytest.mark.slow
def test_windows_paths_inside_annotations(name, root, annotate):
    annotate(root, name="C:\\data\\images\\a.jpg")
    assert only_box(agv.ingest(root, name).dataset) == ("boat", RELATIVE)


@pytest.mark.parametrize("annotate", [coco, voc, cvat, labelme])
@pytest.mark.parametrize(
    ("box", "size"), [(BOX, (100, 50)), ((5, 60, 20, 30), (50, 100))], ids=["upright", "as stored"]
)
@pytest.mark.slow
def test_boxes_stay_on_their_objects_in_rotated_photos(name, root, annotate, box, size):
    save_turned(root / "train/images/a.jpg", BLANK, 6)
    annotate(root, box, size=size)
    dataset = agv.ingest(root, name).dataset
    assert only_box(dataset) == ("boat", RELATIVE)
    assert (dataset.first().metadata.width, dataset.first().metadata.height) == (100, 50)


@each_format
@given(st.integers(0, 49), st.integers(0, 24), st.integers(1, 50), st.integers(1, 25))
def test_any_box_is_read_back(tmp_path_factory, annotate, left, top, width, height):
    root = tmp_path_factory.mktemp("set")
    image = save(root / "train" / "images" / "a.jpg", BLANK)
    annotate(root, (left, top, width, height))
    delivery = Delivery(root)
    read_labels(delivery)
    labels = to_labels(delivery.annotations[image], load_image(image), LabelFields("boxes"), {})
    (found,) = labels["boxes"].detections
    assert found.bounding_box == pytest.approx([left / 100, top / 50, width / 100, height / 50])


@pytest.mark.slow
def test_the_same_name_in_two_splits(name, root):
    save(root / "valid" / "images" / "a.jpg", BLANK)
    coco(root)
    coco(root, (0, 0, 50, 25), file="valid/_annotations.coco.json")
    dataset = agv.ingest(root, name).dataset
    assert only_box(dataset.match_tags("train")) == ("boat", RELATIVE)
    assert only_box(dataset.match_tags("val")) == ("boat", [0, 0, 0.5, 0.5])


@pytest.mark.slow
def test_yolo_polygons_and_darknet_names(name, tmp_path):
    save(tmp_path / "a.png", BLANK)
    write(tmp_path / "a.txt", "0 0.1 0.1 0.4 0.1 0.2 0.5")
    write(tmp_path / "obj.names", " no \n")
    assert only_box(agv.ingest(tmp_path, name).dataset) == ("no", RELATIVE)


def test_numbered_classes_are_kept_and_pointed_out(name, root):
    yolo(root)
    (root / "data.yaml").unlink()
    report = agv.ingest(root, name)
    assert only_box(report.dataset) == ("1", RELATIVE)
    assert "no data.yaml" in report.skipped[0].reason


def test_a_broken_correction_leaves_the_labels_as_they_were(name, root):
    labels = yolo(root)
    agv.ingest(root, name)
    labels.write_text("1 25 15 30 20")
    assert only_box(agv.ingest(root, name).dataset) == ("boat", RELATIVE)


def test_labels_in_another_format_are_pointed_out(name, root):
    yolo(root)
    other = write(root / "cvat.xml", "<annotations/>")
    report = agv.ingest(root, name)
    assert report.ignored == [str(other)]
    assert "cvat.xml" in str(report)


def test_two_folders_of_one_name_are_not_merged_unasked(name, tmp_path):
    first, second = (save(tmp_path / parent / name / "a.png", BLANK).parent for parent in "AB")
    assert agv.ingest(first).dataset.name == agv.ingest(first).dataset.name == name
    with pytest.raises(agv.AgenticVisionError, match="images from another folder"):
        agv.ingest(second)


def test_one_split_of_a_yolo_set_still_finds_its_class_names(name, root):
    yolo(root)
    assert only_box(agv.ingest(root / "train", name).dataset) == ("boat", RELATIVE)


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("train/labels/a.txt", "9 0.5 0.5 0.1 0.1", "line 1: class 9 is not in the class list"),
        ("train/labels/a.txt", "\n0 50 25 10 10", "line 2: coordinates must be shares"),
        ("train/labels/b.txt", "0 0.5 0.5 0.1 0.1", "no image for these labels"),
        ("labels.json", '{"images": [', "not valid JSON"),
        (
            "labels.json",
            '{"images": [], "annotations": [{"bbox": []}]}',
            "categories is missing",
        ),
        ("a.xml", "<annotation><object><name>x</name></object></annotation>", "xmin"),
        ("b.xml", "<annotation/>", "not in the folder"),
        ("empty.png", "", "the file is empty"),
    ],
)
@pytest.mark.slow
def test_what_cannot_be_read_is_reported_and_the_rest_goes_on(name, root, file, text, reason):
    yolo(root)
    write(root / file, text)
    report = agv.ingest(root, name)
    assert len(report.dataset) == 1
    assert [(path, reason in why) for path, why in report.skipped] == [(str(root / file), True)]


@pytest.mark.slow
def test_edits_outlive_a_repeat_and_a_forced_correction_saves_them_first(name, root):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    dataset.set_values("ground_truth.detections.label", [["edited"]])
    assert agv.ingest(root, name).processed == 0
    assert only_box(dataset)[0] == "edited"
    yolo(root, (0, 0, 50, 25))
    report = agv.ingest(root, name, replace_labels=True)
    assert only_box(dataset) == ("boat", [0, 0, 0.5, 0.5])
    agv.checkout(dataset, report.saved_version)
    assert only_box(dataset)[0] == "edited"


def test_a_second_set_of_labels_goes_to_a_field_of_its_own(name, root):
    yolo(root)
    agv.ingest(root, name)
    dataset = agv.ingest(root, name, field="vendor").dataset
    assert only_box(dataset, "vendor") == only_box(dataset)


@pytest.mark.slow
def test_formats_that_browsers_cannot_show_get_a_preview(name, folder):
    save(folder / "scan.tiff", BLANK)
    dataset = agv.ingest(folder, name).dataset
    *others, preview = dataset.values("preview_filepath")
    assert others == [None] * 3
    assert load_image(preview).format == "JPEG"
    assert dataset.app_config.grid_media_field == "preview_filepath"
    agv.restore(dataset, kinds=["noise"])
    shown = dataset.values(dataset.app_config.media_fields[-1])
    assert shown == [None, None, dataset.values("restored_filepath")[2], preview]
    save(folder / "scan.tiff", BLANK + 200)
    agv.score_quality(dataset)
    assert load_image(dataset.last().preview_filepath).pixels.min() > 190


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "/no/such/folder"}, "does not exist"),
        ({"source": Path(__file__).parent}, "no images"),
        ({"field": "a.b"}, "cannot name a field"),
    ],
)
def test_a_bad_request_creates_no_dataset(name, folder, arguments, message):
    with pytest.raises(agv.AgenticVisionError, match=message):
        agv.ingest(**{"source": folder, "dataset": name} | arguments)
    assert not fo.dataset_exists(name)
