import os
import shutil
from pathlib import Path

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.cleaning import comparisons
from agenticvision.curation.cleaning.copies import copies_among
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.engine import worker
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import rescale
from support.copies import CHANGES, TELLING_CHANGES, sea, with_swimmer
from support.meanwhile import once_after
from support.photos import photo, save


def duplicates(dataset):
    stems = {sample.id: Path(sample.filepath).stem for sample in dataset}
    return {stems[each.id]: stems[each.duplicate_of] for each in dataset.exists("duplicate_of")}


@pytest.mark.slow
def test_every_kind_of_copy_points_at_the_original_though_that_came_last(name, tmp_path):
    original = photo("motorcycle")
    for kind in TELLING_CHANGES:
        save(tmp_path / f"{kind}.jpg", CHANGES[kind](original))
    save(tmp_path / "recompressed.jpg", original, quality=40)
    save(tmp_path / "other.jpg", photo("china"))
    save(tmp_path / "z.jpg", original)

    report = agv.find_duplicates(agv.ingest(tmp_path, name).dataset)
    assert duplicates(report.dataset) == dict.fromkeys([*TELLING_CHANGES, "recompressed"], "z")
    assert report.to_show().first().filename == "z.jpg"


def test_the_older_file_is_the_original_of_a_flip(name, tmp_path):
    os.utime(save(tmp_path / "b.jpg", photo("coffee")), (1e9, 1e9))
    save(tmp_path / "a.jpg", CHANGES["flipped"](photo("coffee")))
    assert duplicates(agv.find_duplicates(agv.ingest(tmp_path, name).dataset).dataset) == {"a": "b"}


@pytest.fixture
def copied(dataset, folder):
    """The three photos, and two copies of `clean`, which have been found."""
    add_changed(dataset, folder, "cropped")
    add_changed(dataset, folder, "grey")
    agv.find_duplicates(dataset)
    return dataset


def add_changed(dataset, folder, kind):
    path = save(folder / f"{kind}.jpg", CHANGES[kind](photo("motorcycle")))
    dataset.add_sample(fo.Sample(str(path)))


def mark(dataset, stem, original):
    ids = {Path(sample.filepath).stem: sample.id for sample in dataset}
    dataset.select(ids[stem]).set_values("duplicate_of", [ids.get(original)])


@pytest.mark.slow
def test_no_work_is_done_twice(copied, folder, monkeypatch):
    compared = []
    monkeypatch.setattr(comparisons, "load_image", lambda p: compared.append(p) or load_image(p))
    with monkeypatch.context() as patch:
        patch.delattr(comparisons, "CandidateSearch")
        again = agv.find_duplicates(copied)
    assert (again.processed, len(again.groups), again.saved_version) == (0, 1, None)

    copied.add_sample(fo.Sample(str(save(folder / "new.jpg", photo("coffee")))))
    assert (agv.find_duplicates(copied).groups, compared) == (again.groups, [])


@pytest.mark.slow
def test_a_run_on_a_view_agrees_with_the_rest(copied, folder):
    add_changed(copied, folder, "shrunk")
    report = agv.find_duplicates(copied.skip(3))
    assert duplicates(copied) == dict.fromkeys(["cropped", "grey", "shrunk"], "clean")
    assert (report.processed, len(report.groups)) == (1, 1)
    assert agv.find_duplicates(copied.limit(1)).processed == 0
    assert agv.find_duplicates(copied).processed == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corrections", "expected"),
    [
        ({"grey": None}, {"cropped": "clean"}),
        ({"hazy": "clean"}, dict.fromkeys(["cropped", "grey", "hazy"], "clean")),
        ({"clean": "grey", "grey": None}, {"clean": "grey", "cropped": "grey"}),
        ({"clean": "grey"}, {"clean": "grey", "cropped": "grey"}),
    ],
)
def test_corrections_by_hand_stay_and_are_followed(copied, corrections, expected):
    for stem, original in corrections.items():
        mark(copied, stem, original)
    for _ in range(2):
        (group,) = agv.find_duplicates(copied).groups
        assert (duplicates(copied), len(group)) == (expected, len(expected) + 1)
    assert {Path(path).stem for path in agv.remove_duplicates(copied).removed} == expected.keys()


@pytest.mark.slow
def test_deleting_the_field_starts_anew(copied):
    mark(copied, "grey", None)
    copied.delete_sample_field("duplicate_of")
    agv.find_duplicates(copied)
    assert duplicates(copied) == {"cropped": "clean", "grey": "clean"}


@pytest.mark.slow
def test_marks_of_the_first_release_are_no_corrections(copied):
    copied.set_values("agv_state.done.duplicate_of", [None] * len(copied))
    mark(copied, "hazy", "clean")
    mark(copied, "grey", None)
    agv.find_duplicates(copied)
    assert duplicates(copied) == {"cropped": "clean", "grey": "clean"}


@pytest.mark.slow
def test_the_groups_can_be_had_without_marks_or_a_version(dataset, folder):
    add_changed(dataset, folder, "flipped")
    assert copies_among(dataset).groups == [[dataset.first().id, dataset.last().id]]
    assert not dataset.has_field("duplicate_of") and not agv.versions(dataset)


@pytest.mark.slow
def test_scoring_spares_the_search_a_pass_over_the_files(dataset, monkeypatch):
    agv.score_quality(dataset)
    monkeypatch.delattr(worker, "load_image")
    assert agv.find_duplicates(dataset).skipped == []


@pytest.mark.slow
def test_frames_that_differ_only_in_their_grain_are_different_moments(name, tmp_path):
    for number in range(3):
        save(tmp_path / f"{number}.jpg", sea(number))
    save(tmp_path / "copy.jpg", sea(1), quality=60)
    report = agv.find_duplicates(agv.ingest(tmp_path, name).dataset)
    assert duplicates(report.dataset).keys() == {"copy"}


@pytest.mark.slow
def test_copies_are_found_in_a_crowd_of_frames_from_a_fixed_camera(name, tmp_path):
    water = rescale(sea(), 0.5)
    for number in range(12):
        frame = with_swimmer(water, x=100 + 60 * number)
        save(tmp_path / f"{number}.jpg", frame)
        copy = rescale(frame, 0.75) if number % 2 else frame[40:-60, 50:-90][:, ::-1]
        save(tmp_path / f"{number}-copy.jpg", copy, quality=70)
    found = duplicates(agv.find_duplicates(agv.ingest(tmp_path, name).dataset).dataset)
    assert found == {f"{number}-copy": str(number) for number in range(12)}


@pytest.mark.slow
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
    agv.find_duplicates(dataset)
    assert dataset.last().duplicate_of == "by hand"
