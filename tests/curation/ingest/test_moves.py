"""A folder that has moved is ingested again."""

import shutil
from pathlib import Path
from unittest.mock import patch

import fiftyone as fo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import agenticvision as agv
from agenticvision.core.files import file_hash
from agenticvision.curation.ingest.holdings import Holdings
from agenticvision.curation.ingest.moves import Moves
from agenticvision.storage.sample_state import FileRecord, SampleState
from support.clips import numbered, write_clip
from support.deliveries import BLANK, only_box, write, yolo
from support.photos import save


def move(folder, name=None):
    target = folder.parent / "elsewhere" / (name or folder.name)
    target.parent.mkdir()
    return folder.rename(target)


def lie_in(folder, paths):
    return all(Path(path).is_relative_to(folder) and Path(path).is_file() for path in paths)


def test_samples_follow_their_files_and_keep_their_edits(name, root):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    dataset.set_values("ground_truth.detections.label", [["edited"]])
    ids = dataset.values("id")

    moved = move(root, "renamed")
    report = agv.ingest(moved, name)
    assert (report.processed, report.moved, report.unchanged) == (1, 1, 0)
    assert lie_in(moved, dataset.values("filepath"))
    assert (dataset.values("id"), only_box(dataset)[0]) == (ids, "edited")

    again = agv.ingest(moved, name)
    assert (again.processed, again.unchanged, again.saved_version) == (0, 1, None)


def test_a_move_and_a_correction_at_once(name, root):
    yolo(root)
    dataset = agv.ingest(root, name).dataset
    moved = move(root)
    yolo(moved, (0, 0, 50, 25))

    assert agv.ingest(moved, name).processed == 1
    assert lie_in(moved, dataset.values("filepath"))
    assert only_box(dataset)[1] == [0, 0, 0.5, 0.5]


@pytest.mark.slow
@pytest.mark.parametrize("is_stopped", [False, True])
def test_versions_follow_too(name, folder, tmp_path, is_stopped):
    dataset = agv.ingest(folder, name).dataset
    agv.commit(dataset, "All three")
    dataset.delete_samples(dataset.first())  # Only the version names this file now.

    moved = move(folder)
    (moved / "noisy.png").rename(moved / ("noisy.png" if is_stopped else "renamed.png"))
    if is_stopped:
        stopping = patch.object(Moves, "apply_to_versions", side_effect=KeyboardInterrupt)
        with pytest.raises(KeyboardInterrupt), stopping:
            agv.ingest(moved, name)
    agv.ingest(moved, name)

    assert agv.export(dataset, tmp_path / "out", version=1).processed == 3
    agv.checkout(dataset, 1)
    assert len(dataset) == 3 and lie_in(moved, dataset.values("filepath"))


def test_a_lost_frame_is_saved_again_or_can_be_removed(name, tmp_path):
    clip = write_clip(tmp_path / "a.mp4")
    dataset = agv.ingest(clip, name).dataset
    ids = dataset.values("id")
    frame = Path(dataset.first().filepath)

    frame.unlink()
    assert agv.ingest(clip, name).processed == 1
    assert frame.is_file() and dataset.values("id") == ids

    frame.unlink()
    assert agv.remove_broken(dataset, blank=False).removed == [str(frame)]
    shutil.rmtree(frame.parents[1])
    with pytest.raises(agv.NotFoundError, match="No image is left"):
        agv.remove_broken(dataset)


@pytest.mark.parametrize("is_original_gone", [True, False])
@pytest.mark.slow
def test_images_frames_and_pages_follow_unless_it_is_a_copy(name, tmp_path, is_original_gone):
    old = save(tmp_path / "old" / "a.png", BLANK).parent
    write_clip(old / "a.mp4")
    Image.fromarray(numbered(5)).save(old / "a.pdf")
    dataset = agv.ingest(old, name, fps=1).dataset

    new = shutil.copytree(old, tmp_path / "new")
    (new / "a.pdf").rename(new / "renamed.pdf")
    if is_original_gone:
        shutil.rmtree(old)
    report = agv.ingest(new, name, fps=0.5)  # The frames between these follow too.

    assert (report.moved, report.unchanged) == ((7, 0) if is_original_gone else (0, 5))
    paths = [dataset.first().filepath, *dataset.distinct("video_filepath")]
    paths += dataset.distinct("pdf_filepath")
    assert (len(dataset), len(paths)) == (7, 3)
    assert lie_in(new if is_original_gone else old, paths)


