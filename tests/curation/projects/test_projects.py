import os
import shutil
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from pathlib import Path

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.cli import main
from agenticvision.engine.locks import cleanup_lock
from agenticvision.engine.progress import on_progress
from agenticvision.storage.database import collection, dataset_id
from agenticvision.storage.models import Card, register
from agenticvision.storage.projects import current_project
from agenticvision.storage.search_entries import object_key
from agenticvision.storage.vectors import vector_store
from support.processes import AGV
from support.toy_sets import toy_set


def card(name):
    return next(each for each in agv.projects() if each.name == name)


@pytest.mark.slow
def test_a_project_has_its_own_ontology_and_media(name, folder):
    assert main(["create_project", "Harbour / 2", "--tags", "sea"]) == 0
    assert main(["ingest", str(folder), name, "--project", "Harbour / 2"]) == 0
    with agv.use_project("Harbour / 2") as project:
        agv.define_class("ferry")
    assert not agv.ontology()
    restored = agv.restore(name).dataset.last().restored_filepath
    assert Path(restored).is_relative_to(project.folder)

    agv.edit_project("Harbour / 2", "Pier", "At night")
    shown = card("Pier")
    assert (shown.tags, shown.description, shown.datasets, shown.images) == (
        ["sea"],
        "At night",
        [name],
        3,
    )
    with pytest.raises(agv.AgenticVisionError, match="already"):
        agv.create_project("pier")
    agv.delete_project("Pier")
    assert name in card("default").datasets and os.path.exists(restored)


def test_a_plain_dataset_joins_with_its_versions_and_stays_after_a_checkout(dataset):
    agv.commit(dataset, "before")
    agv.create_project("Pier")
    agv.add_to_project(dataset, "Pier")
    agv.checkout(dataset, 1)
    assert card("Pier").datasets == [dataset.name] and dataset.name not in card("default").datasets


@pytest.mark.slow
def test_a_backup_is_whole_on_another_machine(dataset, folder, tiny_clip, tmp_path, monkeypatch):
    agv.add_to_project(dataset, agv.create_project("Pier", "At night").name)
    with agv.use_project("Pier"):
        agv.define_class("ferry")
    agv.commit(dataset, "raw")
    agv.restore(dataset)
    agv.build_index(dataset, tiny_clip)
    dataset.save_view("first", dataset.limit(1))
    agv.commit(dataset, "restored")
    dataset.delete_samples(dataset.last())
    archive, name = agv.back_up("Pier", tmp_path / "pier.zip").path, dataset.name
    with pytest.raises(agv.AgenticVisionError, match="give a suffix"):
        agv.restore_backup(archive, "Twin")
    agv.restore_backup(archive, "Twin", "-twin")
    assert len(agv.versions(f"{name}-twin")) == 2
    agv.delete_project("Twin", with_datasets=True)
    assert dataset.load_saved_view("first").count() == 1

    agv.delete_project("Pier", with_datasets=True)
    for gone in (folder, os.environ["AGV_HOME"]):
        shutil.rmtree(gone)
    monkeypatch.setenv("AGV_HOME", str(tmp_path / "elsewhere"))
    assert agv.restore_backup(archive).description == "At night"
    agv.checkout(dataset := fo.load_dataset(name), 2)
    paths = [*dataset.values("filepath"), *filter(None, dataset.values("restored_filepath"))]
    assert len(paths) == 5 and all(map(os.path.exists, paths))
    assert agv.restore(dataset).processed == agv.build_index(dataset).processed == 0
    with agv.use_project("Pier"):
        assert [each.name for each in agv.ontology()] == ["ferry"]


def test_a_damaged_backup_leaves_nothing(dataset, tmp_path):
    agv.add_to_project(dataset, agv.create_project("Pier").name)
    with (
        zipfile.ZipFile(agv.back_up("Pier", tmp_path / "a.zip").path) as whole,
        zipfile.ZipFile(tmp_path / "b.zip", "w") as cut,
    ):
        for member in whole.namelist():
            cut.writestr(member, whole.read(member)[: -3 if "/indexes/" in member else None])
    with pytest.raises(agv.AgenticVisionError, match="not a whole backup"):
        agv.restore_backup(tmp_path / "b.zip", "Twin", "-twin")
    assert len(agv.projects()) == len(list(current_project().folder.parent.iterdir())) == 2


@pytest.mark.slow
def test_cleaning_up_spares_what_any_version_refers_to(dataset):
    agv.restore(dataset)
    kept, dropped = filter(None, dataset.values("restored_filepath"))
    both = agv.commit(dataset, "both")
    dataset.delete_samples(dataset.last())
    agv.commit(dataset, "one")
    (fresh := current_project().restored / "fresh.png").touch()
    for path in (kept, dropped):
        os.utime(path, (0, 0))
    assert not agv.clean_up(0, apply=True).files
    planned = agv.clean_up(0, named=True)
    assert (dataset.name, both.number) in planned.versions
    assert planned.files == [dropped] and os.path.exists(dropped)
    agv.clean_up(0, named=True, apply=True)
    assert [os.path.exists(each) for each in (kept, dropped, fresh)] == [True, False, True]
    assert [each.message for each in agv.versions(dataset)] == ["one"]


def test_a_step_waits_for_the_one_at_work(dataset):
    waits = threading.Event()

    def second():
        with on_progress(
            lambda _, text: text.startswith("Waiting for Score quality") and waits.set()
        ):
            return agv.tag_degradations(dataset)

    with ThreadPoolExecutor(1) as thread:
        futures = []
        with on_progress(
            lambda *_: futures or (futures.append(thread.submit(second)), waits.wait(30))
        ):
            agv.score_quality(dataset)
        assert waits.is_set() and futures[0].result().processed == 3


