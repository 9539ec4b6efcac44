"""A member can make a sample name any path. Nothing may then show them the file."""

import shutil
import zipfile

import fiftyone as fo
import fiftyone.operators as foo
import numpy as np
import pytest
from fiftyone.operators.delegated import DelegatedOperationService
from PIL import Image
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import agenticvision as agv
from agenticvision.core.errors import UnreadableVideoError
from agenticvision.server.guard import Guard
from agenticvision.server.logins import TokenLogin
from agenticvision.server.sharing import open_to_team
from agenticvision.vision.video import Video
from support.clips import write_clip

ORIGIN = "http://localhost:5151"
OUTSIDE = "outside the App's data folders"


@pytest.fixture
def private(tmp_path):
    """An image that the server's account can read, but that nobody has ingested."""
    path = tmp_path / "private.png"
    Image.fromarray(np.full((64, 64, 3), 255, np.uint8)).save(path)
    return path


@pytest.fixture
def data(name, tmp_path, monkeypatch):
    folder = tmp_path / "data"
    folder.mkdir()
    monkeypatch.setenv("AGV_DATA_DIRS", str(folder))
    monkeypatch.setenv("AGV_SERVES_TEAM", "false")  # So that it is put back afterwards.
    return folder


@pytest.fixture
def start_app(data, monkeypatch):
    """Starts a team's App, and returns what tells whether it serves a file to a member."""

    def start(role="member"):
        headers = {"Authorization": f"Bearer {agv.issue_token('bob')}"}
        monkeypatch.setenv("AGV_CONFINED", "true")
        open_to_team()
        monkeypatch.setenv("AGV_ROLE", role)
        guard = Guard(PlainTextResponse("pixels"), TokenLogin(5151), [ORIGIN])
        client = TestClient(guard, ORIGIN, headers=headers)
        return lambda path: client.get("/media", params={"filepath": str(path)}).is_success

    return start


@pytest.fixture
def leave_app(monkeypatch):
    """Goes back to an administrator's terminal."""

    def leave():
        for variable in ("AGV_CONFINED", "AGV_DATA_DIRS", "AGV_ROLE", "AGV_SERVES_TEAM"):
            monkeypatch.delenv(variable)

    return leave


def edit_first(dataset, **values):
    sample = dataset.first()
    sample.update_fields(values)
    sample.save()


def test_datasets_from_before_stay_viewable_and_an_edited_path_never_is(
    dataset, private, start_app
):
    paths = dataset.values("filepath")
    start_app()
    edit_first(dataset, filepath=str(private), mask=fo.Segmentation(mask_path=str(private)))

    is_served = start_app()  # A restart must not vouch for the edit.
    assert all(map(is_served, paths)) and not is_served(private)


@pytest.mark.slow
def test_a_link_that_is_pointed_elsewhere_grants_nothing(dataset, folder, private, start_app):
    is_served = start_app()
    (folder / "clean.png").unlink()
    (folder / "clean.png").symlink_to(private)
    assert not is_served(folder / "clean.png")


def test_ingest_grants_the_files_that_it_found_and_no_others(
    name, folder, private, start_app, leave_app
):
    is_served = start_app()
    leave_app()
    dataset = agv.ingest(folder, name).dataset
    edit_first(dataset, filepath=str(private))
    agv.ingest(folder, name)

    later = shutil.copy(private, folder / "later.png")
    assert is_served(folder / "hazy.jpg")
    assert not is_served(private) and not is_served(later)


def test_an_administrator_shares_a_dataset_that_was_not_ingested(
    name, private, start_app, leave_app
):
    is_served = start_app()
    dataset = fo.Dataset(name)
    dataset.add_sample(fo.Sample(str(private)))
    with pytest.raises(agv.AccessError):
        agv.share_files(dataset)
    assert not is_served(private)

    leave_app()
    assert agv.share_files(dataset).folders == {str(private.parent): 1}
    assert is_served(private)


