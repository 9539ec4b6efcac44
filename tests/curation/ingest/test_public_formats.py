"""The formats of public datasets and of smaller tools, and those that are only named."""

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.ingest.readers.registry import READERS
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.vision.masks import decode_runs, encode_runs
from support.readings import Reading, lay_out

BOX = (10, 5, 30, 20)
CORNERS = {"x1": 10, "y1": 5, "x2": 40, "y2": 25}
OPEN_IMAGES = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsGroupOf\n"


def painted(value, dtype=np.uint16, background=0):
    mask = np.full((50, 100, *np.shape(value)), background, dtype)
    mask[5:25, 10:40] = value
    return mask


def points(*corners):
    return "".join(f"<pt><x>{x}</x><y>{y}</y></pt>" for x, y in corners)


ONE_CAR = {
    "dota": {"labelTxt/a.txt": "imagesource:GoogleEarth\ngsd:null\n10 5 40 5 40 25 10 25 car 0"},
    "dota under labels": {"labels/a.txt": "10.0 5 40 5 40 25 10 25 car"},
    "visdrone": {"annotations/a.txt": "10,5,30,20,1,4,0,1,\n"},
    "visdrone from a spreadsheet": {"annotations/a.txt": '"10";"5";30;20;1.0;4;0;1\n;;;\n'},
    "bdd 2017": {
        "labels/a.json": {
            "name": "a",
            "frames": [{"objects": [{"id": 0, "category": "car", "box2d": CORNERS}]}],
        }
    },
    "bdd 2018": {"l.json": [{"name": "a.jpg", "labels": [{"category": "car", "box2d": CORNERS}]}]},
    "scalabel": {
        "det.json": {
            "frames": [
                {
                    "name": "a.jpg",
                    "labels": [
                        {"id": "0", "category": "car", "box2d": CORNERS | {"x2": 39, "y2": 24}}
                    ],
                }
            ]
        }
    },
    "wider face": {"wider_face_val_bbx_gt.txt": "a.jpg\n1\n10 5 30 20 0 0 0 0 0 0 car\n"},
    "vott": {
        "x-asset.json": {
            "asset": {"name": "a.jpg"},
            "regions": [
                {"tags": ["car"], "boundingBox": {"left": 10, "top": 5, "width": 30, "height": 20}}
            ],
        }
    },
    "labelme xml": {
        "a.xml": "<annotation><filename>a.jpg</filename><object><name>car</name><polygon>"
        f"{points((10, 5), (40, 5), (40, 25))}</polygon></object></annotation>"
    },
    "datumaro": {
        "annotations/default.json": {
            "categories": {"label": {"labels": [{"name": "bus"}, {"name": "car"}]}},
            "items": [{"id": "a", "annotations": [{"type": "bbox", "label_id": 1, "bbox": BOX}]}],
        }
    },
    "mots": {"instances/a.png": painted(1002)},
}


@pytest.mark.parametrize("files", ONE_CAR.values(), ids=ONE_CAR)
def test_one_car(tmp_path, files):
    reading = Reading(tmp_path, {"images/a.jpg": None, "images/b.jpg": None} | files)
    assert (reading.boxes("images/a.jpg"), reading["images/b.jpg"]) == ([("car", *BOX)], None)
    assert (len(reading.delivery.images), reading.is_clean) == (2, True)


def test_no_name_means_two_formats():
    assert READERS.keys().isdisjoint(FIFTYONE_TYPES)


def test_roboflows_oriented_boxes(tmp_path):
    files = {
        "data.yaml": "names:\n  0: tug\n  1: cargo ship\nroboflow: {license: CC BY 4.0}",
        "valid/labelTxt/a.txt": "20 0 40 20 30 30 10 10 cargo ship 1\n1 2 3 tug 0",
        "valid/labelTxt/b.txt": "",
        "valid/images/a.jpg": None,
        "valid/images/b.jpg": None,
    }
    reading = Reading(tmp_path, files)
    (ship,) = reading["valid/images/a.jpg"].shapes
    assert (ship.label, ship.kind, ship.box) == ("cargo ship", "rotated_box", (10, 0, 30, 30))
    assert (ship.attributes, reading.is_partial("valid/images/a.jpg")) == (
        {"difficult": True},
        True,
    )
    assert (reading.boxes("valid/images/b.jpg"), reading.delivery.ignored()) == ([], [])
    assert list(reading.delivery.classes) == ["tug", "cargo ship"]
    assert set(reading.delivery.licences.values()) == {"CC BY 4.0"}


def test_visdrones_ignored_regions_and_splits(tmp_path):
    folder = "VisDrone2019-DET-test-dev"
    lines = "0,0,9,9,0,0,0,0\n0,0,9,9,0,11,0,0\n10,5,30,20,1,10,1,2"
    reading = Reading(
        tmp_path, {f"{folder}/annotations/a.txt": lines, f"{folder}/images/a.jpg": None}
    )
    shapes = reading[f"{folder}/images/a.jpg"].shapes
    found = [(shape.label, shape.attributes.get("iscrowd")) for shape in shapes]
    assert found == [("ignored regions", 1), ("others", 1), ("motor", None)]
    assert reading.split(f"{folder}/images/a.jpg") == "test"