@pytest.mark.slow
def test_two_people_at_once_lose_nothing(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red", "blue")] * 60)
    commands = {
        "ann": ["standardize_labels", name, "--mapping", "red=rose"],
        "bob": ["standardize_labels", name, "--mapping", "blue=navy"],
        "cy": ["split", name],
    }
    running = [
        subprocess.Popen([*AGV, *words], env=os.environ | {"AGV_USER": user})
        for user, words in commands.items()
    ]
    assert [each.wait() for each in running] == [0, 0, 0]
    toys.reload()
    assert toys.count_values("ground_truth.detections.label") == {"rose": 60, "navy": 60}
    assert sum(toys.count_sample_tags().values()) == 60
    assert (
        {each.author for each in agv.runs(toys)}
        == {*commands}
        >= {each.author for each in agv.versions(toys)}
    )


def stored_model(dataset_name, version):
    (folder := current_project().training / "made").mkdir(parents=True)
    described = {"classes": [], "parameters": {}, "scores": {}, "package_version": "", "job": "a"}
    card = Card(dataset=dataset_name, data_version=version, created_at=0, **described)
    return register(folder, card, [])


def test_a_backup_has_the_vectors_of_objects(dataset, tmp_path, monkeypatch):
    agv.add_to_project(dataset, agv.create_project("Pier").name)
    agv.score_quality(dataset)
    key = object_key(dataset.first().agv_state["file"]["hash"], [0, 0, 1, 1])
    vector_store("model").add([key, "another"], np.ones((2, 4)))
    archive = agv.back_up("Pier", tmp_path / "a.zip").path
    monkeypatch.setenv("AGV_HOME", str(tmp_path / "elsewhere"))
    agv.restore_backup(archive, suffix="-twin")
    assert vector_store("model").known([key, "another"]) == {key}
    agv.delete_project("Pier", with_datasets=True)


def test_a_restored_twin_has_its_own_patches_and_models(dataset, tmp_path):
    box = fo.Detection(label="a", bounding_box=[0, 0, 1, 1])
    dataset.set_values("boxes", [fo.Detections(detections=[box]), None, None])
    dataset.save_view("patches", dataset.to_patches("boxes"))
    stored_model(dataset.name, 1)
    agv.add_to_project(dataset, agv.create_project("Pier").name)
    archive = agv.back_up("Pier", tmp_path / "a.zip").path
    with pytest.raises(agv.AgenticVisionError, match="give a suffix"):
        agv.restore_backup(archive, "Twin")
    (twin,) = agv.restore_backup(archive, "Twin", "-twin").datasets
    assert "backed_up" in fo.load_dataset(twin).load_saved_view("patches").first().filepath
    with agv.use_project("Twin"):
        assert agv.models()[0].dataset == twin
    agv.delete_project("Twin", with_datasets=True)


def test_a_restored_video_keeps_its_frames_and_tags(name, tmp_path):
    (video := fo.Sample(str(tmp_path / "a.mp4"))).frames[1]["seen"] = True
    (videos := fo.Dataset(name)).add_sample(video)
    agv.add_to_project(videos, agv.create_project("Pier").name)
    collection("tags").insert_one({"_dataset_id": dataset_id(videos), "_sample_id": video._id})
    agv.commit(videos, "first")
    archive = agv.back_up("Pier", tmp_path / "a.zip").path
    twin = fo.load_dataset(*agv.restore_backup(archive, "Twin", "-twin").datasets)
    twin.clear_frames()
    agv.checkout(twin, 1)
    assert twin.count("frames.seen") == 1
    assert collection("tags").count_documents({"_dataset_id": dataset_id(twin)}) == 1
    twin.delete()


def test_deleting_a_project_keeps_the_model_of_a_renamed_dataset(name):
    with agv.use_project(agv.create_project("Pier").name):
        stored_model("as it was called", 1)
    agv.delete_project("Pier")
    assert len(agv.models()) == 1


def test_cleaning_up_spares_what_is_used_through_links(dataset, folder, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    current_project().media.symlink_to(disk)
    (upload := current_project().uploads / "a").mkdir(parents=True)
    (upload / "link.png").symlink_to(folder / "clean.png")
    current_project().frames.mkdir()
    used, unused = (shutil.copy(folder / "clean.png", disk / "frames" / n) for n in "ab")
    paths = [current_project().frames / "a", upload / "link.png"]
    dataset.set_values("other_path", [*map(str, paths), None])
    for path in (used, unused, upload / "link.png", upload):
        os.utime(path, (0, 0), follow_symlinks=False)
    assert agv.clean_up().files == [str(current_project().frames / "b")]


def test_cleaning_up_and_steps_never_overlap(name, folder):
    refusals = []

    def clean(*_):
        with pytest.raises(agv.AgenticVisionError, match="now there is: Add data") as refusal:
            agv.clean_up(apply=True)
        refusals.append(refusal)

    with on_progress(lambda *_: refusals or Context().run(clean)):
        agv.ingest(folder, name)  # A new dataset, for which nobody waits.
    assert refusals

    waits = threading.Event()

    def commit():
        with on_progress(lambda _, text: text.startswith("Waiting for Clean up") and waits.set()):
            return agv.commit(name, "After the clean-up")

    with ThreadPoolExecutor(1) as thread, cleanup_lock():
        later = thread.submit(commit)
        assert waits.wait(30)
    assert later.result()


def test_housekeeping_refuses_bad_input_in_a_sentence(name):
    for attempt in (lambda: agv.clean_up(10**6), lambda: agv.restore_backup("~no-such-user/a")):
        with pytest.raises(agv.AgenticVisionError):
            attempt()
