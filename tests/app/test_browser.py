"""The plugin in the real App. Set AGV_TEST_SCREENSHOTS to a folder to keep pictures of it."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import cv2
import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.browser import browsing, serving
from support.clips import write_clip
from support.deliveries import RELATIVE, only_box, yolo
from support.photos import photo, save
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


@contextmanager
def opened(name, request):
    with serving(name) as url, browsing(url) as app:
        yield app
        if screenshots := os.environ.get("AGV_TEST_SCREENSHOTS"):
            app.page.screenshot(path=Path(screenshots, f"{request.node.name}.png"))


@pytest.fixture
def app(name, folder, request):
    save(folder / "<b>scan.tiff", photo("coffee"))
    agv.ingest(folder, name)
    with opened(name, request) as app:
        yield app


@pytest.fixture
def video_app(name, tmp_path, request):
    """A recording that browsers cannot play, with a cup of coffee from 0:03 to 0:06."""
    scenes = [cv2.resize(photo(each), (320, 240)) for each in ("motorcycle", "coffee", "astronaut")]
    clip = write_clip(tmp_path / "a.ts", [scene for scene in scenes for _ in range(30)])
    agv.build_index(agv.ingest(clip, name, videos="whole", batch="pier").dataset)
    with opened(name, request) as app:
        yield app


def run_from_the_form(app, says):
    app.execute()
    expect(app.page.get_by_text(says)).to_be_visible()
    app.page.get_by_role("button", name="Done").click()


def test_restoring_from_the_menu_and_the_quality_panel(app):
    page = app.page
    app.open_operator("Restore images")
    run_from_the_form(app, "4 processed")
    app.open_panel("agv_quality")

    severities, histogram = (page.locator(".js-plotly-plot").nth(index) for index in (0, 1))
    # Traces run from very high to very low, and noise is the first bar of each.
    app.click_bar(severities.locator(".barlayer .trace").nth(1).locator(".point path").first)
    app.expect_count("1 sample")
    page.get_by_role("button", name="Show all images").click()
    app.expect_count("4 samples")
    app.click_bar(histogram.locator(".barlayer .point path").first)
    app.expect_count("1 sample")

    tile = page.get_by_test_id("looker").first
    tile.click(position={"x": 20, "y": tile.bounding_box()["height"] - 5})  # Its top selects it.
    page.get_by_test_id("modal").get_by_test_id("action-display-options").click()
    with page.expect_response(re.compile(r"/media\?filepath=.*restored")) as response:
        page.get_by_role("radio").last.click()
    assert response.value.ok


def test_an_empty_quality_panel_offers_to_fill_itself(app):
    app.open_panel("agv_quality")
    expect(app.page.get_by_text("No image in this view is rated yet.")).to_be_visible()
    app.page.get_by_role("button", name="Tag degradations").click()
    run_from_the_form(app, "4 processed")
    expect(app.page.locator(".js-plotly-plot").first).to_contain_text("motion blur")


def test_the_search_panel(app):
    page, hits = app.page, app.page.get_by_test_id("agv-hit")
    app.open_panel("agv_search")
    box = page.get_by_placeholder("Describe an image")
    box.fill("a cup of coffee")
    box.press("Enter")
    page.get_by_role("button", name="Build index").click()
    run_from_the_form(app, "4 processed")

    for text, best in (("a cup of coffee", "<b>scan.tiff"), ("a red motorcycle", "clean.png")):
        box.fill(text)
        box.press("Enter")
        expect(hits.first).to_contain_text(best)
    expect(hits).to_have_count(4)
    page.wait_for_function(
        "[...document.querySelectorAll('[data-cy=agv-hit] img')].every(i => i.naturalWidth)"
    )

    page.get_by_role("button", name="Clear results").click()
    expect(hits).to_have_count(0)
    expect(page.get_by_text("Select", exact=True)).to_have_count(0)
    page.get_by_test_id("looker").nth(3).click(position={"x": 10, "y": 5})  # Its checkbox.
    page.get_by_role("button", name="Like the selected sample").click()
    expect(hits.first).to_contain_text("noisy.png1.000")


def test_a_search_of_videos_gives_clips_that_play(video_app):
    page, hits = video_app.page, video_app.page.get_by_test_id("agv-hit")
    video_app.open_panel("agv_search")
    page.get_by_test_id("sidebar-field-arrow-enabled-batch").click()
    page.get_by_placeholder("filter by batch").fill("pier")
    page.keyboard.press("Enter")
    box = page.get_by_placeholder("Describe an image")
    box.fill("a cup of coffee")
    box.press("Enter")
    expect(hits.first).to_contain_text("0:03 to 0:06")
    expect(page.get_by_test_id("entry-counts")).to_have_text(re.compile("[1-9] clip"))

    page.get_by_test_id("looker").first.click(position={"x": 10, "y": 5})  # Its checkbox.
    page.get_by_role("button", name="Like the selected sample").click()
    expect(hits.first).to_contain_text("1.0000:03 to 0:06")

    hits.first.click()
    modal = page.get_by_test_id("modal")
    expect(modal).to_contain_text("/ 0:09.00")
    modal.get_by_test_id("looker").hover()
    page.keyboard.press("Space")
    expect(modal).to_contain_text(re.compile(r"0:0[3-6]\.\d+ /"))


def test_files_and_folders_are_uploaded_and_exported(app, name, root, tmp_path):
    page, panel = app.page, app.page.get_by_test_id("agv-upload")
    app.open_panel("agv_upload")
    large = save(tmp_path / "größe.bmp", cv2.resize(photo("coffee"), (1600, 1200)))  # Two pieces.
    panel.locator("input[multiple]").set_input_files([large, write_clip(tmp_path / "a.mp4")])
    expect(app.form).to_contain_text("1 images, 5 frames")
    app.form.locator("input[type=number]").fill("2")
    expect(app.form).to_contain_text("1 images, 10 frames")
    run_from_the_form(app, "11 processed")
    app.expect_count("15 samples")

    yolo(root)
    box, browser = panel.bounding_box(), page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(root)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):  # Playwright itself cannot drop a folder.
        at = {"x": box["x"] + 50, "y": box["y"] + 50}
        browser.send("Input.dispatchDragEvent", {"type": kind, "data": dragged, **at})
    expect(app.form).to_contain_text("1 images, 0 frames")
    run_from_the_form(app, "Read 1 boxes")
    (dataset := fo.load_dataset(name)).reload()
    assert only_box(dataset.match_tags("train")) == ("boat", RELATIVE)

    page.get_by_test_id("panel-tab-agv_upload").locator("svg").last.click()  # It hides the menu.
    app.open_operator("Export")
    app.form.locator("input[type=text]").first.fill(str(tmp_path / "out"))
    run_from_the_form(app, "Wrote 16 samples")


def test_class_names_are_proposed_applied_and_augmented_from_forms(name, tmp_path, request):
    dataset = toy_set(name, tmp_path, [("train", "red", "blue")] * 3 + [("val", "red")])
    dataset.limit(1).map_labels("ground_truth", {"red": "Red", "blue": "12.3456 78.9012"}).save()
    with opened(name, request) as app:
        app.open_operator("Standardise class names")
        run_from_the_form(app, "Red (1) → red (3)")
        app.open_operator("Standardise class names")
        for switch in ("Apply", "Remove non classes"):
            app.form.get_by_text(switch, exact=True).click()
        run_from_the_form(app, "The classes are now: blue 2, red 4")

        app.open_operator("Augment")
        operations = app.form.get_by_role("combobox").first
        operations.fill("Rotate(limit=(-20, 20))")
        operations.press("Enter")
        run_from_the_form(app, "added 3 samples")
