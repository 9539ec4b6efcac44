"""Archives, videos and PDFs, and what a second delivery does."""

import shutil
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import fiftyone as fo
import pytest
from PIL import Image

import agenticvision as agv
from agenticvision.vision.images import load_image
from agenticvision.vision.video import Video
from support.clips import number_of, numbered, write_clip
from support.deliveries import BLANK, RELATIVE, coco, only_box, voc, write, yolo
from support.photos import save


def zipped(root):
    return Path(shutil.make_archive(root.with_name("delivery"), "zip", root))


def test_an_archive_is_its_folder_and_the_folder_then_adds_nothing(name, root):
    yolo(root)
    dataset = agv.ingest(zipped(root), name).dataset
    assert (only_box(dataset), dataset.first().batch) == (("boat", RELATIVE), "delivery")
    for again in (zipped(root), root, [root, root.parent]):
        assert agv.ingest(again, name).processed == 0
    assert len(dataset) == 1


def test_an_archive_never_writes_outside_its_folder(name, root, tmp_path):
    image = (root / "train/images/a.jpg").read_bytes()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for entry in ("../../out.jpg", f"{tmp_path}/out.jpg", "__MACOSX/._é.jpg", "in\\é.jpg"):
            archive.writestr(entry, image)
    report = agv.ingest(tmp_path / "a.zip", name)
    assert report.dataset.first().filepath.endswith("/a/in/é.jpg")
    assert (report.processed, len(report.skipped)) == (1, 2)
    assert not list(tmp_path.parent.rglob("out.jpg"))


def test_an_archive_that_is_too_large_or_broken_is_refused(name, root, monkeypatch):
    archive = zipped(root)
    monkeypatch.setenv("AGV_MAX_ARCHIVE_GB", "1e-7")
    with pytest.raises(agv.AgenticVisionError, match="AGV_MAX_ARCHIVE_GB"):
        agv.ingest(archive, name)
    archive.write_bytes(archive.read_bytes()[:200])
    with pytest.raises(agv.AgenticVisionError, match="cannot be unpacked"):
        agv.ingest(archive, name)
    assert not fo.dataset_exists(name)


def test_a_vendors_own_copy_of_the_images_gets_a_field_and_no_new_samples(name, root, tmp_path):
    theirs = shutil.copytree(root, tmp_path / "vendor")
    yolo(root)
    voc(theirs, (0, 0, 50, 25))
    agv.ingest(root, name)
    dataset = agv.ingest(theirs, name, field="vendor").dataset
    assert len(dataset) == 1
    assert (only_box(dataset)[1], only_box(dataset, "vendor")[1]) == (RELATIVE, [0, 0, 0.5, 0.5])


@pytest.mark.parametrize("annotate", [coco, voc, yolo])
@pytest.mark.slow
def test_labels_that_come_without_images_find_the_datasets(name, root, tmp_path, annotate):
    agv.ingest(root, name)
    annotate(tmp_path / "labels only")
    assert only_box(agv.ingest(tmp_path / "labels only", name).dataset) == ("boat", RELATIVE)


def test_a_second_sources_classes_take_the_first_ones_spelling(name, root, tmp_path):
    yolo(root)
    save(tmp_path / "other" / "b.png", BLANK + 9)
    write(tmp_path / "other" / "b.txt", "0 0.5 0.5 0.1 0.1")
    write(tmp_path / "other" / "classes.txt", "Boat\nbuoy")
    report = agv.ingest([root, tmp_path / "other"], name)
    assert report.dataset.classes["ground_truth"] == ["car", "boat", "buoy"]
    assert report.dataset.count_values("ground_truth.detections.label") == {"boat": 2}
    assert report.respelled == {"Boat": "boat"}


