"""Verdicts, corrections and `accept_labels`, on a video and on its stills alike."""

import fiftyone as fo
import pytest

import agenticvision as agv
from support.clips import write_clip
from support.tracked import frames_of, lane, move_box, tracked, tracked_video, tracks_in

pytestmark = pytest.mark.slow


@pytest.fixture(params=["video", "stills"])
def street(name, tmp_path, request):
    """Tracks 1 and 2 are one car, 3 is a doubtful van, and 4 is nothing."""
    lanes = [
        lane(1, range(1, 10)),
        lane(6, range(13, 21)),
        lane(3, range(5, 25), "van", confidence=0.4, tags=["review"]),
        lane(4, range(23, 29), confidence=0.3, tags=["review"]),
    ]
    for box in lanes[1].values():
        box.index = 2
    return tracked(name, tmp_path, lanes, request.param)


def standings(dataset, **arguments):
    return {track.number: track.standing for track in agv.list_tracks(dataset, **arguments).tracks}


def test_from_verdicts_to_the_ground_truth(street):
    agv.review_tracks(street, "join", tracks=[1, 2])
    car = tracks_in(street)[1]
    assert (list(car), len({box.instance_id for box in car.values()})) == (list(range(1, 21)), 1)
    assert car[11].bounding_box == pytest.approx([0.22, 0.2, 0.25, 0.18])

    first = agv.accept_labels(street)
    assert (first.added, first.waiting, first.partly_labelled) == (20, 26, 24)
    assert standings(street) == {1: "taken", 3: "doubtful", 4: "doubtful"}

    assert agv.review_tracks(street, "split", tracks="street#3", frame=15).new_track == 5
    agv.review_tracks(street, "rename", tracks=[5], label="bus")
    agv.review_tracks(street, "accept", tracks=[3])
    assert len(agv.review_tracks(street, "reject").tracks) == 1
    second = agv.accept_labels(street)
    assert (second.added, second.waiting, second.partly_labelled) == (20, 0, 0)

    truth = tracks_in(street, "ground_truth")
    assert {n: (min(t), max(t), t[max(t)].label) for n, t in truth.items()} == {
        1: (1, 20, "car"),
        3: (5, 14, "van"),
        5: (15, 24, "bus"),
    }
    assert (truth[5][15].tags, truth[5][15].confidence) == (["model-labelled"], None)
    frames = frames_of(street)
    assert (frames[27].ground_truth.detections, frames[30].ground_truth) == ([], None)

    # Nothing waits any more, so this must not reach the user's own labels. A name does.
    assert agv.review_tracks(street, "reject").tracks == []
    assert agv.review_tracks(street, "rename", tracks=[1], label="taxi").field == "ground_truth"
    agv.checkout(street, second.saved_version)
    assert list(tracks_in(street, "ground_truth")) == [1]


@pytest.mark.parametrize("street", ["video"], indirect=True)
def test_a_correction_by_script_carries_and_is_taken(street):
    move_box(street, 1, frame=5, down=0.08)
    report = agv.carry_corrections(street)
    tops = [box.bounding_box[1] for box in tracks_in(street)[1].values()]
    assert tops == pytest.approx([0.2, 0.22, 0.24, 0.26, 0.28, 0.26, 0.24, 0.22, 0.2])
    assert (report.corrections, report.followed) == (1, 6)
    assert agv.carry_corrections(street).saved_version is None

    move_box(street, 1, frame=1, down=0.08)
    agv.accept_labels(street)
    move_box(street, 1, frame=9, down=0.08, field="ground_truth")
    agv.carry_corrections(street)
    tops = [box.bounding_box[1] for box in tracks_in(street, "ground_truth")[1].values()]
    assert tops == pytest.approx([0.28] * 9)


