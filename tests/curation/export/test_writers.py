"""Each writer by itself, on labels that no database holds."""

import csv
import json
from contextlib import closing
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
import yaml
from fiftyone.core.utils import serialize_numpy_array
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from agenticvision.core.errors import InvalidInputError, SampleError
from agenticvision.curation.export import polygons
from agenticvision.curation.export.attributes import Attributes
from agenticvision.curation.export.cvat import CvatFile
from agenticvision.curation.export.cvat_labels import TaskLabels
from agenticvision.curation.export.cvat_shapes import drawings_of
from agenticvision.curation.export.formats import WRITERS
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import (
    ImageLabels,
    Keypoint,
    LabelledObject,
    Line,
    PointSet,
)
from agenticvision.curation.export.masks import BoxMask, mask_of
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.text import as_one_word, number_text
from agenticvision.storage.shapes import Skeleton
from agenticvision.vision.augmentation import regions
from agenticvision.vision.boxes import corners_of

BOX = (10, 5, 30.25, 20)
MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=8)).filter(np.any)
TRIANGLE = np.tril(np.ones((20, 20), bool))


def written(format, folder, *objects, **other_labels):
    """Writes one image of 100 by 50 pixels, and returns the writer."""
    labels = ImageLabels(objects, **other_labels)
    classes = {
        name: number for number, name in enumerate(dict.fromkeys(o.label for o in objects), 1)
    }
    writer = WRITERS[format](folder, classes)
    writer.folder("train").mkdir(parents=True)

    with writer.resources:
        writer.losses.add(labels)
        writer.add(ExportedImage({}, writer.folder("train") / "a.jpg", "train", 100, 50), labels)
        writer.finish()
    return writer


def boat(box=BOX, label="boat", **others):
    return LabelledObject(label, box, attributes=Attributes(others=others))


def in_box(pixels, left=3, top=2):
    height, width = pixels.shape
    return BoxMask(pixels, slice(top, top + height), slice(left, left + width))


def posed(label, *points, names=None):
    keypoints = [Keypoint(*point) for point in points]
    return LabelledObject(
        label, BOX, keypoints=PointSet(label, keypoints, names and Skeleton(names))
    )


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "LA", "I;16", "cut out", "JPEG"])
def test_a_mask_file_of_any_mode_gives_the_same_pixels(tmp_path, mode):
    red = Image.fromarray(np.dstack([TRIANGLE * 200, 0 * TRIANGLE, 0 * TRIANGLE]).astype(np.uint8))
    path = tmp_path / ("mask.jpg" if mode == "JPEG" else "mask.png")
    if mode == "cut out":
        picture = Image.new("RGB", red.size, "white")
        picture.putalpha(Image.fromarray(TRIANGLE).convert("L"))
    elif mode == "I;16":
        picture = Image.fromarray(TRIANGLE.astype(np.uint16) * 256)
    elif mode in ("1", "JPEG"):
        picture = Image.fromarray(TRIANGLE).convert("1" if mode == "1" else "L")
    else:
        picture = red.convert(mode, dither=Image.Dither.NONE)
    picture.save(path)

    mask = mask_of({"mask_path": str(path)}, (0.1, 0.2, 0.2, 0.4), 100, 50)
    assert np.array_equal(mask.in_image(100, 50)[10:30, 10:30], TRIANGLE)


def test_a_mask_file_that_is_gone_is_a_named_error(tmp_path):
    with pytest.raises(SampleError, match="mask's file"):
        mask_of({"mask_path": str(tmp_path / "gone.png")}, (0, 0, 1, 1), 100, 50)


def test_a_mask_that_reaches_past_the_image_is_cut_and_not_squeezed():
    stored = {"mask": serialize_numpy_array(TRIANGLE)}
    mask = mask_of(stored, (-0.1, 0.2, 0.2, 0.4), 100, 50)
    assert np.array_equal(mask.in_image(100, 50)[10:30, :10], TRIANGLE[:, 10:])


