"""The assistant's panel: its subject, its links, a reload, and the editor of workflows."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

import agenticvision as agv
from agenticvision.engine.locks import dataset_lock
from support.talks import step, waiting_at
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


def photograph(page, name):
    if folder := os.environ.get("AGV_TEST_SCREENSHOTS"):
        for theme in ("first", "second"):
            page.screenshot(path=Path(folder, f"{name}-{theme}-theme.png"))
            page.locator("[title$=' mode'], [aria-label$=' mode']").first.dispatch_event("click")


def tick_first(page):
    page.get_by_test_id("looker").first.click(position={"x": 10, "y": 5})


def say(panel, text):
    expect(panel).to_have_attribute("aria-busy", "false")
    panel.get_by_role("textbox").last.fill(text)
    panel.page.keyboard.press("Enter")


@pytest.fixture
def toys(name, tmp_path):
    contents = [("train", "red", "blue"), ("train", "red"), ("test", "red"), (None, "green")]
    return toy_set(name, tmp_path, contents)


def test_it_works_on_the_grids_samples_and_keeps_the_filter(toys, show):
    agv.plan("Describe it")  # The first plan embeds all examples. The App shares the cache.
    app = show(toys)
    page = app.page
    page.set_viewport_size({"width": 1280, "height": 720})
    panel = app.open_panel("assistant")
    subject = panel.get_by_test_id("agv-subject")
    expect(subject).to_contain_text("the whole dataset: 4 images")

    # A question's link narrows the grid, and the next request goes by that.
    say(panel, "which images have low resolution?")
    expect(panel.get_by_test_id("agv-answer")).to_contain_text("4")
    app.button("Show 4 samples in the grid").click()
    expect(subject).to_contain_text("the 4 images in the grid (the assistant's")
    panel.get_by_test_id("agv-pick").locator("svg").click()
    assert not agv.versions(toys)

    page.get_by_test_id("sidebar-field-arrow-enabled-tags").click()
    page.get_by_placeholder("filter by sample tag").fill("train")
    page.keyboard.press("Enter")
    expect(subject).to_contain_text("the 2 images in the grid (filtered by")
    tick_first(page)
    expect(subject).to_contain_text("the 1 image selected in the grid")
    tick_first(page)
    expect(subject).to_contain_text("the 2 images in the grid (filtered by")
    say(panel, "rename red to pink")
    expect(panel.get_by_test_id("agv-sentence")).to_have_text(
        "Rename 2 red labels to pink, in 2 images in the current view; 3 others stay."
    )
    say(panel, "why?")
    expect(panel.get_by_test_id("agv-remark")).to_contain_text("The step that waits")
    photograph(page, "waiting")
    say(panel, "yep")
    expect(panel.get_by_test_id("agv-answer").last).to_contain_text("Ran 1 step.")
    expect(subject).to_contain_text("the 2 images in the grid (filtered by")
    toys.reload()
    assert toys.count_values("ground_truth.detections.label")["red"] == 1


def test_after_a_reload_it_shows_progress_and_can_be_stopped(toys, show):
    def open_tab():
        app.button("Assistant").first.click()

    waiting_at(toys, step("tag", tags=["seen"]))
    app = show(toys, bare=False)
    page = app.page
    page.set_viewport_size({"width": 1280, "height": 720})
    open_tab()
    expect(page.get_by_test_id("agv-approval")).to_be_visible()
    photograph(page, "narrow")

    # The step cannot start while we hold the dataset's lock, so it is running across the reload.
    with dataset_lock(toys, "A colleague's step"):
        app.button("Approve", exact=True).click()
        expect(page.get_by_test_id("agv-progress")).to_be_visible()
        page.reload()
        expect(page.get_by_test_id("looker").first).to_be_visible()
        open_tab()
        expect(page.get_by_test_id("agv-progress")).to_contain_text("Waiting for A colleague")
        app.button("Stop").click()
        expect(page.get_by_test_id("agv-answer")).to_contain_text("Cancelled")
    assert "seen" not in toys.distinct("tags")


def test_a_workflow_is_edited_and_a_refusal_loses_nothing(toys, show):
    app = show(toys)
    page = app.page
    page.set_viewport_size({"width": 1280, "height": 720})
    turning = step("augment", operations=[{"name": "Rotate", "params": {"limit": 10}}], copies=2)
    path = agv.save_workflow(agv.Plan(steps=[turning, step("find_duplicates")]), "weekly")
    as_saved = path.read_text()

    app.open_panel("assistant")
    app.button("Tools").click()
    app.button("Edit").click()
    editor = page.get_by_test_id("agv-workflow")
    steps = editor.get_by_test_id("agv-workflow-step")
    editor.get_by_label("Copies").fill("many")
    steps.first.get_by_label("Works on").fill("the train split")
    steps.last.get_by_role("button", name="Up").click()
    editor.get_by_label("Add a step").fill("Export")
    page.keyboard.press("Enter")
    editor.get_by_label("Format").fill("yolo")
    app.button("Add a gate").click()
    editor.get_by_label("At most").fill("")

    for refusal, label, value in [
        ("Step 2, Augment", "Copies", "3"),
        ("Gate 1: give a number", "At most", "2"),
    ]:
        app.button("Save", exact=True).click()
        expect(editor.get_by_role("alert")).to_contain_text(refusal)
        assert path.read_text() == as_saved
        photograph(page, "editor")
        editor.get_by_label(label).fill(value)
    editor.get_by_label("Name", exact=True).fill("monthly")
    page.keyboard.press("Enter")
    expect(editor).to_have_count(0)

    (workflow,) = agv.workflows()
    finding, augmenting, exporting = workflow.steps
    assert (workflow.name, finding.action) == ("monthly", "find_duplicates")
    assert augmenting.params == turning.params | {"copies": 3}
    assert len(augmenting.where.of(toys)) == 2 and exporting.params == {"format": "yolo"}
    assert workflow.gates[0].at_most == 2

    app.button("Delete").click()
    app.button("Cancel").click()
    assert agv.workflows()
    app.button("Delete").click()
    page.get_by_role("dialog").last.get_by_role("button", name="Delete").click()
    expect(page.get_by_test_id("agv-tool")).to_have_count(0)
