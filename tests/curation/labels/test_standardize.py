import json
from concurrent.futures import ThreadPoolExecutor

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.labels.survey import ClassSurvey, LabelRef, typical_labels
from agenticvision.curation.ontology.names import kinship, why_not_a_class
from agenticvision.engine.locks import dataset_lock
from agenticvision.storage.projects import current_project
from support.meanwhile import before_writing, draw
from support.photos import photo, save
from support.toy_sets import box, toy_set

PLACE = "-7.286236 112.796121"


def labelled(dataset, *names):
    """Each photo gets these boxes."""
    dataset.set_values(
        "ground_truth", [fo.Detections(detections=[*map(box, names)]) for _ in dataset]
    )
    return dataset


def counts(dataset, field="ground_truth"):
    return dataset.count_values(f"{field}.detections.label")


def deliver(folder, names):
    save(folder / "a.jpg", photo("coffee"))
    categories = [{"id": 10 + number, "name": name} for number, name in enumerate(names)]
    shape = {"image_id": 1, "bbox": [1, 1, 9, 9], "segmentation": [[1, 1, 9, 1, 9, 9]]}
    boxes = [{"id": each["id"], "category_id": each["id"], **shape} for each in categories]
    images = [{"id": 1, "file_name": "a.jpg", "width": 600, "height": 400}]
    content = {"images": images, "categories": categories, "annotations": boxes}
    (folder / "labels.json").write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize(
    "pair",
    ["Cargo Ship/cargo_ship", "CargoShip/cargo-ships", "bus/Buses", "person/people",
     "ferry/ferries", "lorries/Truck", "Speed Boat/motor_boat", "swimmer/person_in_water",
     "Лодка/лодка"],
)  # fmt: skip
@pytest.mark.slow
def test_names_that_are_one_class(pair):
    assert kinship(*pair.split("/"))


@pytest.mark.parametrize(
    "pair", ["boat/coat", "car/cart", "-7.2/7.2", "boat/ship", "type 1/type 11"]
)
def test_names_that_are_not(pair):
    assert not kinship(*pair.split("/"))


def test_names_that_are_no_class():
    assert all(
        map(why_not_a_class, [PLACE, "2024-05-01 10:00", "IMG_0042", "a.jpg", "-", "17", ""])
    )
    assert not any(map(why_not_a_class, ["4x4", "speed limit 50", "船", "e-bike", "other", "face"]))


@pytest.mark.slow
def test_a_proposal_changes_nothing_until_it_is_applied(dataset):
    labelled(dataset, "boat", "boat", "Boat", "boats", PLACE)
    proposal = agv.standardize_labels(dataset)
    assert proposal.mapping == {"Boat": "boat", "boats": "boat"}
    assert proposal.not_classes == {PLACE: "a position"}
    assert proposal.counts["boat"] == 6 and proposal.examples["boats"][0] in str(proposal)
    assert counts(dataset.load_saved_view(proposal.saved_view)).keys() == proposal.counts.keys()
    assert len(counts(dataset)) == 4 and not agv.versions(dataset) and not agv.ontology()
    done = agv.standardize_labels(dataset, proposal.mapping, remove_non_classes=True)
    assert counts(dataset) == done.after == {"boat": 12}
    agv.checkout(dataset, done.saved_version)
    assert counts(dataset) == proposal.counts


@pytest.mark.slow
def test_removals_are_counted_and_a_lost_object_leaves_its_image_unfinished(dataset):
    contents = [
        [box("boat"), box(PLACE, 0.6, 0.6, 0.1, 0.1)],
        [box("boat"), box(PLACE), box("junk", 0.6, 0.6, 0.1, 0.1)],
        [box(PLACE, 0, 0, 1, 0.9)],
    ]
    dataset.set_values("ground_truth", [fo.Detections(detections=boxes) for boxes in contents])
    done = agv.standardize_labels(dataset, {"junk": None}, remove_non_classes=True)

    assert (done.removed, done.partly_labelled) == ({PLACE: 3, "junk": 1}, 1)
    assert f"Removed 4 labels: {PLACE} (3), junk (1)." in str(done)
    assert dataset.values("ground_truth_state") == ["partly_labelled", "labelled", "labelled"]
    assert len(agv.versions(dataset)) == 1


@pytest.mark.slow
def test_outlines_class_lists_and_later_imports_follow(name, tmp_path):
    dataset = agv.ingest(deliver(tmp_path / "a", ["junk", "Tub", "car"]), name).dataset
    agv.standardize_labels(dataset, ["Tub=tugboat", "junk="])
    assert dataset.classes["ground_truth"] == ["tugboat", "car"]
    assert dataset.distinct("ground_truth_polygons.polylines.label") == ["car", "tugboat"]
    agv.export(dataset, tmp_path / "out")
    written = json.loads(next((tmp_path / "out").rglob("*.json")).read_text())
    assert {each["name"]: each["id"] for each in written["categories"]} == {
        "tugboat": 11,
        "car": 12,
    }
    later = agv.ingest(deliver(tmp_path / "b", ["tubs", "junk"]), name, field="second")
    assert counts(dataset, "second") == {"tugboat": 1, "junk": 1}
    assert later.respelled == {"tubs": "tugboat"}


def test_a_swap_or_a_part_is_not_remembered(dataset):
    labelled(dataset, "car", "car", "bus", "van")
    agv.standardize_labels(dataset, {"car": "bus", "bus": "car"})
    agv.standardize_labels(dataset.limit(1), {"van": "car"})
    assert counts(dataset) == {"bus": 6, "car": 4, "van": 2}
    assert not any(each.aliases for each in agv.ontology())