@given(MASKS)
def test_cvat_runs_go_along_rows_and_start_with_background(pixels):
    labelled = LabelledObject("boat", BOX, mask=in_box(pixels))
    (drawing,) = drawings_of(ImageLabels([labelled]))
    box, mask = drawing.elements
    assert drawing.attributes.group == 1

    runs = list(map(int, mask.get("rle").split(",")))
    shape = (int(mask.get("height")), int(mask.get("width")))
    assert np.array_equal(np.repeat(np.arange(len(runs)) % 2, runs).reshape(shape), pixels)
    assert (mask.get("left"), mask.get("top"), box.get("xbr")) == ("3", "2", "40.25")


@given(MASKS)
def test_one_polygon_covers_a_masks_parts_and_spares_its_holes(pixels):
    mask = in_box(pixels)
    polygon = shapely.Polygon(polygons.joined(polygons.traced(mask)))
    assert np.array_equal(regions.mask_of(polygon, mask.rows, mask.columns), pixels)


def test_an_outline_is_cut_at_the_edge_and_not_bent():
    (ring,) = polygons.inside_image([[(-10, 0), (10, 0), (10, 20)]], 100, 50)
    assert set(ring) == {(0, 0), (10, 0), (10, 20), (0, 10)}


def test_an_oriented_box_keeps_a_corner_that_is_past_the_edge(tmp_path):
    corners = corners_of((0, 0, 40, 10), 30)
    labelled = LabelledObject("ship", BOX, [corners], "rotated_box")
    written("yolo_obb", tmp_path, labelled)

    _, *shares = (tmp_path / "labels/train/a.txt").read_text().split()
    found = np.array(shares, float).reshape(4, 2) * (100, 50)
    assert found.min() < 0
    np.testing.assert_allclose(found, corners, atol=0.001)


def test_poses_of_different_lengths_are_filled_up(tmp_path):
    person = posed("person", (20, 10, 2), (30, 10, 1), names=("left_eye", "right_eye"))
    writer = written("yolo_pose", tmp_path, boat(), person, posed("buoy", (120, 10, 2)))

    lines = [
        line.split()[5:] for line in (tmp_path / "labels/train/a.txt").read_text().splitlines()
    ]
    assert np.array(lines, float).tolist() == [[0] * 6, [0.2, 0.2, 2, 0.3, 0.2, 1], [0] * 6]
    assert "1 keypoint outside the image" in writer.remarks.notes()[0]

    description = yaml.safe_load((tmp_path / "data.yaml").read_text())
    assert description["kpt_shape"] == [2, 3]
    assert "flip_idx" not in description  # Nothing says what a buoy's point is in a mirror.


def test_poses_need_keypoints(tmp_path):
    with pytest.raises(InvalidInputError, match="No object here has keypoints"):
        written("yolo_pose", tmp_path, boat())


def test_coco_gives_every_annotation_what_pycocotools_looks_for(tmp_path):
    outlined = LabelledObject("buoy", BOX, [[(10, 5), (40, 5), (10, 25)]])
    written("coco", tmp_path, boat(rotation=90), posed("boat", (20, 10, 1), ()), outlined)

    content = json.loads((tmp_path / "annotations/instances_train.json").read_text())
    plain, with_points, with_outline = content["annotations"]
    assert content["categories"][0] == {
        "id": 1,
        "name": "boat",
        "keypoints": ["1", "2"],
        "skeleton": [],
    }
    assert (plain["keypoints"], plain["num_keypoints"]) == ([0] * 6, 0)
    assert plain["segmentation"] == [[10, 5, 40.25, 5, 40.25, 25, 10, 25]]
    assert plain["attributes"] == {"given_rotation": 90}
    assert (with_points["keypoints"], with_points["num_keypoints"]) == ([20, 10, 1, 0, 0, 0], 1)
    assert (with_outline["area"], with_outline["num_keypoints"]) == (300, 0)


