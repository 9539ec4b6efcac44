from datetime import date, datetime, timedelta

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.scenes import looks
from agenticvision.curation.scenes.grouping import scenes_of
from agenticvision.curation.scenes.names import dating_of, numbering_of, roboflow_original
from agenticvision.vision.viewpoints import edges_agree, edges_in, look_of, mirrored
from support.footage import (
    add_frames,
    fixed_camera,
    moving_camera,
    numbered,
    photos,
    place,
    shuffled_names,
)
from support.photos import photo, spoilt

HASH = "0123456789abcdef" * 2


def edges(pixels):
    return edges_in(look_of(np.ascontiguousarray(pixels)))


@pytest.mark.parametrize(
    ("path", "series", "number", "is_clip"),
    [
        ("/d/rouen_video_frame163.jpg", "/d/rouen_video", 163, True),
        (f"/d/valid/images/DJI_5_MP4-0012_jpg.rf.{HASH}.jpg", "/d/DJI_5", 12, True),
        ("/d/train/pier.mp4_frame-7.png", "/d/pier", 7, True),
        ("/d/frame163.jpg", "/d/frame", 163, False),
        ("/d/IMG_0001.jpg", "/d/IMG_", 1, False),
        ("/d/000000000139.jpg", "/d/", 139, False),
    ],
)
def test_names_tell_clips_from_numbered_files(path, series, number, is_clip):
    found = numbering_of(path)
    assert (found.series, found.number, found.is_clip) == (series, number, is_clip)


@pytest.mark.parametrize(
    ("path", "camera", "time"),
    [
        ("/d/test/261_20260301_083000.jpg", "/d/261_", datetime(2026, 3, 1, 8, 30)),
        ("/d/north/2026-03-01/083015.jpg", "/d/north/", datetime(2026, 3, 1, 8, 30, 15)),
        ("/d/2026-03-01/a_20260301T0830.jpg", "/d//a_", datetime(2026, 3, 1, 8, 30)),
        ("/d/a_20260301_0830_frame12.jpg", "/d/a_", datetime(2026, 3, 1, 8, 30)),
        ("/d/pier_2026-03-01_7.jpg", "/d/pier_", None),
    ],
)
def test_names_tell_cameras_and_times(path, camera, time):
    found = dating_of(path)
    assert (found.camera, found.day, found.time) == (camera, date(2026, 3, 1), time)


@pytest.mark.parametrize("name", ["2007_000862", "000020190301", "20261399", "2026-03-01/boat"])
def test_other_numbers_and_a_delivery_folder_are_no_times(name):
    assert dating_of(f"/d/{name}.jpg") is None


def test_roboflow_copies_share_a_name_only_within_a_delivery():
    first = roboflow_original(f"/a/train/images/1_jpg.rf.{HASH}.jpg")
    assert first == roboflow_original(f"/a/valid/images/1_jpg.rf.{HASH[::-1]}.jpg")
    assert first != roboflow_original(f"/b/train/images/1_jpg.rf.{HASH}.jpg")


@pytest.mark.slow
def test_a_place_is_known_in_any_weather_and_shifted_or_flipped():
    clear = edges(photo("china"))
    for fault in ("low_light", "rain", "haze", "noise"):
        assert edges_agree(clear, edges(spoilt("china", **{fault: 3})))
    assert edges_agree(edges(photo("china")[:, :-50]), edges(photo("china")[:, 50:]))
    assert edges_agree(clear, mirrored(edges(photo("china")[:, ::-1])))
    assert not edges_agree(clear, edges(photo("motorcycle")))


def test_a_shared_caption_or_border_or_darkness_is_no_shared_place():
    first, second = place(1), place(2)
    second[-16:] = first[-16:]
    assert not edges_agree(edges(first), edges(second))

    boxed = [np.pad(pixels, ((30, 30), (40, 40), (0, 0))) for pixels in (place(1), place(2))]
    assert not edges_agree(*map(edges, boxed))
    assert not edges_agree(edges(first * 0), edges(first * 0))


@pytest.mark.slow
def test_a_camera_is_found_across_batches(name, tmp_path, monkeypatch):
    monkeypatch.setattr(looks, "BATCH_SIZE", 8)
    frames = fixed_camera(1, 8) + fixed_camera(1, 8, light=0.15) + photos(8)
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, shuffled_names(len(frames)), frames)

    assert list(agv.find_scenes(dataset).scenes.values()) == [16] + [1] * 8


