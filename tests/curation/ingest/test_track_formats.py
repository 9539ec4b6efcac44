"""MOT, CVAT's tracks and VisDrone's sequences, on stills and on video."""

import numpy as np
import pytest
from PIL import Image

import agenticvision as agv
from support.clips import number_of, write_clip
from support.readings import Reading, lay_out


def stills(pattern, numbers):
    return dict.fromkeys(pattern % number for number in numbers)


def box(frame, left, **more):
    more = {"outside": 0, "keyframe": 1} | more
    flags = " ".join(f'{name}="{value}"' for name, value in more.items())
    return f'<box frame="{frame}" xtl="{left}" ytl="0" xbr="{left + 10}" ybr="20" {flags}/>'


def cvat(*tracks, start=0, stop=6, step=1):
    task = (
        f"<mode>interpolation</mode><start_frame>{start}</start_frame>"
        f"<stop_frame>{stop}</stop_frame><frame_filter>step={step}</frame_filter>"
    )
    listed = "".join(f'<track id="{id}" label="car">{t}</track>' for id, t in enumerate(tracks))
    return f"<annotations><meta><task>{task}</task></meta>{listed}</annotations>"


def lefts(reading, names):
    return [reading[name] and [box[1] for box in reading.boxes(name)] for name in names]


def test_mot17(tmp_path):
    truth = "1,4,10,5,30,20,1,1,0.5\n1,5,0,0,9,9,0,7,1\n3,4,12,5,30,20,1,3,1\n3,6,x,5,3,2,1,1,1\n"
    files = {
        "train/MOT17-02/gt/gt.txt": truth,
        "train/MOT17-02/det/det.txt": "2,-1,1,1,5,5,0.9\n",
        "train/MOT17-02/seqinfo.ini": "[Sequence]\nimDir=img1\nseqLength=4\n",
        **stills("train/MOT17-02/img1/%06d.jpg", range(1, 5)),
        **stills("train/MOT17-04/img1/%06d.jpg", [1]),
    }
    reading = Reading(tmp_path, files)
    first, second, third, fourth, elsewhere = list(files)[3:]
    assert [(shape.label, shape.attributes) for shape in reading[first].shapes] == [
        ("pedestrian", {"index": 4, "visibility": 0.5}),
        ("static person", {"index": 5, "iscrowd": 1, "visibility": 1}),
    ]
    assert (reading.boxes(third), reading.is_partial(third)) == ([("car", 12, 5, 30, 20)], True)
    assert lefts(reading, [second, fourth, elsewhere]) == [[], [], None]
    assert ("detector's boxes" in reading.delivery.notes[0], reading.split(first)) == (
        True,
        "train",
    )


@pytest.mark.parametrize(
    ("files", "label", "attributes"),
    [
        ({"gt/gt.txt": "1,2,10,5,30,20,1,-1,-1,-1"}, "object", {"index": 2}),
        ({"gt/gt.txt": "1,2,10,5,30,20,1,3,7.5,0"}, "object", {"index": 2}),
        ({"gt.txt": "0 2 10 5 30 20"}, "object", {"index": 2}),
        ({"det/det.txt": "1,-1,10,5,30,20,0.4,-1,-1,-1"}, "object", {"confidence": 0.4}),
        ({"gt/gt.txt": "1,-1,10,5,30,20,1,2", "gt/labels.txt": "tug\nferry"}, "ferry", {}),
    ],
)
@pytest.mark.parametrize("first", [0, 1])
def test_mots_other_forms(tmp_path, files, label, attributes, first):
    names = stills("img1/%06d.jpg", [first, first + 1])
    reading = Reading(tmp_path, files | names)
    (shape,), later = reading[min(names)].shapes, reading[max(names)]
    assert (shape.label, shape.box, shape.attributes) == (label, (10, 5, 30, 20), attributes)
    assert (later, reading.is_clean) == (None, True)


def test_tracks_are_not_given_to_one_of_two_cameras(tmp_path):
    reading = Reading(
        tmp_path, {"gt.txt": "1,2,10,5,30,20", "pier/1.jpg": None, "quay/1.jpg": None}
    )
    assert (len(reading.delivery.annotations), reading.delivery.folder_classes) == (0, {})
    assert "no one video or folder" in reading.said


def test_visdrones_sequences_have_classes_of_their_own(tmp_path):
    files = {
        "annotations/uav1_v.txt": "1,3,10,5,30,20,1,4,0,1",
        "annotations/uav2_v.txt": "1,3,10,5,30,20,1,9,0,0",
        "sequences/uav1_v/0000001.jpg": None,
        "sequences/uav2_v/0000001.jpg": None,
    }
    reading = Reading(tmp_path, files)
    car, bus = (reading[name].shapes[0] for name in list(files)[2:])
    assert (car.label, bus.label, car.attributes["index"]) == ("car", "bus", 3)


def test_cvat_fills_in_between_key_frames(tmp_path):
    leaves_and_returns = box(0, 0) + box(2, 20, outside=1) + box(4, 40) + box(5, 50, outside=1)
    names = stills("images/frame_%06d.PNG", range(8))
    reading = Reading(tmp_path, {"annotations.xml": cvat(leaves_and_returns, box(5, 70))} | names)
    assert lefts(reading, names) == [[0], [10], [], [], [40], [70], [70], None]
    assert reading["images/frame_000006.PNG"].shapes[0].attributes["index"] == 1