@pytest.mark.parametrize(("stored", "first"), [({}, ["11", "6"]), ({"voc_origin": 0}, ["10", "5"])])
def test_voc_counts_from_1_unless_its_source_did_not(tmp_path, stored, first):
    written("voc", tmp_path, LabelledObject("boat", BOX, stored=stored))
    root = ElementTree.parse(tmp_path / "train/labels/a.xml").getroot()
    assert [corner.text for corner in root.find("object/bndbox")] == [*first, "40.25", "25"]
    assert (root.find("source") is None) == bool(stored)


def test_voc_puts_flags_and_parts_in_their_places(tmp_path):
    group = Attributes(group=3, others={"difficult": True, "pose": "Left", "occluded": "partly"})
    hand = Line("hand", [corners_of((12, 6, 4, 4))], True, True, Attributes(group=3))
    written("voc", tmp_path, LabelledObject("person", BOX, attributes=group), lines=[hand])

    (person,) = ElementTree.parse(tmp_path / "train/labels/a.xml").findall("object")
    tags = ("difficult", "truncated", "pose", "part/name", "part/bndbox/xmax")
    assert [person.findtext(tag) for tag in tags] == ["1", "0", "Left", "hand", "16"]
    assert person.findtext("attributes/attribute[name='occluded']/value") == "partly"


def test_kitti_writes_its_own_values_and_counts_those_that_only_share_a_name(tmp_path):
    car = boat(label="Car", truncated=0.25, occluded=2, dimensions="[1, 2, 3.5]", location="Oslo")
    writer = written("kitti", tmp_path, car, boat(label="DontCare"))
    assert (tmp_path / "train/labels/a.txt").read_text().splitlines() == [
        "Car 0.25 2 0 10.00 5.00 40.25 25.00 1 2 3.5 0 0 0 0",
        "DontCare -1 -1 -10 10.00 5.00 40.25 25.00 -1 -1 -1 -1000 -1000 -1000 -10",
    ]
    assert "attributes of 1 label (location)" in writer.losses.notes("kitti", {})[0]


def test_a_table_has_further_columns_only_if_it_needs_them(tmp_path):
    attributes = Attributes(track=0, others={"=name": "=1+1"})
    written("csv", tmp_path, LabelledObject("boat", BOX, attributes=attributes))
    with (tmp_path / "annotations.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert list(row)[-3:] == ["ymax", "track_id", "attributes"]
    assert (row["track_id"], json.loads(row["attributes"])) == ("0", {"=name": "=1+1"})


def test_attributes_that_no_text_can_hold_are_counted(tmp_path):
    stored = {"seen": datetime(2026, 3, 14), "embedding": b"\0", "speed": float("nan"), "run": "tp"}
    attributes = Attributes.of(stored, passed_over=["run"])
    assert attributes.others == {"seen": "2026-03-14T00:00:00"}

    writer = written("coco", tmp_path, LabelledObject("boat", BOX, attributes=attributes))
    assert "1 label (embedding, speed)" in writer.losses.notes("coco", {})[0]


@given(st.text())
@pytest.mark.slow
def test_any_text_stays_text_in_a_cvat_file_that_is_written_by_itself(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "by_itself.xml"
    labelled = LabelledObject(text, BOX, attributes=Attributes(others={f"a{text}": text}))
    with closing(CvatFile(path.parent, TaskLabels([]))) as file:
        file.add(text, (100, 50), ImageLabels([labelled]))
        file.write(path, task_name=text)

    root = ElementTree.parse(path).getroot()
    (box,) = root.findall("image/box")
    (attribute,) = box
    assert box.get("label") == root.findtext("meta/task/labels/label/name")
    if text.isprintable():
        assert (box.get("label"), attribute.text or "") == (text, text)


@given(st.lists(st.text('a_2 "\n\xa0', max_size=4), unique=True))
def test_classes_stay_distinct_as_single_words(names):
    spelt = list(map(Spellings(as_one_word, names).of, names))
    assert len(set(spelt)) == len(names)
    assert all(word.split() == [word] for word in spelt)
    assert all(word == name for word, name in zip(spelt, names, strict=True) if name.isidentifier())


@given(st.floats(-1e4, 1e4))
def test_a_number_keeps_its_hundredths(value):
    assert float(number_text(value)) == round(value, 2)
