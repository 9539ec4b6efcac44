"""A seeded delivery in CVAT's XML that has every kind of shape, and a way to compare datasets."""

from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from agenticvision.vision.boxes import pixel_slices
from support.photos import save

POINT_NAMES = ("bow", "port_light", "starboard_light")
ODD_TEXT = '=R&D <"bøat">'
_SVG = '<line data-type="edge" data-node-from="1" data-node-to="3"></line>' + "".join(
    f'<circle data-node-id="{number}" data-label-name="{name}"></circle>'
    for number, name in enumerate(POINT_NAMES, 1)
)


def write_drawn_set(folder, seed, image_count=4):
    """Each image has one shape of each kind, under a class that names the kind."""
    rng = np.random.default_rng(seed)
    images = []
    for number in range(image_count):
        width, height = rng.integers(200, 320, 2)
        save(
            folder / "images" / f"{number}.jpg", rng.integers(0, 255, (height, width, 3), np.uint8)
        )
        subset = "val" if number % 2 else "train"
        heading = f'id="{number}" name="{number}.jpg" width="{width}" height="{height}"'
        images.append(f'<image {heading} subset="{subset}">{"".join(_shapes(rng))}</image>')

    labels = f"<label><name>posed</name><type>skeleton</type><svg>{escape(_SVG)}</svg></label>"
    for name in POINT_NAMES:
        labels += f"<label><name>{name}</name><type>points</type><parent>posed</parent></label>"
    meta = f"<version>1.1</version><meta><task><labels>{labels}</labels></task></meta>"
    text = f"<annotations>{meta}{''.join(images)}</annotations>"
    (folder / "annotations.xml").write_text(text, encoding="utf-8")
    return folder


def _element(tag, label, inside="", **values):
    values = {"label": label, "occluded": 0} | values
    texts = (f"{name}={quoteattr(str(value))}" for name, value in values.items())
    return f"<{tag} {' '.join(texts)}>{inside}</{tag}>"


def _attributes(**values):
    return "".join(
        f"<attribute name={quoteattr(name)}>{escape(str(value))}</attribute>"
        for name, value in values.items()
    )


def _shapes(rng):
    def fraction(low, high):
        return round(float(rng.uniform(low, high)), 2)

    def corners():
        near = {"xtl": fraction(40, 70), "ytl": fraction(40, 70)}
        return near | {"xbr": fraction(90, 140), "ybr": fraction(90, 140)}

    def ring(x, y, count):
        angles = (np.arange(count) + rng.uniform(0, 0.5, count)) * 2 * np.pi / count
        points = complex(x, y) + rng.uniform(10, 20, count) * np.exp(1j * angles)
        return ";".join(f"{point.real:.2f},{point.imag:.2f}" for point in points)

    described = _attributes(hull=ODD_TEXT, track_id=rng.integers(9), confidence=fraction(0.1, 0.9))
    yield _element("box", ODD_TEXT, described, occluded=1, **corners())
    yield _element("box", "turned", rotation=fraction(5, 85) + 90 * rng.integers(4), **corners())
    yield _element("box", "crowded", _attributes(iscrowd=1), **corners())

    radii = {"rx": fraction(20, 40), "ry": fraction(5, 15), "rotation": fraction(0, 180)}
    yield _element("ellipse", "round", cx=fraction(60, 120), cy=fraction(60, 120), **radii)
    yield _element("polygon", "outlined", _attributes(moored="true"), points=ring(50, 50, 7))
    for x in (100, 160):
        yield _element("polygon", "in parts", points=ring(x, 100, 5), group_id=7)

    mask = rng.random((12, 17)) < 0.7
    mask[[0, -1], [0, -1]] = True
    runs = [0, *(len(list(run)) for _, run in groupby(mask.ravel()))]
    place = {"left": rng.integers(150), "top": rng.integers(165, 185), "width": 17, "height": 12}
    yield _element("mask", "masked", rle=", ".join(map(str, runs)), **place)

    water = {"rle": "0, 50, 10, 20", "left": rng.integers(100), "top": 0, "width": 20, "height": 4}
    yield _element("mask", "water", _attributes(isthing="false"), **water)

    keypoints = [
        _element(
            "points",
            name,
            points=f"{fraction(70, 90)},{fraction(70, 90)}",
            occluded=int(flag == 1),
            outside=int(flag == 0),
        )
        for name, flag in zip(POINT_NAMES, rng.permutation(3), strict=True)
    ]
    yield _element("box", "posed", group_id=8, **corners())
    yield _element("skeleton", "posed", "".join(keypoints), group_id=8)

    yield _element("polyline", "wake", _attributes(lane=2), points=ring(100, 50, 3))
    yield _element("points", "lights", points=ring(30, 150, 2))
    yield '<tag label="night"></tag><tag label="fog"></tag>'


def objects_of(dataset):
    """Returns what is stored of each object in pixels, by its image's name and its class."""
    objects = {}
    for sample in dataset:
        size = (sample.metadata.width, sample.metadata.height)
        outlines = {
            each.get_attribute_value("box_id", None): each for each in beside(sample, "polygons")
        }
        poses = {
            each.get_attribute_value("box_id", None): each for each in beside(sample, "keypoints")
        }

        for box in sample.ground_truth.detections:
            found = {"box": np.multiply(box.bounding_box, size * 2), "detection": box}
            if outline := outlines.get(box.id):
                found["outlines"] = [np.multiply(part, size) for part in outline.points]
                found["shape"] = outline.get_attribute_value("shape", None)
            if box.mask is not None:
                found["mask"] = np.zeros(size[::-1], bool)
                found["mask"][pixel_slices(box.bounding_box, *size)] = box.mask
            if (pose := poses.get(box.id)) and any(pose.visible):
                found["keypoints"] = np.multiply(np.array(pose.points, float), size)
                found["visible"] = list(pose.visible)

            key = (Path(sample.filepath).stem, box.label)
            assert key not in objects
            objects[key] = found
    return objects


def beside(sample, kind):
    """Returns a sample's polygons, keypoints, classes or semantic masks."""
    field = f"ground_truth_{kind}"
    value = sample[field] if sample.has_field(field) else None
    return value[value._LABEL_LIST_FIELD] if value else []
