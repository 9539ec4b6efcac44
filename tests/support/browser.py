"""Drives the FiftyOne App in Chromium."""

import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.processes import AGV, free_port

SLOW = 180_000  # The server loads models on first use, while another browser test runs beside it.

# Playwright's routes would do the same, but they turn the browser's cache off.
_ONLY_THIS_MACHINE = [
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]

# With no GPU, drawing a spinner takes most of a core.
_WITHOUT_ANIMATIONS = """
const sheet = new CSSStyleSheet();
sheet.replaceSync("*, *::before, *::after { animation-duration: 0s !important }");
document.adoptedStyleSheets = [sheet];
"""


@contextmanager
def serving(*words, **options):
    """Yields the link that `agv app` prints."""
    command = [*AGV, "app", *words, "--no-browser"]
    command += [] if "--port" in words else ["--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            links = (re.search(r"http\S+[^\s.]", line) for line in server.stdout)
            yield next(filter(None, links))[0]
        finally:
            server.terminate()
            server.stdout.read()  # Until the users' servers have ended too.


@contextmanager
def browsing(width=1440, height=900, cache=None):
    """Uses the Chromium on the PATH, or else the one from `playwright install chromium`.

    Browsers that follow each other can share the folder `cache`, and nothing else. It keeps the
    App's compiled scripts.
    """
    expect.set_options(timeout=SLOW)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        playwright.selectors.set_test_id_attribute("data-cy")
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=[*_ONLY_THIS_MACHINE, f"--disk-cache-dir={cache or profile}"],
            viewport={"width": width, "height": height},
        )
        yield _app_in(context.pages[0])
        context.close()


def _app_in(page):
    page.add_init_script(_WITHOUT_ANIMATIONS)
    page.set_default_timeout(SLOW / 3)
    page.add_locator_handler(page.get_by_role("button", name="Dismiss"), lambda b: b.click())
    return App(page)


class App:
    def __init__(self, page):
        self.page = page
        self.form = page.get_by_test_id("agv-form")
        self.submit = self.form.get_by_test_id("agv-submit")

    def for_another_user(self):
        """A window with cookies of its own."""
        context = self.page.context.browser.new_context(viewport=self.page.viewport_size)
        return _app_in(context.new_page())

    def visit(self, link):
        self.page.goto(link, timeout=SLOW)
        expect(self.page.get_by_test_id("looker").first).to_be_visible()

    def button(self, name, **options):
        return self.page.get_by_role("button", name=name, **options)

    def choose(self, menu, option):
        self.page.get_by_role("combobox", name=menu).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def open_operator(self, label):
        self.page.get_by_test_id("agv-steps").click()
        self.page.get_by_role("menuitem", name=label, exact=True).click()
        expect(self.submit).to_be_visible()

    def execute(self):
        expect(self.submit).to_be_enabled()
        self.submit.click()

    def run_form(self, says):
        self.execute()
        ending = self.form.get_by_test_id(re.compile("agv-(result|problem|question)"))
        expect(ending).to_contain_text(re.compile(r"\w"))
        expect(ending).to_contain_text(says, timeout=SLOW / 6)
        self.form.get_by_role("button", name="Done").click()

    def drop(self, target, *paths):
        """Drops files or folders on an element. Playwright itself cannot drop a folder."""
        box, browser = target.bounding_box(), self.page.context.new_cdp_session(self.page)
        dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        at = {"x": box["x"] + 10, "y": box["y"] + 10}
        for kind in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": kind, "data": dragged, **at})

    def open_sample(self, place):
        """By the bottom of its tile; the top selects it. The grid may be drawn anew meanwhile."""
        height = "place => document.querySelectorAll('[data-cy=looker]')[place]?.offsetHeight"
        bottom = self.page.wait_for_function(height, arg=place).json_value()
        self.page.get_by_test_id("looker").nth(place).click(position={"x": 20, "y": bottom - 5})

    def open_panel(self, name):
        """Beside the grid."""
        params = {"name": f"agv_{name}", "layout": "horizontal"}
        self.page.evaluate("params => __foo__.executeOperator('open_panel', params)", params)
        expect(panel := self.page.get_by_test_id(f"agv-{name}")).to_be_visible()
        return panel

    def chart(self, name):
        expect(
            (chart := self.page.get_by_test_id(f"agv-chart-{name}")).locator("svg").first
        ).to_be_visible()
        expect(self.page.locator("[data-cy^=agv-][aria-busy=true]")).to_have_count(0)
        return chart

    def traces(self, name):
        return self.chart(name).locator(".js-plotly-plot").evaluate("plot => plot.data")

    def bar(self, chart, trace, index):
        return (
            self.chart(chart)
            .locator(".barlayer .trace")
            .nth(trace)
            .locator(".point path")
            .nth(index)
        )

    def click_mark(self, mark, across=0.5, down=0.5):
        """Plotly ignores a click that no mouse movement led up to."""
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.move(
            box["x"] + box["width"] * across, box["y"] + box["height"] * down, steps=4
        )
        self.page.wait_for_timeout(400)  # It looks what is under the pointer only now and then.
        self.page.mouse.down()
        self.page.mouse.up()

    def expect_count(self, text):
        expect(self.page.get_by_test_id("entry-counts")).to_have_text(text)
