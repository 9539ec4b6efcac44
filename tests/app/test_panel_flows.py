"""Reviewing, searching videos and adding unusual files, in the real App."""

import json
import re
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import cv2
import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.storage.models import Card, register
from agenticvision.storage.schema import declare_fields
from support.browser import SLOW
from support.clips import write_clip
from support.photos import photo, save
from support.toy_sets import box

pytestmark = pytest.mark.slow


def remember_compare_tab(page):
    """As the App does once Compare has been used, in any dataset."""
    names = ("fo-sample-modal-plugin", "agv_compare")
    tabs = [{"id": name, "type": name, "children": []} for name in names]
    layout = {"id": "root", "type": "panel-container", "children": tabs, "activeChild": names[1]}
    page.evaluate("text => localStorage['fo-sample-modal-plugins'] = text", json.dumps(layout))


def test_reviewing_keeps_out_of_menus_and_applies_the_confident(dataset, show):
    declare_fields(dataset, DetectTask().fields)
    boxes = [
        box("ship", confidence=0.95),
        box("rock", confidence=0.8),
        box("boat", confidence=0.4, tags=["review"]),
    ]
    dataset.set_values("auto_labels", [fo.Detections(detections=[found]) for found in boxes])
    app = show(dataset)
    panel, page = app.open_panel("labels"), app.page
    page.get_by_role("tab", name="Doubtful labels").click()
    cards = panel.get_by_test_id("agv-doubt")
    expect(cards).to_contain_text(["Add boat"])

    page.get_by_test_id("agv-steps").click()
    page.keyboard.press("a")
    expect(page.get_by_role("menuitem").first).to_be_visible()
    page.keyboard.press("a")
    page.keyboard.press("Escape")
    expect(page.get_by_role("menu")).to_have_count(0)
    app.open_operator("Score quality")
    page.keyboard.press("a")
    page.keyboard.press("Tab")
    page.keyboard.press("a")
    app.form.get_by_role("button", name="Cancel").press("Enter")
    expect(app.form).to_have_count(0)

    app.button("Confident (2)").click()
    expect(cards).to_contain_text(["Add rock", "Add ship"])
    page.keyboard.press("r")
    app.button("Apply 1 confident").click()
    expect(app.button("Nothing to apply")).to_be_visible()
    expect(cards).to_contain_text(["Add boat"])
    dataset.reload()
    assert dataset.values("ground_truth.detections.label") == [["ship"], [], None]


def test_a_video_hit_opens_the_video_and_outlasts_a_reload(name, tmp_path, show, tiny_clip):
    scenes = [cv2.resize(photo(each), (128, 96)) for each in ("china", "coffee", "astronaut")]
    clip = write_clip(tmp_path / "a.mp4", [scene for scene in scenes for _ in range(30)])
    videos = agv.build_index(agv.ingest(clip, name, videos="whole").dataset, tiny_clip).dataset
    app = show(videos)
    page, hits = app.page, app.page.get_by_test_id("agv-hit")
    remember_compare_tab(page)

    panel = app.open_panel("search")
    expect(panel).to_contain_text("Searches the current view")
    panel.locator("[type=file]").set_input_files(save(tmp_path / "query.png", scenes[1]))
    expect(hits.first).to_contain_text("0:03 to 0:06")
    best = hits.first.text_content()
    page.reload()
    expect(hits.first).to_have_text(best)

    page.get_by_placeholder("View name").fill("Coffee")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved the view Coffee")).to_be_visible()
    app.button("Clear results").click()
    expect(hits).to_have_count(0)
    page.evaluate("__foo__.executeOperator('set_view', {name: 'Coffee'})")
    expect(hits.first).to_have_text(best)

    hits.first.click()
    modal = page.get_by_test_id("modal")
    expect(modal).to_contain_text(re.compile(r"0:03\.\d+ / 0:09"))


def test_a_videos_previews_and_a_new_heic_file_show_at_once(dataset, tmp_path, show):
    delivery = tmp_path / "delivery"
    save(delivery / "phone.heic", photo("coffee"))
    write_clip(delivery / "a.mp4")
    app = show(dataset)
    page = app.page
    served = []
    page.on("response", lambda response: response.ok and served.append(response.url))

    app.open_operator("Add data")
    app.form.get_by_label("Source").fill(str(delivery))
    expect(app.form.locator("img").first).not_to_have_js_property("naturalWidth", 0)

    app.run_form("processed")
    dataset.reload()
    preview = Path(dataset.exists("preview_filepath").first().preview_filepath).name
    if not any(preview in url for url in served):
        assert page.wait_for_event("response", lambda reply: preview in reply.url, timeout=SLOW).ok


def test_a_model_is_downloaded_from_the_versions_panel(dataset, tmp_path, show):
    (trained := tmp_path / "trained").mkdir()
    (trained / "model.pt").write_bytes(b"weights")
    facts = {"classes": [], "parameters": {}, "scores": {}, "package_version": "0", "job": "a"}
    card = Card(dataset=dataset.name, data_version=1, created_at=datetime.now(UTC), **facts)
    with agv.use_project(agv.create_project(dataset.name).name):
        register(trained, card, [])
    agv.add_to_project(dataset, dataset.name)

    app = show(dataset)
    with app.page.expect_download() as download:
        app.open_panel("versions").get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        (weights,) = (name for name in archive.namelist() if name.endswith("model.pt"))
        assert archive.read(weights) == b"weights"
