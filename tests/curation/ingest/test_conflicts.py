"""A delivery replaces only its own labels, and only those that nobody has edited."""

import json
import shutil

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.targets import is_region
from agenticvision.storage.views import read_view
from support.deliveries import BLANK, coco, cvat, labelme, voc, write, yolo
from support.photos import save

pytestmark = pytest.mark.slow

WAITING = "ground_truth_conflicts"


def deliver(folder, *boxes):
    """Writes one image, with boxes that are each a class and a left edge in percent."""
    names = sorted({name for name, _ in boxes})
    save(folder / "a.png", BLANK)
    write(folder / "classes.txt", "\n".join(names))
    lines = (f"{names.index(name)} {left / 100 + 0.05} 0.5 0.1 0.2" for name, left in boxes)
    write(folder / "a.txt", "\n".join(lines))
    return folder


def boxes_in(dataset, field="ground_truth"):
    value = dataset.values(field)[0] if dataset.has_field(field) else None
    if value is None:
        return None
    return sorted((box.label, round(100 * box.bounding_box[0])) for box in value.detections)


def states_of(dataset):
    states = LabelStates(dataset, "ground_truth")
    return [states.of(sample) for sample in read_view(dataset, states.reads)]


def edit(dataset, change):
    sample = dataset.first()
    change(sample.ground_truth.detections)
    sample.save()


@pytest.fixture
def two_vendors(name, tmp_path):
    """Both folders are called "export", and hold the same picture."""
    first = deliver(tmp_path / "first" / "export", ("car", 10), ("car", 40))
    second = deliver(tmp_path / "second" / "export", ("auto", 12), ("bus", 70))
    agv.ingest(first, name)
    return first, second, agv.ingest(second, name)


def test_a_second_vendors_labels_wait_and_repeats_change_nothing(name, two_vendors):
    first, second, report = two_vendors
    dataset = report.dataset
    assert (report.added, report.changed, report.conflicts, len(report.in_conflict)) == (0, 0, 1, 1)
    assert "conflict" in str(report)
    assert boxes_in(dataset) == [("car", 10), ("car", 40)]
    assert boxes_in(dataset, WAITING) == [("auto", 12), ("bus", 70)]
    assert dataset.classes["ground_truth"] == ["car"]
    assert states_of(dataset) == [LabelState.PARTLY_LABELLED]

    for source in (first, second):
        again = agv.ingest(source, name)
        assert (again.processed, again.saved_version, again.conflicts) == (0, None, 1)

    agv.checkout(dataset, report.saved_version)
    assert agv.ingest(second, name).processed == 1


@pytest.mark.parametrize(
    ("keep", "boxes"),
    [
        ("present", [("car", 10), ("car", 40)]),
        ("delivered", [("auto", 12), ("bus", 70)]),
        ("both", [("bus", 70), ("car", 10), ("car", 40)]),
    ],
)
def test_a_settled_conflict_stays_settled(name, two_vendors, keep, boxes):
    first, second, report = two_vendors
    settled = agv.settle_conflicts(report.in_conflict, keep)
    assert (settled.processed, settled.remaining) == (1, 0)

    assert [agv.ingest(source, name).processed for source in (first, second)] == [0, 0]
    assert (boxes_in(report.dataset), boxes_in(report.dataset, WAITING)) == (boxes, None)
    assert {name for name, _ in boxes} <= set(report.dataset.classes["ground_truth"])
    assert states_of(report.dataset) == [LabelState.LABELLED]


def test_each_of_three_vendors_is_kept_and_corrects_its_own(name, two_vendors, tmp_path):
    first, second, report = two_vendors
    dataset = report.dataset
    agv.ingest(deliver(tmp_path / "third"), name)
    agv.ingest(deliver(second, ("bus", 80)), name)
    agv.ingest(deliver(first, ("car", 20)), name)
    assert (boxes_in(dataset), boxes_in(dataset, WAITING)) == ([("car", 20)], [("bus", 80)])

    with pytest.raises(agv.NotFoundError, match="third"):
        agv.settle_conflicts(dataset, "present", batch="thrid")
    assert agv.settle_conflicts(dataset, "present", batch="export (2)").remaining == 1
    assert agv.settle_conflicts(dataset, "delivered").remaining == 0
    assert boxes_in(dataset) == []


