"""Lays out small deliveries, and reads them without a database."""

import io
import json

import numpy as np
from PIL import Image

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.lesser_labels import without_lesser_labels
from agenticvision.curation.ingest.readers.registry import read_labels

LINE = "0 0.5 0.5 0.2 0.2\n"


def encoded(image, format):
    file = io.BytesIO()
    image.save(file, format)
    return file.getvalue()


_NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (50, 100, 3), np.uint8))
_PHOTOS = {"jpg": encoded(_NOISE, "JPEG"), "png": encoded(_NOISE, "PNG")}
MASK = encoded(Image.fromarray(np.tri(50, 100, dtype=np.uint8)), "PNG")
DEPTH = encoded(Image.fromarray(np.arange(5000, dtype=np.uint16).reshape(50, 100)), "PNG")
THUMBNAIL = encoded(_NOISE.resize((20, 10)), "JPEG")


def lay_out(root, photos="", files=()):
    """Writes photos, whose paths are separated by spaces, and files with the content given."""
    contents = {name: _PHOTOS[name[-3:].lower()] for name in photos.split()} | dict(files)
    for name, content in contents.items():
        text = json.dumps(content) if isinstance(content, dict | list) else content
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def read(root, photos="", files=(), format=None, **options):
    def read_without(left_out):
        delivery = Delivery(root, **options)
        delivery.understood.update(left_out)
        read_labels(delivery, format)
        return delivery

    lay_out(root, photos, files)
    return without_lesser_labels(read_without)


def by_name(delivery, values):
    return {str(path.relative_to(delivery.root)): value for path, value in values.items()}


def labels_of(delivery):
    """Returns the classes of each labelled image, separated by spaces."""
    annotations = by_name(delivery, delivery.annotations)
    return {
        name: " ".join(shape.label for shape in annotation.shapes)
        for name, annotation in annotations.items()
    }


def shapes_of(delivery):
    return [shape for annotation in delivery.annotations.values() for shape in annotation.shapes]


def reasons_of(delivery):
    return " | ".join(skipped.reason for skipped in delivery.skipped)


def coco_of(labels):
    """Returns a COCO file with one box of the given class on each image."""
    numbered = list(enumerate(labels.items(), 1))
    return {
        "images": [{"id": number, "file_name": name} for number, (name, _) in numbered],
        "categories": [{"id": number, "name": label} for number, (_, label) in numbered],
        "annotations": [
            {"id": number, "image_id": number, "category_id": number, "bbox": [1, 1, 9, 9]}
            for number, _ in numbered
        ],
    }


def voc_of(filename, label):
    corners = "<xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>"
    box = f"<object><name>{label}</name><bndbox>{corners}</bndbox></object>"
    return f"<annotation><filename>{filename}</filename>{box}</annotation>"


def table_of(*rows):
    """Each row has a file, a split and a class."""
    return "filename,split,class,xmin,ymin,xmax,ymax\n" + "".join(f"{r},1,1,9,9\n" for r in rows)
