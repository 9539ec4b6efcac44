import shutil

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.core.errors import Cause, NotFoundError
from agenticvision.curation.cleaning import remove_broken
from agenticvision.curation.cleaning.surplus import SurplusSearch
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.engine.edit import Edit
from agenticvision.vision import images
from support.meanwhile import once_after
from support.photos import photo, save
from support.toy_sets import box


def add_copy(dataset, name, copy, **fields):
    source = next(path for path in dataset.values("filepath") if path.endswith(name))
    dataset.add_sample(fo.Sample(shutil.copy(source, source.replace(name, copy)), **fields))


def names_in(dataset):
    return sorted(path.rpartition("/")[2] for path in dataset.values("filepath"))


def test_the_copy_with_labels_stays_and_a_version_holds_the_rest(dataset):
    dataset.tag_samples("train")
    add_copy(
        dataset, "clean.png", "labelled.png", ground_truth=fo.Detections(detections=[box("a")])
    )
    add_copy(dataset, "hazy.jpg", "leak.jpg", tags=["test"])
    assert len(agv.remove_duplicates(dataset, leaks_only=True).removed) == 1
    assert not any(dataset.values("is_leak"))

    report = agv.remove_duplicates(dataset)
    assert names_in(dataset) == ["hazy.jpg", "labelled.png", "noisy.png"]
    assert not any(dataset.values("duplicate_of")) and not agv.remove_duplicates(dataset).removed
    agv.checkout(dataset, report.saved_version)
    assert len(dataset) == 4


def test_only_what_is_in_the_view_is_removed(dataset):
    for copy in ("b.png", "c.png"):
        add_copy(dataset, "clean.png", copy)
    agv.find_duplicates(dataset)
    agv.remove_duplicates(dataset.exists("duplicate_of").limit(1))
    assert len(dataset) == 4 and len(dataset.exists("duplicate_of")) == 1


def test_broken_and_blank_images_are_removed(dataset, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8")
    save(tmp_path / "black.png", np.zeros((400, 400, 3), np.uint8))
    dataset.add_samples(fo.Sample(str(tmp_path / n)) for n in ("cut.jpg", "gone.jpg", "black.png"))
    assert len(agv.remove_broken(dataset, blank=False).removed) == 2
    assert agv.remove_broken(dataset).removed == [str(tmp_path / "black.png")]
    assert len(dataset) == 3 and (tmp_path / "cut.jpg").exists()


@pytest.mark.parametrize("left_behind", [None, [], ["NOT_MOUNTED.txt"]])
def test_a_disk_that_is_not_mounted_is_an_error(dataset, folder, left_behind):
    shutil.rmtree(folder)
    if left_behind is not None:
        folder.mkdir()
        for name in left_behind:
            (folder / name).touch()

    with pytest.raises(NotFoundError, match="Mount the disk"):
        agv.remove_broken(dataset)
    assert dataset.count() == 3 and not agv.versions(dataset)


def test_links_to_a_disk_that_is_not_mounted_are_an_error(dataset, folder, tmp_path):
    (folder / "linked.png").symlink_to(tmp_path / "disk" / "linked.png")
    dataset.add_sample(fo.Sample(str(folder / "linked.png")))
    with pytest.raises(NotFoundError, match="disk"):
        agv.remove_broken(dataset)


def test_a_disk_that_goes_during_the_run_is_an_error(dataset, folder, monkeypatch):
    (folder / "hazy.jpg").unlink()
    once_after(monkeypatch, remove_broken, "run_tasks", lambda: shutil.rmtree(folder))
    with pytest.raises(NotFoundError):
        agv.remove_broken(dataset, blank=False)
    assert dataset.count() == 3


@pytest.mark.parametrize(("owner", "function"), [(MeasureTask, "process"), (images.Image, "open")])
def test_running_out_of_memory_removes_nothing(dataset, monkeypatch, owner, function):
    def run_out_of_memory(*_, **__):
        raise MemoryError

    monkeypatch.setattr(owner, function, run_out_of_memory)
    report = agv.remove_broken(dataset)
    assert (report.removed, report.passed, dataset.count()) == ([], False, 3)
    assert {skipped.cause for skipped in report.skipped} == {Cause.FAILED}


def test_a_file_that_arrives_or_a_path_that_is_mended_meanwhile_stays(dataset, folder, monkeypatch):
    dataset.add_samples(fo.Sample(str(folder / name)) for name in ("late.png", "moved.png"))

    def deliver():
        shutil.copy(folder / "clean.png", folder / "late.png")

    def mend_path():
        dataset.skip(4).set_values("filepath", [str(folder / "noisy.png")])

    once_after(monkeypatch, remove_broken, "run_tasks", deliver)
    once_after(monkeypatch, remove_broken, "_inspect", mend_path)
    assert agv.remove_broken(dataset, blank=False).removed == []


@pytest.mark.parametrize("fate", ["deleted", "damaged", "replaced"])
@pytest.mark.slow
def test_a_copy_stays_if_the_best_file_no_longer_holds_the_picture(dataset, folder, fate):
    add_copy(dataset, "clean.png", "copy.png")
    agv.find_duplicates(dataset)
    (folder / "clean.png").unlink()
    if fate == "damaged":
        (folder / "clean.png").write_text("not a picture")
    if fate == "replaced":
        save(folder / "clean.png", photo("coffee"))

    report = agv.remove_duplicates(dataset)
    assert (report.removed, len(report.skipped), dataset.count()) == ([], 1, 4)


def test_leaks_go_by_the_splits_as_they_are_now(dataset):
    dataset.tag_samples("train")
    add_copy(dataset, "clean.png", "copy.png", tags=["val"])
    agv.find_duplicates(dataset)
    dataset.skip(3).set_values("tags", [["train"]])
    assert agv.remove_duplicates(dataset, leaks_only=True).removed == []


def test_two_samples_that_name_each_other_do_not_both_go(dataset):
    add_copy(dataset, "clean.png", "copy.png")
    agv.find_duplicates(dataset)
    dataset.limit(1).set_values("duplicate_of", [dataset.last().id])

    assert len(agv.remove_duplicates(dataset).removed) == 1
    assert not any(dataset.values("duplicate_of"))


@pytest.mark.parametrize(("owner", "function"), [(SurplusSearch, "choose"), (Edit, "begin")])
@pytest.mark.slow
def test_a_box_that_is_drawn_on_a_copy_meanwhile_stays(dataset, monkeypatch, owner, function):
    add_copy(dataset, "clean.png", "copy.png", ground_truth=fo.Detections())
    agv.find_duplicates(dataset)

    def draw():
        dataset.skip(3).set_values("ground_truth", [fo.Detections(detections=[box("boat")])])

    once_after(monkeypatch, owner, function, draw)
    agv.remove_duplicates(dataset)
    assert dataset.count("ground_truth.detections") == dataset.count() - 2 == 1


def test_a_misspelt_field_is_refused_since_the_labelled_copy_could_go(dataset):
    dataset.add_sample_field("truth", fo.EmbeddedDocumentField, fo.Detections)
    with pytest.raises(NotFoundError, match="did you mean truth"):
        agv.remove_duplicates(dataset, field="truht")
