"""An ingest beside other work: people who edit, a second ingest, and the estimate after a crash."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo
import pytest
from pymongo.collection import Collection

import agenticvision as agv
from agenticvision.curation.ingest.readers.registry import READERS
from agenticvision.engine.progress import on_progress
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.projects import Project, project_named
from support.clips import write_clip
from support.deliveries import BLANK, cvat, only_box, voc, write, yolo
from support.photos import save
from support.processes import AGV


@contextmanager
def meanwhile(progress, edit, occurrence=1):
    """Calls `edit` when the step starts the work of that name."""
    starts = []

    def listen(share, text):
        if text.startswith(f"{progress}: 0 of"):
            starts.append(text)
            if len(starts) == occurrence:
                edit()

    with on_progress(listen):
        yield
    assert len(starts) >= occurrence


def drawing(dataset, label="drawn"):
    def draw():
        sample = dataset.first()
        truth = sample.to_dict().get("ground_truth") and sample.ground_truth
        box = fo.Detection(label=label, bounding_box=[0, 0, 1, 1])
        sample["ground_truth"] = fo.Detections(
            detections=[*(truth.detections if truth else []), box]
        )
        sample.save()

    return draw


def labels_of(dataset):
    return dataset.values("ground_truth.detections.label")


def test_a_box_that_is_drawn_during_a_correction_stays(name, root):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    yolo(root, (0, 0, 50, 25))
    with meanwhile("Reading images", drawing(dataset)):
        report = agv.ingest(root, name)

    assert labels_of(dataset) == [["boat", "drawn"]]
    assert (report.changed, report.conflicts, report.boxes) == (0, 1, 0)


def test_so_does_one_that_is_drawn_while_the_annotations_are_read(name, root, monkeypatch):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    yolo(root, (0, 0, 50, 25))
    monkeypatch.setitem(READERS, "unlabelled", lambda delivery: drawing(dataset)())
    assert agv.ingest(root, name).conflicts == 1
    assert labels_of(dataset) == [["boat", "drawn"]]


def test_first_labels_wait_beside_a_box_that_is_drawn_meanwhile(name, root):
    dataset = agv.ingest(root, name).dataset
    yolo(root)
    with meanwhile("Reading images", drawing(dataset)):
        assert agv.ingest(root, name).conflicts == 1
    assert labels_of(dataset) == [["drawn"]]


@pytest.mark.parametrize("is_edited", [True, False])
@pytest.mark.slow
def test_an_edit_after_the_version_outlives_a_later_source(name, root, tmp_path, is_edited):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    yolo(root, (0, 0, 50, 25))
    sources = [save(tmp_path / shade / "b.png", BLANK + int(shade)).parent for shade in "12"]

    with meanwhile("Reading images", drawing(dataset) if is_edited else list, occurrence=2):
        report = agv.ingest([*sources, root], name, replace_labels=True)
    assert labels_of(dataset)[0] == (["boat", "drawn"] if is_edited else ["boat"])
    assert (report.changed, report.conflicts) == ((0, 1) if is_edited else (1, 0))


def test_two_sources_of_one_call_do_not_replace_each_other(name, root, tmp_path):
    dataset = agv.ingest(root, name).dataset
    voc(tmp_path / "first", (0, 0, 50, 25))
    voc(tmp_path / "second", (0, 0, 20, 20))
    report = agv.ingest([tmp_path / "first", tmp_path / "second"], name, batch="March")
    assert (report.processed, report.conflicts) == (1, 1)
    assert only_box(dataset)[1] == [0, 0, 0.5, 0.5]


@pytest.mark.slow
@pytest.mark.parametrize("is_edited", [True, False])
def test_an_imported_correction_spares_an_edit_too(name, root, tmp_path, is_edited):
    yolo(root)
    agv.export(agv.ingest(root, fo.Dataset()).dataset, tmp_path / "export", "fiftyone")
    dataset = agv.ingest(tmp_path / "export", name).dataset
    samples = tmp_path / "export" / "samples.json"
    samples.write_text(samples.read_text().replace('"boat"', '"ship"'))

    with meanwhile("Adding samples", drawing(dataset) if is_edited else list):
        agv.ingest(tmp_path / "export", name)
    assert labels_of(dataset) == [["boat", "drawn"] if is_edited else ["ship"]]


@pytest.mark.slow
@pytest.mark.parametrize("is_edited", [True, False])
def test_a_videos_frame_labels_are_corrected_unless_edited(name, tmp_path, is_edited):
    source = agv.ingest(write_clip(tmp_path / "a.mp4"), fo.Dataset(), videos="whole").dataset
    source.set_values("frames.weather", [{1: fo.Classification(label="fog")}])
    agv.export(source, tmp_path / "export", "fiftyone")
    dataset = agv.ingest(tmp_path / "export", name).dataset
    frames = tmp_path / "export" / "frames.json"
    frames.write_text(frames.read_text().replace('"fog"', '"rain"'))

    def edit():
        dataset.set_values("frames.weather.label", [["snow"]])

    with meanwhile("Adding samples", edit if is_edited else list):
        agv.ingest(tmp_path / "export", name, replace_labels=True)
    assert dataset.values("frames.weather.label") == [["snow" if is_edited else "rain"]]


def test_a_repeat_saves_no_version_and_no_run(name, root):
    yolo(root)
    save(root / "scan.tiff", BLANK)
    write(root / "broken.jpg", "no")
    dataset = agv.ingest(root, name).dataset
    dataset.classes["ground_truth"] = ["boat"]
    dataset.save()

    assert agv.ingest(root, name).saved_version is None
    assert (agv.versions(dataset), len(agv.runs(dataset))) == ([], 1)
    assert dataset.classes["ground_truth"] == ["boat"]


def test_fields_have_their_roles(name, root):
    yolo(root)
    save(root / "scan.tiff", BLANK)
    schema = agv.ingest(root, name, camera="pier").dataset.get_field_schema()
    assert {name: role_of(field) for name, field in schema.items() if role_of(field)} == {
        "batch": Role.SOURCE,
        "camera": Role.SOURCE,
        "ground_truth": Role.LABELS,
        "ground_truth_state": Role.RECORD,
        "preview_filepath": Role.FINDING,
        "agv_state": Role.RECORD,
    }


@pytest.mark.slow
@pytest.mark.parametrize("is_correction", [False, True])
def test_an_oversized_sample_costs_only_itself(name, root, is_correction):
    if is_correction:
        agv.ingest(root, name)
    save(root / "b.png", BLANK + 1)
    note = f'<attribute name="note">{"x" * 17_000_000}</attribute>'
    cvat(root, more=f'<box label="boat" occluded="0" xtl="1" ytl="1" xbr="2" ybr="2">{note}</box>')

    report = agv.ingest(root, name)
    assert [(Path(each.path).name, each.cause) for each in report.skipped] == [
        ("a.jpg", agv.Cause.TOO_LARGE)
    ]
    assert (report.processed, report.boxes) == (1, 0)


def test_an_estimated_count_of_zero_changes_nothing(name, root, tmp_path, monkeypatch):
    dataset = agv.ingest(root, name).dataset
    monkeypatch.setattr(Collection, "estimated_document_count", lambda *_, **__: 0)

    voc(tmp_path / "labels only")
    assert agv.ingest(tmp_path / "labels only", dataset).saved_version == 1
    with pytest.raises(agv.ConflictError, match="another folder"):
        agv.ingest(save(tmp_path / name / "b.png", BLANK + 1).parent)


@pytest.fixture
def forty_scans(name, tmp_path):
    """A folder that has the dataset's name. Each of its files needs a preview."""
    for shade in range(40):
        save(tmp_path / name / f"{shade}.tiff", BLANK + 5 * shade)
    return tmp_path / name


@pytest.mark.slow
def test_two_processes_at_once_add_each_file_once(name, forty_scans):
    command = [*AGV, "ingest", str(forty_scans)]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(fo.load_dataset(name).values("id")) == 40


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [False, True])
def test_a_second_ingest_waits_until_the_new_dataset_has_its_project(
    name, forty_scans, monkeypatch, is_named
):
    agv.create_project("Harbour")
    has_started = threading.Event()
    add_to_project = Project.add
    second = []

    def ingest_elsewhere():
        with on_progress(lambda share, text: has_started.set()):
            return agv.ingest(forty_scans, name if is_named else None)

    def add_late(project, dataset):
        second.append(pool.submit(ingest_elsewhere))
        assert has_started.wait(60)
        add_to_project(project, dataset)

    monkeypatch.setattr(Project, "add", add_late)
    with ThreadPoolExecutor() as pool, agv.use_project("Harbour"):
        first = agv.ingest(forty_scans)
    assert (first.processed, second[0].result().unchanged) == (40, 40)

    save(forty_scans / "later.tiff", BLANK + 1)
    previews = agv.ingest(forty_scans).dataset.values("preview_filepath")
    assert all(Path(path).is_relative_to(project_named("Harbour").folder) for path in previews)
