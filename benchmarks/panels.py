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
from playwright.sync_api import Page

import agenticvision as agv
from agenticvision.commands.demo import make_demo
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.workspace import WORKSPACE
from benchmarks.browser import browsing, serving
from benchmarks.common import scratch_dataset, show

PANELS = ("overview", "quality", "restoration", "search", "labels", "versions")
ROUNDS = 3
DRAWN = """name => {
    const panel = document.querySelector(`[data-cy=agv-${name}][aria-busy=false]`);
    const charts = [...(panel?.querySelectorAll("[data-cy^=agv-chart]") ?? [])];
    return panel && charts.every((chart) => chart.querySelector(".main-svg"));
}"""


def fill(dataset: fo.Dataset, count: int) -> None:
    agv.restore(agv.ingest(make_demo(), dataset).dataset)
    dataset.add_sample_field("ground_truth", fo.EmbeddedDocumentField, fo.Detections)
    database.add_fields(dataset, DetectTask().fields)
    samples, rng = database.sample_collection(dataset), np.random.default_rng(0)
    models = list(samples.find())

    def boxes(number: int, **more: object) -> Document:
        names, places = rng.zipf(1.5, number) % 20, rng.random((number, 4)) / 2
        made = [
            {"_id": ObjectId(), "_cls": "Detection", "tags": [], "label": f"class {name}"}
            | {"bounding_box": place, **more}
            for name, place in zip(names, places.tolist(), strict=True)
        ]
        return {"_cls": "Detections", "detections": made}

    def copy(model: Document, number: int) -> Document:
        scores = {k: v * rng.uniform(0.8, 1) for k, v in model.items() if "quality_" in k and v}
        labels = {
            "ground_truth": boxes(7),
            "auto_labels": boxes(2, confidence=rng.random(), tags=["review"]),
        }
        place = {"tags": [("train", "train", "val", "test")[number % 4]], "batch": f"{number % 7}"}
        return model | scores | labels | place | {"_id": ObjectId(), "_rand": rng.random()}

    samples.insert_many(copy(models[n % len(models)], n) for n in range(count - len(models)))
    agv.commit(dataset, "Filled")


def open_panel(page: Page, name: str) -> float:
    page.reload()
    page.get_by_test_id("looker").first.wait_for()
    page.wait_for_timeout(4000)  # Until the sidebar has its counts, and the machine is at rest.
    page.get_by_test_id("new-panel-btn").first.click()
    option = page.get_by_test_id(f"new-panel-option-{name}")
    option.hover(timeout=10_000)
    began = time.perf_counter()
    option.click()
    if name == "Histograms":
        page.locator(".recharts-bar-rectangle").first.wait_for(state="attached")
    else:
        page.wait_for_function(DRAWN, arg=name.removeprefix("agv_"), polling=20)
    seconds = time.perf_counter() - began
    page.wait_for_timeout(500)
    with page.expect_response(lambda reply: "setSpaces" in (reply.request.post_data or "")):
        page.get_by_test_id(f"panel-tab-{name.lower()}").get_by_title("Close").click()
    page.wait_for_timeout(1000)
    print(name, round(seconds, 2), file=sys.stderr)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    with scratch_dataset([]) as dataset:
        fill(dataset, parser.parse_args().count)
        grid = fo.Space(children=[fo.Panel(type="Samples", pinned=True)])
        grid.active_child = grid.children[0].component_id
        dataset.save_workspace(WORKSPACE, grid, overwrite=True)
        with serving(dataset.name) as link, browsing() as page:
            page.goto(link)
            page.get_by_role("button", name="Dismiss").click()
            names = ["Histograms", *(f"agv_{name}" for name in PANELS)]
            times = {n: [open_panel(page, n) for _ in range(ROUNDS)] for n in names}
    theirs = median(times["Histograms"])
    show({n: {"seconds": median(t), "times": median(t) / theirs} for n, t in times.items()})


if __name__ == "__main__":
    main()
