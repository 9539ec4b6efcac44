"""A version holds the class renames that were made before it."""

import fiftyone as fo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.ontology import renames
from agenticvision.curation.ontology.ontology import ClassRename, LoggedRename, Ontology
from support.toy_sets import box


def labelled(name, *names):
    dataset = fo.Dataset(name, persistent=True)
    boxes = fo.Detections(detections=[box(label) for label in names])
    dataset.add_sample(fo.Sample("/a.jpg", ground_truth=boxes))
    return dataset


def aliases():
    return {known.name: known.aliases for known in agv.ontology()}


@pytest.fixture
def other_name(name):
    yield f"{name}-other"
    fo.delete_dataset(f"{name}-other")


@pytest.mark.slow
def test_going_back_undoes_a_rename_and_going_forward_redoes_it(name):
    agv.define_class("tub", "a small boat", aliases=["bucket"], parent="craft")
    before = agv.ontology()
    dataset = labelled(name, "tub")

    report = agv.standardize_labels(dataset, {"tub": "boat"})
    after = agv.ontology()
    assert aliases() == {"craft": [], "boat": ["tub", "bucket"]}
    renamed = agv.commit(dataset, "Renamed")

    agv.checkout(dataset, report.saved_version)
    assert agv.ontology() == before
    agv.checkout(dataset, renamed.number)
    assert agv.ontology() == after


@pytest.mark.slow
def test_what_was_defined_by_hand_since_stays(name):
    dataset = labelled(name, "tub")
    report = agv.standardize_labels(dataset, {"tub": "boat"})
    agv.define_class("boat", "it floats", aliases=["skiff"])

    agv.checkout(dataset, report.saved_version)
    assert agv.ontology() == [
        agv.ObjectClass(name="boat", definition="it floats", aliases=["skiff"])
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mapping", "left"),
    [({"tub": "boat"}, {"boat": ["tub"]}), ({"boat": "ship"}, {"ship": ["boat"]})],
)
def test_another_datasets_rename_stays(name, other_name, mapping, left):
    dataset = labelled(name, "tub")
    other = labelled(other_name, *mapping)
    ours = agv.standardize_labels(dataset, {"tub": "boat"})
    theirs = agv.standardize_labels(other, mapping)

    agv.checkout(dataset, ours.saved_version)
    assert aliases() == left
    agv.checkout(other, theirs.saved_version)
    assert aliases() == {}


@pytest.mark.slow
def test_a_rename_that_a_clone_holds_stays(name, other_name):
    dataset = labelled(name, "tub")
    report = agv.standardize_labels(dataset, {"tub": "boat"})
    dataset.clone(other_name, persistent=True)

    agv.checkout(dataset, report.saved_version)
    assert aliases() == {"boat": ["tub"]}


def test_a_mapping_that_changes_nothing_saves_no_version(name):
    agv.define_class("boat")
    dataset = labelled(name, "boat")
    assert agv.standardize_labels(dataset, {"boat": "boat"}).saved_version is None
    assert not agv.versions(dataset)


NAMES = st.sampled_from(["p", "P", "q", "r", "t", "u"])
RENAMES = st.builds(
    lambda old, new, is_gone: ClassRename(old=old, new=new, is_alias=is_gone and len(new) == 1),
    NAMES,
    st.dictionaries(NAMES, st.sampled_from([None, "one", "two"]), min_size=1, max_size=2),
    st.booleans(),
)


@given(st.lists(RENAMES, max_size=8))
def test_undoing_any_renames_passes_through_each_earlier_ontology(made):
    def meaning():
        return [known.model_dump() for known in ontology.classes]

    ontology = Ontology()
    steps = []
    for rename in made:
        entry = LoggedRename(id="", rename=rename, datasets=[])
        steps.append((meaning(), entry))
        renames._apply(ontology, entry)

    for before, entry in reversed(steps):
        renames._undo(ontology, entry)
        assert meaning() == before
