"""The video runner, on real clips whose frames show their own number."""

import fiftyone as fo
import numpy as np
import pytest

from agenticvision.core.errors import CancelledError, Cause, InvalidInputError
from agenticvision.engine import video_worker
from agenticvision.engine.progress import on_progress
from agenticvision.engine.video_runner import run_video_task
from agenticvision.storage.database import collection
from agenticvision.storage.findings import FINDINGS
from support.clips import write_clip
from support.video_tasks import ReadNumbers, videos_of

EVERY_HALF_SECOND = list(range(0, 50, 5))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "clip.mp4")


def test_a_video_is_done_again_only_for_another_recipe_or_file(name, tmp_path):
    path = write_clip(tmp_path / "clip.mp4")
    videos = videos_of(name, [path])

    first = run_video_task(videos, ReadNumbers(), "Reading")
    assert (first.processed, first.saved_version) == (1, 1)
    assert videos.values("numbers") == [EVERY_HALF_SECOND]
    assert run_video_task(videos, ReadNumbers(), "Reading").unchanged == 1

    run_video_task(videos, ReadNumbers(fps=1), "Reading")
    assert videos.values("numbers") == [[0, 10, 20, 30, 40]]

    write_clip(path, times=[0, 1, 2])
    run_video_task(videos, ReadNumbers(fps=1), "Reading")
    assert videos.values("numbers") == [[0, 1, 2]]
    assert videos.first().metadata.duration < 4


def test_a_cancelled_run_goes_on_with_the_next_frame(name, clip, monkeypatch):
    def cancel_halfway(share, text):
        if share >= 0.4:
            raise CancelledError

    monkeypatch.setattr(video_worker, "_SECONDS_A_PART", -1)
    monkeypatch.setattr("agenticvision.engine.progress._SECONDS_BETWEEN_UPDATES", -1)
    videos = videos_of(name, [clip])
    stopped = ReadNumbers()
    with pytest.raises(CancelledError), on_progress(cancel_halfway):
        run_video_task(videos, stopped, "Reading")

    resumed = ReadNumbers()
    run_video_task(videos, resumed, "Reading")
    assert stopped.scanned and resumed.scanned
    assert stopped.scanned + resumed.scanned == EVERY_HALF_SECOND
    assert videos.values("numbers") == [EVERY_HALF_SECOND]
    assert collection(FINDINGS).count_documents({"sample_id": videos.first()._id}) == 0


def test_of_clips_only_their_frames_are_scanned_and_each_once(name, clip):
    videos = videos_of(name, [clip, clip])
    clips = videos.to_clips([[[31, 33], [12, 14], [13, 16]], []])

    assert run_video_task(clips, ReadNumbers(fps=None), "Reading").processed == 1
    assert videos.values("numbers") == [[11, 12, 13, 14, 15, 30, 31, 32], None]
    assert run_video_task(clips, ReadNumbers(fps=None), "Reading").unchanged == 1

    assert run_video_task(videos, ReadNumbers(fps=None), "Reading").processed == 2
    assert run_video_task(clips, ReadNumbers(fps=None), "Reading").unchanged == 1


def test_a_bad_file_costs_one_sample(name, clip, tmp_path):
    class Failing(ReadNumbers):
        def scan(self, stretch):
            if stretch.video.path.stem == "odd":
                raise ZeroDivisionError("too odd")
            return super().scan(stretch)

    data = clip.read_bytes()
    contents = {"cut": data[: len(data) * 6 // 10], "odd": data, "text": b"no video"}
    for stem, content in contents.items():
        (tmp_path / f"{stem}.mp4").write_bytes(content)
    paths = [tmp_path / f"{stem}.mp4" for stem in [*contents, "gone"]]
    videos = videos_of(name, [*paths, clip])

    report = run_video_task(videos, Failing(), "Reading")
    causes = {skipped.path: skipped.cause for skipped in report.skipped}
    assert [causes[str(path)] for path in paths] == [
        Cause.DAMAGED,
        Cause.FAILED,
        Cause.DAMAGED,
        Cause.MISSING,
    ]
    cut, *others = videos.values("numbers")
    assert 0 < len(cut) < 10 and cut == EVERY_HALF_SECOND[: len(cut)]
    assert others == [None, None, None, EVERY_HALF_SECOND]


def test_what_is_entered_by_hand_meanwhile_stays(name, clip):
    class Overtaken(ReadNumbers):
        def finish(self, item, findings, edit):
            videos.set_values("numbers", [[7]])
            return super().finish(item, findings, edit)

    videos = videos_of(name, [clip])
    videos.add_sample_field("numbers", fo.ListField, subfield=fo.IntField)
    (skipped,) = run_video_task(videos, Overtaken(), "Reading").skipped
    assert skipped.cause is Cause.EDITED and videos.values("numbers") == [[7]]


def test_arrays_reach_the_end_of_a_scan_whole(name, clip):
    class Corners(ReadNumbers):
        def values_of(self, pixels):
            return super().values_of(pixels) | {"corner": pixels[:2, -3:], "mean": pixels.mean()}

        def finish(self, item, findings, edit):
            seen.extend(finding.values for finding in findings)
            return super().finish(item, findings, edit)

    seen = []
    run_video_task(videos_of(name, [clip]), Corners(), "Reading")
    assert (seen[0]["corner"].shape, seen[0]["corner"].dtype) == ((2, 3, 3), np.uint8)
    assert seen[0]["corner"][0, 0, 0] > 240 and isinstance(seen[0]["mean"], float)


def test_images_are_refused(name):
    images = fo.Dataset(name)
    images.add_sample(fo.Sample("/nowhere/image.jpg"))
    with pytest.raises(InvalidInputError, match="works on videos"):
        run_video_task(images, ReadNumbers(), "Reading")
