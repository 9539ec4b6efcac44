"""The plugin in the real App. Set AGV_TEST_SCREENSHOTS to a folder to keep pictures of it."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.browser import browsing, serving
from support.photos import photo, save

pytestmark = pytest.mark.slow


@pytest.fixture
def app(name, folder, request):
    save(folder / "<b>scan.tiff", photo("coffee"))
    agv.ingest(folder, name)
    with serving(name) as url, browsing(url) as app:
        yield app
        if screenshots := os.environ.get("AGV_TEST_SCREENSHOTS"):
            app.page.screenshot(path=Path(screenshots, f"{request.node.name}.png"))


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
