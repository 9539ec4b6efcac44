"""Files that do not say what their numbers mean are read rightly, or the cause is named."""

import json

import pytest

import agenticvision as agv
from agenticvision.curation.ingest.report import _short_names
from support import layouts
from support.clips import write_clip
from support.readings import Reading, lay_out

BOAT = ("boat", 10, 5, 30, 20)
KITTI = "Car 0.00 0 -1.5 20 10 80 40 1.5 1.6 3.9 1 1 20 -1.5"


def mot(frames):
    return "".join(f"{frame},1,{frame},0,9,9,1,1,1\n" for frame in frames)


@pytest.mark.parametrize(
    ("numbers", "frames", "lefts"),
    [
        ([0, 5, 10, 15], [1, 2, 3, 4], [[1], [2], [3], [4]]),
        ([100, 101, 102, 103], [1, 2, 3, 4], [[1], [2], [3], [4]]),
        ([0, 5, 10, 15], [1, 2, 3], [[1], [2], [3], None]),
        ([1, 6, 11, 16], range(1, 17), [[1], [6], [11], [16]]),
        ([1, 2, 4, 5], [1, 2, 3, 4], [[1], [2], [4], None]),
        ([0, 5, 10, 15], [1, 2], [None] * 4),
    ],
)
def test_tracks_find_their_stills(tmp_path, numbers, frames, lefts):
    names = [f"img1/img_{number}.jpg" for number in numbers]
    reading = Reading(tmp_path, dict.fromkeys(names) | {"gt/gt.txt": mot(frames)})
    assert [reading[name] and [box[1] for box in reading.boxes(name)] for name in names] == lefts
    assert ("may be the first of the 4 stills" in reading.said) == (not any(lefts))


def test_tracks_that_come_alone_reach_the_frames_of_their_video(name, tmp_path):
    dataset = agv.ingest(write_clip(tmp_path / "in" / "pier.mp4").parent, name).dataset
    report = agv.ingest(lay_out(tmp_path / "later", {"gt.txt": mot(range(1, 26))}), name)
    boxes = dataset.sort_by("timestamp").values("ground_truth.detections.bounding_box")
    assert [each and round(each[0][0] * 128) for each in boxes] == [1, 11, 21, None, None]
    assert (report.changed, report.skipped) == (3, [])


@pytest.mark.parametrize("has_testing", [True, False])
def test_kittis_image_sets(tmp_path, has_testing):
    expected = {
        f"training/image_{camera}/00000{number}.png": split
        for camera in (2, 3)
        for number, split in enumerate(["train", "val"])
    }
    if has_testing:
        expected |= {f"testing/image_2/00000{number}.png": "test" for number in (0, 1)}
    files = {f"training/label_2/00000{number}.txt": KITTI for number in (0, 1)} | {
        "ImageSets/train.txt": "000000",
        "ImageSets/val.txt": "000001",
        "ImageSets/test.txt": "000000\n000001",
    }
    delivery = layouts.read(tmp_path, " ".join(expected), files)
    assert layouts.by_name(delivery, delivery.splits) == expected


@pytest.mark.parametrize(
    ("ending", "points"),
    [
        (".6 .6 1 0 0 0", 2),
        (".6 .6 1 .7 .8 1 .65 .7 1 0 0 0", 4),
        (".6 .6 .7 .8 .65 .7", 3),
        (".6 .6 .98 .7 .8 .91 .77", 2),
        (".1 .9 .2 .95 .5 .9", 0),
    ],
)
def test_poses_without_a_kpt_shape(tmp_path, ending, points):
    files = {"labels/a.txt": f"0 .7 .7 .25 .3 {ending}\n" * 3}
    shape, *_ = layouts.shapes_of(layouts.read(tmp_path, "images/a.jpg", files))
    assert (len(shape.points), bool(shape.outlines)) == (points, not points)


def test_small_polygons_of_one_length_are_no_poses(tmp_path):
    files = {"labels/a.txt": "0 .5 .5 .55 .5 .57 .55 .52 .58 .48 .55\n" * 3}
    shapes = layouts.shapes_of(layouts.read(tmp_path, "images/a.jpg", files))
    assert [len(shape.outlines[0]) for shape in shapes] == [5, 5, 5]


@pytest.mark.parametrize(
    ("table", "box"),
    [
        ("image,class,x,y,w,h\na.jpg,boat,.85,.8,.3,.4", (0.7, 0.6, 0.3, 0.4)),
        ("image,class,x,y,w,h\na.jpg,boat,.05,.1,.3,.4", (0.05, 0.1, 0.3, 0.4)),
        ("image,class,x,y,w,h\na.jpg,boat,80,20,30,20", (80, 20, 30, 20)),
        ("image,class,x,y,w,h" + "\na.jpg,boat,80,20,30,20" * 3, (65, 10, 30, 20)),
        ('image,class,bbox\na.jpg,boat,"[50, 5, 30, 20]"', (50, 5, 30, 20)),
        ('image,class,bbox\na.jpg,boat,"[50, 5, 80, 25]"', (50, 5, 30, 20)),
        ('image_id,width,height,bbox,source\na,100,50,"[10.0, 5.0, 30.0, 20.0]",x', BOAT[1:]),
    ],
)
def test_a_tables_boxes_tell_their_form(tmp_path, table, box):
    assert Reading(tmp_path, {"a.jpg": None, "t.csv": table}).boxes("a.jpg")[0][1:] == box


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("image,class,x,y,w,h\na.jpg,boat,.25,.3,.3,.4", "corner or its centre"),
        ('image,class,bbox\na.jpg,boat,"[10, 5, 30, 20]"', "two corners, or a corner and a size"),
    ],
)
def test_a_table_that_does_not_tell_is_not_guessed_at(tmp_path, table, cause):
    reading = Reading(tmp_path, {"a.jpg": None, "t.csv": table})
    assert (reading["a.jpg"], cause in reading.said) == (None, True)


