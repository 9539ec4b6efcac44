"""The time and memory of the steps that work in the database, on a very large dataset.

    python -m benchmarks.million --count 1000000

Every sample has seven boxes, and the results of a real `prepare` on one small photo that they all
share. So the steps with models find nothing to do, and only read the samples and write a report.
Each step runs in a process of its own, whose peak memory includes Python and FiftyOne, and not
MongoDB. Give it an empty database, and about 30 GB of disk for a million samples.
"""

import argparse
import logging
import os
import random
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import fiftyone as fo
import skimage.data
from PIL import Image

import agenticvision as agv
from benchmarks.common import peak_gigabytes, seconds_for, show
from benchmarks.large_datasets import Document, labelled_sample, multiply

logger = logging.getLogger(__name__)

NAME = "agv-benchmark-million"
CAMERAS = 50
SECONDS_BETWEEN_FRAMES = 2


def most_of(dataset: fo.Dataset) -> fo.DatasetView:
    """Of a million samples, this view has more ids than fit in a query."""
    return dataset.match(fo.ViewField("camera") != "cam00")


# In the order in which they run. Each gets the dataset, and a folder to write to.
STEPS: dict[str, Callable[[fo.Dataset, Path], object]] = {
    "describe": lambda dataset, _: agv.describe(dataset),
    "report": lambda dataset, folder: agv.report(dataset, folder / "report.html"),
    "commit": lambda dataset, _: agv.commit(dataset, "As delivered"),
    "restore": lambda dataset, _: agv.restore(most_of(dataset)),
    "auto_label": lambda dataset, _: agv.auto_label(most_of(dataset)),
    "standardize_labels": lambda dataset, _: agv.standardize_labels(
        most_of(dataset), {"truck": "car"}, apply=True
    ),
    "accept_labels": lambda dataset, _: agv.accept_labels(most_of(dataset)),
    "split": lambda dataset, _: agv.split(dataset, by=["camera_day"]),
    "diff": lambda dataset, _: agv.diff(dataset, 1),
    "checkout": lambda dataset, _: agv.checkout(dataset, 1),
    "clean_up": lambda *_: agv.clean_up(),
    "export": lambda dataset, folder: agv.export(most_of(dataset), folder / "coco"),
    "review_restoration": lambda dataset, _: agv.review_restoration(most_of(dataset), "accepted"),
    "back_up": lambda _, folder: agv.back_up("default", folder / "backup.zip"),
    "restore_backup": lambda _, folder: agv.restore_backup(folder / "backup.zip", "copy", "-copy"),
    "remove_broken": lambda dataset, _: agv.remove_broken(dataset),
    "remove_duplicates": lambda dataset, _: agv.remove_duplicates(dataset),
}


def make_dataset(count: int, folder: Path) -> None:
    path = folder / "dark.jpg"
    dark_photo = Image.fromarray(skimage.data.astronaut() // 5)
    dark_photo.resize((320, 320)).save(path, quality=60)

    start = datetime(2026, 3, 1)
    sample = labelled_sample(str(path))
    sample.update_fields({"camera": "cam00", "captured_at": start})
    prepared = fo.Dataset()
    prepared.add_sample(sample)
    agv.prepare(prepared)
    dataset = prepared.clone(NAME, persistent=True)  # A clone has no versions yet.
    prepared.delete()

    def camera_and_time(number: int) -> Document:
        moment = start + timedelta(seconds=number * SECONDS_BETWEEN_FRAMES)
        return {"camera": f"cam{number % CAMERAS:02}", "captured_at": moment}

    multiply(dataset, count, random.Random(0), camera_and_time)


def measure(step: str, folder: Path) -> dict[str, float]:
    fo.config.show_progress_bars = False
    seconds = seconds_for(lambda: str(STEPS[step](fo.load_dataset(NAME), folder)))
    return {"seconds": seconds, "peak_gb": peak_gigabytes()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000, help="how many samples")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    options = parser.parse_args()

    figures = {}
    processes = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as scratch, processes:
        folder = Path(scratch)
        os.environ["AGV_HOME"] = str(folder / "home")
        try:
            processes.submit(make_dataset, options.count, folder).result()
            for step in options.steps:
                figures[step] = processes.submit(measure, step, folder).result()
                logger.warning("%s: %s", step, figures[step])
        finally:
            fo.delete_datasets(f"{NAME}*")
    show(figures)


if __name__ == "__main__":
    main()
