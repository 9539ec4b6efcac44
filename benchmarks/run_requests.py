"""Has the assistant carry out each request of a file, on a fresh copy of real data.

    python -m benchmarks.run_requests DATA/labelled/traffic DATA/real_dev

Every step is approved. The dataset has ten labelled images, a photo of each kind of fault, and
three versions. The hubs are set to a port that nothing listens on, so collecting ends in its error.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

import fiftyone as fo

import agenticvision as agv
from agenticvision.vision.images import find_images
from benchmarks.browser import free_port
from benchmarks.common import labelled_dataset, show
from benchmarks.planning import REQUESTS, read_requests

LABELLED_IMAGES = 10


def small_copy(original: fo.Dataset, faults: Path) -> fo.Dataset:
    with_boxes = original.match({"ground_truth.detections.0": {"$exists": True}})
    dataset = with_boxes.take(LABELLED_IMAGES, seed=0).clone()
    agv.ingest([find_images(folder)[0] for folder in sorted(faults.iterdir())], dataset)

    for number in (1, 2, 3):
        dataset.limit(number).tag_samples("seen")
        agv.commit(dataset, f"Round {number}")
    return dataset


def carry_out(request: str, dataset: fo.Dataset) -> str:
    """Returns how the conversation ended."""
    start = time.monotonic()
    talk = agv.Conversation(dataset).say(request, approve=True)
    while talk.pending:
        talk.approve()
    seconds = time.monotonic() - start

    only_asked = not talk.turns[-1].tasks and talk.state != "failed"
    outcome = "asked" if only_asked else talk.state
    print(f"\n# {request} [{outcome}, {seconds:.0f} s]\n{talk}", flush=True)
    return outcome


def cut_off_hubs() -> None:
    agv.plan("Describe it")  # The models' client reads the hub's true address first.
    nowhere = f"http://127.0.0.1:{free_port()}"
    os.environ.update(HF_ENDPOINT=nowhere, AGV_KAGGLE_URL=nowhere)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("faults", type=Path)
    parser.add_argument("--requests", type=Path, default=REQUESTS)
    options = parser.parse_args()
    requests = read_requests(options.requests)
    faults = options.faults.resolve()

    outcomes: Counter[str] = Counter()
    with (
        labelled_dataset(options.labelled) as original,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
    ):
        cut_off_hubs()
        for request in requests:
            dataset = small_copy(original, faults)
            try:
                outcomes[carry_out(request.request, dataset)] += 1
            finally:
                for name in fo.list_datasets(f"{dataset.name}*"):
                    fo.delete_dataset(name)
    show(outcomes)


if __name__ == "__main__":
    main()
