"""One image's one box, in each annotation format."""

import json

import numpy as np
import pytest

BLANK = np.zeros((50, 100, 3), np.uint8)
BOX = (10, 5, 30, 20)
RELATIVE = pytest.approx([0.1, 0.1, 0.3, 0.4])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def coco(root, box=BOX, name="a.jpg", size=(100, 50), file="train/_annotations.coco.json"):
    content = {
        "categories": [{"id": 0, "name": "car"}, {"id": 17, "name": "boat"}],
        "images": [{"id": 5, "file_name": name, "width": size[0], "height": size[1]}],
        "annotations": [{"id": 1, "image_id": 5, "category_id": 17, "bbox": box}],
    }
    return write(root / file, json.dumps(content, indent=1))


def voc(root, box=BOX, name="a.jpg", size=(100, 50)):
    left, top, width, height = box
    corners = {"xmin": left, "ymin": top, "xmax": left + width, "ymax": top + height}
    return write(
        root / "train" / "Annotations" / "a.xml",
        f"<annotation>\n<filename>{name}</filename>\n"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>\n"
        "<object><name>boat</name><difficult>0</difficult><bndbox>\n"
        + "".join(f"<{key}>{value}</{key}>" for key, value in corners.items())
        + "</bndbox></object></annotation>\n",
    )


def yolo(root, box=BOX):
    left, top, width, height = np.divide(box, (100, 50, 100, 50))
    write(root / "data.yaml", "train: ../train/images\nnames: [car, boat]\n")
    line = f"1 {left + width / 2} {top + height / 2} {width} {height}\n"
    return write(root / "train" / "labels" / "a.txt", line)


def cvat(root, box=BOX, name="a.jpg", size=(100, 50), more=""):
    left, top, width, height = box
    return write(
        root / "annotations.xml",
        f'<annotations>\n<image id="0" name="{name}" width="{size[0]}" height="{size[1]}">\n'
        f'<box label="boat" occluded="0" xtl="{left}" ytl="{top}" xbr="{left + width}" '
        f'ybr="{top + height}"><attribute name="id">7</attribute></box>{more}'
        "</image></annotations>",
    )


def labelme(root, box=BOX, name="a.jpg", size=(100, 50), more=()):
    left, top, width, height = box
    corners = [[left + width, top], [left, top + height]]
    shapes = [{"label": "boat", "points": corners, "shape_type": "rectangle"}, *more]
    content = {"shapes": shapes, "imagePath": name, "imageWidth": size[0], "imageHeight": size[1]}
    return write(root / "train" / "images" / "a.json", json.dumps(content, indent=1))


def createml(root, box=BOX, name="a.jpg"):
    left, top, width, height = box
    at = {"x": left + width / 2, "y": top + height / 2, "width": width, "height": height}
    content = [{"image": name, "annotations": [{"label": "boat", "coordinates": at}]}]
    return write(root / "train" / "_annotations.createml.json", json.dumps(content, indent=1))


def kitti(root, box=BOX):
    left, top, width, height = box
    line = f"boat 0.00 0 -1.5 {left} {top} {left + width} {top + height} 1 2 3 4 5 6 -1.5\n"
    return write(root / "train" / "label_2" / "a.txt", line)


def table(root, box=BOX, name="a.jpg"):
    left, top, width, height = box
    header = "filename,width,height,class,xmin,ymin,xmax,ymax"
    row = f"{name},100,50,boat,{left},{top},{left + width},{top + height}"
    return write(root / "train" / "_annotations.csv", f"{header}\n{row}\n")


def only_box(dataset, field="ground_truth"):
    (detection,) = dataset.first()[field].detections
    return detection.label, detection.bounding_box
