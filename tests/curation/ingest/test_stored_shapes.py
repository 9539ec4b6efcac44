"""Shapes in a dataset: how they are stored, ingested again, renamed and augmented."""

import math

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.augmentation.moved_values import mirrored_box
from agenticvision.curation.ingest.readers.format_1 import former_fingerprints
from agenticvision.curation.ontology.skeletons import Skeletons
from agenticvision.vision.outlines import as_ellipse, as_rotated_box
from support.photos import photo, save
from support.shape_files import (
    IMAGE,
    coco_file,
    cvat_file,
    detailed_coco,
    detailed_cvat,
    detailed_labelme,
    detailed_voc,
    read,
)

# What release 0.1.0 stored for these files.
RELEASED = {
    detailed_coco: "5bc7d694ead4c3de",
    detailed_cvat: "0772275b4fda9b3d",
    detailed_voc: "9cb284bf3e8b4450",
    detailed_labelme: "0c6fb9383e3bd6bd",
}
SIZE = (100, 50)


@pytest.mark.parametrize("annotate", RELEASED)
def test_labels_that_format_1_kept_less_of_are_recognised(root, annotate):
    annotate(root)
    (annotation,) = read(root).annotations.values()
    assert annotation.fingerprint() != RELEASED[annotate]
    assert RELEASED[annotate] in former_fingerprints(annotation)


@pytest.mark.slow
def test_the_same_delivery_leaves_edits_to_a_sample_of_format_1_alone(name, root):
    path = detailed_cvat(root)
    dataset = agv.ingest(root, name).dataset
    sample = dataset.first()
    done = {"delivery:ground_truth": RELEASED[detailed_cvat]}
    sample.agv_state = {"format": 1, "file": sample.agv_state["file"], "done": done}
    sample.ground_truth.detections[0].label = "edited"
    sample.save()

    report = agv.ingest(root, name)
    assert (report.changed, report.conflicts) == (0, 0)

    path.write_text(path.read_text().replace('xtl="10.50"', 'xtl="20"'))
    assert agv.ingest(root, name).conflicts == 1
    assert dataset.values("ground_truth.detections.label")[0][0] == "edited"


def test_attributes_of_several_types_cost_nothing(name, root):
    def deliver(file_name, *attributes):
        save(root / file_name, photo("coffee")[: len(file_name) + 40, :100])
        records = [{"bbox": [1, 1, 9, 9], "attributes": one} for one in attributes]
        coco_file(
            root, *records, name=f"{file_name}.json", images=[IMAGE | {"file_name": file_name}]
        )
        return agv.ingest(root, name)

    deliver(
        "b.jpg", {"speed": 1, "crew": 2, "tag": 1}, {"speed": 2.5, "tag": "x"}, {"tag": {"a": 1}}
    )
    report = deliver("cc.jpg", {"speed": 3, "crew": "many"})

    def values(attribute):
        return report.dataset.values(f"ground_truth.detections.{attribute}", unwind=True)

    assert report.skipped == []
    assert (values("speed"), values("tag")[:3]) == ([1, 2.5, None, 3], ["1", "x", '{"a": 1}'])
    assert (values("crew")[0], values("crew_text")[3]) == (2, "many")


@pytest.mark.slow
def test_a_flip_turns_shapes_the_other_way(name, root):
    cvat_file(
        root,
        '<box label="boat" xtl="20" ytl="20" xbr="50" ybr="30" rotation="30" group_id="4"/>',
        '<ellipse label="buoy" cx="70" cy="25" rx="15" ry="5" rotation="20"/>',
        '<box label="cut" xtl="-10" ytl="20" xbr="20" ybr="30" rotation="30"/>',
        '<mask label="sea" rle="0, 4, 2" left="20" top="40" width="3" height="2">'
        '<attribute name="isthing">false</attribute></mask>',
    )
    dataset = agv.ingest(root, name).dataset
    assert np.min(dataset.first().ground_truth_polygons.polylines[2].points) < 0

    flipped = agv.transform(dataset, ["HorizontalFlip"]).dataset.first()
    boat, buoy, cut = flipped.ground_truth_polygons.polylines
    box = as_rotated_box(np.multiply(boat.points[0], SIZE).tolist())
    ellipse = as_ellipse(np.multiply(buoy.points[0], SIZE).tolist())
    assert [*box.box, box.degrees] == pytest.approx([50, 20, 30, 10, 330], abs=0.01)
    assert [*ellipse.box, ellipse.degrees] == pytest.approx([15, 20, 30, 10, 340], abs=0.01)
    assert (boat.shape, buoy.shape, getattr(cut, "shape", None)) == ("rotated_box", "ellipse", None)
    assert flipped.ground_truth.detections[0].group_id == 4
    assert flipped.ground_truth_semantic.detections[0].mask.tolist() == [[1, 1, 1], [0, 0, 1]]


@pytest.mark.slow
def test_a_class_keeps_its_skeleton_and_a_flip_swaps_its_sides(name, root):
    categories = [
        {"id": 1, "name": "swimmer", "keypoints": ["left", "right", "head"], "skeleton": [[1, 3]]},
        {"id": 2, "name": "boat", "keypoints": ["bow", "port", "starboard"]},
    ]
    record = {"bbox": [10, 5, 80, 40], "keypoints": [20, 10, 2, 30, 10, 1, 80, 10, 2]}
    coco_file(root, record, record | {"category_id": 2}, categories=categories)
    dataset = agv.ingest(root, name).dataset
    agv.standardize_labels(dataset, mapping={"swimmer": "diver"}, apply=True)

    crop = "Crop(x_min=50, y_min=0, x_max=100, y_max=50)"
    changed = agv.transform(dataset, ["HorizontalFlip", crop]).dataset
    assert changed.values("ground_truth_keypoints.keypoints.visible") == [[[1, 2, 0], [2, 0, 1]]]
    assert Skeletons(changed, "ground_truth_keypoints").of("diver", 3).edges == ((0, 2),)


@pytest.mark.slow
def test_a_mosaic_repeats_no_group_and_no_track(name, root):
    attributes = {"group_id": 1, "track_id": 7}
    save(root / "b.jpg", photo("coffee")[:50, :100])
    images = [IMAGE, IMAGE | {"id": 2, "file_name": "b.jpg"}]
    record = {"bbox": [5, 5, 90, 40], "attributes": attributes}
    coco_file(root, record, record | {"image_id": 2}, images=images)

    for sample in agv.transform(agv.ingest(root, name).dataset, ["Mosaic"]).dataset:
        tracks = [box.index for box in sample.ground_truth.detections]
        assert (len(tracks) > 1, tracks.count(7)) == (True, 1)


def test_kittis_values_and_vocs_pose_in_a_mirror():
    car = {"location": [4, 1, 9], "dimensions": [1, 2, 4], "rotation_y": -1.0, "alpha": 0.5}
    mirrored = mirrored_box(car | {"pose": "Left"})
    assert (mirrored["location"], mirrored["pose"]) == ([-4, 1, 9], "Right")
    assert (mirrored["rotation_y"], mirrored["alpha"]) == pytest.approx(
        (1 - math.pi, math.pi - 0.5)
    )

    unknown = {"location": [-1000] * 3, "dimensions": [-1] * 3, "rotation_y": -10.0, "alpha": -10.0}
    assert mirrored_box(unknown) == unknown
