"""Each panel in the real App, with the numbers that it shows."""

import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.storage.jobs import recent_jobs
from agenticvision.storage.schema import declare_fields
from agenticvision.storage.views import serialised
from support.toy_sets import box, toy_set

pytestmark = pytest.mark.slow

ODD = "<img src=x onerror=alert(1)>"


@pytest.fixture
def toys(name, tmp_path, show):
    dataset = toy_set(name, tmp_path, [("train", "red", "blue")] * 3 + [("val", "red"), ("val",)])
    dataset.compute_metadata()
    dataset.limit(1).map_labels("ground_truth", {"red": "Red", "blue": ODD}).save()
    return dataset


def stats_in(panel):
    return panel.get_by_test_id("agv-stat")


def test_the_overview_checks_fitness_and_shows_each_problem(toys, show):
    toys.limit(1).clear_sample_field("ground_truth")
    app = show(toys)
    problems = app.open_panel("overview").get_by_test_id("agv-fitness-problem")
    app.button("Check fitness").click()

    problems.filter(has_text="Nobody has labelled 1 image").get_by_text("Show", exact=True).click()
    app.expect_count("1 sample")
    problems.filter(has_text="The val split has no blue").get_by_text("Show", exact=True).click()
    app.expect_count("2 samples")
    app.button("Show all").click()
    app.expect_count("5 samples")


def test_overview(toys, show, tmp_path):
    app = show(toys)
    panel = app.open_panel("overview")
    expect(stats_in(panel)).to_have_text(["5samples", "7labels", "4classes"])
    assert [trace["x"] for trace in app.traces("classes")] == [[2, 2, 1, 1], [1, 0, 0, 0]]
    expect(app.chart("classes")).to_contain_text(ODD[:20])
    assert sum(map(sum, app.traces("heat_map")[0]["z"])) == 7

    app.click_mark(app.bar("classes", 0, 0))
    app.expect_count("2 samples")
    expect(stats_in(panel).first).to_have_text("5samples")
    app.click_mark(app.bar("objects", 0, 0))
    expect(panel.get_by_test_id("agv-pick")).to_have_text("0 objects")
    app.expect_count("1 sample")
    panel.get_by_test_id("agv-pick").locator("svg").click()
    app.expect_count("5 samples")

    concerns = panel.get_by_test_id("agv-concern")
    concerns.filter(has_text="5 images not checked for duplicates").get_by_text(
        "Check", exact=True
    ).click()
    app.run_form("0 duplicates")
    expect(concerns.filter(has_text="duplicates")).to_have_count(0)

    app.page.evaluate(
        "view => __foo__.executeOperator('set_view', {view})", serialised(toys.match_tags("val"))
    )
    expect(stats_in(panel)).to_have_text(["2samples", "1labels", "1classes"])

    app.page.goto(f"file://{agv.report(toys, tmp_path).path}")
    expect(app.page.locator(".chart").first).to_contain_text(ODD[:20])
    expect(app.page.locator(".chart:not(:has(svg)), img")).to_have_count(0)


def test_quality(dataset, show):
    dataset.set_values("batch", ["a", ODD, "a"])
    app = show(dataset)
    panel = app.open_panel("quality")
    expect(panel).to_contain_text("No image in this view is rated yet")
    app.button("Tag degradations").click()
    app.run_form("3 processed")
    dataset.reload()
    shown = {trace["name"]: trace["x"] for trace in app.traces("severities")}
    severity = agv.Severity(dataset.last().severity_noise)
    assert shown[severity.label][0] == 1
    app.click_mark(app.bar("severities", 4 - severity, 0))
    app.expect_count("1 sample")

    app.choose("Metric", "brightness")
    darkest = dataset.sort_by("quality_brightness").first()
    expect(panel.get_by_test_id("agv-worst").first).to_contain_text(darkest.filename)
    assert sum(app.traces("metric")[0]["y"]) == 3
    for plot, mark, count in (("Box", ".box", 2), ("Violin", ".box", 2), ("Scatter", ".point", 1)):
        app.button(plot, exact=True).click()
        app.click_mark(app.chart("metric").locator(f"path{mark}").first)
        app.expect_count(f"{count} sample{'s' * (count > 1)}")
        panel.get_by_test_id("agv-pick").locator("svg").click()

    haze = agv.KINDS.index("haze")
    assert [row[haze] for row in app.traces("breakdown")[0]["z"]] == [0, 100]
    app.click_mark(app.chart("breakdown").locator(".nsewdrag"), (haze + 0.5) / 8, 0.75)
    expect(panel.get_by_test_id("agv-pick")).to_have_text(f"haze in {ODD}")

    threshold = panel.get_by_test_id("agv-threshold")
    threshold.get_by_role("slider").press("ArrowRight")
    threshold.get_by_role("button", name="Tag 1").click()
    expect(app.page.get_by_text("Tagged 1 sample as low_brightness")).to_be_visible()
    assert dataset.match_tags("low_brightness").values("id") == [darkest.id]


