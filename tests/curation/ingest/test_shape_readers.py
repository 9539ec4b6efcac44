"""The shapes and the odd records of CVAT, VOC, LabelMe, KITTI and Create ML."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from agenticvision.storage.shapes import ShapeKind, Skeleton
from agenticvision.vision.masks import decode_runs
from support.deliveries import BLANK, write
from support.photos import save
from support.shape_files import (
    cvat_file,
    detailed_cvat,
    detailed_labelme,
    detailed_voc,
    labelme_file,
    partly_read,
    read,
    shapes_in,
    tags,
    voc_box,
    voc_file,
)

BOX = (10, 5, 30, 20)
CVAT_BOX = '<box label="boat" xtl="10" ytl="5" xbr="40" ybr="25"/>'
KITTI_LINE = "boat 0.00 0 -1.5 10 5 40 25 1 2 3 4 5 6 -1.5"


def boxes_in(root):
    return [shape.box for shape in shapes_in(root)]


def test_cvat_keeps_fractions_and_the_attributes_of_every_shape(root):
    detailed_cvat(root)
    polygon, box, turned, line, points = shapes_in(root)
    assert (polygon.outlines[0][0], polygon.attributes["kind"]) == ((1.25, 2.5), "foam")
    assert box.box == (10.5, 5.25, 31, 20.5)
    assert box.attributes == {"hull_number": "007", "index": 3, "occluded": False, "z_order": 2}
    assert (turned.kind, line.box, points.points) == (ShapeKind.ROTATED_BOX, None, [(5.5, 6.5)])


def test_cvat_masks_run_along_rows(root):
    cvat_file(root, '<mask label="boat" rle="0, 4, 2" left="20" top="10" width="3" height="2"/>')
    (shape,) = shapes_in(root)
    assert (shape.box, decode_runs(shape.mask).tolist()) == ((20, 10, 3, 2), [[1, 1, 1], [1, 0, 0]])


def test_cvat_ellipses_turn(root):
    cvat_file(root, '<ellipse label="buoy" cx="50" cy="25" rx="20" ry="10" rotation="90"/>')
    (shape,) = shapes_in(root)
    assert (shape.kind, shape.box) == (ShapeKind.ELLIPSE, pytest.approx((40, 5, 20, 40)))


def test_cvat_skeletons_follow_their_labels_and_join_their_box(root):
    drawing = (
        '&lt;line data-node-from="2" data-node-to="1"&gt;&lt;/line&gt;'
        '&lt;circle data-node-id="1" data-label-name="bow"&gt;&lt;/circle&gt;'
        '&lt;circle data-node-id="2" data-label-name="stern"&gt;&lt;/circle&gt;'
    )
    labels = tags("label", name="boat", type="skeleton", svg=drawing)
    labels += "".join(tags("label", name=name, parent="boat") for name in ("bow", "stern", "mast"))
    skeleton = (
        '<skeleton label="boat" group_id="1">'
        '<points label="mast" outside="1" points="0,0"/>'
        '<points label="stern" outside="0" occluded="1" points="30,20"/>'
        '<points label="bow" outside="0" occluded="0" points="12,8"/></skeleton>'
    )
    cvat_file(root, skeleton, CVAT_BOX.replace("/>", ' group_id="1"/>'), labels=labels)

    (shape,) = shapes_in(root)
    assert (shape.box, shape.points, shape.visibility) == (
        BOX,
        [(12, 8), (30, 20), None],
        [2, 1, 0],
    )
    assert shape.skeleton == Skeleton(("bow", "stern", "mast"), ((1, 0),))
    assert list(read(root).classes) == ["boat"]


def test_cvat_joins_the_grouped_parts_of_one_class(root):
    cvat_file(
        root,
        '<polygon label="boat" group_id="1" points="10,5;20,5;20,25"/>',
        '<polygon label="buoy" group_id="1" points="0,0;5,0;5,5"/>',
        '<polygon label="boat" group_id="1" points="30,5;40,5;40,25"/>',
        '<mask label="boat" group_id="2" rle="0, 4" left="60" top="10" width="2" height="2"/>',
        '<polygon label="boat" group_id="2" points="70,10;73,10;73,12;70,12"/>',
        *[CVAT_BOX.replace("/>", ' group_id="3"/>')] * 2,
    )
    halves, buoy, mixed, *boxes = shapes_in(root)
    assert (halves.box, len(halves.outlines), buoy.attributes["group_id"]) == (BOX, 2, 1)
    assert (mixed.box, decode_runs(mixed.mask).sum(), len(boxes)) == ((60, 10, 13, 2), 10, 2)


def test_cvat_attributes_have_the_type_that_their_label_states(root):
    declared = tags("attributes", attribute="<name>plate</name><input_type>text</input_type>")
    attributes = '<attribute name="plate">1234</attribute><attribute name="speed">2.5</attribute>'
    box = CVAT_BOX.replace("/>", f">{attributes}</box>")
    cvat_file(root, box, labels=f"<label><name>boat</name>{declared}</label>")
    assert shapes_in(root)[0].attributes == {"plate": "1234", "speed": 2.5}


@pytest.mark.parametrize(
    "odd",
    [
        '<box label="boat" xtl="" ytl="5" xbr="40" ybr="25"/>',
        '<box xtl="1" ytl="5" xbr="40" ybr="25"/>',
        '<polygon label="boat" points=""/>',
        '<mask label="boat" rle="0, 5" left="0" top="0" width="3" height="2"/>',
        '<hexagon label="boat"/>',
    ],
)
def test_an_odd_cvat_shape_costs_only_itself(root, odd):
    cvat_file(root, odd, CVAT_BOX)
    shapes, reasons = partly_read(root)
    assert ([shape.box for shape in shapes], "of a.jpg" in reasons) == ([BOX], True)


def test_a_cvat_projects_subsets_tell_namesakes_apart(tmp_path):
    entries = ""
    for subset, label in (("Train", "boat"), ("Validation", "buoy")):
        save(tmp_path / "images" / subset / "frame_000000.jpg", BLANK)
        box = CVAT_BOX.replace("boat", label)
        entries += f'<image name="frame_000000.jpg" subset="{subset}">{box}</image>'
    write(tmp_path / "annotations.xml", f"<annotations>{entries}</annotations>")

    delivery = read(tmp_path)
    found = {
        delivery.splits[image]: one.shapes[0].label for image, one in delivery.annotations.items()
    }
    assert found == {"train": "boat", "val": "buoy"}


@pytest.mark.parametrize(
    ("source", "corners", "box"),
    [
        ("Unknown", (10, 5, 40, 25), BOX),
        ("The VOC2007 Database", (11, 6, 40, 25), BOX),
        ("roboflow.ai", (11, 6, 41, 26), BOX),
        ("The VOC2007 Database", (0, 5, 40, 25), (0, 5, 40, 20)),
        ("Unknown", (1, 1, 100, 50), (0, 0, 100, 50)),
        ("Unknown", (40, 25, 10, 5), BOX),
    ],
)
def test_voc_counts_from_one_where_the_file_shows_it(root, source, corners, box):
    voc_file(root, voc_box(*corners), header=tags("source", database=source))
    assert boxes_in(root) == [box]


@pytest.mark.parametrize(
    ("size", "corners", "box"),
    [
        ((100, 50), ("10,5", "5", "40,25", "25"), (10.5, 5, 29.75, 20)),
        (("2,000", "1,000"), ("10", "5", "1,040", "25"), (10, 5, 1030, 20)),
        (("2.000", "1.000"), ("10,5", "5", "1.040,5", "25"), (10.5, 5, 1030, 20)),
        (("2 000", "1 000"), ("10", "5", "1\u00a0040", "25"), (10, 5, 1030, 20)),
        ((2000, 1000), ("10.5", "5", "1,040.5", "25"), (10.5, 5, 1030, 20)),
        ((2000, 1000), ("10.500", "5.000", "40.500", "25.000"), (10.5, 5, 30, 20)),
    ],
)
def test_voc_numbers_in_other_locales(root, size, corners, box):
    voc_file(root, voc_box(*corners), size=size)
    assert boxes_in(root) == [box]


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (voc_box(xmax="1,040"), "thousands or a fraction"),
        (voc_box(xmin="None"), "xmin is None"),
        (voc_box(name=""), "no name"),
        ("<name>boat</name>", "no bndbox"),
    ],
)
def test_an_odd_voc_object_costs_only_itself(root, odd, cause):
    voc_file(root, odd, voc_box())
    shapes, reasons = partly_read(root)
    assert ([shape.box for shape in shapes], cause in reasons) == ([BOX], True)


@pytest.mark.parametrize(
    "turned",
    [
        "<name>a</name>" + tags("robndbox", cx=50, cy=25, w=40, h=10, angle=np.pi / 2),
        "<name>a</name>" + tags("bndbox", x1=55, y1=5, x2=55, y2=45, x3=45, y3=45, x4=45, y4=5),
        voc_box(30, 20, 70, 30)
        + tags("attributes", attribute="<name>rotation</name><value>90</value>"),
    ],
)
def test_voc_rotated_boxes(root, turned):
    voc_file(root, turned)
    (shape,) = shapes_in(root)
    assert (shape.kind, shape.box) == (ShapeKind.ROTATED_BOX, pytest.approx((45, 5, 10, 40)))


def test_the_voc_files_of_one_export_count_alike(root):
    header = tags("source", database="roboflow.ai")
    other = voc_file(root, voc_box(xmin=0), header=header)
    write(other.with_name("b.xml"), other.read_text().replace("a.jpg", "b.jpg"))
    save(root / "train" / "images" / "b.jpg", BLANK)
    voc_file(root, voc_box(), header=header)
    assert {one.shapes[0].box for one in read(root).annotations.values()} == {BOX, (0, 5, 40, 20)}


def test_voc_parts_belong_to_their_object_and_are_no_class(root):
    detailed_voc(root)
    boat, mast = shapes_in(root)
    assert boat.attributes == {"pose": "Left", "difficult": True, "group_id": 1}
    assert (mast.kind, mast.box, mast.attributes) == (ShapeKind.PART, None, {"group_id": 1})
    assert list(read(root).classes) == ["boat"]


def voc_masks(root, *kinds):
    """As CVAT writes them: a boat and a buoy, in colours, and the sea, which is no object."""
    write(
        root / "labelmap.txt", "# a\nbackground:0,0,0::\nboat:9,9,200::\nbuoy:9,0,0::\nsea:0,7,7::"
    )
    colours = {
        "Class": [(9, 9, 200), (9, 0, 0), (0, 7, 7)],
        "Object": [(128, 0, 0), (0, 128, 0), 0],
    }
    for kind in kinds:
        mask = BLANK.copy()
        mask[6:24, 12:38], mask[5:10, 60:70], mask[40:] = colours[kind]
        save(root / f"Segmentation{kind}" / "a.png", mask)


def test_voc_masks_go_to_their_boxes(root):
    voc_masks(root, "Class", "Object")
    voc_file(root, voc_box())
    boat, buoy, sea = shapes_in(root)
    assert (boat.box, decode_runs(boat.mask).sum()) == (BOX, 18 * 26)
    assert (buoy.label, buoy.box, sea.label, sea.is_semantic) == (
        "buoy",
        (60, 5, 10, 5),
        "sea",
        True,
    )
    assert len(read(root).images) == 1


def test_a_map_of_classes_alone_makes_no_background(root):
    voc_masks(root, "Class")
    shapes, _ = partly_read(root)
    assert sorted(shape.label for shape in shapes if shape.is_semantic) == ["boat", "buoy", "sea"]


def test_labelme_circles_flags_and_descriptions(root):
    detailed_labelme(root)
    circle, line = shapes_in(root)
    assert (circle.kind, circle.box) == (ShapeKind.ELLIPSE, (39.5, 14.5, 21, 21))
    assert circle.attributes == {"group_id": 2, "rusty": True}
    assert line.attributes == {"description": "a mooring"}


def test_labelme_masks_rotated_boxes_and_groups(root):
    triangle = np.tril(np.ones((5, 5), bool))
    png = io.BytesIO()
    Image.fromarray(triangle).save(png, "PNG")
    text = base64.b64encode(png.getvalue()).decode()
    labelme_file(
        root,
        {"shape_type": "mask", "points": [[20, 10], [24, 14]], "mask": text},
        {"shape_type": "oriented_rectangle", "points": [[2, 0], [4, 2], [2, 4], [0, 2]]},
        {"points": [[10, 5], [20, 5], [20, 25]], "group_id": 0, "flags": None},
        {"points": [[30, 5], [40, 5], [40, 25]], "group_id": 0, "mask": None},
    )
    masked, turned, halves = shapes_in(root)
    assert (masked.box, (decode_runs(masked.mask) == triangle).all()) == ((20, 10, 5, 5), True)
    assert (turned.kind, halves.box, len(halves.outlines)) == (ShapeKind.ROTATED_BOX, BOX, 2)


@pytest.mark.parametrize(
    "odd",
    [
        None,
        {"points": []},
        {"points": [[1, 1], [2, 2]], "label": None},
        {"points": [[1, 1]], "shape_type": "rectangle"},
        {"points": [[1, 1], [2, 2]], "shape_type": "mask", "mask": "AAAA"},
    ],
)
def test_an_odd_labelme_shape_costs_only_itself(root, odd):
    labelme_file(root, odd, {"shape_type": "rectangle", "points": [[10, 5], [40, 25]]})
    shapes, reasons = partly_read(root)
    assert ([shape.box for shape in shapes], reasons[:7]) == ([BOX], "shape 1")


@pytest.mark.parametrize("label", ["boat", "fishing boat", "2_wheeler", "7", "DontCare"])
def test_kitti_classes_and_3d_values(root, label):
    write(root / "label_2" / "a.txt", KITTI_LINE.replace("boat", label).replace(".", ",") + " 0,9")
    (shape,) = shapes_in(root)
    assert (shape.label, shape.box, shape.attributes["confidence"]) == (label, BOX, 0.9)
    assert (shape.attributes["location"], shape.attributes["rotation_y"]) == ([4, 5, 6], -1.5)


def test_an_odd_kitti_line_costs_only_itself(root):
    write(root / "label_2" / "a.txt", "boat 1 2\n" + KITTI_LINE.replace("4 5 6", "nan nan nan"))
    (shape,), reasons = partly_read(root)
    assert (shape.box, "location" in shape.attributes, reasons[:6]) == (BOX, False, "line 1")


def test_an_odd_createml_record_costs_only_itself(root):
    box = {"label": "boat", "coordinates": {"x": 25, "y": 15, "width": 30, "height": 20}}
    entry = {"image": "a.jpg", "annotations": [box | {"coordinates": None}, box]}
    write(root / "labels.json", json.dumps([None, entry]))
    shapes, reasons = partly_read(root)
    assert ([shape.box for shape in shapes], "annotation 1 of a.jpg" in reasons) == ([BOX], True)
