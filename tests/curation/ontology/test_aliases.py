import pytest

import agenticvision as agv
from agenticvision.curation.ontology.names import aligned_with
from support.class_sets import deliver, names_in


@pytest.fixture
def taught(name, tmp_path):
    """A dataset whose two deliveries taught the ontology that a pedestrian is a person."""
    agv.ingest(deliver(tmp_path / "a", ["person", "person"]), name)
    dataset = agv.ingest(deliver(tmp_path / "b", ["Pedestrian"]), name).dataset
    agv.standardize_labels(dataset, {"Pedestrian": "person"})
    return dataset


@pytest.mark.slow
def test_an_alias_does_not_merge_what_a_later_delivery_has_side_by_side(taught, tmp_path):
    alone = agv.ingest(deliver(tmp_path / "c", ["pedestrians"]), taught)
    assert alone.respelled == {"pedestrians": "person"} and not alone.kept_apart

    both = agv.ingest(deliver(tmp_path / "d", ["pedestrian"], declared=["people"]), taught)
    assert both.kept_apart == {"pedestrian": "person"} and "side by side" in str(both)
    assert names_in(taught) == {"person": 4, "pedestrian": 1}


@pytest.mark.slow
def test_an_alias_that_was_defined_by_hand_always_holds(name, tmp_path):
    agv.define_class("car", aliases=["van"])
    report = agv.ingest(deliver(tmp_path, ["car", "van"]), name)
    assert names_in(report.dataset) == {"car": 2} and not report.kept_apart


def test_a_download_keeps_its_own_distinctions():
    assert aligned_with(["people", "pedestrian", "lorry"], ["person", "truck"]) == {
        "people": "person",
        "pedestrian": "pedestrian",
        "lorry": "truck",
    }