def test_the_batch_says_whose_labels_they_are(name, tmp_path):
    dataset = agv.ingest(deliver(tmp_path / "in", ("car", 10)), name, batch="A").dataset
    assert agv.ingest(deliver(tmp_path / "new", ("car", 20)), name, batch="A").changed == 1
    assert agv.ingest(deliver(tmp_path / "in", ("car", 30)), name, batch="B").conflicts == 1
    assert boxes_in(dataset) == [("car", 20)]

    forced = agv.ingest(tmp_path / "in", name, batch="B", replace_labels=True)
    assert (forced.changed, forced.conflicts, boxes_in(dataset)) == (1, 0, [("car", 30)])


def test_a_new_edition_of_an_archive_is_a_correction(name, tmp_path):
    for left in (10, 20):
        archive = shutil.make_archive(tmp_path / "a", "zip", deliver(tmp_path / "a", ("car", left)))
        report = agv.ingest(archive, name)
    assert (report.changed, boxes_in(report.dataset)) == (1, [("car", 20)])


def test_a_folder_that_has_moved_can_still_correct_its_labels(name, tmp_path):
    agv.ingest(deliver(tmp_path / "old", ("car", 10)), name)
    agv.ingest((tmp_path / "old").rename(tmp_path / "new"), name)
    assert agv.ingest(deliver(tmp_path / "new", ("car", 20)), name).changed == 1


def drawn(boxes):
    boxes.append(fo.Detection(label="van", bounding_box=[0.8, 0.4, 0.1, 0.2]))


def moved(boxes):
    boxes[0].bounding_box[0] = 0.2


def renamed(boxes):
    boxes[0].label = "van"


@pytest.mark.parametrize(
    ("change", "merged"),
    [
        (drawn, [("car", 10), ("car", 50), ("van", 80)]),
        (moved, [("car", 20), ("car", 50)]),
        (renamed, [("car", 50), ("van", 10)]),
        (lambda boxes: boxes.pop(0), [("car", 50)]),
    ],
)
def test_a_correction_drops_no_edit_and_both_can_be_had(name, tmp_path, change, merged):
    dataset = agv.ingest(deliver(tmp_path, ("car", 10), ("car", 40)), name).dataset
    edit(dataset, change)
    edited = boxes_in(dataset)
    assert agv.ingest(tmp_path, name).processed == 0

    report = agv.ingest(deliver(tmp_path, ("car", 10), ("car", 50)), name)
    assert (report.conflicts, boxes_in(dataset)) == (1, edited)

    agv.settle_conflicts(dataset, "both")
    assert boxes_in(dataset) == merged
    assert agv.ingest(deliver(tmp_path, ("car", 10), ("car", 60)), name).conflicts == 1


def test_standardising_and_evaluating_are_no_edits_and_are_not_undone(name, tmp_path):
    dataset = agv.ingest(deliver(tmp_path, ("0", 10), ("car", 40), ("junk", 70)), name).dataset
    agv.standardize_labels(dataset, {"0": "bus", "car": "auto", "junk": None})
    dataset.clone_sample_field("ground_truth", "found")
    dataset.evaluate_detections("found", eval_key="trial", progress=False)
    edit(dataset, list)

    report = agv.ingest(deliver(tmp_path, ("0", 20), ("car", 50), ("junk", 80)), name)
    assert (report.changed, report.conflicts) == (1, 0)
    assert boxes_in(dataset) == [("auto", 50), ("bus", 20)]
    assert dataset.classes["ground_truth"] == ["bus", "auto"]


def test_a_checkout_forgets_what_was_standardised(name, tmp_path):
    dataset = agv.ingest(deliver(tmp_path / "a", ("car", 10)), name).dataset
    version = agv.commit(dataset, "One vendor")
    second = deliver(tmp_path / "b", ("Pkw", 10))
    agv.ingest(second, name, batch="b")
    agv.standardize_labels(dataset, {"Pkw": "car"})

    agv.checkout(dataset, version.number)
    assert agv.ingest(second, name, batch="b").conflicts == 1
    assert boxes_in(dataset, WAITING) == [("Pkw", 10)]