def test_frames_keep_their_video_time_and_camera(name, tmp_path):
    tags = {"creation_time": "2024-05-01T10:00:00Z", "com.apple.quicktime.model": "Pier cam"}
    path = write_clip(tmp_path / "a.mov", **tags)
    frame = agv.ingest(tmp_path, name, fps=0.5).dataset.last()
    assert (frame.video_filepath, frame.timestamp, frame.camera) == (str(path), 4, "Pier cam")
    assert frame.captured_at.replace(tzinfo=UTC) == datetime(2024, 5, 1, 10, 0, 4, tzinfo=UTC)
    assert number_of(load_image(frame.filepath).pixels) == 40
    report = agv.ingest(path, name, fps=1)
    assert (report.processed, report.unchanged) == (2, 3)
    assert agv.score_quality(report.dataset).skipped == []


@pytest.mark.slow
def test_each_video_can_have_its_rate_and_the_count_is_known_first(name, tmp_path):
    write_clip(tmp_path / "slow.mp4")
    write_clip(tmp_path / "night" / "fast.mkv")
    write(tmp_path / "broken.mp4", "no")
    options = {"fps": 1 / 60, "rates": {"night/*": 2}}
    preview, report = agv.preview_ingest(tmp_path, **options), agv.ingest(tmp_path, name, **options)
    assert preview.total == report.processed == 11
    assert preview.skipped == report.skipped
    assert number_of(load_image(preview.videos[0].pictures[1]).pixels) == 5
    with pytest.raises(agv.AgenticVisionError, match="no video here fits"):
        agv.ingest(tmp_path, name, rates={"dusk.mp4": 2})


def test_only_frames_in_which_the_scene_changed(name, tmp_path):
    write_clip(tmp_path / "a.mp4", [numbered(0)] * 30 + [numbered(60)] * 20)
    assert agv.ingest(tmp_path, name, changes_only=True).dataset.values("timestamp") == [0, 3]


@pytest.mark.slow
def test_whole_videos_get_previews_that_browsers_play(name, tmp_path):
    write_clip(tmp_path / "a.mp4")
    write_clip(tmp_path / "b.mov", codec="libx265", rotation=90)
    dataset = agv.ingest(tmp_path, name, videos="whole").dataset
    plain, preview = dataset.values("preview_filepath")
    assert (plain, Video.open(preview).plays_in_browsers) == (None, True)
    assert dataset.values("metadata.frame_width") == [128, Video.open(preview).width] == [128, 96]
    assert agv.ingest(tmp_path, name).unchanged == 2


@pytest.mark.slow
def test_a_pdf_gives_a_sample_for_each_page(name, tmp_path):
    first, *others = (Image.fromarray(numbered(number)) for number in (0, 50))
    first.save(tmp_path / "a.pdf", save_all=True, append_images=others)
    write(tmp_path / "b.pdf", "no")
    report = agv.ingest(tmp_path, name)
    assert [number_of(load_image(s.filepath).pixels) for s in report.dataset] == [0, 50]
    assert (report.dataset.values("page"), len(report.skipped)) == ([1, 2], 1)
    assert agv.ingest(tmp_path, name).processed == 0


def test_a_photo_keeps_its_camera_and_time(name, tmp_path):
    exif = Image.Exif()
    exif[0x0110] = "X100"
    exif.get_ifd(0x8769).update({0x9003: "2024:05:01 12:00:00", 0x9011: "+02:00"})
    sample = agv.ingest(save(tmp_path / "a.jpg", BLANK, exif=exif), name).dataset.first()
    assert (sample.camera, sample.captured_at.hour) == ("X100", 10)


def test_the_preview_counts_the_images_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name in ("a.JPG", "train/b.png", "train/b.txt", "__MACOSX/._a.JPG", "train/._b.png"):
            archive.writestr(name, "")
    preview = agv.preview_ingest(tmp_path / "set.zip")
    assert (preview.total, preview.archives) == (2, [])


@pytest.mark.slow
def test_fiftyone_takes_what_recorders_write_for_video(name, tmp_path):
    dataset = agv.ingest(write_clip(tmp_path / "a.ts"), name, videos="whole").dataset
    assert fo.core.media.get_media_type(dataset.first().filepath) == "video"
