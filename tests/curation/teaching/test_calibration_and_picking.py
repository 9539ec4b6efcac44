import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.curation.teaching.course import Round
from agenticvision.curation.teaching.picking import pick
from agenticvision.curation.teaching.report import plateau_in
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.learning.calibration import calibrate, judge
from agenticvision.vision.learning.examples import Truth

BOX = (0.1, 0.1, 0.2, 0.2)
CHANCES = {"car": lambda c: c**0.3, "van": lambda c: c**3}


def drawn(count, seed):
    """Cars are right more often than their confidence says, and vans less often."""
    rng = np.random.default_rng(seed)
    found = [[FoundObject(name, rng.random(), BOX)] for name in CHANCES for _ in range(count)]
    are_right = [rng.random() < CHANCES[each.label](each.confidence) for (each,) in found]
    truths = [
        Truth([f[0].label], [BOX]) if r else Truth() for f, r in zip(found, are_right, strict=True)
    ]
    return found, truths


def test_sure_boxes_of_each_class_reach_the_precision_on_other_images():
    calibration = calibrate(*drawn(400, seed=0), ["car", "van", "bus"], 0.35, precision=0.85)
    assert calibration.chance("van", 0.5) < 0.3 < 0.7 < calibration.chance("car", 0.5)
    assert "car" in calibration.sure_from and "bus" not in calibration.sure_from

    for name, least in calibration.sure_from.items():
        confidences = np.linspace(0, 1, 200)
        sure = [c for c in confidences if calibration.chance(name, c) >= least]
        assert np.mean([CHANCES[name](c) for c in sure]) >= 0.85


@pytest.mark.parametrize(("count", "is_sure"), [(0, False), (10, False), (30, True)])
def test_a_few_right_boxes_make_no_class_sure(count, is_sure):
    found = [[FoundObject("car", 0.9, BOX)]] * count
    calibration = calibrate(found, [Truth(["car"], [BOX])] * count, ["car"], 0.35, precision=0.9)
    assert bool(calibration.sure_from) == is_sure


def test_a_double_is_wrong_and_a_box_in_an_ignored_region_is_neither():
    region = (0.5, 0.5, 0.5, 0.5)
    found = [
        FoundObject("car", 0.5, BOX),
        FoundObject("car", 0.9, BOX),
        FoundObject("car", 1, region),
    ]
    verdicts = judge(found, Truth(["car"], [BOX], [region]))
    assert [(each.confidence, each.is_right) for each in verdicts] == [(0.9, True), (0.5, False)]


def frames_of(*things):
    return [[FoundObject(label, chance, BOX)] for label, chance in things]


def test_doubt_rarity_and_variety_each_decide_when_the_rest_is_equal():
    unlike = np.eye(3, dtype=np.float32)
    assert pick(frames_of(("car", 0.99), ("car", 0.5), ("car", 0.02)), unlike, 1) == [1]
    assert pick(frames_of(("car", 0.9), ("car", 0.9), ("bus", 0.9)), unlike, 1, ["car"] * 50) == [2]

    same = frames_of(*[("car", 0.5)] * 3)
    assert pick(same, unlike[[0, 0, 1]], 2) == [0, 2]
    assert pick(same, unlike, 1, known_sketches=unlike[:2]) == [2]
    assert pick(same, unlike, 2, near_copies=lambda index: [0, 1]) == [0, 2]


@given(st.lists(st.lists(st.floats(0, 1), max_size=3), min_size=1, max_size=8), st.integers(0, 10))
def test_no_frame_is_picked_twice(chances, count):
    found = [[FoundObject("car", chance, BOX) for chance in frame] for frame in chances]
    picked = pick(found, np.ones((len(found), 2), np.float32), count)
    assert len(picked) == len(set(picked)) == min(count, len(found))


@pytest.mark.parametrize(
    ("scores", "aside", "has_plateaued"),
    [
        ([0.3, 0.4, 0.402, 0.405], 20, True),
        ([0.3, 0.4, 0.4, 0.45], 20, False),
        ([0.4, 0.4], 20, False),
        ([0.4, 0.4, 0.4], 3, False),
        ([None, None, 0.4], 20, False),
    ],
)
def test_it_says_when_labelling_has_stopped_paying(scores, aside, has_plateaued):
    rounds = [Round(labelled=25 * n, model=n, job="", mAP=s) for n, s in enumerate(scores, 1)]
    assert bool(plateau_in(rounds, aside)) == has_plateaued