@pytest.mark.parametrize("street", ["stills"], indirect=True)
def test_accepted_tracks_are_fitted_to_the_users_own(street):
    """The user has track 3 in part, as their track 7, and another object as their track 1."""
    for number, frame in frames_of(street).items():
        van = fo.Detection(label="lorry", bounding_box=[0.02 * number, 0.6, 0.25, 0.18], index=7)
        crossing = fo.Detection(label="bike", bounding_box=[0.1, 0.2 * number - 0.8, 0.25, 0.18])
        crossing.index = 1
        frame["ground_truth"] = fo.Detections(
            detections=[van] * (5 <= number <= 16) + [crossing] * (4 <= number <= 8)
        )
        frame.save()

    agv.review_tracks(street, "accept", tracks=[1, 3])
    report = agv.accept_labels(street, confident=False)
    truth = tracks_in(street, "ground_truth")
    assert {n: (min(t), max(t), {b.label for b in t.values()}) for n, t in truth.items()} == {
        1: (4, 8, {"bike"}),
        7: (5, 24, {"lorry"}),
        8: (1, 9, {"car"}),
    }
    assert (report.added, report.known, len(truth[8])) == (17, 12, 9)


@pytest.mark.parametrize("street", ["video"], indirect=True)
def test_a_view_picks_whole_tracks(street):
    path = "frames.auto_labels" if street.media_type == "video" else "auto_labels"
    late = street.filter_labels(path, fo.ViewField("bounding_box")[0] > 0.47)
    (step,) = agv.plan("accept the van tracks", late).steps
    agv.review_tracks(late, **step.params)
    assert all("accepted" in box.tags for box in tracks_in(street)[3].values())

    agv.accept_labels(street.filter_labels(path, fo.ViewField("label") == "van"))
    assert standings(street) == {1: "unreviewed", 2: "unreviewed", 3: "taken", 4: "doubtful"}


def test_what_cannot_be_meant_is_refused(name, tmp_path):
    dataset = fo.Dataset(name)
    for camera in ("north", "south"):
        lanes = [lane(1, range(1, 9)), lane(2, range(1, 9))]
        dataset.add_sample(tracked_video(tmp_path / camera / "0800.mp4", lanes))

    for arguments, says in [
        ({"verdict": "accept", "tracks": [1]}, "2 tracks are called '1'.*north/0800.mp4#1"),
        ({"verdict": "accept", "tracks": [9]}, "No track here is called '9'"),
        ({"verdict": "accept", "classes": ["cat"]}, "cat"),
        ({"verdict": "rename", "tracks": "north/0800#1"}, "new class"),
        ({"verdict": "split", "frame": 4}, "one track, and not 4"),
        ({"verdict": "join", "tracks": ["north/0800#1", "south/0800#1"]}, "one video"),
        ({"verdict": "join", "tracks": ["north/0800#1", "north/0800#2"]}, "two objects"),
        ({"verdict": "accept", "field": "truth"}, "auto_labels"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=says):
            agv.review_tracks(dataset, **arguments)
    assert agv.versions(dataset) == []


@pytest.mark.parametrize("videos", ["whole", "frames"])
def test_delivered_tracks_are_reviewed_and_corrected_too(name, tmp_path, videos):
    """CVAT states the key frames of track 0, and every frame of track 1."""

    def box(frame, left, top):
        corners = f'xtl="{left}" ytl="{top}" xbr="{left + 32}" ybr="{top + 24}"'
        return f'<box frame="{frame}" {corners} outside="0" keyframe="1"/>'

    sparse = "".join(box(frame, 4 * frame, 0) for frame in (0, 4, 8, 11))
    dense = "".join(box(frame, 4 * frame, 48) for frame in range(12))
    tracks = f'<track id="0" label="tug">{sparse}</track><track id="1" label="tug">{dense}</track>'
    write_clip(tmp_path / "pier.mp4", times=[n / 10 for n in range(12)])
    (tmp_path / "pier.xml").write_text(f"<annotations>{tracks}</annotations>")
    dataset = agv.ingest(tmp_path, name, videos=videos, fps=10).dataset

    for number in (0, 1):
        move_box(dataset, number, frame=5, down=0.1, field="ground_truth")
    assert agv.review_tracks(dataset, "split", tracks=[0], frame=10).new_track == 2
    agv.carry_corrections(dataset)

    found = tracks_in(dataset, "ground_truth")
    tops = {n: [round(box.bounding_box[1], 3) for box in t.values()] for n, t in found.items()}
    assert tops == {
        0: [0, 0.025, 0.05, 0.075, 0.1, 0.075, 0.05, 0.025, 0],
        1: [0.52, 0.54, 0.56, 0.58, 0.6, 0.58, 0.56, 0.54, 0.52, 0.5, 0.5, 0.5],
        2: [0, 0, 0],
    }