def test_renames_reach_waiting_labels_and_end_the_conflicts_that_agree(name, tmp_path):
    dataset = agv.ingest(deliver(tmp_path / "a", ("truck", 10)), name).dataset
    sources = [deliver(tmp_path / "b", ("lorry", 10)), deliver(tmp_path / "c", ("Lkw", 70))]
    agv.ingest(sources[0], name)
    with pytest.raises(agv.InvalidInputError, match="settle_conflicts"):
        agv.export(dataset, tmp_path / "out")

    done = agv.standardize_labels(dataset, apply=True)
    assert (done.processed, done.settled, done.after) == (1, 1, {"truck": 1})
    assert "lorry → truck (1)" in str(done)
    assert (boxes_in(dataset, WAITING), states_of(dataset)) == (None, ["labelled"])
    assert agv.standardize_labels(dataset, apply=True).saved_version is None

    agv.ingest(sources[1], name)
    done = agv.standardize_labels(dataset, {"Lkw": "truck", "truck": "van"})
    assert (done.processed, done.settled) == (1, 0)
    assert (boxes_in(dataset), boxes_in(dataset, WAITING)) == ([("van", 10)], [("truck", 70)])
    assert [agv.ingest(source, name).processed for source in sources] == [0, 0]


def test_roboflow_gives_the_origin_unless_the_field_is_another(name, tmp_path):
    address = "https://universe.roboflow.com/harbour/boats/dataset/4"
    (deliver(tmp_path, ("car", 10)) / "classes.txt").unlink()
    write(tmp_path / "data.yaml", f"names: [car]\nroboflow:\n  url: {address}")
    assert agv.ingest(tmp_path, name).dataset.values("origin") == [address]

    other = fo.Dataset()
    other.add_sample_field("origin", fo.GeoPointField)
    assert agv.ingest(tmp_path, other).dataset.values("origin") == [None]


def test_the_same_boxes_in_another_format_are_no_conflict(name, root, tmp_path):
    yolo(root)
    agv.ingest(root, name)
    voc(tmp_path / "other")
    report = agv.ingest(tmp_path / "other", name)
    assert (report.unchanged, report.conflicts, report.saved_version) == (1, 0, None)


def test_labels_that_fiftyone_loaded_are_not_replaced(name, tmp_path):
    box = fo.Detection(label="car", bounding_box=[0.1, 0.4, 0.1, 0.2])
    dataset = fo.Dataset(name)
    dataset.add_sample(
        fo.Sample(str(tmp_path / "a.png"), ground_truth=fo.Detections(detections=[box]))
    )
    assert agv.ingest(deliver(tmp_path, ("car", 10)), name).conflicts == 0
    edit(dataset, moved)
    assert agv.ingest(deliver(tmp_path, ("car", 50)), name).conflicts == 1
    assert boxes_in(dataset) == [("car", 20)]


def test_outlines_wait_and_are_taken_with_their_boxes(name, root, tmp_path):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    cvat(tmp_path / "other", more='<polygon label="buoy" points="70,10;90,10;90,40"/>')
    agv.ingest(tmp_path / "other", name)
    assert dataset.count("ground_truth_polygons.polylines") == 0

    agv.settle_conflicts(dataset, "both")
    sample = dataset.first()
    assert [box.label for box in sample.ground_truth.detections] == ["boat", "buoy"]
    (outline,) = sample.ground_truth_polygons.polylines
    assert outline.box_id == sample.ground_truth.detections[1].id


def test_another_sorting_into_folders_waits_too(name, tmp_path):
    for vendor, names in (("first", ["cat", "dog"]), ("second", ["dog", "cat"])):
        for shade, folder in enumerate(names):
            save(tmp_path / vendor / folder / f"{shade}.png", BLANK + shade)
        report = agv.ingest(tmp_path / vendor, name)
    assert (report.conflicts, report.dataset.values("ground_truth.label")) == (2, ["cat", "dog"])

    agv.settle_conflicts(report.dataset, "delivered")
    assert report.dataset.values("ground_truth.label") == ["dog", "cat"]


def test_an_import_corrects_what_nobody_has_edited(name, tmp_path):
    source = agv.ingest(deliver(tmp_path / "a", ("car", 10)), fo.Dataset()).dataset
    source.set_values("note", ["first"])
    agv.export(source, tmp_path / "export", "fiftyone")
    dataset = agv.ingest(tmp_path / "export", name).dataset
    samples = tmp_path / "export" / "samples.json"

    def correct(label, note):
        content = json.loads(samples.read_text())
        content["samples"][0]["ground_truth"]["detections"][0]["label"] = label
        content["samples"][0]["note"] = note
        samples.write_text(json.dumps(content))
        return agv.ingest(tmp_path / "export", name)

    assert correct("bus", "second").changed == 1
    assert (boxes_in(dataset), dataset.values("note")) == ([("bus", 10)], ["second"])

    edit(dataset, moved)
    dataset.set_values("note", ["mine"])
    report = correct("van", "third")
    assert (boxes_in(dataset), boxes_in(dataset, WAITING)) == ([("bus", 20)], [("van", 10)])
    assert dataset.values("note") == ["mine"] and "note" in report.skipped[0].reason


