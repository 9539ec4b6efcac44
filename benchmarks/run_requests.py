"""Has the assistant carry out each request of a file, on a fresh copy of real data.

python -m benchmarks.run_requests REQUESTS LABELLED_FOLDER FAULTS CLIP

Every step is approved. The dataset has ten labelled images, a photo from each folder in FAULTS,
three versions, and the class names and the folder `clips/pier` that the acceptance requests speak
of. The hubs are set to a port that nothing listens on, so that collecting ends in its error.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from collections import Counter
from contextlib import chdir
from itertools import cycle
from pathlib import Path

import fiftyone as fo

import agenticvision as agv
from benchmarks.browser import free_port
from benchmarks.common import scratch_dataset, show

IMAGES = 10
SPELLINGS = ("Speed Boat", "speedboat", "motor_boat")


def copy_of(original: fo.Dataset, faults: Path) -> fo.Dataset:
    dataset = (
        original.match({"ground_truth.detections.0": {"$exists": True}})
        .take(IMAGES, seed=0)
        .clone()
    )
    agv.ingest([min(each.glob("*.*g")) for each in sorted(faults.iterdir())], dataset)
    for sample, name in zip(dataset.limit(3).iter_samples(autosave=True), cycle(SPELLINGS)):
        sample.ground_truth.detections[0].label = name
    for number in (1, 2, 3):
        dataset.limit(number).tag_samples("seen")
        agv.commit(dataset, f"Round {number}")
    return dataset


def carry_out(request: str, dataset: fo.Dataset) -> str:
    began, talk = time.monotonic(), agv.Conversation(dataset).say(request, approve=True)
    while talk.pending:
        talk.approve()
    outcome = talk.state if talk.turns[-1].tasks or talk.state == "failed" else "asked"
    print(f"\n# {request} [{outcome}, {time.monotonic() - began:.0f} s]\n{talk}", flush=True)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("requests", "labelled", "faults", "clip"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    options = parser.parse_args()
    requests = [json.loads(line)["request"] for line in options.requests.read_text().splitlines()]
    nowhere, outcomes = f"http://127.0.0.1:{free_port()}", Counter[str]()
    with scratch_dataset([]) as original, tempfile.TemporaryDirectory() as work, chdir(work):
        agv.ingest(options.labelled, original)
        os.makedirs("clips/pier")
        shutil.copy(options.clip, "clips/pier")
        agv.plan("Describe it")  # So that the hub's client has its true address, for the models.
        os.environ.update(HF_ENDPOINT=nowhere, AGV_KAGGLE_URL=nowhere)
        for request in requests:
            name = (dataset := copy_of(original, options.faults)).name
            try:
                outcomes[carry_out(request, dataset)] += 1
            finally:
                for made in fo.list_datasets(f"{name}*"):
                    fo.delete_dataset(made)
    show(outcomes)


if __name__ == "__main__":
    main()