@pytest.mark.slow
def test_odd_names_stay_whole_and_a_mapping_adds_to_the_proposal(dataset):
    labelled(dataset, "a|b: c.$d", "a|b: c.$d", "A|B: C.$d", "7", "boat", "boats")
    agv.standardize_labels(dataset.limit(2), {"boat": "ship"}, apply=True, remove_non_classes=True)
    assert counts(dataset.limit(2)) == {"a|b: c.$d": 6, "7": 2, "ship": 4}


def test_the_ontology_decides_the_name(dataset):
    agv.define_class("watercraft")
    agv.define_class("Tug", "a small strong boat", aliases=["pusher"], parent="watercraft")
    assert agv.standardize_labels(labelled(dataset, "tugs", "Pusher"), apply=True).after == {
        "Tug": 6
    }
    with pytest.raises(agv.AgenticVisionError, match="it is above it"):
        agv.define_class("watercraft", parent="pusher")
    (left,) = agv.remove_class("watercraft")
    assert left == agv.ObjectClass(name="Tug", definition="a small strong boat", aliases=["pusher"])


def test_an_ontology_that_was_edited_by_hand(name):
    path = current_project().ontology
    path.write_text('{"format": 1,\r\n"classes": [{"name": "буй"}]}', "utf-8-sig")
    assert [each.name for each in agv.ontology()] == ["буй"]
    for text, message in [('{"classes": [{}]}', "name"), ('{"format": 99}', "upgrade")]:
        path.write_text(text)
        with pytest.raises(agv.AgenticVisionError, match=message):
            agv.define_class("boat")
        assert path.read_text() == text


def test_errors_come_before_anything_is_written(dataset):
    labelled(dataset, "boat")
    for mapping, message in [({"baot": "ship"}, "did you mean boat"), (["boat"], "name=value")]:
        with pytest.raises(agv.AgenticVisionError, match=message):
            agv.standardize_labels(dataset, mapping)
    assert not agv.versions(dataset)


@pytest.mark.slow
def test_looks_decide_between_a_misspelling_and_another_class(dataset):
    bike, scene, astronaut = dataset
    for sample, names in [(bike, "scooter scooter scoter"), (scene, "house"), (astronaut, "horse")]:
        boxes = [box(name, 0.1 + n / 50, 0.1, 0.8, 0.8) for n, name in enumerate(names.split())]
        sample["ground_truth"] = fo.Detections(detections=boxes)
        sample.save()
    assert agv.standardize_labels(dataset).mapping == {"scoter": "scooter"}


@pytest.mark.slow
def test_a_class_is_split_by_definition(dataset):
    dataset.set_values(
        "ground_truth", [fo.Detections(detections=[box("thing", 0, 0, 1, 1)]) for _ in dataset]
    )
    parts = {"A": "a motorcycle", "B": "a pagoda by a lake", "C": "an astronaut"}
    agv.standardize_labels(dataset, {"thing": parts})
    assert dataset.values("ground_truth.detections.label") == [["A"], ["B"], ["C"]]
    assert {(c.definition, c.parent) for c in agv.ontology()} >= {("an astronaut", "thing")}


def test_labels_drawn_or_changed_during_a_renaming_stay(dataset):
    labelled(dataset, "tub", "tub")

    def edit_by_hand():
        sample = dataset.first()
        sample.ground_truth.detections[0].label = "buoy"
        sample.save()
        draw(dataset, "ground_truth", box("swimmer"))

    with before_writing("ground_truth", edit_by_hand):
        agv.standardize_labels(dataset, {"tub": "boat"})
    assert dataset.values("ground_truth.detections.label")[0] == ["buoy", "boat", "swimmer"]


def test_a_proposal_needs_neither_approval_nor_the_lock(dataset):
    assert agv.standardize_labels.effects_of({"field": "labels"}).reason_to_ask is None
    for arguments in ({"mapping": {}}, {"apply": True}, {"remove_non_classes": True}):
        assert agv.standardize_labels.effects_of(arguments).reason_to_ask

    labelled(dataset, "boat", "Boat")
    with ThreadPoolExecutor(1) as thread, dataset_lock(dataset, "Another step"):
        proposal = thread.submit(agv.standardize_labels, dataset).result(timeout=60)
    assert proposal.mapping == {"Boat": "boat"}


def test_the_examples_of_a_large_class_come_from_all_of_it():
    survey = ClassSurvey()
    for number in range(10_000):
        survey.add(LabelRef(number, number, "boat", "", 1))
    first, middle, last = (label.id for label in typical_labels(survey.candidates, 3))

    assert survey.count == 10_000 and len(survey.candidates) < 1000
    assert first < 100 and 4900 < middle < 5100 and last > 9900


@pytest.mark.parametrize(
    ("mapping", "limit", "classes"),
    [
        ({"red": "green", "green": "red"}, 3, ["red", "blue", "green"]),
        ({"red": "pink"}, 3, ["pink", "blue", "green"]),
        ({"red": "pink"}, 1, ["red", "blue", "green", "pink"]),
    ],
)
@pytest.mark.slow
def test_classes_that_stay_keep_their_places(name, tmp_path, mapping, limit, classes):
    toys = toy_set(name, tmp_path, [(None, "red"), (None, "red"), (None, "green")])
    toys.classes = {"ground_truth": ["red", "blue", "green"]}
    agv.standardize_labels(toys.limit(limit), mapping)
    assert toys.classes["ground_truth"] == classes


def test_a_renaming_that_was_made_is_nothing_to_do_the_second_time(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red")])
    agv.standardize_labels(toys, {"red": "pink"})
    assert agv.standardize_labels(toys, {"red": "pink"}).saved_version is None
    with pytest.raises(agv.NotFoundError, match="Unknown class 'red'"):
        agv.standardize_labels(toys, {"red": "navy"})