@pytest.mark.parametrize(
    ("bbox", "box"), [([0.1, 0.1, 0.3, 0.4], BOAT[1:]), ([0.85, 0.8, 0.3, 0.4], (70, 30, 30, 20))]
)
def test_coco_with_normalised_boxes(tmp_path, bbox, box):
    content = layouts.coco_of({"a.jpg": "boat"})
    content["annotations"][0]["bbox"] = bbox
    reading = Reading(tmp_path, {"a.jpg": None, "l.json": content})
    assert reading.boxes("a.jpg") == [("boat", *box)]
    assert "shares of the image" in reading.delivery.notes[0]


REGION = {"x": 10, "y": 10, "width": 30, "height": 40, "rectanglelabels": ["boat"]}
REGIONS = json.dumps([REGION | {"original_width": 100, "original_height": 50}]).replace('"', '""')


@pytest.mark.parametrize(
    "files",
    [
        {"_annotations.txt": "a.jpg 10,5,40,25,1", "_classes.txt": "buoy\nboat"},
        {"t.csv": "Roi.X1,Roi.Y1,Roi.X2,Roi.Y2,ClassId,Path\n10,5,40,25,boat,a"},
        {"t.csv": "boat,10,5,30,20,a.jpg,100,50"},
        {"Label/a.txt": "boat 10.0 5.0 40.0 25.0"},
        {"t.csv": f'annotation_id,annotator,id,image,label\n1,1,1,a.jpg,"{REGIONS}"'},
    ],
)
def test_rarer_lists_of_boxes(tmp_path, files):
    reading = Reading(tmp_path, {"a.jpg": None} | files)
    assert (reading.boxes("a.jpg"), reading.is_clean) == ([BOAT], True)


def test_fiftyones_labels_are_recognised(tmp_path):
    box = {"label": 1, "bounding_box": [0.1, 0.1, 0.3, 0.4], "attributes": {"track_id": 4}}
    content = {"classes": ["buoy", "boat"], "labels": {"a": [box], "b": [], "c": None}}
    photos = dict.fromkeys(f"data/{stem}.jpg" for stem in "abc")
    reading = Reading(tmp_path / "boxes", photos | {"labels.json": content})
    (shape,) = reading["data/a.jpg"].shapes
    assert (shape.label, shape.box, shape.attributes) == (
        "boat",
        (0.1, 0.1, 0.3, 0.4),
        {"index": 4},
    )
    assert (reading.boxes("data/b.jpg"), reading["data/c.jpg"]) == ([], None)

    content["labels"] = {"a": 1, "b": 0, "c": None}
    reading = Reading(tmp_path / "classes", photos | {"labels.json": content})
    assert list(reading.delivery.folder_classes.values()) == ["boat", "buoy"]


@pytest.mark.parametrize(("row", "single"), [("0, 1", ["boat", "fog"]), ("1, 1", [])])
def test_roboflows_classes_are_held_alike_in_all_splits(tmp_path, row, single):
    files = {
        "train/_classes.csv": "filename, boat, fog\na.jpg, 1, 0",
        "valid/_classes.csv": f"filename, boat, fog\nb.jpg, {row}",
    }
    delivery = layouts.read(tmp_path, "train/a.jpg valid/b.jpg", files)
    assert list(delivery.folder_classes.values()) == single
    assert (len(delivery.annotations), delivery.skipped) == (2 - len(single), [])
    assert delivery.notes == ["Read 2 classes of whole images: boat, fog."]


def test_a_nested_class_folder_is_noted(tmp_path):
    delivery = layouts.read(tmp_path, "boat/1.jpg boat/tug/2.jpg buoy/3.jpg")
    assert "boat/tug" in delivery.notes[0]


def test_ignored_namesakes_are_named_with_their_folders():
    paths = ["/d/train/l.json", "/d/val/l.json", "/d/val/notes.md"]
    assert _short_names(paths) == ["train/l.json", "val/l.json", "notes.md"]


def test_bdd_gives_back_fractions_and_tracks(name, tmp_path):
    content = layouts.coco_of({"a.jpg": "boat"})
    content["annotations"][0] |= {"bbox": [10.25, 5.125, 30, 20], "track_id": 0}
    source = lay_out(tmp_path / "in", {"a.jpg": None, "l.json": content})
    agv.export(agv.ingest(source, name).dataset, tmp_path / "out", "bdd")

    (annotation,) = layouts.read(tmp_path / "out").annotations.values()
    (shape,) = annotation.shapes
    assert (shape.box, shape.attributes) == ((10.25, 5.125, 30, 20), {"index": 0})
