import json

import fiftyone as fo
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts import quality as charts
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.label_statistics import label_fields
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.rendering import as_json
from agenticvision.engine.step import step
from agenticvision.storage.fields import Role, with_role
from agenticvision.storage.schema import declare_fields
from support.toy_sets import box, toy_set

ODD = "$<b>&"


@pytest.fixture
def toys(name, tmp_path):
    contents = [("train", "red", "red", "red")] * 4 + [("val", "blue"), (None,), ("train", "green")]
    dataset = toy_set(name, tmp_path, contents)
    dataset.map_labels("ground_truth", {"blue": "Red"}).save()
    dataset.skip(5).limit(1).set_values("ground_truth", [fo.Detections(detections=[box(ODD)])])
    dataset.set_values("batch", [ODD] * 2 + [None] * 5)
    dataset.compute_metadata()
    return dataset


def test_describe(toys):
    described = agv.describe(toys)
    assert (described.samples, described.labels) == (7, 15)
    assert described.classes == {
        "red": {"train": 12}, ODD: {"none": 1}, "Red": {"val": 1}, "green": {"train": 1},
    }  # fmt: skip
    assert described.splits == {"train": 5, "val": 1, "none": 1}
    assert described.sizes == [(96, 96, 7)] and described.batches == {ODD: 2}
    assert described.objects_per_image == {1: 3, 3: 4}
    assert np.sum(described.heat_map) == 15 and described.heat_map[3][3] >= 1
    assert [(each.kind, each.count) for each in described.attention] == [
        ("names", 2), ("unchecked", 7), ("unchecked", 7),
    ]  # fmt: skip
    assert json.dumps(as_json(described)) and "15 labels of 4 classes" in str(described)
    assert (
        agv.describe(toys.filter_labels("ground_truth", fo.ViewField("label") == "green")).labels
        == 1
    )
    assert agv.describe(toys.to_patches("ground_truth").limit(4)).samples == 2


def test_describe_takes_empty_unlabelled_and_classified_samples(dataset):
    assert agv.describe(dataset.limit(0)).samples == 0
    assert agv.describe(dataset).label_field is None
    dataset.set_values("sea", [fo.Classification(label="calm"), None, fo.Classification()])
    described = agv.describe(dataset)
    assert described.classes == {"calm": {"none": 1}} and described.objects_per_image == {
        0: 1,
        1: 2,
    }
    with pytest.raises(agv.AgenticVisionError, match="did you mean sea"):
        agv.describe(dataset, "see")


def test_every_mark_of_the_overview_picks_what_it_counts(toys):
    for chart in overview_charts(agv.describe(toys)):
        for trace, picks in zip(chart.traces, chart.picks, strict=True):
            values = trace.get("z") or trace["x" if trace.get("orientation") else "y"]
            for value, pick in zip(np.ravel(values), np.ravel(picks), strict=True):
                picked = toys.match(pick.match)
                if not pick.labels:
                    assert len(picked) == value
                elif value:
                    assert (
                        picked.filter_labels(*pick.labels).count("ground_truth.detections") == value
                    )
        assert ODD not in json.dumps([chart.traces, chart.layout])


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.floats(-1e6, 1e6, width=32) | st.sampled_from([None, np.nan, np.inf, 7.0]),
        min_size=7,
        max_size=7,
    )
)
def test_a_histograms_bars_hold_every_number_once_and_pick_what_they_count(toys, values):
    declare_fields(toys, {"quality_score": with_role(fo.FloatField(), Role.FINDING)})
    toys.set_values("quality_score", values)
    finite = [value for value in values if value is not None and np.isfinite(value)]
    if not (scale := statistics.Scale.of(toys, "quality_score")):
        assert not finite
        return
    chart = charts.histogram_chart(toys, statistics.metrics_of(toys)["quality_score"], scale)
    counts = chart.traces[0]["y"]
    assert sum(counts) == len(finite)
    assert [len(toys.match(pick.match)) for pick in chart.picks[0]] == counts
    spread = statistics.distribution(toys, "quality_score", scale)
    assert spread.quantiles(0.5)[0] == pytest.approx(
        np.median(finite), abs=np.ptp(finite) / 999 + 1e-9
    )


def test_a_report_is_one_file_that_replaces_only_itself(toys, tmp_path):
    toys.name += "<script>"
    try:
        path = agv.report(toys, tmp_path / "out").path
        assert agv.report(toys, path).path == path
    finally:
        toys.name = toys.name.removesuffix("<script>")
    with open(path, encoding="utf-8") as file:
        page = file.read()
    assert "&lt;script&gt;</h1>" in page and ODD not in page and str(tmp_path) not in page
    (mine := tmp_path / "mine.html").write_text("mine")
    with pytest.raises(agv.AgenticVisionError, match="is not a report"):
        agv.report(toys, mine)
    assert mine.read_text() == "mine"


def test_describe_lists_a_run_until_it_has_finished(toys):
    interruptions = [KeyboardInterrupt()]

    @step("Try", effects=Effect.ADDS_RESULTS)
    def trial(samples: fo.Dataset) -> None:
        edit_of(samples).begin()
        if interruptions:
            raise interruptions.pop()

    with pytest.raises(KeyboardInterrupt):
        trial(toys)
    described = agv.describe(toys)
    assert [(run.step, run.status) for run in described.unfinished_runs] == [
        ("trial", "interrupted")
    ]
    assert described.attention[0].text == "1 run of trial did not finish"
    assert json.dumps(as_json(described))

    trial(toys)
    assert agv.describe(toys).unfinished_runs == []


def test_the_users_own_fields_are_not_taken_for_ours(toys):
    toys.set_values("severity_rain", ["drizzle"] * 7)
    toys.set_values("quality_grade", [1.0] * 7)
    toys.clone_sample_field("ground_truth", "known_issues")

    assert (statistics.rated_kinds(toys), statistics.metrics_of(toys)) == ([], {})
    assert "doubtful" not in [concern.kind for concern in agv.describe(toys).attention]
    assert "known_issues" in label_fields(toys)


def test_a_box_chart_is_of_the_largest_groups(name):
    dataset = fo.Dataset(name)
    declare_fields(dataset, {"quality_score": with_role(fo.FloatField(), Role.FINDING)})
    dataset.add_samples(
        fo.Sample(f"{size}-{number}.jpg", batch=f"${size}", quality_score=float(size))
        for size in range(1, 16)
        for number in range(size)
    )
    metric = statistics.metrics_of(dataset)["quality_score"]
    chart = charts.box_chart(dataset, metric, statistics.Scale.of(dataset, metric.field), "batch")

    largest = list(range(15, 15 - statistics.MOST_GROUPS, -1))
    assert [trace["median"] for trace in chart.traces] == [[size] for size in largest]
    assert [dataset.match(pick.match).count() for pick in chart.picks] == largest


@pytest.mark.slow
def test_ignored_regions_and_generated_weather_need_no_attention(dataset):
    boxes = [fo.Detection(label=name) for name in ["car", "bus"] * 9 + ["DontCare"]]
    rain = fo.Classifications(classifications=[fo.Classification(label="rain")])
    dataset.limit(1).set_values("ground_truth", [fo.Detections(detections=boxes)])
    dataset.set_values("degradations", [rain, rain.copy(), None])
    dataset.set_values("augmented_from", [None, dataset.first().id, None])

    counts = {concern.kind: concern.count for concern in agv.describe(dataset).attention}
    assert counts["degraded"] == 1
    assert "imbalanced" not in counts
