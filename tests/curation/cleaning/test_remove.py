import shutil

import fiftyone as fo
import numpy as np

import agenticvision as agv
from support.photos import save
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
