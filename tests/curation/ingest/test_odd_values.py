"""Whatever one value of a file is, the readers go on, and the other objects are stored."""

import copy
import json
import random
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from agenticvision.curation.ingest.readers.to_labels import to_labels
from agenticvision.storage.labels import LabelFields
from support.shape_files import (
    coco_file,
    cvat_file,
    detailed_coco,
    detailed_cvat,
    detailed_labelme,
    detailed_voc,
    read,
    voc_box,
)

ODD_VALUES = [None, "", "x", -1, 0, 1e300, 10**30, True, [], [None], [[]], {}, {"a": []}]
ODD_TEXTS = ["", "x", "-1", "0", "1e300", "nan", "1,5", "1,500", ";", "1,2;3"]
IMAGE = SimpleNamespace(width=100, height=50, orientation=1)
TRIALS = 25


def masked_coco(root):
    runs = {"size": [50, 100], "counts": [505, 20, 4475]}
    return coco_file(root, {"segmentation": runs, "attributes": {"rotation": 10}, "score": 0.5})


def grouped_cvat(root):
    return cvat_file(
        root,
        '<mask label="boat" group_id="1" rle="0, 4" left="60" top="10" width="2" height="2"/>',
        '<ellipse label="boat" group_id="1" cx="50" cy="25" rx="20" ry="10" rotation="9"/>',
        '<box label="boat" group_id="1" xtl="10" ytl="5" xbr="80" ybr="45"/>',
        '<skeleton label="boat" group_id="1"><points label="bow" points="1,2"/></skeleton>',
    )


def places_in(value):
    keys = value.keys() if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def stored_names(root):
    (annotation,) = read(root).annotations.values()
    labels = to_labels(annotation, IMAGE, LabelFields("truth"), {})
    for value in filter(None, labels.values()):
        value.validate()
    return [box.label for box in labels["truth"].detections]


@pytest.mark.parametrize("annotate", [detailed_coco, masked_coco, detailed_labelme])
@pytest.mark.slow
def test_an_odd_value_in_json(root, annotate):
    path = annotate(root)
    clean = json.loads(path.read_text())
    key = "shapes" if "shapes" in clean else "annotations"
    generator = random.Random(0)
    for _ in range(TRIALS):
        records = copy.deepcopy(clean[key])
        holder, place = generator.choice(list(places_in(records)))
        holder[place] = generator.choice(ODD_VALUES)
        path.write_text(json.dumps(clean | {key: [*records, clean[key][0]]}))
        assert stored_names(root)[-1:] in (["swimmer"], ["boat"]), records


@pytest.mark.parametrize("annotate", [detailed_cvat, grouped_cvat, detailed_voc])
@pytest.mark.slow
def test_an_odd_value_in_xml(root, annotate):
    path = annotate(root)
    clean = path.read_text()
    last = '<box label="last" xtl="1" ytl="1" xbr="9" ybr="9"/></image>'
    generator = random.Random(0)
    for _ in range(TRIALS):
        tree = ElementTree.fromstring(clean)
        element = generator.choice([*tree.iterfind("image//*"), *tree.iterfind("object//*")])
        if element.attrib:
            element.set(generator.choice(sorted(element.attrib)), generator.choice(ODD_TEXTS))
        else:
            element.text = generator.choice(ODD_TEXTS)

        text = ElementTree.tostring(tree, "unicode").replace("</image>", last)
        voc_last = f"<object>{voc_box(name='last')}</object></annotation>"
        path.write_text(text.replace("</object></annotation>", f"</object>{voc_last}"))
        assert stored_names(root)[-1] == "last", text
