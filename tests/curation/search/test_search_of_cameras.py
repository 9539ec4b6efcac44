"""Searching by camera and time, and among tracks."""

from datetime import UTC, datetime

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.rendering import as_text
from agenticvision.storage.views import serialised
from agenticvision.vision.pixels import resize
from support.clips import write_clip
from support.photos import photo, save

pytestmark = pytest.mark.slow

LEFT, RIGHT = [0.1, 0.2, 0.25, 0.3], [0.6, 0.5, 0.25, 0.3]


def scene(name):
    return resize(photo(name), 128, 96)


def sea_with(left, right):
    pixels = np.full((96, 128, 3), (20, 60, 110), np.uint8)
    pixels[19:48, 13:45] = resize(photo(left), 32, 29)
    pixels[48:77, 77:109] = resize(photo(right), 32, 29)
    return pixels


def boxes(*labels):
    """As MOT files give them: with an index, and no instance."""
    places = zip(labels, (LEFT, RIGHT), strict=True)
    found = [
        fo.Detection(label=label, bounding_box=box, index=index)
        for index, (label, box) in enumerate(places, 1)
    ]
    return fo.Detections(detections=found)


@pytest.fixture
def cat(tmp_path):
    return save(tmp_path / "cat.png", scene("chelsea"))


@pytest.fixture
def videos(name, tmp_path, tiny_clip):
    """Both show a cat for two seconds, and then coffee. At the gate, midnight comes between."""
    frames = [scene("chelsea")] * 20 + [scene("coffee")] * 20
    starts = {"gate": datetime(2026, 3, 1, 23, 59, 58), "pier": datetime(2026, 3, 2, 8, 30)}
    dataset = fo.Dataset(name, persistent=True)
    for camera, start in starts.items():
        path = str(write_clip(tmp_path / f"{camera}.mp4", frames))
        dataset.add_sample(fo.Sample(path, camera=camera, captured_at=start.replace(tzinfo=UTC)))
    return agv.build_index(dataset, model=tiny_clip).dataset


@pytest.fixture
def tracked(name, tmp_path, tiny_clip):
    """The cat is track 1 at the gate, and track 2 at the pier."""
    shown = {"gate": ("chelsea", "coffee"), "pier": ("astronaut", "chelsea")}
    dataset = fo.Dataset(name, persistent=True)
    for camera, names in shown.items():
        path = write_clip(tmp_path / f"{camera}.mp4", [sea_with(*names)] * 10)
        video = fo.Sample(str(path), camera=camera)
        for number in range(3, 9):
            video.frames[number]["things"] = boxes(*names)
        dataset.add_sample(video)
    return agv.build_index(dataset, model=tiny_clip).dataset


def moments(view):
    return list(zip(*view.values(["camera", "start", "end"]), strict=True))


def test_the_time_is_that_of_the_moment_and_counts_before_the_top_k(videos, cat):
    def best(**limits):
        return moments(agv.search(videos, like=cat, k=1, **limits))

    assert best(camera="pier") == [("pier", 0, 2)]
    assert best(hours="23:00-00:00") == best(before="2026-03-02") == [("gate", 0, 2)]
    assert best(hours="00:00-01:00") == [("gate", 2, 4)]
    assert best(hours="09:00-10:00", timezone="Asia/Tokyo") == [("gate", 2, 4)]
    assert best(since="2026-03-01 23:59:59", hours="22:00-06:00") == [("gate", 1, 2)]

    (hit,) = agv.search_all(like=cat, k=1, datasets=[videos], hours="0-1")
    assert hit.captured_at == datetime(2026, 3, 2, tzinfo=UTC)
    nothing = agv.search(videos, like=cat, hours="12-13")
    assert as_text(nothing) == "Nothing is taken between 12:00 and 13:00 (UTC)."
    with pytest.raises(agv.NotFoundError, match="did you mean pier"):
        agv.search(videos, like=cat, camera="peir")


