"""What `ingest` stores of cameras and times, and how a later call corrects it."""

import os
import shutil
from datetime import UTC, datetime

import fiftyone as fo
import pytest
from PIL import Image

import agenticvision as agv
from agenticvision.vision.images import load_image
from agenticvision.vision.video import Video
from support.clips import number_of, numbered, write_clip
from support.deliveries import write
from support.photos import save

PATTERN = "{site}/{camera}/%d%m%y-%H%M.mp4"


def clip(path, first=0, count=20):
    frames = [numbered(first + number) for number in range(count)]
    return write_clip(path, frames, creation_time="2017-05-01T10:00:00Z")


def times(dataset):
    return [time and f"{time:%F %T}" for time in dataset.values("captured_at")]


def test_a_path_wins_over_the_container_and_the_preview_says_so(name, tmp_path):
    clip(tmp_path / "cam01/2026-03-01/cam01_20260301_083000.mp4")
    preview = agv.preview_ingest(tmp_path, pictures=False)
    assert "cam01_20260301_083000.mp4: cam01, 2026-03-01 08:30:00 UTC" in str(preview)

    report = agv.ingest(tmp_path, name)
    assert times(report.dataset) == ["2026-03-01 08:30:00", "2026-03-01 08:30:01"]
    assert (report.dataset.distinct("camera"), report.captures) == (["cam01"], preview.captures)


@pytest.mark.slow
@pytest.mark.parametrize("videos", ["frames", "whole"])
def test_held_samples_follow_a_corrected_pattern_and_zone(name, tmp_path, videos):
    clip(tmp_path / "pier/north/010726-0830.mp4", count=5)
    clip(tmp_path / "stray.mp4", first=30, count=5)
    wrong = "{camera}/{view}/%m%d%y-%H%M.mp4"
    report = agv.ingest(tmp_path, name, videos=videos, pattern=wrong, timezone="Europe/London")
    dataset = report.dataset
    assert times(dataset) == ["2026-01-07 08:30:00", "2017-05-01 10:00:00"]
    assert report.captures.unmatched == [str(tmp_path / "stray.mp4")]

    report = agv.ingest(tmp_path, name, pattern=PATTERN)
    assert (report.added, report.changed, report.unchanged) == (0, 1, 1)
    fields = dataset.values(["site", "camera", "view"])
    assert [values[0] for values in fields] == ["pier", "north", None]
    assert times(dataset)[0] == "2026-07-01 07:30:00"
    assert agv.ingest(tmp_path, name).saved_version is None

    dataset.limit(1).set_values("camera", ["north mast"])
    version = agv.ingest(tmp_path, name, timezone="UTC+2", pattern=PATTERN).saved_version
    assert (times(dataset)[0], dataset.first().camera) == ("2026-07-01 06:30:00", "north mast")
    (edit,) = agv.ingest(tmp_path, name, pattern="{camera}/*/%d%m%y-%H%M.mp4").skipped
    assert "camera had been edited" in edit.reason

    agv.checkout(dataset, version)
    assert times(dataset)[0] == "2026-07-01 07:30:00"


@pytest.mark.slow
def test_exif_goes_by_the_zone_unless_it_states_its_own(name, tmp_path):
    for number, offset in enumerate(["", "+09:00"]):
        exif = Image.Exif()
        exif.get_ifd(0x8769).update({0x9003: "2024:05:01 12:00:00", 0x9011: offset})
        save(tmp_path / f"{number}.jpg", numbered(number), exif=exif)
    dataset = agv.ingest(tmp_path, name).dataset
    assert times(dataset) == ["2024-05-01 12:00:00", "2024-05-01 03:00:00"]
    assert agv.ingest(tmp_path, name, timezone="Berlin").changed == 1
    assert times(dataset) == ["2024-05-01 10:00:00", "2024-05-01 03:00:00"]


@pytest.mark.slow
def test_a_files_own_date_tells_which_pass_of_a_repeated_hour_it_is(name, tmp_path):
    save(tmp_path / "a_20251026_023000.jpg", numbered(1))
    later = save(tmp_path / "b_20251026_023000.jpg", numbered(2))
    os.utime(later, (0, datetime(2025, 10, 26, 1, 30, 1, tzinfo=UTC).timestamp()))
    report = agv.ingest(tmp_path, name, timezone="Europe/Berlin")
    assert times(report.dataset) == ["2025-10-26 00:30:00", "2025-10-26 01:30:00"]
    assert "twice through the time of 1 file (a_20251026_023000.jpg)" in str(report)


@pytest.mark.slow
def test_an_archive_is_a_folder_of_its_name_and_may_bring_a_manifest(name, tmp_path):
    for number in (1, 2):
        save(tmp_path / f"gate/2026-03-01/08{number}000.jpg", numbered(number))
    write(tmp_path / "gate/log.csv", "file,camera,night,rain\n081000.jpg,gate east,1,0")
    archive = shutil.make_archive(tmp_path / "gate", "zip", tmp_path / "gate")

    options = {"pattern": "{camera}/%F/%H%M%S.jpg"}
    preview, report = agv.preview_ingest(archive, **options), agv.ingest(archive, name, **options)
    assert report.dataset.values(["camera", "night"]) == (["gate east", "gate"], [1, None])
    assert (report.skipped, report.ignored, report.captures) == ([], [], preview.captures)
    assert not report.dataset.has_field("ground_truth_classes")