def test_bdds_lanes_and_conditions_are_no_objects(tmp_path):
    curve = {"vertices": [[0, 0], [0, 40], [40, 40], [40, 0]], "types": "LCCC", "closed": False}
    area = {"vertices": [[0, 0], [9, 0], [0, 9]], "types": "LLL", "closed": True}
    labels = [
        {"id": 1, "category": "car", "box2d": CORNERS, "attributes": {"crowd": True}},
        {"id": 2, "category": "lane", "poly2d": [curve]},
        {"id": 3, "category": "drivable area", "poly2d": [area]},
    ]
    frames = [
        {
            "name": "a.jpg",
            "attributes": {"weather": "rainy", "scene": "undefined"},
            "labels": labels,
        },
        {"name": "b.jpg", "attributes": {"weather": "clear"}},
    ]
    lanes = [{"name": "a.jpg", "labels": labels[1:]}]
    reading = Reading(
        tmp_path, {"a.jpg": None, "b.jpg": None, "z.json": frames, "lane.json": lanes}
    )
    car, lane, _, weather = reading["a.jpg"].shapes
    assert (reading.boxes("a.jpg"), car.attributes["iscrowd"]) == ([("car", *BOX)], 1)
    assert (20, 30) in lane.outlines[0]
    assert (weather.label, reading.is_partial("b.jpg")) == ("rainy", True)


def test_bdds_tracks(tmp_path):
    label = {"id": "00012", "category": "car", "box2d": CORNERS}
    frames = [{"name": "1.jpg", "videoName": "north", "labels": [label]}]
    reading = Reading(tmp_path, {"north/1.jpg": None, "south/1.jpg": None, "t.json": frames})
    assert (reading["north/1.jpg"].shapes[0].attributes, reading["south/1.jpg"]) == (
        {"index": 12},
        None,
    )


def test_open_images(tmp_path):
    boxes = (
        "a,xclick,/m/01,1,0.1,0.4,0.1,0.5,1,0\n"
        "a,xclick,/m/02,1,0,1,0,1,-1.0,1.0\n"
        "elsewhere,xclick,/m/01,1,0,1,0,1,0,0\n"
    )
    files = {
        "validation-annotations-bbox.csv": OPEN_IMAGES + boxes,
        "class-descriptions-boxable.csv": '/m/01,Boat\n/m/02,"Buoy, red"\n/m/03,Sea',
        "imagelabels.csv": "ImageID,Source,LabelName,Confidence\nb,human,/m/03,1\nb,human,/m/01,0",
        "segmentation.csv": "MaskPath,ImageID,LabelName,BoxXMin,BoxXMax,BoxYMin,BoxYMax\n"
        "a_m01_1.png,a,/m/01,0.1,0.4,0.1,0.5",
        "images.csv": "ImageID,Subset,OriginalURL,License\na,validation,http://x/a,https://cc/by",
        "masks/a_m01_1.png": painted(255, np.uint8),
        "data/a.jpg": None,
        "data/b.jpg": None,
    }
    reading = Reading(tmp_path, files)
    boat, buoys = reading["data/a.jpg"].shapes
    assert reading.boxes("data/a.jpg") == [("Boat", 0.1, 0.1, 0.3, 0.4), ("Buoy, red", 0, 0, 1, 1)]
    assert (boat.attributes, buoys.attributes) == ({"occluded": True}, {"iscrowd": 1})
    assert (decode_runs(boat.mask).sum(), reading.split("data/a.jpg")) == (600, "val")
    assert [shape.label for shape in reading["data/b.jpg"].shapes] == ["Sea"]
    assert reading.is_partial("data/b.jpg")
    assert (reading.said, len(reading.delivery.images)) == ("the images of 1 row are not here", 2)
    assert list(reading.delivery.licences.values()) == ["https://cc/by"]


def test_open_images_codes_without_names_are_reported(tmp_path):
    reading = Reading(tmp_path, {"a.jpg": None, "b.csv": OPEN_IMAGES + "a,x,/m/01,1,0,1,0,1,0,0"})
    assert "names 1 class, such as /m/01" in reading.said


def test_roboflows_multi_class_export(name, tmp_path):
    table = "filename, boat, fog, Unlabeled\na.jpg, 1, 1, 0\nb.png, 0, 0, 1\n"
    files = {"valid/_classes.csv": table, "valid/a.jpg": None, "valid/b.png": None}
    dataset = agv.ingest(lay_out(tmp_path, files), name).dataset.sort_by("filepath")
    assert dataset.values("ground_truth_classes.classifications.label") == [["boat", "fog"], None]
    assert dataset.values("tags") == [["val"], ["val"]]
    assert agv.ingest(tmp_path, name).processed == 0


