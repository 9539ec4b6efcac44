"""Drives the FiftyOne App in Chromium."""

import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.processes import AGV, free_port, wait_for_port

SLOW = 90_000  # The server imports torch and loads models on first use.


@contextmanager
def serving(dataset_name, command=AGV, **options):
    port = free_port()
    words = [*command, "app", dataset_name, "--port", str(port), "--no-browser"]
    with subprocess.Popen(words, **options) as server:
        try:
            wait_for_port(port, server)
            yield f"http://localhost:{port}/datasets/{dataset_name}"
        finally:
            server.terminate()


@contextmanager
def browsing(url, width=1440, height=900):
    """Uses the Chromium on the PATH, or else the one from `playwright install chromium`."""
    expect.set_options(timeout=SLOW)
    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-cy")
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(SLOW / 3)
        page.route(lambda address: "//localhost:" not in address, lambda route: route.abort())
        page.add_locator_handler(page.get_by_role("button", name="Dismiss"), lambda b: b.click())
        page.goto(url, timeout=SLOW)
        expect(page.get_by_test_id("looker").first).to_be_visible()
        yield App(page)
        browser.close()


class App:
    def __init__(self, page):
        self.page = page
        self.form = page.get_by_test_id("operators-prompt-modal")

    def open_operator(self, label):
        self.page.get_by_test_id("action-browse-operations").click()
        box = self.page.get_by_placeholder("Search operations by name")
        box.fill(f"AgenticVision: {label}")
        box.press("Enter")
        expect(self.form).to_be_visible()

    def execute(self):
        self.form.get_by_role("button", name="Execute", exact=True).click()

    def open_panel(self, name):
        self.page.get_by_test_id("new-panel-btn").first.click()
        self.page.get_by_test_id(f"new-panel-option-{name}").click()

    def click_bar(self, bar):
        """Plotly ignores a click that no mouse movement led up to."""
        expect(bar).to_be_visible()
        box = bar.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)
        expect(self.page.locator(".hovertext")).to_be_visible()
        self.page.mouse.down()
        self.page.mouse.up()

    def expect_count(self, text):
        expect(self.page.get_by_test_id("entry-counts")).to_have_text(text)
