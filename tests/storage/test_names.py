"""Datasets and saved views can have a name in any script."""

import subprocess
import sys

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.labels.review import save_view
from agenticvision.storage.projects import create_dataset
from support.photos import save, spoilt

# To FiftyOne, the first five have no slug, and each pair after them has the same one.
NAMES = [
    "港口",
    "飛行機",
    "Гавань",
    "ميناء",
    "🚢",
    "港口1",
    "飛行機1",
    "Pier 3",
    "pier-3",
    "C++",
    "C#",
]


@pytest.fixture(autouse=True)
def leaving_no_dataset(name):
    before = set(fo.list_datasets())
    yield
    for made in set(fo.list_datasets()) - before - {name}:
        fo.delete_dataset(made)


def test_each_name_makes_a_dataset_of_its_own():
    slugs = {create_dataset(name).slug for name in NAMES}

    assert len(slugs) == len(NAMES) and "pier-3" in slugs
    assert set(NAMES) <= set(fo.list_datasets())


@pytest.mark.parametrize("unusable", ["", " ", "\u3000", "..", "/"])
def test_a_name_of_nothing_is_refused_in_plain_words(unusable):
    with pytest.raises(agv.InvalidInputError, match="needs a letter or a digit"):
        create_dataset(unusable)


def test_a_taken_name_is_still_refused(dataset):
    create_dataset("港口")
    dataset.save_view("港口", dataset.limit(1))

    with pytest.raises(agv.InvalidInputError, match="not available"):
        create_dataset("港口")
    with pytest.raises(ValueError, match="already exists"):
        dataset.save_view("港口", dataset.limit(2))


def test_saving_a_view_replaces_no_view_of_another_name(dataset):
    for _ in range(2):
        for size, name in enumerate(NAMES):
            save_view(name, dataset.limit(size), "Ours")

    stages = [dataset.load_saved_view(name)._stages[0] for name in NAMES]
    assert [stage.limit for stage in stages] == list(range(len(NAMES)))


def test_datasets_and_views_can_be_renamed(dataset):
    copy = dataset.clone("港口")
    copy.name = "飛行機"
    copy.save_view("夜", copy.limit(1))
    copy.update_saved_view_info("夜", {"name": "昼"})

    assert len(fo.load_dataset("飛行機").load_saved_view("昼")) == 1


@pytest.mark.slow
def test_such_names_last_through_steps_versions_and_backups(tmp_path):
    save(tmp_path / "港口" / "船.png", spoilt("china"))
    with agv.use_project(agv.create_project("東京").name):
        dataset = agv.ingest(tmp_path / "港口").dataset
        create_dataset("Pier 3")
        create_dataset("pier-3")
    dataset.save_view("夜", dataset.limit(1))
    version = agv.commit(dataset, "raw")
    agv.tag(dataset, ["seen"])
    agv.checkout("港口", version.number)

    assert agv.transform(dataset, ["HorizontalFlip"], "飛行機").dataset.name == "飛行機"
    assert str(agv.report(dataset, tmp_path).path).endswith("港口.html")

    archive = agv.back_up("東京", tmp_path / "東京.zip").path
    agv.delete_project("東京", with_datasets=True)
    restored = (
        agv.restore_backup(archive).datasets + agv.restore_backup(archive, "京都", "二").datasets
    )
    assert {"港口", "飛行機", "港口二", "飛行機二"} < set(restored)
    assert len({fo.load_dataset(name).slug for name in restored}) == 8

    program = "import fiftyone as fo; print(len(fo.load_dataset('港口二').load_saved_view('夜')))"
    plain = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert plain.stdout.split() == ["1"], plain.stderr