@pytest.mark.parametrize(
    ("files", "classes"),
    [
        ({"train.csv": "image_id;label\na;tug\nb;ferry"}, ["tug", "ferry"]),
        ({"train.txt": "a.jpg 1\nb.jpg 0", "synsets.txt": "ferry\ntug"}, ["tug", "ferry"]),
        ({"labels.txt": "a.jpg tug\nb.jpg ferry"}, ["tug", "ferry"]),
        ({"sample_submission.csv": "id,label\na,0\nb,0"}, []),
        ({"boxes.csv": "image,label,where\na.jpg,tug,1 2 3 4"}, []),
        ({"notes.csv": "file,checked\na.jpg,1\nb.jpg,0"}, []),
        ({"counts.txt": "a.jpg 14\nb.jpg 3"}, []),
    ],
)
def test_lists_of_one_class_for_each_image(tmp_path, files, classes):
    reading = Reading(tmp_path, {"a.jpg": None, "b.jpg": None} | files)
    assert list(reading.delivery.folder_classes.values()) == classes
    assert (len(reading.delivery.annotations), reading.is_clean) == (0, bool(classes))


@pytest.mark.parametrize(
    ("photo", "mask", "road", "car", "cars"),
    [
        (
            "leftImg8bit/val/ulm/ulm_0_1_leftImg8bit.png",
            "gtFine/val/ulm/ulm_0_1_gtFine_instanceIds.png",
            *(7, 26001, 26),
        ),
        ("training/image_2/0.png", "training/instance/0.png", 7 << 8, (26 << 8) + 1, 26 << 8),
    ],
)
def test_streets_in_masks(tmp_path, photo, mask, road, car, cars):
    values = painted(car, background=road)
    values[40:, 90:] = cars
    reading = Reading(tmp_path, {photo: None, mask: values})
    shapes = reading[photo].shapes
    assert reading.boxes(photo) == [("car", 90, 40, 10, 10), ("car", *BOX)]
    assert [shape.attributes for shape in shapes[1:]] == [{"iscrowd": 1}, {}]
    assert (shapes[0].label, shapes[0].is_semantic, len(reading.delivery.images)) == (
        "road",
        True,
        1,
    )


@pytest.mark.parametrize(
    ("legend", "text", "mask"),
    [
        ("class_dict.csv", "name,r,g,b\nVoid,0,0,0\nSea,0,64,128", painted((0, 64, 128), np.uint8)),
        ("label_colors.txt", "0 0 0\tVoid\n0 64 128\tSea", painted(1, np.uint8)),
    ],
)
def test_masks_of_classes(tmp_path, legend, text, mask):
    reading = Reading(tmp_path, {"images/a.jpg": None, "masks/a.png": mask, legend: text})
    (sea,) = reading["images/a.jpg"].shapes
    assert (sea.label, sea.box, sea.is_semantic) == ("Sea", BOX, True)
    assert reading.is_partial("images/a.jpg")


def test_cityscapes_withheld_test_labels_are_no_background(tmp_path):
    photo = "leftImg8bit/test/bonn/bonn_0_1_leftImg8bit.png"
    mask = "gtFine/test/bonn/bonn_0_1_gtFine_instanceIds.png"
    assert Reading(tmp_path, {photo: None, mask: painted(1)}).is_partial(photo)


def test_the_names_of_folders_say_more_than_a_table_of_numbers(tmp_path):
    files = {"tug/a.jpg": None, "ferry/b.jpg": None, "train.csv": "image,label\na.jpg,1\nb.jpg,0"}
    assert sorted(Reading(tmp_path, files).delivery.folder_classes.values()) == ["ferry", "tug"]


def test_segment_anything(tmp_path):
    mask = {"segmentation": encode_runs(painted(1, np.uint8)), "predicted_iou": 0.9, "bbox": BOX}
    content = {"image": {"file_name": "a.jpg"}, "annotations": [mask]}
    reading = Reading(tmp_path, {"a.jpg": None, "a.json": content})
    assert (reading.boxes("a.jpg"), reading.is_clean) == ([("object", *BOX)], True)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"pier.xml": '<sequence name="pier"><frame><target_list/></frame></sequence>'},
            "UA-DETRAC",
        ),
        ({"via.json": {"a.jpg1": {"regions": [{"shape_attributes": {}}]}}}, "VGG Image Annotator"),
        ({"pier/ann/a.jpg.json": {"size": {}, "objects": []}}, "Supervisely"),
        ({"train.tfrecord": "x"}, 'format="tf_detection"'),
        ({"pier/a.json": {"at": BOX}, "quay/b.json": {"at": BOX}}, "2 files like this"),
        ({"all.json": {"a.jpg": [[1, 2, 3, 4]]}}, "a format that is not read"),
    ],
)
def test_what_is_not_read_is_named_and_makes_no_class_folders(tmp_path, files, words):
    reading = Reading(tmp_path, {"pier/a.jpg": None, "quay/b.jpg": None} | files)
    assert words in reading.said
    assert (len(reading.delivery.annotations), reading.delivery.folder_classes) == (0, {})


def test_a_note_beside_class_folders_does_not_stop_them(tmp_path):
    files = {"tug/a.jpg": None, "ferry/b.jpg": None, "notes.txt": "a.jpg was taken in 2024."}
    assert sorted(Reading(tmp_path, files).delivery.folder_classes.values()) == ["ferry", "tug"]
