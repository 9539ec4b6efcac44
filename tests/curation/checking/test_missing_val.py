"""A set with train and test alone is not validated on its training images."""

import fiftyone as fo
import pytest
import yaml

import agenticvision as agv
from support.toy_sets import toy_set


@pytest.mark.slow
def test_val_is_taken_out_of_train(name, tmp_path):
    splits = ["train"] * 8 + ["test"] * 2
    dataset = toy_set(name, tmp_path / "in", [(split, "red", "blue") for split in splits])
    dataset.set_values("degradations", [fo.Classifications() for _ in splits])
    test_ids = dataset.match_tags("test").values("id")

    agv.export(dataset, tmp_path / "out", "yolo")
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text())["val"] == "images/test"

    (problem,) = agv.check(dataset).problems
    assert (problem.kind, problem.mends_view) == ("no_split", True)
    agv.split(problem.view, **problem.params)
    assert dataset.match_tags("test").values("id") == test_ids
    assert agv.check(dataset).passed

    dataset.match_tags("train").limit(1).untag_samples("train")
    (problem,) = agv.check(dataset).problems
    agv.split(problem.view if problem.mends_view else dataset, **problem.params)
    assert dataset.match_tags("test").values("id") == test_ids
    assert agv.check(dataset).passed