def test_a_replaced_file_is_measured_again_and_its_boxes_are_placed_anew(name, root):
    write(root / "boxes.csv", "filename,class,xmin,ymin,xmax,ymax\na.jpg,boat,20,5,40,25\n")
    dataset = agv.ingest(root, name).dataset
    save(root / "train/images/a.jpg", np.zeros((100, 200, 3), np.uint8))

    report = agv.ingest(root, name)
    assert (report.added, report.changed, report.replaced_files) == (0, 1, 1)
    assert (dataset.values("metadata.width"), boxes_in(dataset)) == ([200], [("boat", 10)])
    assert agv.ingest(root, name).unchanged == 1


def test_a_delivery_says_how_far_each_image_is_labelled(name, tmp_path):
    texts = {"a": "", "b": None, "c": "0 0.5 0.5 0.1 0.1\n0 what", "d": "0 what"}
    for shade, (stem, text) in enumerate(texts.items()):
        save(tmp_path / f"{stem}.png", BLANK + shade)
        if text is not None:
            write(tmp_path / f"{stem}.txt", text)
    dataset = agv.ingest(tmp_path, name).dataset
    assert states_of(dataset) == ["labelled", "unlabelled", "partly_labelled", "partly_labelled"]

    write(tmp_path / "c.txt", "0 0.5 0.5 0.1 0.1")
    write(tmp_path / "d.txt", "")
    agv.ingest(tmp_path, name)
    assert states_of(dataset) == ["labelled", "unlabelled", "labelled", "labelled"]


def test_coco_gives_states_licences_and_crowds(name, root):
    for shade, stem in enumerate("bcd", 1):
        save(root / "train" / "images" / f"{stem}.jpg", BLANK + 20 * shade)
    path = coco(root)
    content = json.loads(path.read_text())
    content["licenses"] = [{"id": 1, "name": "CC BY 4.0"}]
    content["images"] += [{"id": 6, "file_name": "b.jpg", "license": 1}]
    content["images"] += [{"id": 7, "file_name": "c.jpg"}]
    content["annotations"][0]["ignore"] = 1
    content["annotations"] += [{"image_id": 7, "category_id": 17}]
    path.write_text(json.dumps(content))

    dataset = agv.ingest(root, name).dataset
    assert states_of(dataset) == ["labelled", "labelled", "partly_labelled", "unlabelled"]
    assert dataset.values("licence") == [None, "CC BY 4.0", None, None]
    assert is_region(dataset.first().ground_truth.detections[0].to_dict())


CROWD = {"label": "boat", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}
CROWD_ATTRIBUTE = '<attribute name="iscrowd">true</attribute>'


@pytest.mark.parametrize(
    "annotate",
    [
        lambda root: labelme(root, more=[CROWD | {"flags": {"crowd": True}}]),
        lambda root: cvat(
            root, more=f'<polygon label="boat" points="1,1;9,1;9,9">{CROWD_ATTRIBUTE}</polygon>'
        ),
        lambda root: write(
            root / "a.csv", "file,class,x,y,w,h,iscrowd\na.jpg,boat,1,1,9,9,0\na.jpg,boat,1,1,9,9,1"
        ),
    ],
)
def test_crowds_arrive_as_regions(name, root, annotate):
    annotate(root)
    boxes = agv.ingest(root, name).dataset.first().ground_truth.detections
    assert [is_region(box.to_dict()) for box in boxes] == [False, True]


def test_an_object_without_a_class_keeps_its_image_unfinished_until_it_gets_one(name, tmp_path):
    place = "-7.286236 112.796121"
    dataset = agv.ingest(deliver(tmp_path, ("car", 10), (place, 60)), name).dataset
    agv.standardize_labels(dataset, remove_non_classes=True)

    agv.ingest(deliver(tmp_path, ("car", 20), (place, 60)), name)
    assert boxes_in(dataset) == [("car", 20)]
    assert states_of(dataset) == [LabelState.PARTLY_LABELLED]

    agv.ingest(deliver(tmp_path, ("car", 20), ("bus", 60)), name)
    assert states_of(dataset) == [LabelState.LABELLED]
