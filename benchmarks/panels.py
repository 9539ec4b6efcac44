"""How long each panel takes to draw all of itself, against FiftyOne's Histograms panel.

python -m benchmarks.panels --count 100000

The samples are copies of the restored demo, each with random scores, seven boxes of twenty classes
and two predictions. Each time is from the click to the last chart, in a page that was just loaded.
"""

import argparse
import sys
import time
from statistics import median

import fiftyone as fo
import numpy as np
from bson import ObjectId
from numpy.random import Generator
from playwright.sync_api import Page

import agenticvision as agv
from agenticvision.commands.demo import make_demo
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.storage import database, schema
from agenticvision.storage.database import Document
from agenticvision.storage.workspace import WORKSPACE
from benchmarks.browser import browsing, serving
from benchmarks.common import scratch_dataset, show

PANELS = ("overview", "quality", "restoration", "search", "labels", "versions")
ROUNDS = 3
SPLITS = ("train", "train", "val", "test")
IS_DRAWN = """name => {
    const panel = document.querySelector(`[data-cy=agv-${name}][aria-busy=false]`);
    const charts = [...(panel?.querySelectorAll("[data-cy^=agv-chart]") ?? [])];
    return panel && charts.every((chart) => chart.querySelector(".main-svg"));
}"""


def random_boxes(rng: Generator, count: int, **attributes: object) -> Document:
    class_numbers = rng.zipf(1.5, count) % 20
    boxes = rng.random((count, 4)) / 2
    detections = [
        {
            "_id": ObjectId(),
            "_cls": "Detection",
            "tags": [],
            "label": f"class {class_number}",
            "bounding_box": box,
            **attributes,
        }
        for class_number, box in zip(class_numbers, boxes.tolist(), strict=True)
    ]
    return {"_cls": "Detections", "detections": detections}


def varied_copy(template: Document, number: int, rng: Generator) -> Document:
    scores = {
        name: value * rng.uniform(0.8, 1)
        for name, value in template.items()
        if "quality_" in name and value
    }
    return {
        **template,
        **scores,
        "ground_truth": random_boxes(rng, 7),
        "auto_labels": random_boxes(rng, 2, confidence=rng.random(), tags=["review"]),
        "tags": [SPLITS[number % len(SPLITS)]],
        "batch": str(number % 7),
        "_id": ObjectId(),
        "_rand": rng.random(),
    }


def fill(dataset: fo.Dataset, count: int) -> None:
    agv.ingest(make_demo(), dataset)
    agv.restore(dataset)
    dataset.add_sample_field("ground_truth", fo.EmbeddedDocumentField, fo.Detections)
    schema.declare_fields(dataset, DetectTask().fields)

    rng = np.random.default_rng(0)
    collection = database.sample_collection(dataset)
    templates = list(collection.find())
    collection.insert_many(
        varied_copy(templates[number % len(templates)], number, rng)
        for number in range(count - len(templates))
    )
    agv.commit(dataset, "Filled")


def open_with_grid_alone(dataset: fo.Dataset) -> None:
    """Replaces our workspace, whose panels would load beside the one that is timed."""
    grid = fo.Space(children=[fo.Panel(type="Samples", pinned=True)])
    grid.active_child = grid.children[0].component_id
    dataset.save_workspace(WORKSPACE, grid, overwrite=True)


def time_panel(page: Page, name: str) -> float:
    page.reload()
    page.get_by_test_id("looker").first.wait_for()
    page.wait_for_timeout(4000)  # Until the sidebar has its counts, and the machine is at rest.
    page.get_by_test_id("new-panel-btn").first.click()
    option = page.get_by_test_id(f"new-panel-option-{name}")
    option.hover(timeout=10_000)

    start = time.perf_counter()
    option.click()
    if name == "Histograms":
        page.locator(".recharts-bar-rectangle").first.wait_for(state="attached")
    else:
        page.wait_for_function(IS_DRAWN, arg=name.removeprefix("agv_"), polling=20)
    seconds = time.perf_counter() - start

    close_panel(page, name)
    print(name, round(seconds, 2), file=sys.stderr)
    return seconds


def close_panel(page: Page, name: str) -> None:
    """Waits until the server knows of it, or the next page would open the panel again."""
    page.wait_for_timeout(500)
    with page.expect_response(lambda reply: "setSpaces" in (reply.request.post_data or "")):
        page.get_by_test_id(f"panel-tab-{name.lower()}").get_by_title("Close").click()
    page.wait_for_timeout(1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    options = parser.parse_args()

    seconds = {}
    with scratch_dataset([]) as dataset:
        fill(dataset, options.count)
        open_with_grid_alone(dataset)
        with serving(dataset.name) as link, browsing() as page:
            page.goto(link)
            page.get_by_role("button", name="Dismiss").click()
            for name in ["Histograms", *(f"agv_{panel}" for panel in PANELS)]:
                seconds[name] = median(time_panel(page, name) for _ in range(ROUNDS))

    for name, panel_seconds in seconds.items():
        show({name: {"seconds": panel_seconds, "times": panel_seconds / seconds["Histograms"]}})


if __name__ == "__main__":
    main()
