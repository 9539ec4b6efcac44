import fiftyone as fo
import pytest

from agenticvision.curation.labels.class_gaps import find_class_gaps
from agenticvision.curation.labels.misshapen_boxes import find_misshapen_boxes
from agenticvision.vision.detection.box_shapes import misshapen
from agenticvision.vision.detection.findings import LabelledBox
from support.toy_sets import box


def boxes_of(*names):
    return fo.Detections(detections=[*map(box, names)])


def test_a_batch_that_lacks_a_class_which_others_label(name):
    contents = [
        ("a", boxes_of("car", "person", "DontCare", "IMG_0042")),
        ("$b", boxes_of("Car")),
        ("$b", boxes_of()),
        ("$b", None),
        ("raw", None),
    ]
    dataset = fo.Dataset(name)
    dataset.add_samples(
        fo.Sample(filepath=f"{number}.jpg", batch=batch, ground_truth=labels)
        for number, (batch, labels) in enumerate(contents)
    )

    (gap,) = find_class_gaps(dataset, "ground_truth", {"Car": "car"})
    assert (gap.batch, gap.classes, gap.images, len(gap.view)) == ("$b", ["person"], 2, 2)
    assert find_class_gaps(dataset.skip(1), "ground_truth") == []

    dataset.delete_sample_field("batch")
    assert find_class_gaps(dataset, "ground_truth") == []


@pytest.mark.parametrize(
    ("place", "kind"),
    [
        ((0, 0.2, 0.008, 0.1), "sliver"),
        ((0.3, 0.992, 0.1, 0.008), "sliver"),
        ((0.994, 0.2, 0.2, 0.2), "sliver"),  # Nearly all of it is past the edge.
        ((0.5, 0.2, 0.008, 0.1), None),  # A pole.
        ((0, 0.2, 0.008, 0.012), None),  # A distant car.
        ((0, 0.2, 0.05, 0.3), None),  # Half a person.
        ((0.5, 0.5, 0, 0.1), "degenerate"),
        ((float("nan"), 0.5, 0.1, 0.1), "degenerate"),
    ],
)
def test_what_a_box_shows_by_its_shape(place, kind):
    finding = misshapen(LabelledBox("car", place), (1000, 800), 0)
    assert (finding and finding.kind) == kind


def test_misshapen_boxes_of_a_plain_dataset(dataset):
    sample = dataset.first()
    boxes = [box("car"), box("thin", 0, 0.1, 0.008, 0.3), box("flat", 0.5, 0.5, 0.1, 0)]
    sample["ground_truth"] = fo.Detections(detections=[*boxes, fo.Detection(label="none")])
    sample.save()

    found = find_misshapen_boxes(dataset, "ground_truth")
    names = {kind: found[kind].view.distinct("ground_truth.detections.label") for kind in found}
    assert names == {"sliver": ["thin"], "degenerate": ["flat", "none"]}
    assert found["degenerate"].count == 2