def test_cvats_own_export_is_taken_as_it_is_written(tmp_path):
    track = box(10, 0) + box(13, 5, keyframe=0)
    names = stills("images/frame_%06d.png", [10, 13, 16])
    reading = Reading(tmp_path, {"annotations.xml": cvat(track, start=10, stop=16, step=3)} | names)
    assert (lefts(reading, names), reading.is_clean) == ([[0], [5], []], True)


def test_cvat_turns_the_shorter_way_and_guesses_no_polygon(tmp_path):
    turning = box(0, 0, rotation=350) + box(2, 0, rotation=10)
    growing = (
        '<polygon frame="0" points="0,0;9,0;0,9"/><polygon frame="2" points="0,0;9,0;9,9;0,9"/>'
    )
    names = stills("frame_%06d.png", range(3))
    reading = Reading(tmp_path, {"annotations.xml": cvat(turning, growing, stop=2)} | names)
    assert reading.boxes("frame_000001.png") == [("car", 0, 0, 10, 20)]
    assert [reading.is_partial(name) for name in names] == [False, True, False]


def test_a_cvat_project_numbers_each_subsets_frames_through(tmp_path):
    tasks = tracks = ""
    for id, subset, frame in ((1, "Test", 0), (2, "Train", 0), (3, "Train", 2)):
        tasks += f"<task><id>{id}</id><subset>{subset}</subset><size>2</size></task>"
        shapes = box(frame, id) + box(frame + 1, id, outside=1)
        tracks += f'<track id="{id}" label="car" task_id="{id}">{shapes}</track>'
    xml = (
        f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{tracks}</annotations>"
    )
    names = stills("images/Test/frame_%06d.png", [0, 1]) | stills(
        "images/Train/frame_%06d.png", range(4)
    )
    reading = Reading(tmp_path, {"annotations.xml": xml} | names)
    assert (lefts(reading, names), reading.is_clean) == ([[1], [], [2], [], [3], []], True)


def test_endless_interpolation_is_refused(tmp_path):
    xml = cvat(box(0, 0) + box(10**12, 0), stop=10**12)
    reading = Reading(tmp_path, {"annotations.xml": xml, "frame_000000.png": None})
    assert (reading["frame_000000.png"], "the limit is 2,000,000" in reading.said) == (None, True)


def moving_box(frames, shift=0):
    """Its left edge is its frame's place in the video."""
    return "".join(f"{n + 1},7,{n + shift},5,30,20,1,3,1\n" for n in range(frames))


def frames_and_lefts(dataset):
    found = []
    for sample in dataset.sort_by("timestamp"):
        boxes = sample.ground_truth and sample.ground_truth.detections
        left = boxes and round(boxes[0].bounding_box[0] * sample.metadata.width)
        found.append((number_of(np.asarray(Image.open(sample.filepath))), left))
    return found


@pytest.mark.slow
def test_frames_get_their_own_labels_and_corrections(name, tmp_path):
    uneven_times = [0.1 * n for n in range(10)] + [1 + 0.25 * n for n in range(12)]
    write_clip(tmp_path / "street.mp4", times=uneven_times)
    report = agv.ingest(lay_out(tmp_path, {"gt/gt.txt": moving_box(16)}), name)
    assert frames_and_lefts(report.dataset) == [(0, 0), (10, 10), (14, 14), (18, None)]
    assert (report.processed, report.added, report.changed, report.boxes) == (4, 4, 0, 3)
    assert report.dataset.classes["ground_truth"] == ["car"]

    again = agv.ingest(tmp_path, name)
    assert (again.processed, again.unchanged, again.saved_version) == (0, 4, None)
    corrected = agv.ingest(lay_out(tmp_path, {"gt/gt.txt": moving_box(16, shift=5)}), name)
    assert (corrected.changed, corrected.conflicts) == (3, 0)
    assert frames_and_lefts(corrected.dataset)[:2] == [(0, 5), (10, 15)]


def test_only_labelled_frames_are_taken_where_cvat_stepped(name, tmp_path):
    write_clip(tmp_path / "pier.mp4")
    lay_out(tmp_path, {"annotations.xml": cvat(box(0, 0) + box(21, 21), stop=21, step=7)})
    found = frames_and_lefts(agv.ingest(tmp_path, name).dataset)
    assert found == [(0, 0), (14, 14), (21, 21), (30, None), (40, None)]


def test_a_whole_video_has_its_labels_on_its_frames(name, tmp_path):
    write_clip(tmp_path / "street.mp4")
    report = agv.ingest(lay_out(tmp_path, {"gt/gt.txt": moving_box(60)}), name, videos="whole")
    (car,) = report.dataset.first().frames[21].ground_truth.detections
    assert (car.index, car.bounding_box[0], report.boxes) == (7, 20 / 128, 50)
    assert report.skipped[0].reason == "it labels 60 frames, and street.mp4 has 50"
