"""Forms, search and uploads in the real App."""

import re

import cv2
import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.clips import write_clip
from support.deliveries import RELATIVE, only_box, yolo
from support.photos import photo, save
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


@pytest.fixture
def app(name, folder, show):
    save(folder / "<b>scan.tiff", photo("coffee"))
    return show(agv.ingest(folder, name).dataset)


@pytest.fixture
def video_app(name, tmp_path, show):
    """A recording that browsers cannot play, with a cup of coffee from 0:03 to 0:06."""
    scenes = [cv2.resize(photo(each), (320, 240)) for each in ("motorcycle", "coffee", "astronaut")]
    clip = write_clip(tmp_path / "a.ts", [scene for scene in scenes for _ in range(30)])
    return show(
        agv.build_index(agv.ingest(clip, name, videos="whole", batch="pier").dataset).dataset
    )


def test_restoring_from_the_operator_browser_and_seeing_the_result(app):
    page = app.page
    page.get_by_test_id("action-browse-operations").click()
    page.get_by_placeholder("Search operations by name").fill("AgenticVision: Restore images")
    page.keyboard.press("Enter")
    app.run_form("4 processed")

    app.open_sample(2)
    page.get_by_test_id("modal").get_by_test_id("action-display-options").click()
    with page.expect_response(re.compile(r"/media\?filepath=.*restored")) as response:
        page.get_by_role("radio").last.click()
    assert response.value.ok


def test_the_search_panel(app, name, folder):
    page, hits = app.page, app.page.get_by_test_id("agv-hit")
    app.open_panel("search")
    box = page.get_by_placeholder("Describe an image")
    app.button("Build index").click()
    app.run_form("4 processed")
    expect(page.get_by_text("Searches the current view")).to_be_visible()

    for text, best in (("a cup of coffee", "<b>scan.tiff"), ("a red motorcycle", "clean.png")):
        box.fill(text)
        box.press("Enter")
        expect(hits.first).to_contain_text(best)
    expect(hits).to_have_count(1)
    app.button("Show the nearest").click()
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

    app.choose("Results", "5")
    page.get_by_test_id("agv-search").locator("[type=file]").set_input_files(folder / "hazy.jpg")
    expect(hits.first).to_contain_text("hazy.jpg1.000")
    for field, says in (("View name", "Saved the view <i>fog"), ("Tag name", "Tagged 4 samples")):
        page.get_by_placeholder(field).fill("<i>fog")
        page.keyboard.press("Enter")
        expect(page.get_by_text(says)).to_be_visible()
    (dataset := fo.load_dataset(name)).reload()
    assert dataset.load_saved_view("<i>fog").first().filename == "hazy.jpg"
    assert dataset.count_sample_tags() == {"<i>fog": 4}


def test_a_search_of_videos_gives_clips_that_play(video_app):
    page, hits = video_app.page, video_app.page.get_by_test_id("agv-hit")
    video_app.open_panel("search")
    page.get_by_test_id("sidebar-field-arrow-enabled-batch").click()
    page.get_by_placeholder("filter by batch").fill("pier")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Searches the current view")).to_be_visible()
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
    panel = app.page.get_by_test_id("agv-upload")
    app.open_panel("upload")
    large = save(tmp_path / "größe.bmp", cv2.resize(photo("coffee"), (1600, 1200)))  # Two pieces.
    panel.locator("input[multiple]").set_input_files([large, write_clip(tmp_path / "a.mp4")])
    expect(panel).to_contain_text("a.mp4 and 1 more1 image, 1 video, 5 frames")
    app.button("More options").click()
    expect(app.form).to_contain_text("1 image, 5 frames")
    app.form.locator("input[type=number]").fill("2")
    expect(app.form).to_contain_text("1 image, 10 frames")
    app.run_form("11 processed")
    app.expect_count("15 samples")
    expect(panel).to_contain_text("Drop files or folders here")

    yolo(root)
    app.drop(panel, root)
    panel.get_by_role("button", name="Add", exact=True).click()
    expect(panel).to_contain_text("Read 1 box.")
    (dataset := fo.load_dataset(name)).reload()
    assert only_box(dataset.match_tags("train")) == ("boat", RELATIVE)

    app.open_operator("Export")
    app.form.locator("input[type=text]").first.fill(str(tmp_path / "out"))
    app.run_form("Left out 15 unlabelled images")


def test_augmenting_training_and_labelling_from_forms(name, tmp_path, show):
    app = show(toy_set(name, tmp_path, [("train", "red", "blue")] * 3 + [("val", "red")]))
    app.open_operator("Save a version")
    app.form.get_by_role("textbox").fill(odd := "*a* <b>b</b> ![c](d) `e` &amp; _f_")
    app.run_form(odd)

    app.open_operator("Augment")
    operations = app.form.get_by_role("combobox").first
    operations.fill("Rotate(limit=(-20, 20))")
    operations.press("Enter")
    app.run_form("added 3 samples")

    panel = app.open_panel("versions")
    app.button("Train a detector").click()
    app.form.get_by_role("textbox").first.fill("yolo11n.yaml")
    for place, value in ((0, "1"), (2, "64")):  # The epochs, and the image size.
        app.form.locator("input[type=number]").nth(place).fill(value)
    app.run_form("Model 1, from version 2")
    expect(panel.get_by_test_id("agv-models")).to_contain_text(f"1{name}, version 2")

    app.open_operator("Label objects")
    app.form.get_by_role("textbox").first.fill("1")
    app.run_form("7 processed")
