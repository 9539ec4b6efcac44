"""Label files with more than plain boxes, for a.jpg of 100 by 50 pixels, and their reading."""

import json

from support.deliveries import write

IMAGE = {"id": 1, "file_name": "a.jpg", "width": 100, "height": 50}
CLASSES = ({"id": 1, "name": "boat"}, {"id": 2, "name": "buoy"})


def coco_file(root, *records, name="instances.json", images=(IMAGE,), categories=CLASSES):
    known = {"image_id": 1, "category_id": 1}
    annotations = [known | one if isinstance(one, dict) else one for one in records]
    content = {"images": images, "categories": categories, "annotations": annotations}
    return write(root / "annotations" / name, json.dumps(content))


def cvat_file(root, *shapes, labels=""):
    meta = f"<meta><task><labels>{labels}</labels></task></meta>"
    image = f'<image id="0" name="a.jpg" width="100" height="50">{"".join(shapes)}</image>'
    return write(root / "annotations.xml", f"<annotations>{meta}{image}</annotations>")


def voc_file(root, *objects, header="", size=(100, 50)):
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    body = "".join(f"<object>{one}</object>" for one in objects)
    text = f"<annotation><filename>a.jpg</filename>{header}{sides}{body}</annotation>"
    return write(root / "Annotations" / "a.xml", text)


def tags(parent, /, **values):
    children = "".join(f"<{name}>{value}</{name}>" for name, value in values.items())
    return f"<{parent}>{children}</{parent}>"


def voc_box(xmin=10, ymin=5, xmax=40, ymax=25, name="boat"):
    return f"<name>{name}</name>" + tags("bndbox", xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)


def labelme_file(root, *shapes):
    listed = [{"label": "boat"} | one if isinstance(one, dict) else one for one in shapes]
    content = {"shapes": listed, "imagePath": "a.jpg", "imageWidth": 100, "imageHeight": 50}
    return write(root / "a.json", json.dumps(content))


def detailed_coco(root):
    swimmer = {"id": 1, "name": "swimmer", "keypoints": ["left_hand", "right_hand", "head"]}
    record = {
        "bbox": [10, 5, 30.5, 20],
        "iscrowd": 0,
        "segmentation": [[10, 5, 40.5, 5, 20, 25]],
        "keypoints": [12, 8, 2, 30, 10, 1, 0, 0, 0],
        "attributes": {"occluded": False, "rotation": 0.0, "track_id": 4},
    }
    return coco_file(root, record, categories=[swimmer | {"skeleton": [[1, 3], [2, 3]]}])


def detailed_cvat(root):
    return cvat_file(
        root,
        '<polygon label="wake" occluded="1" points="1.25,2.5;30.75,2.1;9.5,20.2">'
        '<attribute name="kind">foam</attribute></polygon>',
        '<box label="boat" occluded="0" xtl="10.50" ytl="5.25" xbr="41.50" ybr="25.75" z_order="2">'
        '<attribute name="hull number">007</attribute>'
        '<attribute name="track_id">3</attribute></box>',
        '<box label="boat" occluded="0" xtl="50.2" ytl="20.3" xbr="70.4" ybr="30.1" '
        'rotation="33.30"/>',
        '<polyline label="quay" occluded="0" points="0.4,40.4;99.6,44.5"/>',
        '<points label="light" occluded="0" points="5.5,6.5"/><tag label="dusk"/>',
    )


def detailed_voc(root):
    more = f"<pose>Left</pose><difficult>1</difficult><part>{voc_box(12, 6, 15, 9, 'mast')}</part>"
    return voc_file(root, voc_box() + more, header=tags("source", annotation="PASCAL VOC2007"))


def detailed_labelme(root):
    circle = {"shape_type": "circle", "points": [[50, 25], [50, 35.5]], "group_id": 2}
    line = {"shape_type": "line", "points": [[0, 0], [9, 9]], "description": "a mooring"}
    return labelme_file(root, circle | {"flags": {"rusty": True}}, line)


def read(root):
    """Returns the delivery, with all its labels read."""
    from agenticvision.curation.ingest.readers.delivery import Delivery
    from agenticvision.curation.ingest.readers.registry import read_labels

    delivery = Delivery(root)
    read_labels(delivery)
    return delivery


def shapes_in(root):
    """Returns the shapes of a delivery's one labelled image, of which nothing may be reported."""
    delivery = read(root)
    assert (delivery.skipped, delivery.partly_read) == ([], set())
    (annotation,) = delivery.annotations.values()
    return annotation.shapes


def partly_read(root):
    """Returns the shapes of a delivery's one partly labelled image, and all that is reported."""
    delivery = read(root)
    (image,) = delivery.partly_read
    reasons = " ".join(skipped.reason for skipped in delivery.skipped)
    return delivery.annotations[image].shapes, reasons
