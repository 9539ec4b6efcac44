"""The demo has the flaws that it promises, and no others."""

from pathlib import Path

import pytest

import agenticvision as agv


@pytest.mark.slow
def test_the_demo_gives_each_step_something_to_find(name, tmp_path):
    dataset = agv.ingest(agv.make_demo(tmp_path / "demo"), name).dataset
    agv.tag_degradations(dataset)
    agv.find_duplicates(dataset)
    samples = {Path(sample.filepath).stem: sample for sample in dataset}

    for stem, sample in samples.items():
        planted = set(stem.split("-")[1:]) - {"copy", "flipped"}
        assert {label.label for label in sample.degradations.classifications} == planted
        assert (sample.ground_truth is None) == stem.startswith("motorcycle")

    assert samples["coffee-copy"].duplicate_of == samples["coffee"].id
    assert samples["astronaut-flipped"].is_leak and not samples["coffee-copy"].is_leak

    left, top, width, height = samples["astronaut"].ground_truth.detections[0].bounding_box
    small, flipped = (
        samples[stem].ground_truth.detections[0].bounding_box
        for stem in ("astronaut-low_resolution", "astronaut-flipped")
    )
    assert small == pytest.approx([left, top, width, height])
    assert flipped == pytest.approx([1 - left - width, top, width, height])
