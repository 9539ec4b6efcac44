import itertools
import random

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.labels.box_matches import BoxMatches
from agenticvision.curation.labels.evidence import Evidence
from agenticvision.curation.labels.labellings import TwoLabellings
from agenticvision.curation.labels.mapping_proposal import propose
from agenticvision.curation.labels.side_by_side import SideBySide
from agenticvision.curation.ontology.names import forms
from support.class_sets import deliver, names_in, picture, place
from support.photos import save
from support.toy_sets import box

TRAFFIC = ["biker", "car", "cyclist", "people", "truck"]


def stored(names, shift=0):
    return [
        {"label": name, "bounding_box": place(number, shift)} for number, name in enumerate(names)
    ]


def detections(names, shift=0, **attributes):
    boxes = [box(name, *place(number, shift), **attributes) for number, name in enumerate(names)]
    return fo.Detections(detections=boxes)


def proposed(deliveries, shared=(), shift=0):
    """`shared` has the two deliveries' names for the objects of each picture that both label."""
    side_by_side = SideBySide(deliveries)
    matches = BoxMatches(TwoLabellings(stored(a), stored(b, shift)) for a, b in shared)
    evidence = Evidence(side_by_side, matches.shared_objects(side_by_side), set())
    counts = {name: 100 - number for number, name in enumerate(itertools.chain(*deliveries))}

    proposal = propose(counts, evidence, None)
    sure = {old: new.name for old, new in proposal.sure.items()}
    return sure, {old: new.name for old, new in proposal.doubtful.items()}


@pytest.mark.parametrize(
    ("deliveries", "sure", "doubtful"),
    [
        ([TRAFFIC], {}, {}),
        ([TRAFFIC, ["Pedestrian"]], {"Pedestrian": "people"}, {}),
        ([["person"], TRAFFIC, ["Pedestrian"]], {"people": "person", "Pedestrian": "person"}, {}),
        ([TRAFFIC, ["Cyclist"]], {"Cyclist": "cyclist"}, {}),
        ([TRAFFIC, ["motorcyclist"]], {}, {"motorcyclist": "biker"}),
        ([["car", "Cars"]], {"Cars": "car"}, {}),
        ([["truck", "lorry"]], {}, {"lorry": "truck"}),
        ([["person"], ["people", "pedestrian"]], {"people": "person"}, {"pedestrian": "person"}),
        ([["boat"], ["ship"]], {}, {"ship": "boat"}),
        ([["boat", "ship"], ["vessel"]], {"vessel": "ship"}, {}),
        ([["motocycle"], ["motorcycle"]], {}, {"motocycle": "motorcycle"}),
        ([["lane a", "type 1"], ["lane b", "type 2"]], {}, {}),
    ],
)
def test_what_the_names_and_the_deliveries_show(name, deliveries, sure, doubtful):
    assert proposed(deliveries) == (sure, doubtful)


def test_no_sure_merge_joins_two_classes_of_one_delivery(name):
    words = ["person", "People", "pedestrian", "human", "truck", "lorries", "ship", "Vessel", "x"]
    rng = random.Random(0)
    for _ in range(100):
        deliveries = [rng.sample(words, rng.randint(1, 4)) for _ in range(3)]
        shared = [(rng.choices(deliveries[0]), rng.choices(deliveries[1])) for _ in range(2)] * 3
        sure, doubtful = proposed(deliveries, shared)

        assert sure.keys().isdisjoint([*sure.values(), *doubtful, *doubtful.values()])
        for names in deliveries:
            for one, other in itertools.combinations(names, 2):
                assert sure.get(one, one) != sure.get(other, other) or forms(one) & forms(other)


@pytest.mark.parametrize(
    ("first", "second", "pictures", "shift", "sure", "doubtful"),
    [
        ("car truck", "Pkw Lkw", 3, 0.02, {"Pkw": "car", "Lkw": "truck"}, {}),
        ("car truck", "Pkw Lkw", 1, 0.02, {}, {"Pkw": "car", "Lkw": "truck"}),
        ("bicycle", "Radler", 5, 0.08, {}, {"Radler": "bicycle"}),
        ("car car car bus", "Kfz Kfz Kfz Kfz", 3, 0, {}, {"car": "Kfz", "bus": "Kfz"}),
        ("car van", "car car", 5, 0, {}, {}),
        ("car bus", "0 1", 5, 0, {}, {"0": "car", "1": "bus"}),
        ("car bus", "Pkw Lkw", 5, 0.2, {}, {}),
    ],
)
def test_what_boxes_on_the_same_objects_show(name, first, second, pictures, shift, sure, doubtful):
    names = first.split(), second.split()
    assert proposed(names, [names] * pictures, shift) == (sure, doubtful)


