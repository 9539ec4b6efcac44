"""Takes the manual's pictures of the App, which shows the demo.

python scripts/screenshots.py [--light] [--size 1280 720] [--to FOLDER] [NAME ...]

It prepares a dataset called "demo" unless there is one, and needs Chromium as the tests do.
"""

import argparse
import io
import sys
from collections.abc import Callable
from pathlib import Path

import fiftyone as fo
from PIL import Image
from playwright.sync_api import Locator, expect

import agenticvision as agv

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path += [str(CHECKOUT), str(CHECKOUT / "tests")]

from benchmarks.sheet import arrange, captioned_tile  # noqa: E402
from support.browser import App, browsing, serving  # type: ignore[import-not-found]  # noqa: E402

DATASET = "demo"
RESTORED_PHOTOS = (
    "china-rain-haze", "coffee-haze", "flower-defocus_blur", "flower-noise-jpeg",
    "motorcycle_left-low_light-noise", "motorcycle_left-rain",
)  # fmt: skip
TILE_WIDTH = 320
SCROLL_TO_TOP = "section => section.parentElement.scrollTo(0, section.offsetTop - 16)"
JPEG_QUALITY = 70
DRAWING_MILLISECONDS = 3000  # The grid and Plotly do not tell when they have drawn.
PATIENCE_MILLISECONDS = 240_000  # The server loads each model on first use.


def prepare_demo() -> None:
    """Does what `./start` does without a folder."""
    if not fo.dataset_exists(DATASET):
        dataset = agv.ingest(agv.make_demo(), DATASET).dataset
        agv.find_duplicates(dataset)
        agv.prepare(dataset)


def open_panel(app: App, name: str) -> Locator:
    """Brings a panel to the front, in the place of any that an earlier picture has added."""
    page = app.page
    if not page.get_by_test_id(f"panel-tab-agv_{name}").count():
        others = page.locator("[data-cy^=panel-tab-agv_]:not([data-cy$=overview])")
        for _ in range(others.count()):
            others.first.get_by_title("Close").click()
        page.get_by_test_id("new-panel-btn").first.click()
        page.get_by_test_id(f"new-panel-option-agv_{name}").click()

    page.get_by_test_id(f"panel-tab-agv_{name}").click(position={"x": 15, "y": 10})
    panel = page.get_by_test_id(f"agv-{name}")
    expect(panel).to_be_visible()
    return panel


def first_sight(app: App) -> None:
    expect(open_panel(app, "overview").get_by_test_id("agv-standing")).to_be_visible()


def fitness(app: App) -> None:
    panel = open_panel(app, "overview")
    app.button("Check fitness").click()
    expect(panel.get_by_test_id("agv-fitness-problem").first).to_be_visible()
    panel.locator("section", has_text="Fit to train on?").evaluate(SCROLL_TO_TOP)


def assistant(app: App) -> None:
    panel = open_panel(app, "assistant")
    expect(panel.get_by_test_id("agv-planner")).to_be_visible()
    if panel.get_by_test_id("agv-approval").count():  # An earlier run has left it waiting.
        return

    panel.get_by_role("textbox").fill("Remove the duplicates, then split the dataset")
    app.page.keyboard.press("Enter")
    expect(panel.get_by_test_id("agv-approval")).to_be_visible()


def labels(app: App) -> None:
    open_panel(app, "labels").get_by_role("tab").last.click()


def search(app: App) -> None:
    panel = open_panel(app, "search")
    panel.get_by_placeholder("Describe an image").fill("a red motorcycle")
    panel.get_by_role("button", name="Search", exact=True).click()
    expect(panel.get_by_test_id("agv-hit").first).to_be_visible()


def compare(app: App) -> None:
    hazy = fo.load_dataset(DATASET).one(fo.ViewField("filepath").ends_with("china-haze.png"))
    app.page.evaluate("id => __foo__.executeOperator('open_sample', { id })", hazy.id)
    app.page.get_by_test_id("panel-tab-agv_compare").click()
    expect(app.page.get_by_test_id("agv-attempt").first).to_be_attached()
    # It would show where the file lies on this computer.
    app.page.get_by_test_id("modal").get_by_test_id("sidebar-group-primitives-field").click()


def home(app: App) -> None:
    app.page.keyboard.press("Escape")
    app.page.get_by_test_id("agv-go-home").click()
    expect(app.page.get_by_test_id("agv-project").first).to_be_visible()


# A search narrows the grid, so the pictures that show the whole dataset come before it.
SCENES: dict[str, Callable[[App], object]] = {
    "app": first_sight,
    "overview": fitness,
    "quality": lambda app: open_panel(app, "quality"),
    "assistant": assistant,
    "restoration_panel": lambda app: open_panel(app, "restoration"),
    "labels": labels,
    "versions": lambda app: open_panel(app, "versions"),
    "search": search,
    "compare": compare,
    "home": home,
}


def save_picture(app: App, path: Path) -> None:
    app.page.mouse.move(0, 0)
    expect(app.page.locator("[data-cy^=agv-][aria-busy=true]")).to_have_count(0)
    if "/datasets/" in app.page.url:
        app.page.wait_for_timeout(DRAWING_MILLISECONDS)  # A step's end has the grid drawn anew.
        expect(app.page.get_by_test_id("looker").first).to_be_visible()
    app.page.wait_for_timeout(DRAWING_MILLISECONDS)

    picture = Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")
    picture.save(path, quality=JPEG_QUALITY, optimize=True, progressive=True)
    print(f"Wrote {path}.", flush=True)


def save_restorations(path: Path) -> None:
    """Draws some of the demo's photos beside what the agent made of them."""
    tiles = []
    for sample in fo.load_dataset(DATASET).exists("restored_filepath"):
        if Path(sample.filepath).stem in RESTORED_PHOTOS:
            tools = " + ".join(sample.restoration.steps)
            tiles.append(captioned_tile(sample.filepath, sample.restoration.batch, TILE_WIDTH))
            tiles.append(captioned_tile(sample.restored_filepath, tools, TILE_WIDTH))
    arrange(tiles, columns=4).save(path, quality=85, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Some of {', '.join(SCENES)}; all by default")
    parser.add_argument("--light", action="store_true", help="Use the light theme")
    parser.add_argument("--size", nargs=2, type=int, default=(1280, 720), help="Of the window")
    parser.add_argument("--to", type=Path, default=CHECKOUT / "docs/images")
    options = parser.parse_args()

    prepare_demo()
    options.to.mkdir(parents=True, exist_ok=True)
    save_restorations(options.to / "restoration.jpg")
    with serving(DATASET) as link, browsing(*options.size) as app:
        expect.set_options(timeout=PATIENCE_MILLISECONDS)
        app.page.set_default_timeout(PATIENCE_MILLISECONDS)
        if options.light:
            app.page.add_init_script("localStorage.setItem('mui-mode', 'light')")

        app.visit(link)
        for name in options.names or SCENES:
            SCENES[name](app)
            save_picture(app, options.to / f"{name}.jpg")


if __name__ == "__main__":
    main()