def test_restoration_and_compare(dataset, show):
    app = show(dataset)
    panel, page = app.open_panel("restoration"), app.page
    app.button("Restore images").click()
    app.run_form("3 processed")
    expect(stats_in(panel)).to_have_text(["2restored", "1clean"])
    assert [trace["x"] for trace in app.traces("drops")] == [[1, 1], [0, 0]]
    assert sum(app.traces("metric_before")[0]["y"]) == sum(app.traces("metric_after")[0]["y"]) == 2
    panel.get_by_test_id("agv-batches").get_by_text("noise", exact=True).click()
    app.expect_count("1 sample")

    dataset.reload()
    noisy = dataset.last()
    app.open_sample(0)
    page.get_by_test_id("panel-tab-agv_compare").click()
    compare = page.get_by_test_id("agv-compare")
    expect(compare).to_contain_text(
        f"score{noisy.quality_score:.0f}{noisy.restored_quality_score:.0f}"
    )
    expect(compare.get_by_test_id("agv-attempt")).to_have_count(noisy.restoration.tool_calls)
    app.click_mark(compare.get_by_test_id("agv-wipe"))
    compare.get_by_role("slider").press("ArrowLeft")
    expect(compare.get_by_role("slider")).to_have_attribute("aria-valuenow", "45")
    page.mouse.wheel(0, -400)
    expect(compare.get_by_test_id("agv-zoom")).to_contain_text("2.7")

    page.keyboard.press("r")
    expect(app.button("Reject (R)")).to_have_attribute("aria-pressed", "true")
    assert dataset.values("restored_filepath")[-1] is None
    page.keyboard.press("Escape")
    expect(stats_in(panel).filter(has_text="rejected")).to_have_text("1rejected")


def test_a_merge_follows_its_target_and_a_doubtful_one_waits(toys, show):
    names = ["boat", "boats", "ship", "ship", "ship"]
    toys.set_values("ground_truth", [fo.Detections(detections=[box(name)]) for name in names])
    toys.set_values("batch", ["a", "a", "b", "b", "b"])
    app = show(toys)
    panel, page = app.open_panel("labels"), app.page

    app.button("Propose a mapping").click()
    expect(panel).to_contain_text("The batch a has no boxes of ship")
    expect(app.button("Apply 1 change")).to_be_visible()
    app.button("Merge into ship?").click()
    page.get_by_label("New name for ship").fill("vessel: small")
    expect(page.get_by_label("New name for boats")).to_have_value("vessel: small")

    app.button("Apply 3 changes").click()
    rows = panel.get_by_test_id("agv-class")
    expect(rows).to_contain_text(["vessel: small5 labels"])


def test_labels_and_versions(toys, show):
    declare_fields(toys, DetectTask().fields)
    doubts = [box(ODD, x, 0.6, 0.2, 0.2, confidence=x, tags=["review"]) for x in (0.7, 0.4, 0.1)]
    toys.skip(4).set_values("auto_labels", [fo.Detections(detections=doubts)])
    app = show(toys)
    panel, page = app.open_panel("labels"), app.page
    rows = panel.get_by_test_id("agv-class")
    expect(rows).to_contain_text(["red3 labels", "blue2 labels", f"{ODD}1 label", "Red1 label"])
    expect(rows.first.locator("image")).to_have_count(3)
    app.button("Propose a mapping").click()
    expect(page.get_by_label("New name for Red", exact=True)).to_have_value("red")
    page.get_by_label(f"New name for {ODD}").fill("blue")
    app.button("Apply 2 changes").click()
    expect(rows).to_contain_text(["red4 labels", "blue3 labels"])

    page.get_by_role("tab", name="Doubtful labels").click()
    expect(panel.get_by_test_id("agv-doubt").first).to_contain_text(f"Add {ODD}70%")
    for key, left in (("a", 2), ("a", 1), ("u", 2), ("r", 1)):
        page.keyboard.press(key)
        expect(panel.get_by_test_id("agv-waiting")).to_contain_text(f"{left} waiting")
    app.button("Apply 1 accepted").click()
    expect(page.get_by_text("1 label added")).to_be_visible()

    panel = show(toys).open_panel("versions")
    history = panel.get_by_test_id("agv-version")
    expect(history).to_contain_text(["Accepted auto_labels", "Before accept", "Before standardize"])
    expect(history.first).to_contain_text("through the App")
    history.last.get_by_role("button", name="Compare").click()
    expect(stats_in(panel)).to_have_text(["0added", "0removed", "2changed"])
    expect(panel.get_by_role("row").filter(has_text="blue")).to_have_text("blue24+2")
    expect(panel.get_by_test_id("agv-boxes")).to_contain_text("renamed2")
    stats_in(panel).last.click()
    app.expect_count("2 samples")
    history.last.get_by_role("button", name="Restore").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(stats_in(panel)).to_have_text(["0added", "0removed", "0changed"])


def test_a_job_outlives_its_tab_and_can_be_cancelled(name, tmp_path, show):
    app = show(dataset := toy_set(name, tmp_path, [(None, "red")] * 200))
    app.open_operator("Label objects")
    app.execute()
    expect(app.page.get_by_text("Labelling: ")).to_be_visible()
    app.page.goto("about:blank")
    show(dataset).page.get_by_test_id("agv-jobs").click()
    job = app.page.get_by_test_id("agv-job").first
    expect(job).to_contain_text("left")
    job.get_by_role("button", name="Cancel").click()
    expect(job).to_contain_text("Cancelled. What was finished is kept")
    dataset.reload()
    assert recent_jobs()[0].state == "cancelled" and 0 < len(dataset.exists("auto_labels")) < 200

    app.page.keyboard.press("Escape")
    app.open_operator("Accept or reject restored images")
    app.form.get_by_role("combobox").last.click()
    app.page.get_by_role("option", name="accepted").click()
    app.execute()
    expect(app.form.get_by_test_id("agv-problem")).to_have_text(
        "None of these images has been restored."
    )
