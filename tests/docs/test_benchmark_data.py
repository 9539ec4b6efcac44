"""The script that gets the benchmarks' data, against a local stand-in for GitHub."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from benchmarks.data import COCO, COCO_PARTS, Source, all_sources, download, join_coco_labels
from support.deliveries import write
from support.photos import save

GREY = np.full((100, 200, 3), 128, np.uint8)


@pytest.fixture
def origin(tmp_path):
    """Serves one photo, under a path that needs quoting."""
    save(tmp_path / "served/owner/name/abc/my photos/#1.png", GREY)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def source(file, change="unchanged", path="my photos/#1.png"):
    return Source(file, "owner/name", "abc", path, change)


@pytest.mark.parametrize(
    ("change", "image_format", "size"),
    [
        ("unchanged", "PNG", (200, 100)),
        ("Lanczos to 50 px, PNG", "PNG", (50, 25)),
        ("downscaled to 80, JPEG q95 4:4:4", "JPEG", (80, 40)),
        ("JPEG q96 4:4:4", "JPEG", (200, 100)),
    ],
)
def test_a_photo_is_changed_as_the_manifest_says(origin, tmp_path, change, image_format, size):
    assert download([source("set/photo", change)], tmp_path / "data", origin) == []

    with Image.open(tmp_path / "data/set/photo") as image:
        assert (image.format, image.size) == (image_format, size)


def test_a_missing_file_is_named_and_the_others_arrive(origin, tmp_path):
    sources = [source("set/gone.png", path="gone.png"), source("set/photo.png")]

    (failure,) = download(sources, tmp_path / "data", origin)

    assert failure.startswith("set/gone.png: 404")
    assert [path.name for path in (tmp_path / "data/set").iterdir()] == ["photo.png"]


def test_a_second_run_keeps_what_the_first_got(origin, tmp_path):
    kept = write(tmp_path / "data/set/photo.png", "from the first run")

    assert download([source("set/photo.png")], tmp_path / "data", origin) == []
    assert kept.read_text() == "from the first run"


def test_yolo_labels_join_the_coco_file(tmp_path):
    coco = {
        "categories": [{"id": 1, "name": "person"}, {"id": 9, "name": "boat"}],
        "images": [{"id": 3, "file_name": "003.jpg"}],
        "annotations": [{"id": 40, "image_id": 3}],
    }
    write(tmp_path / COCO_PARTS / "instances.json", json.dumps(coco))
    write(tmp_path / COCO_PARTS / "labels/007.txt", "1 0.5 0.5 0.2 0.4\n")
    save(tmp_path / COCO / "val2017/003.jpg", GREY)
    save(tmp_path / COCO / "val2017/007.jpg", GREY)

    join_coco_labels(tmp_path)

    joined = json.loads((tmp_path / COCO / "annotations/instances_val2017.json").read_text())
    assert [image["id"] for image in joined["images"]] == [3, 7]
    added = joined["annotations"][1]
    assert (added["id"], added["image_id"], added["category_id"]) == (41, 7, 9)
    assert added["bbox"] == [80, 30, 40, 40]


def test_no_two_sources_share_a_place():
    files = [source.file for source in all_sources()]

    assert len(set(files)) == len(files)