def test_a_request_keeps_to_its_hours_and_a_removal_spares_what_runs_past_them(videos, cat):
    talk = agv.run(f"find moments like {cat} on gate except between 23:00 and midnight", videos)
    assert moments(talk.view) == [("gate", 2, 4)]
    assert "(UTC)" in talk.answer
    assert "gate at 2026-03-02 00:00:00 UTC" in talk.answer
    assert "Unknown camera 'cam07'" in agv.run("find a van on cam07", videos).answer

    agv.run("delete everything from 2 March 2026", videos, approve=True)
    assert videos.values("camera") == ["gate"]


def test_clips_are_searched_within_their_frames(videos, cat):
    coffee = videos.match({"camera": "pier"}).to_clips([[[21, 40]]])
    assert moments(agv.search(coffee, like=cat)) == [("pier", 2, 4)]
    assert {start for _, start, _ in moments(agv.search(videos, like=coffee.first(), k=2))} == {2}


def test_a_track_is_found_on_another_camera(tracked, monkeypatch):
    monkeypatch.delattr(EmbedTask, "embed")  # The index has the crops already.
    gate = agv.search(tracked, "anything", among="tracks", camera="gate")
    assert sorted(gate.values("track_index")) == [1, 2]
    (cat,) = gate.match({"label": "chelsea"})

    clips = agv.search(tracked, like=cat, k=1, camera="pier")
    assert clips.values(["label", "track_index", "support"]) == (["chelsea"], [2], [[3, 8]])

    elsewhere = agv.run("find more like this one on other cameras", gate.select(cat.id)).view
    assert elsewhere.values(["camera", "label"]) == (["pier"] * 2, ["chelsea", "astronaut"])
    assert len(agv.search(tracked, "anything")) == 4 + 2


def test_tracks_that_share_their_frames_stay_apart_in_a_saved_view(tracked):
    clips = agv.search(tracked, "anything", objects="things")
    found = agv.hits_of(clips)
    assert len({hit.track for hit in found}) == 4

    tracked.save_view("found", clips)
    clips.reload()
    assert agv.hits_of(clips) == agv.hits_of(tracked.load_saved_view("found")) == found


def test_the_search_follows_edits_of_tracks(tracked):
    def labels():
        return sorted(agv.search(tracked, "anything", among="tracks").values("label"))

    tracked.filter_labels("frames.things", fo.ViewField("label") == "coffee").tag_labels("rejected")
    tracked.map_labels("frames.things", {"chelsea": "cat"}).save()
    assert labels() == ["astronaut", "cat", "cat"]

    tracked.delete_frame_field("things")
    with pytest.raises(agv.NotFoundError, match="has no tracks; run track"):
        labels()


def test_a_track_of_stills_is_one_hit(name, tmp_path, tiny_clip):
    stills = fo.Dataset(name)
    for number in range(4):
        path = save(tmp_path / f"{number}.png", sea_with("chelsea", "coffee") + number)
        stills.add_sample(fo.Sample(str(path), things=boxes("cat", "cup")))

    patches = agv.search(stills, "anything", among="tracks", model=tiny_clip)
    assert sorted(hit.label for hit in agv.hits_of(patches)) == ["cat", "cup"]
    alike = agv.search(stills, like=patches.first(), k=4)
    assert set(alike.values("things.label")) == {patches.first().things.label}
    assert alike.first().score == pytest.approx(1, abs=0.01)


def test_a_search_that_release_0_1_saved_still_has_its_hits(videos):
    video_id = videos.first().id
    hit = {"key": f"{video_id}:21", "score": 0.11, "start": 2.0, "end": 4.0}
    record = {"format": 1, "text": "coffee", "stages": 3, "hits": [hit]}
    clips = videos.limit(1).to_clips([[[21, 40]]]).match({"$comment": {"agv_search": record}})

    (found,) = agv.hits_of(fo.DatasetView._build(videos, serialised(clips)))
    assert (found.score, found.start, found.is_match) == (0.11, 2, None)
