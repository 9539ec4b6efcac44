"""The state of an image's labels: the rules, and that the database and Python agree on them."""

import random
from dataclasses import asdict

import fiftyone as fo
import pytest

from agenticvision.storage.fields import Role
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.roles import store_roles
from agenticvision.storage.sample_state import LabelRecord
from agenticvision.storage.views import read_view

PREDICTION_TAGS = [[], ["review"], ["review", "accepted"], ["rejected"], ["taken into truth"]]


def random_labels(rng, kind, tag_choices):
    if rng.random() < 0.35:
        return None
    if kind is fo.Classification:
        return fo.Classification(label="boat", tags=rng.choice(tag_choices))
    tags = rng.choices(tag_choices, k=rng.randrange(3))
    return fo.Detections(detections=[fo.Detection(label="boat", tags=each) for each in tags])


def random_sample(rng, kind):
    def rarely(*values):
        return rng.choice(values) if rng.random() < 0.2 else None

    mark = rarely(*LabelState)
    record = LabelRecord(
        origin=rng.choice([None, "model", "people"]),
        has_unread_shapes=rng.random() < 0.05,
        mark=mark and mark.value,
        marked_size=mark and rng.randrange(-1, 3),
        shown=rarely("labelled", "unlabelled"),
    )
    state = {
        "labels": {"ground_truth": asdict(record)},
        "done": {"delivery:ground_truth": "1"} if rarely(True) else {},
    }
    return fo.Sample(
        "/nowhere.jpg",
        ground_truth=random_labels(rng, kind, [[], ["model-labelled"]]),
        auto_labels=random_labels(rng, kind, PREDICTION_TAGS),
        ground_truth_issues=rarely(random_labels(rng, fo.Detections, PREDICTION_TAGS)),
        ground_truth_conflicts=fo.Detections() if rng.random() < 0.05 else None,
        ground_truth_state=rarely("labelled", "Partly labeled", "Texas", "") or record.shown,
        agv_state=state if rng.random() < 0.8 else None,
    )


def random_dataset(name, kind):
    rng = random.Random(0)
    dataset = fo.Dataset(name)
    dataset.add_samples([random_sample(rng, kind) for _ in range(400)], progress=False)
    store_roles(dataset, {"auto_labels": Role.PREDICTIONS, "ground_truth_issues": Role.FIXES})
    return dataset


def states_by_id(dataset, field="ground_truth"):
    states = LabelStates(dataset, field)
    return {sample["_id"]: states.of(sample) for sample in read_view(dataset, states.reads)}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [fo.Detections, fo.Classification])
def test_the_database_and_python_agree(name, kind):
    dataset = random_dataset(name, kind)
    for field in ("ground_truth", "auto_labels", "absent"):
        expected = states_by_id(dataset, field)
        states = LabelStates(dataset, field)
        assert dict.fromkeys(expected, LabelState.LABELLED) | states.unfinished() == expected

    states = LabelStates(dataset, "ground_truth")
    counts = states.counts(dataset)
    assert min(counts.values()) > 20
    for view in (dataset, dataset.select_fields(), dataset.exclude_fields("auto_labels")):
        assert states.counts(view) == counts
        assert {state: len(states.view(view, state)) for state in LabelState} == counts