def test_whole_videos_follow(name, tmp_path):
    folder = write_clip(tmp_path / "old" / "a.mp4").parent
    dataset = agv.ingest(folder, name, videos="whole").dataset
    moved = move(folder)
    assert agv.ingest(moved, name).moved == len(dataset) == 1
    assert lie_in(moved, dataset.values("filepath"))


@pytest.mark.parametrize("kind", ["image", "video", "archive"])
def test_the_dataset_need_not_be_named(name, tmp_path, kind):
    source = tmp_path / name
    if kind == "video":
        write_clip(source / "a.mp4")
    else:
        save(source / "a.png", BLANK)
    if kind == "archive":
        source = Path(shutil.make_archive(source, "zip", source))

    count = agv.ingest(source, fps=0.25).processed
    report = agv.ingest(move(source), fps=0.25)
    assert (report.dataset.name, len(report.dataset)) == (name, count)


def test_one_shared_picture_does_not_make_another_folder_the_moved_one(name, tmp_path):
    for parent, shade in (("first", 1), ("second", 2)):
        save(tmp_path / parent / name / "no signal.png", BLANK)
        save(tmp_path / parent / name / "a.png", BLANK + shade)
    agv.ingest(tmp_path / "first" / name)
    shutil.rmtree(tmp_path / "first")
    with pytest.raises(agv.ConflictError, match="another folder"):
        agv.ingest(tmp_path / "second" / name)


def test_samples_that_fiftyone_added_follow_by_name_and_size(dataset, folder):
    dataset.compute_metadata(num_workers=1)
    dataset.add_sample(dataset.first().copy())
    moved = move(folder)
    assert agv.ingest(moved, dataset).moved == len(dataset) == 4
    assert lie_in(moved, dataset.values("filepath"))


@pytest.mark.slow
def test_an_import_follows_with_its_masks_and_keeps_its_edits(name, tmp_path):
    source = fo.Dataset()
    mask = fo.Segmentation(mask_path=str(save(tmp_path / "mask.png", BLANK)))
    image = save(tmp_path / "a.png", BLANK + 1)
    source.add_sample(fo.Sample(filepath=str(image), mask=mask, note="delivered"))
    agv.export(source, tmp_path / "export", "fiftyone")
    dataset = agv.ingest(tmp_path / "export", name).dataset
    dataset.set_values("note", ["edited"])

    moved = move(tmp_path / "export")
    assert agv.ingest(moved, name).moved == len(dataset) == 1
    assert lie_in(moved, dataset.values("filepath") + dataset.values("mask.mask_path"))
    assert dataset.values("note") == ["edited"]
    assert agv.ingest(moved, name).processed == 0


PLACES = st.tuples(st.sampled_from(["train", "val", "val/night"]), st.sampled_from("abc"))


@pytest.mark.slow
@settings(max_examples=15)
@given(st.dictionaries(PLACES, st.sampled_from("xy"), min_size=1))
def test_files_with_equal_bytes_keep_their_own_samples(database, tmp_path_factory, contents):
    root = tmp_path_factory.mktemp("moved")
    paths = [write(root.joinpath(*place), text) for place, text in contents.items()]
    old_paths = {path: f"/gone/{path.relative_to(root)}" for path in paths}

    dataset = fo.Dataset()
    states = {path: SampleState(FileRecord(file_hash(path), "", 1, 1, 1)) for path in paths}
    dataset.add_samples(
        [fo.Sample(old_paths[path], agv_state=states[path].to_document()) for path in paths]
    )
    held = Holdings(dataset).find(paths).held
    dataset.delete()
    assert {path: file.moved_from for path, file in held.items()} == old_paths
