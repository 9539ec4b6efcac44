"""A renaming that is stopped halfway and run again changes each label once."""

import signal
import subprocess
import sys
from unittest.mock import patch

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.core.errors import ConflictError
from agenticvision.curation.ontology import class_lists
from agenticvision.storage.database import sample_collection
from support.meanwhile import before_writing
from support.processes import CHECKOUT
from support.toy_sets import box

pytestmark = pytest.mark.slow

SWAP = {"car": "bus", "bus": "car"}
NAMES = "ground_truth.detections.label"
KILLED_SWAP = f"""
import os, signal, sys
import agenticvision as agv
from support.meanwhile import before_writing

with before_writing("ground_truth", lambda: os.kill(os.getpid(), signal.SIGKILL), nth=2):
    agv.standardize_labels(sys.argv[1], {SWAP})
"""


def filled(name, contents):
    """The samples are inserted as documents, which is many times quicker."""
    dataset = fo.Dataset(name, persistent=True)
    dataset.media_type = "image"
    dataset.add_sample_field("ground_truth", fo.EmbeddedDocumentField, fo.Detections)
    sample_collection(dataset).insert_many(
        {
            "filepath": f"/{number}.jpg",
            "tags": [],
            "ground_truth": {"_cls": "Detections", "detections": [box(n).to_dict() for n in names]},
        }
        for number, names in enumerate(contents)
    )
    return dataset


def press_ctrl_c(*_):
    raise KeyboardInterrupt


def interrupt(samples, *arguments, **options):
    with pytest.raises(KeyboardInterrupt), before_writing("ground_truth", press_ctrl_c, nth=2):
        agv.standardize_labels(samples, *arguments, **options)


def kill(dataset, _):
    command = [sys.executable, "-c", KILLED_SWAP, dataset.name]
    assert subprocess.run(command, cwd=CHECKOUT / "tests").returncode == -signal.SIGKILL


@pytest.mark.parametrize("stop", [interrupt, kill])
def test_a_swap_is_finished_and_the_way_back_is_the_state_before_it(name, stop):
    before = [["car", "car", "bus"]] * 1200
    dataset = filled(name, before)

    stop(dataset, SWAP)
    assert dataset.count_values(NAMES) == {"car": 1900, "bus": 1700}
    with pytest.raises(ConflictError, match="stopped halfway"):
        agv.standardize_labels(dataset, {"car": "van"})

    report = agv.standardize_labels(dataset, SWAP)
    assert dataset.values(NAMES) == [["bus", "bus", "car"]] * 1200
    assert (report.counts, report.after) == ({"bus": 1200, "car": 2400}, {"bus": 2400, "car": 1200})

    agv.checkout(dataset, report.saved_version)
    assert dataset.values(NAMES) == before


def test_a_view_that_the_first_try_has_changed_means_the_same_parts(name):
    dataset = filled(name, [["car"]] * 700)
    some_cars = dataset.filter_labels("ground_truth", fo.ViewField("label") == "car").limit(600)

    interrupt(some_cars, {"car": "van"})
    agv.standardize_labels(some_cars, {"car": "van"})
    assert dataset.count_values(NAMES) == {"van": 600, "car": 100}


def test_a_run_that_stopped_after_its_last_label_is_finished_too(name):
    dataset = filled(name, [["tub"]])
    with pytest.raises(KeyboardInterrupt), patch.object(class_lists, "rename", press_ctrl_c):
        agv.standardize_labels(dataset, {"tub": "boat"})

    agv.standardize_labels(dataset, {"tub": "boat"})
    assert agv.ontology() == [agv.ObjectClass(name="boat", aliases=["tub"])]
    assert agv.runs(dataset)[-1].status == "done"


def test_a_swap_that_was_stopped_and_undone_starts_afresh(name):
    dataset = filled(name, [["car"]] * 600 + [["bus"]])
    interrupt(dataset, SWAP)
    agv.checkout(dataset, -1)
    assert dataset.count_values(NAMES) == {"car": 600, "bus": 1}

    agv.standardize_labels(dataset, SWAP)
    assert dataset.count_values(NAMES) == {"bus": 600, "car": 1}
