import fiftyone as fo
import pytest
from fiftyone import ViewField
from hypothesis import given, settings
from hypothesis import strategies as st

import agenticvision as agv

ROWS = [["car", "bus"], ["car"], ["bus", "bus", "car"], []]


def labelled(rows, name=None):
    """Each box has an outline."""
    dataset = fo.Dataset(name)
    for number, names in enumerate(rows):
        boxes = [fo.Detection(label=label, bounding_box=[0, 0, 1, 1]) for label in names]
        outlines = [fo.Polyline(label=box.label, box_id=box.id) for box in boxes]
        dataset.add_sample(
            fo.Sample(
                f"/{number}.jpg",
                ground_truth=fo.Detections(detections=boxes),
                ground_truth_polygons=fo.Polylines(polylines=outlines),
                weather=fo.Classification(label="fog" if number else "sun"),
            )
        )
    return dataset


@pytest.fixture
def rows(name):
    return labelled(ROWS, name)


@pytest.mark.slow
@settings(max_examples=10)
@given(st.booleans(), st.sampled_from(["car", "bus"]), st.integers(0, 2), st.integers(1, 3))
def test_exactly_the_labels_of_a_view_go(database, as_patches, label, skip, limit):
    dataset = labelled(ROWS)
    before = dataset.values("ground_truth.detections.id", unwind=True)
    view = dataset.filter_labels("ground_truth", ViewField("label") == label)
    view = (view.to_patches("ground_truth") if as_patches else view).skip(skip).limit(limit)
    shown = view.values("id" if as_patches else "ground_truth.detections.id", unwind=True)

    report = agv.remove_labels(view)
    kept = [label_id for label_id in before if label_id not in shown]
    assert dataset.values("ground_truth.detections.id", unwind=True) == kept
    assert dataset.values("ground_truth_polygons.polylines.box_id", unwind=True) == kept
    assert (sum(report.removed.values()), len(dataset)) == (len(shown), len(ROWS))
    dataset.delete()


def test_a_single_label_goes_and_a_version_brings_it_back(rows):
    report = agv.remove_labels(rows.match(ViewField("weather.label") == "sun"), field="weather")
    assert rows.values("weather.label") == [None, "fog", "fog", "fog"]
    agv.checkout(rows, report.saved_version)
    assert rows.values("weather.label")[0] == "sun"

    with pytest.raises(agv.NotFoundError, match="ground_truth"):
        agv.remove_labels(rows.exclude_fields("ground_truth"))


def test_patches_stand_for_their_images(rows):
    buses = rows.to_patches("ground_truth").match(ViewField("ground_truth.label") == "bus")
    assert agv.tag(buses, "bus").processed == 2
    assert agv.remove_samples(buses).removed == ["/0.jpg", "/2.jpg"]
    assert rows.values("filepath") == ["/1.jpg", "/3.jpg"]


def test_tags_are_given_once_and_taken_from_the_view_alone(rows):
    agv.tag(rows.limit(2), ["night", "rain", "night"])
    again = agv.tag(rows.limit(2), "rain")
    assert (again.processed, again.unchanged, again.saved_version) == (0, 2, None)

    agv.untag(rows.match_tags("night").skip(1), "night")
    assert rows.values("tags") == [["night", "rain"], ["rain"], [], []]
    with pytest.raises(agv.InvalidInputError, match="tags"):
        agv.tag(rows, [" "])


def test_an_empty_view_changes_nothing(rows):
    nothing = rows.match_tags("none")
    reports = [agv.remove_samples(nothing), agv.remove_labels(nothing), agv.tag(nothing, "a")]
    assert [(report.processed, report.saved_version) for report in reports] == [(0, None)] * 3


@pytest.mark.slow
def test_a_clip_does_not_stand_for_its_video(name):
    dataset = fo.Dataset(name)
    event = fo.TemporalDetection(label="crash", support=[1, 2])
    dataset.add_sample(fo.Sample("/a.mp4", events=fo.TemporalDetections(detections=[event])))
    with pytest.raises(agv.InvalidInputError, match="extract_frames"):
        agv.remove_samples(dataset.to_clips("events"))
