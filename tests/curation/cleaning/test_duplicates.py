import shutil
from pathlib import Path

import cv2
import fiftyone as fo
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.core.errors import Cause
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.vision.duplicates import find_copies
from agenticvision.vision.pixels import rescale, resize
from agenticvision.vision.signatures import same_picture
from agenticvision.vision.synthesis.camera import recompress
from support.meanwhile import once_after
from support.photos import photo, save


def sea(seed=0):
    """A 1080p frame of rippled water, under sensor noise that differs from frame to frame."""
    ripples = cv2.resize(np.random.default_rng(0).normal(0, 6, (135, 120)), (1920, 1080))
    grain = np.random.default_rng(seed).standard_normal((1080, 1920, 3), np.float32) * 3
    return (ripples[..., None] + grain + (40, 95, 120)).astype(np.uint8)


def with_swimmer(frame, x=700, y=400, colour=(150, 120, 100)):
    return cv2.circle(frame.copy(), (x, y), 6, colour, -1)


def duplicates(dataset):
    stems = {sample.id: Path(sample.filepath).stem for sample in dataset}
    return {stems[each.id]: stems[each.duplicate_of] for each in dataset.exists("duplicate_of")}


@given(st.sampled_from(["coffee", "china", "astronaut"]), st.floats(0.3, 1.5), st.integers(50, 95))
def test_resized_and_recompressed_copies_are_the_same_picture(name, factor, quality):
    assert same_picture(photo(name), recompress(rescale(photo(name), factor), quality))


@pytest.mark.parametrize("place", [(8, 8), (701, 403), (1910, 1070)])
@pytest.mark.parametrize("colour", [(150, 120, 100), (25, 45, 60), (160, 50, 50)])
def test_a_swimmer_makes_another_picture(place, colour):
    assert not same_picture(sea(), recompress(with_swimmer(sea(), *place, colour), 80))


def test_copies_point_at_the_best_of_their_group(name, folder):
    original = photo("motorcycle")
    shutil.copy(folder / "clean.png", folder / "exact.png")
    save(folder / "a_small.png", rescale(original, 0.5))
    save(folder / "b_square.jpg", resize(original, 640, 640), quality=75)
    save(folder / "moved.png", np.roll(original, 9, axis=1))
    report = agv.find_duplicates(agv.ingest(folder, name).dataset)
    assert duplicates(report.dataset) == dict.fromkeys(["a_small", "b_square", "exact"], "clean")
    assert (len(report.groups), report.leaks) == (1, [])
    again = agv.find_duplicates(report.dataset)
    assert (again.processed, again.groups, again.saved_version) == (0, report.groups, None)


@pytest.mark.slow
def test_still_frames_are_grouped_and_the_one_with_a_swimmer_is_kept(name, tmp_path):
    for number in range(3):
        save(tmp_path / f"{number}.jpg", sea(number))
    save(tmp_path / "swimmer.jpg", with_swimmer(sea(4)))
    found = duplicates(agv.find_duplicates(agv.ingest(tmp_path, name).dataset).dataset)
    assert len(found) == 2
    assert "swimmer" not in {*found, *found.values()}


@pytest.mark.slow
def test_copies_are_found_in_a_crowd_of_frames_from_a_fixed_camera(name, tmp_path):
    water = rescale(sea(), 0.5)
    for number in range(12):
        frame = with_swimmer(water, x=100 + 60 * number)
        save(tmp_path / f"{number}.jpg", frame)
        save(tmp_path / f"{number}-copy.jpg", rescale(frame, 0.75), quality=70)
    found = duplicates(agv.find_duplicates(agv.ingest(tmp_path, name).dataset).dataset)
    assert found == {f"{number}-copy": str(number) for number in range(12)}


def test_different_photos_stay_different_in_the_dark():
    assert not same_picture(photo("coffee") // 20, photo("china") // 20)


def test_leaks_between_splits_and_what_becomes_of_them(name, tmp_path):
    save(tmp_path / "train" / "best.png", photo("coffee"))
    save(tmp_path / "train" / "other.png", photo("china"))
    save(tmp_path / "valid" / "leaked.jpg", photo("coffee"), quality=60)
    dataset = agv.ingest(tmp_path, name).dataset
    best, _, leaked = dataset.values("id")
    assert agv.find_duplicates(dataset).leaks == [[best, leaked]]
    assert dataset.values("is_leak") == [True, False, True]
    agv.find_duplicates(dataset.match_tags("val"))
    assert (dataset.last().duplicate_of, dataset.last().is_leak) == (best, True)
    dataset.delete_samples(best)
    (tmp_path / "train" / "other.png").unlink()
    report = agv.find_duplicates(dataset)
    assert (duplicates(dataset), len(report.skipped)) == ({}, 1)
    assert not dataset.last().is_leak
    assert agv.diff(dataset, report.saved_version).changed == [leaked]


def test_a_leak_stays_marked_while_its_other_half_cannot_be_read(dataset, folder):
    dataset.tag_samples("train")
    dataset.add_sample(fo.Sample(shutil.copy(folder / "clean.png", folder / "z.png"), tags=["val"]))
    agv.find_duplicates(dataset)
    (folder / "clean.png").unlink()

    agv.find_duplicates(dataset)
    assert (dataset.last().duplicate_of, dataset.last().is_leak) == (dataset.first().id, True)


def test_a_mark_that_is_set_by_hand_during_the_search_stays(dataset, folder, monkeypatch):
    agv.find_duplicates(dataset)
    dataset.add_sample(fo.Sample(shutil.copy(folder / "clean.png", folder / "z.png")))

    def mark_by_hand():
        dataset.skip(3).set_values("duplicate_of", ["by hand"])

    once_after(monkeypatch, MeasureTask, "process", mark_by_hand)
    report = agv.find_duplicates(dataset)
    assert dataset.last().duplicate_of == "by hand"
    assert [skipped.cause for skipped in report.skipped] == [Cause.EDITED]


@pytest.mark.parametrize("alike", [True, False])
def test_a_fixed_camera_costs_a_few_comparisons_for_each_frame(alike):
    signatures, compared = np.random.default_rng(0).normal(0, 0.1, (2000, 21)), []
    keepers = dict(
        find_copies(
            signatures, signatures.__getitem__, lambda *pair: compared.append(pair) or alike
        )
    )
    assert len(set(keepers.values())) == (1 if alike else 2000)
    assert len(compared) <= 8 * 2000


def test_a_slow_pan_does_not_chain_into_one_group():
    signatures = np.arange(50.0)[:, None] * 0.1
    keepers = dict(
        find_copies(signatures, signatures.__getitem__, lambda keeper, row: abs(keeper - row) <= 4)
    )
    assert len(keepers) == 50
    assert all(0 <= row - keeper <= 4 for row, keeper in keepers.items())