@pytest.mark.slow
def test_a_named_manifest_corrects_frames_also_through_a_copy_of_their_video(name, tmp_path):
    dataset = agv.ingest(clip(tmp_path / "first/a.mp4"), name).dataset
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    write(tmp_path / "second/a.csv", "file,time,wet,dark\na.mp4,2026-03-01 08:30,1,0")
    report = agv.ingest(tmp_path / "second", name, manifest=tmp_path / "second/a.csv")
    assert times(dataset) == ["2026-03-01 08:30:00", "2026-03-01 08:30:01"]
    assert (report.changed, report.unchanged, report.skipped, report.ignored) == (2, 0, [], [])


@pytest.mark.slow
def test_the_same_card_at_another_time_is_another_sample(name, tmp_path):
    card = save(tmp_path / "a/cam01_20260301_083000.jpg", numbered(0))
    agv.ingest(card, name)
    (tmp_path / "b").mkdir()
    assert agv.ingest(shutil.copy(card, tmp_path / "b"), name).added == 0
    assert agv.ingest(shutil.copy(card, tmp_path / "b/cam01_20260301_090000.jpg"), name).added == 1


@pytest.mark.slow
def test_the_same_clip_at_another_time_gives_frames_of_its_own(name, tmp_path):
    folder = tmp_path / "in"
    card = clip(folder / "cam01_20260301_083000.mp4", count=5)
    shutil.copy(card, folder / "cam01_20260301_090000.mp4")
    dataset = agv.ingest(folder, name).dataset
    agv.ingest(shutil.copy(card, folder / "cam01_20260301_100000.mp4"), name)
    assert [time[11:16] for time in times(dataset)] == ["08:30", "09:00", "10:00"]

    dataset.delete_samples(dataset.last().id)
    report = agv.ingest(folder.rename(tmp_path / "moved"), name, timezone="+01:00")
    assert (report.added, report.moved, report.stayed_out) == (0, 2, 1)
    assert [time[11:16] for time in times(dataset)] == ["07:30", "08:00"]


@pytest.mark.slow
def test_a_bad_request_leaves_no_trace(name, tmp_path):
    save(tmp_path / "north/a.jpg", numbered(0))
    with pytest.raises(agv.InvalidInputError, match=r"fits none .* north/a\.jpg"):
        agv.ingest(tmp_path, name, pattern="{camera}/%F.jpg")
    with pytest.raises(agv.InvalidInputError, match="there is none here"):
        agv.ingest(tmp_path, name, end=5)
    assert not fo.dataset_exists(name)

    dataset = agv.ingest(tmp_path, name).dataset
    dataset.add_sample_field("lane", fo.IntField)
    with pytest.raises(agv.ConflictError, match="lane holds int values"):
        agv.ingest(tmp_path, name, pattern="{lane}/*")


@pytest.mark.slow
def test_parts_of_a_video_add_up_without_repeating_a_frame(name, tmp_path):
    path = clip(tmp_path / "20260301_083000.mp4", count=50)
    dataset = agv.ingest(path, name, start=1, end="0:03").dataset
    assert [number_of(load_image(sample.filepath).pixels) for sample in dataset] == [10, 20]
    assert agv.preview_ingest(path, start=2.5, pictures=False).total == 3

    assert agv.ingest(path, name, start=2).added == 2
    assert [time[-2:] for time in times(dataset)] == ["01", "02", "03", "04"]
    assert "it lasts 5.0 s" in agv.ingest(path, name, start=9).skipped[0].reason


@pytest.mark.slow
def test_a_part_of_a_whole_video_is_a_clip_of_what_the_dataset_lacks(name, tmp_path):
    path = clip(tmp_path / "20260301_083000.mp4", count=50)
    dataset = agv.ingest(path, name, videos="whole", start=1, end=3).dataset
    assert agv.ingest(path, name, start=1, end=3).processed == 0
    agv.ingest(path, name, start=2, end=4, timezone="+01:00")

    clips = [Video.open(file).frames() for file in dataset.values("filepath")]
    shown = [[number_of(pixels) for _, pixels in frames] for frames in clips]
    assert shown == [list(range(10, 30)), list(range(30, 40))]
    assert times(dataset) == ["2026-03-01 07:30:01", "2026-03-01 07:30:03"]
    assert dataset.distinct("video_filepath") == [str(path)]


@pytest.mark.slow
def test_a_recording_that_has_grown_gives_only_its_new_frames(name, tmp_path):
    whole = clip(tmp_path / "whole.ts", count=50).read_bytes()
    path = tmp_path / "growing/a.ts"
    path.parent.mkdir()
    path.write_bytes(whole[: len(whole) // 376 * 188])
    assert 0 < agv.ingest(path, name).added < 5

    path.write_bytes(whole)
    assert sorted(agv.ingest(path, name).dataset.values("timestamp")) == [0, 1, 2, 3, 4]