@pytest.mark.slow
def test_pixels_alone_tell_cameras_clips_and_photos(name, tmp_path):
    pier = fixed_camera(1, 6) + fixed_camera(1, 6, light=0.15)
    frames = pier + fixed_camera(2, 8) + moving_camera(3, 12) + photos(10)
    sources = ["pier"] * 12 + ["road"] * 8 + ["clip"] * 12 + list(range(10))
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, shuffled_names(len(frames)), frames)

    report = agv.find_scenes(dataset)

    assert list(report.scenes.values()) == [12, 12, 8] + [1] * 10
    assert len(set(zip(sources, dataset.values("scene"), strict=True))) == 13
    assert agv.find_scenes(dataset).saved_version is None


@pytest.mark.slow
def test_names_and_fields_tell_clips_whose_pixels_do_not(name, tmp_path):
    dataset = fo.Dataset(name)
    frames = photos(20)
    start = datetime(2026, 3, 1, 8)
    add_frames(dataset, tmp_path, numbered("quay_frame{}.jpg", 3, step=90), frames[:3])
    add_frames(
        dataset, tmp_path, ["a.jpg", "b.jpg"], frames[3:5], video_filepath=["/v/bay.mp4"] * 2
    )
    for camera, pause, pixels in (("van", 1, frames[5:10]), ("phone", 900, frames[10:15])):
        times = [start + timedelta(seconds=pause * number) for number in range(5)]
        names = numbered(camera + "{}.jpg", 5)
        add_frames(dataset, tmp_path, names, pixels, camera=[camera] * 5, captured_at=times)
    add_frames(dataset, tmp_path, numbered("IMG_000{}.jpg", 5), frames[15:])

    scenes = agv.find_scenes(dataset).scenes

    assert {scene: size for scene, size in scenes.items() if size > 1} == {
        "van": 5,
        "quay": 3,
        "bay": 2,
    }


@pytest.mark.slow
def test_numbered_frames_of_open_water_are_one_clip(name, tmp_path):
    tints = np.linspace((40, 90, 130), (120, 150, 110), 16).astype(np.uint8)
    dataset = fo.Dataset(name)
    water = [np.tile(tint, (60, 80, 1)) for tint in tints]
    add_frames(dataset, tmp_path, numbered("{:06}.png", 16), water)

    assert len(set(scenes_of(dataset).values())) == 1
    assert not dataset.has_field("scene")


@pytest.mark.slow
def test_scenes_keep_their_names_and_the_users_own_stay(name, tmp_path):
    dataset = fo.Dataset(name)
    pier, road = fixed_camera(1, 6), fixed_camera(2, 3)
    add_frames(dataset, tmp_path, ["m.jpg", "n.jpg", "o.jpg"], pier[:3])
    add_frames(dataset, tmp_path, ["x.jpg", "y.jpg"], road[:2], scene=["east", "west"])
    first = agv.find_scenes(dataset)
    assert dataset.values("scene") == ["m", "m", "m", "east", "west"]

    dataset.skip(2).limit(1).set_values("scene", ["mine"])
    new = add_frames(dataset, tmp_path, ["a.jpg", "other/m.jpg"], [pier[3], place(5)])
    agv.find_scenes(new)
    agv.find_scenes(dataset)

    *earlier, joined, namesake = dataset.values("scene")
    assert earlier == ["m", "m", "mine", "east", "west"]
    assert joined in ("m", "mine") and namesake == "m #2"
    agv.checkout(dataset, first.saved_version)
    assert dataset.values("scene") == [None, None, None, "east", "west"]


@pytest.mark.slow
def test_a_broken_file_goes_by_its_name_and_a_copy_by_its_source(name, tmp_path):
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, ["quay_frame1.jpg", "quay_frame2.jpg"], photos(2))
    agv.augment(dataset.limit(1), ["VerticalFlip"])
    (tmp_path / "quay_frame2.jpg").write_bytes(b"")

    report = agv.find_scenes(dataset)

    assert report.scenes == {"quay": 3} and len(report.skipped) == 1