@pytest.mark.parametrize("role", ["member", "admin"])
@pytest.mark.slow
def test_steps_skip_an_edited_path_whoever_runs_them(dataset, private, data, start_app, role):
    start_app(role)
    edit_first(dataset, filepath=str(private))

    for report in (agv.find_duplicates(dataset), agv.export(dataset, data / "set", "coco")):
        assert [(skip.path, skip.cause) for skip in report.skipped] == [
            (str(private), agv.Cause.INACCESSIBLE)
        ]
    assert not list(data.rglob("private*"))


@pytest.mark.slow
def test_a_script_skips_an_edited_path_but_reads_what_its_user_names(
    dataset, private, tmp_path, start_app, leave_app, monkeypatch
):
    start_app()
    edit_first(dataset, filepath=str(private))
    leave_app()
    clip = write_clip(tmp_path / "new.mp4")

    assert [skip.path for skip in agv.score_quality(dataset).skipped] == [str(private)]
    assert agv.preview_ingest(clip).skipped == []
    monkeypatch.setenv("AGV_SERVES_TEAM", "false")
    assert agv.score_quality(dataset).skipped == []


def test_a_video_is_not_opened_either(name, tmp_path, start_app):
    clip = write_clip(tmp_path / "private.mp4")
    start_app()
    with pytest.raises(UnreadableVideoError, match=OUTSIDE):
        Video.open(clip)


@pytest.mark.parametrize(
    ("format", "path"),
    [
        ("fiftyone", "filepath"),
        ("fiftyone", "mask.mask_path"),
        ("media_directory", "filepath"),
        ("segmentation_masks", "mask.mask_path"),
    ],
)
@pytest.mark.slow
def test_fiftyones_exporters_copy_no_edited_path(dataset, private, data, start_app, format, path):
    masks = [fo.Segmentation(mask_path=file) for file in dataset.values("filepath")]
    dataset.set_values("mask", masks)
    start_app()

    assert agv.export(dataset, "whole", format, field="mask").processed == 3
    with pytest.raises(agv.AgenticVisionError, match=OUTSIDE):
        agv.export(dataset.set_field(path, str(private)), "edited", format, field="mask")
    assert not (data / "edited").exists()


def test_an_edited_mask_path_is_not_decoded(dataset, private, start_app):
    fo.Segmentation(mask_path=str(private)).get_mask()  # FiftyOne has read a mask before.
    start_app()
    box = fo.Detection(label="car", bounding_box=[0, 0, 1, 1], mask_path=str(private))
    edit_first(dataset, ground_truth=fo.Detections(detections=[box]))
    with pytest.raises(agv.AccessError, match=OUTSIDE):
        agv.export(dataset, "set", "coco")


@pytest.mark.slow
def test_a_backup_leaves_out_an_edited_path(dataset, private, tmp_path, start_app, leave_app):
    agv.create_project(dataset.name)
    agv.add_to_project(dataset, dataset.name)
    start_app()
    edit_first(dataset, filepath=str(private))

    leave_app()
    backup = agv.back_up(dataset.name, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        packed = {member.rpartition("/")[2] for member in archive.namelist()}
    assert "hazy.jpg" in packed and private.name not in packed
    assert str(private) in str(backup)


@pytest.mark.slow
def test_files_that_only_an_earlier_version_names_stay_viewable(dataset, start_app):
    removed = dataset.first()
    path = removed.filepath
    agv.commit(dataset, "All three")
    dataset.delete_samples(removed)
    assert start_app()(path)


@pytest.mark.slow
def test_a_scheduled_step_skips_an_edited_path(dataset, private, plugin, start_app, leave_app):
    start_app()
    edit_first(dataset, filepath=str(private))
    leave_app()

    operator = "@agenticvision/plugin/find_duplicates"
    foo.execute_operator(operator, {"dataset": dataset, "request_delegation": True})
    service = DelegatedOperationService()
    service.execute_queued_operations(dataset_name=dataset.name, monitor=False)
    (job,) = service.list_operations(dataset_name=dataset.name)
    assert [skipped["path"] for skipped in job.result.result["skipped"]] == [str(private)]


def test_the_pictures_that_preview_a_video_are_served(data, start_app):
    serves = start_app()
    (video,) = agv.preview_ingest(write_clip(data / "a.mp4")).videos
    assert video.pictures and all(map(serves, video.pictures))
