"""Label Studio's two exports."""

import base64
import hashlib
import math
import random

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.vision.masks import decode_runs
from support.deliveries import RELATIVE, only_box
from support.readings import Reading, lay_out

BOX = {"x": 10, "y": 10, "width": 30, "height": 40, "rotation": 0}
BOAT = ("boat", 10, 5, 30, 20)
SIZE = {"original_width": 100, "original_height": 50}


def result(id="r", tag="label", **value):
    return {"id": id, "from_name": tag, "to_name": "image", "value": value, **SIZE}


def boat(**changes):
    return result(**(BOX | {"rectanglelabels": ["boat"]} | changes))


def task(*results, url="/data/upload/3/0a1b2c3d-a.jpg", **more):
    return {"id": 1, "data": {"image": url}, "annotations": [{"result": list(results)}], **more}


def read(root, *tasks, images=("a.jpg",)):
    return Reading(root, {**dict.fromkeys(images), "export.json": list(tasks)})


def packed(mask):
    """Writes runs of equal values as @thi.ng/rle-pack does, with 16 bits for every length."""
    values = np.repeat(mask.ravel() * 255, 4)
    bits = f"{len(values):032b}{7:05b}" + "".join(f"{size - 1:04b}" for size in (3, 4, 8, 16))
    for run in np.split(values, np.flatnonzero(np.diff(values)) + 1):
        bits += f"111{len(run) - 1:016b}{run[0]:08b}"
    bits += "0" * (-len(bits) % 8)
    return list(int(bits, 2).to_bytes(len(bits) // 8))


@pytest.mark.parametrize(
    ("url", "image"),
    [
        ("/data/upload/3/0a1b2c3d-a.jpg", "images/a.jpg"),
        ("/data/upload/3/0a1b2c3d-a.jpg", "images/0a1b2c3d-a.jpg"),
        ("upload/3/0a1b2c3d-pier_1.jpg", "pier (1).jpg"),
        ("/storage-data/uploaded/?filepath=upload/3/0a1b2c3d-a.jpg", "a.jpg"),
        ("/data/local-files/?d=cam2/a%20b%2Bc.jpg", "cam2/a b+c.jpg"),
        ("/data/local-files/?d=cam2%5Ca.jpg", "cam2/a.jpg"),
        ("s3://bucket/cam2/a.jpg", "cam2/a.jpg"),
        ("https://example.com/cam2/%C3%A5.jpg?Signature=x.png", "cam2/å.jpg"),
        ("/tasks/1/resolve/?fileuri=" + base64.b64encode(b"gs://b/a.jpg").decode(), "a.jpg"),
        ("s3://b/a.jpg", f"images/{hashlib.md5(b's3://b/a.jpg').hexdigest()[:8]}__a.jpg"),
    ],
)
def test_an_address_leads_to_its_file(tmp_path, url, image):
    reading = read(tmp_path, task(boat(), url=url), images=[image, "cam1/other.jpg"])
    assert (reading.boxes(image), reading.is_clean) == ([BOAT], True)


def test_two_uploads_of_one_name_are_not_guessed_at(tmp_path):
    reading = read(tmp_path, task(boat()), task(url="/data/upload/3/ffffffff-a.jpg"))
    assert reading["a.jpg"] is None
    assert "one of 2 files that were called a.jpg" in reading.said


def test_a_rectangle_turns_about_its_top_left_corner(tmp_path):
    angles = [90, *random.Random(0).sample(range(1, 360), 20)]
    reading = read(tmp_path, task(*(boat(id=str(a), x=50, rotation=a) for a in angles)))
    assert reading.boxes("a.jpg")[0] == ("boat", 30, 5, 20, 30)
    for angle, shape in zip(angles, reading["a.jpg"].shapes, strict=True):
        along = (50 + 30 * math.cos(math.radians(angle)), 5 + 30 * math.sin(math.radians(angle)))
        assert np.allclose(shape.outlines[0][:2], [(50, 5), along])


def test_polygons_ellipses_and_brushes(tmp_path):
    mask = np.zeros((50, 100), np.uint8)
    mask[10:20, 30:40] = np.tri(10)
    results = [
        result("p", points=[[0, 0], [50, 0], [0, 50]], polygonlabels=["quay"]),
        result("e", x=50, y=50, radiusX=10, radiusY=10, ellipselabels=["buoy"]),
        result("b", format="rle", rle=packed(mask), brushlabels=["slick"]),
    ]
    reading = read(tmp_path, task(*results))
    expected = [("quay", 0, 0, 50, 25), ("buoy", 40, 20, 20, 10), ("slick", 30, 10, 10, 10)]
    assert reading.boxes("a.jpg") == expected
    assert (decode_runs(reading["a.jpg"].shapes[2].mask) == np.tri(10)).all()


def test_the_results_of_one_region_are_one_object(tmp_path):
    results = [
        result(tag="box", **BOX),
        result(labels=["boat"], **BOX),
        result(tag="moored", choices=["yes"], **BOX),
        result("whole", tag="weather", choices=["fog"]),
        {"type": "relation", "from_id": "r", "to_id": "r"},
    ]
    reading = read(tmp_path, task(*results))
    box, weather = reading["a.jpg"].shapes
    assert (reading.boxes("a.jpg"), box.attributes) == ([BOAT], {"moored": "yes"})
    assert (weather.label, weather.is_of_whole_image) == ("fog", True)


def test_keypoints_under_a_box_are_its_own(tmp_path):
    def point(id, name, parent):
        return result(id, x=20, y=20, width=0.3, keypointlabels=[name]) | {"parentID": parent}

    results = [boat(), boat(id="s"), point("1", "stern", "r"), point("2", "bow", "s")]
    first, second, loose = read(tmp_path, task(*results, point("3", "light", None)))["a.jpg"].shapes
    assert first.skeleton.names == second.skeleton.names == ("bow", "stern")
    assert (first.points, second.points) == ([None, (20, 10)], [(20, 10), None])
    assert (loose.label, loose.box, loose.points) == ("light", None, [(20, 10)])


def test_only_submitted_work_counts(tmp_path):
    work = {
        "cancelled": {"annotations": [{"result": [boat()], "was_cancelled": True}]},
        "predicted": {"annotations": [], "predictions": [{"result": [boat()]}]},
        "open": {"annotations": [], "drafts": [{"result": [boat()]}]},
        "empty": {"predictions": [{"result": [boat()]}]},
        "redone": {
            "annotations": [
                {"result": [boat()], "updated_at": "2024-05-02T00:00:00Z"},
                {"result": [], "updated_at": "2024-05-01T00:00:00Z"},
                {"result": [], "updated_at": "2024-05-03T00:00:00Z", "was_cancelled": True},
            ]
        },
    }
    tasks = [task(url=f"{name}.jpg") | more for name, more in work.items()]
    reading = read(tmp_path, *tasks, images=[f"{name}.jpg" for name in work])
    assert [reading[f"{name}.jpg"] for name in ("cancelled", "predicted", "open")] == [None] * 3
    assert (reading.boxes("empty.jpg"), reading.boxes("redone.jpg")) == ([], [BOAT])
    assert "cancelled" in reading.said and "predictions" in reading.said
    assert "1 task had several annotations" in reading.delivery.notes[0]


@pytest.mark.parametrize(
    "odd",
    [
        boat(id="odd", x=None),
        boat(id="odd", rectanglelabels=[]),
        result("odd", rle=[0, 0, 78], brushlabels=["slick"]),
        result("odd", vertices=[], vectorlabels=["wake"]),
        "text",
    ],
)
def test_an_odd_region_costs_only_itself(tmp_path, odd):
    reading = read(tmp_path, task(boat(), odd))
    assert (reading.boxes("a.jpg"), reading.is_partial("a.jpg")) == ([BOAT], True)


def test_choices_alone_make_no_background(tmp_path):
    reading = read(tmp_path, task(result(choices=["ferry"])))
    assert ([s.label for s in reading["a.jpg"].shapes], reading.is_partial("a.jpg")) == (
        ["ferry"],
        True,
    )


def test_json_min(tmp_path):
    def record(id, name, annotation_id, **outputs):
        data = {"image": f"/data/upload/1/0a1b2c3d-{name}.jpg", "camera": "pier", "id": id}
        return data | outputs | {"annotator": 1, "annotation_id": annotation_id}

    records = [
        record(1, "a", 7, label=[BOX | SIZE | {"rectanglelabels": ["boat"]}], weather="fog"),
        record(2, "b", 8),
        record(3, "c", None),
    ]
    reading = read(tmp_path, *records, images=["a.jpg", "b.jpg", "c.jpg"])
    assert [shape.label for shape in reading["a.jpg"].shapes] == ["boat", "fog"]
    assert (reading.boxes("a.jpg"), reading.boxes("b.jpg"), reading["c.jpg"]) == ([BOAT], [], None)


def test_tasks_of_video_are_reported(tmp_path):
    reading = read(tmp_path, task(result(sequence=[], labels=["boat"]), data={"video": "a.mp4"}))
    assert (reading["a.jpg"], "tasks of video" in reading.said) == (None, True)


def test_an_export_comes_back_to_the_images_that_were_sent(name, root, tmp_path):
    dataset = agv.ingest(root, name).dataset
    returned = lay_out(tmp_path / "returned", {"project-3.json": [task(boat())]})
    report = agv.ingest(returned / "project-3.json", dataset)
    assert (only_box(dataset), report.skipped) == (("boat", RELATIVE), [])