@pytest.mark.slow
def test_declared_classes_stay_apart_and_doubts_are_not_remembered(name, tmp_path):
    agv.ingest(deliver(tmp_path / "a", ["person", "boat", "truck"], declared=["lorry"]), name)
    dataset = agv.ingest(deliver(tmp_path / "b", ["Pedestrian", "ship", "lorry"]), name).dataset

    done = agv.standardize_labels(dataset, apply=True)
    assert done.mapping == {"Pedestrian": "person"}
    assert done.suggested == {"ship": "boat", "truck": "lorry"} and "ship (1) → boat" in str(done)
    assert [(known.name, known.aliases) for known in agv.ontology()] == [("person", ["Pedestrian"])]
    assert {gap.batch: set(gap.classes) for gap in done.gaps} == {
        "a": {"ship", "lorry"},
        "b": {"boat", "truck"},
    }

    # The user has merged them in spite of the first delivery, so later ones follow.
    agv.standardize_labels(dataset, {"lorry": "truck"})
    later = agv.ingest(deliver(tmp_path / "c", ["truck", "lorry"]), dataset)
    assert later.respelled == {"lorry": "truck"} and names_in(dataset)["truck"] == 4


@pytest.mark.slow
def test_a_plain_dataset_goes_by_the_classes_on_each_image(name):
    dataset = fo.Dataset(name)
    contents = [["person", "pedestrian"], ["truck"], ["truck"], ["lorry"], ["van"]]
    dataset.add_samples(
        fo.Sample(filepath=f"{number}.jpg", ground_truth=detections(names))
        for number, names in enumerate(contents)
    )
    done = agv.standardize_labels(dataset, {"van": "lorry"}, apply=True)
    assert names_in(dataset) == done.after == {"person": 1, "pedestrian": 1, "lorry": 4}


@pytest.mark.slow
def test_copies_of_a_picture_give_the_mapping(name, tmp_path):
    dataset = fo.Dataset(name)
    for number in range(3):
        for file, names in [(f"{number}.png", ["car", "bus"]), (f"b{number}.jpg", ["Pkw", "Omni"])]:
            path = str(save(tmp_path / file, picture(number)))
            dataset.add_sample(fo.Sample(filepath=path, ground_truth=detections(names)))
    other = str(save(tmp_path / "other.png", picture("other")))
    dataset.add_sample(fo.Sample(filepath=other, ground_truth=detections(["dog"])))

    proposal = agv.standardize_labels(dataset)
    assert (proposal.mapping, proposal.suggested) == ({"Pkw": "car", "Omni": "bus"}, {})


@pytest.mark.slow
def test_a_second_vendors_field_takes_the_first_ones_names(dataset):
    dataset.set_values("guesses", [detections(["dog"], confidence=0.9) for _ in dataset])
    dataset.set_values("ground_truth", [detections(["vessel: small"]) for _ in dataset])
    dataset.set_values("second", [detections(["Boot"], 0.01) for _ in dataset])

    assert not agv.standardize_labels(dataset).mapping
    assert agv.standardize_labels(dataset, field="second", apply=True).after == {"vessel: small": 3}


@pytest.mark.slow
def test_a_second_delivery_for_the_same_images_gives_the_mapping(name, tmp_path):
    agv.ingest(deliver(tmp_path / "a", ["Auto", "Laster"] * 4, pictures="same"), name)
    second = deliver(tmp_path / "b", ["car", "truck"] * 4, pictures="same", shift=0.01)
    dataset = agv.ingest(second, name).dataset

    done = agv.standardize_labels(dataset, apply=True)
    assert done.mapping == {"car": "Auto", "truck": "Laster"}
    assert not agv.standardize_labels(dataset).mapping
