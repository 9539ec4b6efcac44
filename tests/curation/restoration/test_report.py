"""The report's words and charts, whatever the figures started from."""

import pytest
from fiftyone import DynamicEmbeddedDocument as Trace

import agenticvision as agv
from agenticvision.curation.reporting.charts.restoration import change_charts
from agenticvision.curation.restoration.report import Change, RestorationReport, report_on


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        (0.00021, 0.0003, "0.00021 → 0.0003"),
        (0, 0.0374, "0 → 0.0374"),
        (41.26, 78.04, "41.3 → 78"),
        (12345, 100, "12,345 → 100"),
    ],
)
def test_a_change_keeps_its_figures(before, after, text):
    assert str(Change.of(before, after)) == text


def test_a_measure_that_began_near_zero_does_not_flatten_the_chart(dataset):
    agv.score_quality(dataset)
    metrics = {"quality_score": Change.of(40, 80), "quality_highlights": Change.of(0.0004, 0.04)}
    (chart,) = change_charts(RestorationReport(dataset, metrics=metrics))
    assert [trace["x"] for trace in chart.traces] == [[0.4, 0.0004], [0.8, 0.04]]
    assert [note["text"] for note in chart.layout["annotations"]] == ["40 → 80", "0.0004 → 0.04"]


def test_a_batch_accounts_for_each_of_its_images(dataset):
    traces = [Trace(outcome="left alone", batch="low_light", steps=[]) for _ in range(2)]
    traces.append(Trace(outcome="restored", batch="low_light", steps=["night_net"]))
    dataset.set_values("restoration", traces)

    report = report_on(agv.Report(dataset), dataset)
    assert report.batches[0].steps == ["night_net"]
    assert "3 images with low light: 2 left alone; 1 by night net." in report.summary()
    assert report.summary()[0] == f"{dataset.name}: of 3 images, 2 left alone, 1 restored."
    assert "_" not in str(report)
