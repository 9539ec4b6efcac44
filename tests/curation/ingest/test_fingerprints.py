"""Samples store these. Each value is what the release of format 1 gave, and must never change."""

from pathlib import Path

import pytest

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.registry import read_labels
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.curation.ingest.scratch_datasets import mark_of
from support.deliveries import coco, createml, cvat, kitti, labelme, table, voc, yolo

FULL_SHAPE = Shape(
    "bøat",
    (10.0, 5.0, 30.0, 20.0),
    {"iscrowd": 1},
    [[(1.0, 2.0), (3.0, 4.0), (5.0, 7.0)]],
    [(1.0, 2.0), None],
    {"size": (50, 100), "counts": [505, 20, 4475]},
)
LINE = Shape("wake", None, outlines=[[(0, 0), (9, 9)]])


@pytest.mark.parametrize(
    ("content", "released"),
    [
        ([[]], "f9c01512df4565be"),
        ([[Shape("boat", (0.1, 0.2, 0.3, 0.4))]], "66c1b00eb3f0b69e"),
        ([[FULL_SHAPE, LINE], True, (100.0, 50.0), ["night"]], "6a159798f2e164ac"),
    ],
)
def test_an_annotations_fingerprint(content, released):
    assert Annotation(Path("anywhere.txt"), *content).fingerprint() == released


@pytest.mark.parametrize(
    ("annotate", "released"),
    [
        (coco, "b6cf8fc68454809e"),
        (voc, "205539fe3a8bd586"),
        (yolo, "a23c80abbd1cda40"),
        (cvat, "fe4d8eb7d2e66451"),
        (labelme, "b6cf8fc68454809e"),
        (createml, "426e39455ff8b7a0"),
        (kitti, "2960530aa8ebe391"),
        (table, "b6cf8fc68454809e"),
    ],
)
def test_what_each_reader_gives(root, annotate, released):
    annotate(root)
    delivery = Delivery(root)
    read_labels(delivery)
    assert [annotation.fingerprint() for annotation in delivery.annotations.values()] == [released]


def test_an_imported_samples_fingerprint():
    truth = {"_id": "2", "label": "boat", "box": [0.5, 1]}
    content = {"id": "1", "filepath": "/a.jpg", "tags": ["val"], "truth": truth}
    assert mark_of(content) == "d86d5b0f064d0fb9"
