import gc
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.core.errors import UnreadableVideoError
from agenticvision.vision.scene_changes import ChangeWatcher
from agenticvision.vision.video import Video
from support.clips import number_of, numbered, write_clip
from support.photos import photo

RECORDERS = [
    ("a.mp4", {}),
    ("a b:c.mov", {"codec": "libx265"}),
    ("a.avi", {"codec": "mpeg4"}),
    ("a.avi", {}),
    ("a.mkv", {}),
    ("a.ts", {"start": 600}),
]


def sampled(path, fps):
    return [(pytest.approx(t), number_of(pixels)) for t, pixels in Video.open(path).frames(fps)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return Video.open(write_clip(tmp_path_factory.mktemp("clip") / "a.mp4"))


@pytest.mark.parametrize(("file", "options"), RECORDERS)
def test_frames_come_at_their_times_from_every_recorder(tmp_path, file, options):
    path = write_clip(tmp_path / file, **options)
    assert sampled(path, 0.5) == [(0, 0), (2, 20), (4, 40)]
    assert [number for _, number in sampled(path, 60)] == list(range(50))


@given(st.floats(1 / 60, 60))
def test_the_count_is_known_beforehand(clip, fps):
    assert clip.frame_count(fps) == len(list(clip.frames(fps)))


def test_a_variable_rate_keeps_its_true_times(tmp_path):
    path = write_clip(tmp_path / "a.mp4", times=[0, 0.1, 0.2, 1.5, 1.6, 2.05, 4])
    assert sampled(path, 1) == [(0, 0), (1.5, 3), (2.05, 5), (4, 6)]
    Video.open(path).write_preview(tmp_path / "preview.mp4")
    assert [t for t, _ in sampled(tmp_path / "preview.mp4", 1)] == [0, 1.5, 2.05, 4]


def test_a_phone_clip_comes_out_upright(tmp_path):
    video = Video.open(write_clip(tmp_path / "a.mov", rotation=-90))  # A quarter turn clockwise.
    pixels = next(video.frames(1)).pixels
    assert (video.width, video.height) == pixels.shape[1::-1] == (96, 128)
    assert pixels[-5, -5, 0] > 200


@pytest.mark.parametrize("file", ["a.mp4", "a.mkv"])
def test_a_cut_off_file_gives_what_it_has_and_says_so(tmp_path, file):
    frames = [np.roll(photo("coffee")[:96, :128], 7 * n, axis=0) ^ n for n in range(50)]
    path, got = write_clip(tmp_path / file, frames), []
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableVideoError, match="cut off at 2"):
        got.extend(frame.timestamp for frame in Video.open(path).frames(1))
    assert got == [0, 1, 2]


@pytest.mark.parametrize("content", [b"", b"junk" * 99, b"ffconcat version 1.0\nfile a.mp4\n"])
def test_what_is_no_video_is_refused(tmp_path, content):
    write_clip(tmp_path / "a.mp4")
    (tmp_path / "b.mp4").write_bytes(content)
    with pytest.raises(UnreadableVideoError, match="not a video"):
        Video.open(tmp_path / "b.mp4")


def harbour(second, rng):
    """Still land over restless water, under a clock."""
    pixels = cv2.resize(photo("china"), (960, 540))
    waves = cv2.resize(rng.normal(0, 5, (60, 60)), (960, 240), interpolation=cv2.INTER_CUBIC)
    pixels[300:] = np.clip(np.add((70, 100, 120), waves[..., None]), 0, 255)
    cv2.putText(pixels, f"12:00:{second:02}", (20, 40), 0, 1, (0, 0, 0), 2)
    return pixels


def test_waves_and_a_clock_are_no_change_but_a_small_boat_is():
    watcher, rng, kept = ChangeWatcher(), np.random.default_rng(0), []
    for second in range(40):
        pixels = harbour(second, rng)
        if second in (25, 26):
            pixels[400:408, 20 * second : 20 * second + 8] = (250, 120, 40)
        kept += [second] * watcher.keeps(pixels)
    assert [second for second in kept if second > 5] == [25, 26, 27]


def test_a_moving_camera_loses_no_frame():
    watcher = ChangeWatcher()
    assert all(watcher.keeps(np.roll(photo("china"), 9 * n, axis=1)) for n in range(15))


@pytest.mark.slow
def test_a_process_can_fork_after_another_thread_has_read_a_video(tmp_path):
    """As the App does when it trains after it has ingested."""
    write_clip(path := tmp_path / "clip.mp4")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(Video.open(path).write_preview, tmp_path / "preview.mp4").result()
        (child := get_context("fork").Process(target=gc.collect)).start()
        child.join(20)
    ended = child.exitcode
    child.kill()
    assert ended == 0


def test_ticks_stay_on_key_frames_that_drift_off_the_clock(tmp_path):
    times = [number * 0.131 for number in range(50)]  # Every eighth is a key frame.
    video = Video.open(write_clip(tmp_path / "a.mp4", [numbered(0)] * 50, times))
    frames = list(video.frames(1, on_key_frames=True))
    assert [timestamp for timestamp, _ in frames] == pytest.approx(times[::8])

    rest = video.frames(1, after=frames[2].timestamp, on_key_frames=True)
    assert [timestamp for timestamp, _ in rest] == [timestamp for timestamp, _ in frames[3:]]


def test_a_part_of_a_video_comes_at_a_smaller_size(clip):
    frames = list(clip.frames(1, start=1.5, end=4, side=64))
    assert [(time, number_of(pixels)) for time, pixels in frames] == [(1.5, 15), (2, 20), (3, 30)]
    assert frames[0].pixels.shape == (48, 64, 3)
