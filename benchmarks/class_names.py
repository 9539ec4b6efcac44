"""Times the proposal of `standardize_labels` on many classes, and counts the merges that it finds.

python -m benchmarks.class_names --classes 5000

Two batches share made-up class names. The second spells a tenth of them otherwise.
"""

import argparse
import time

import fiftyone as fo
import numpy as np

import agenticvision as agv
from benchmarks.common import scratch_dataset, show

BOXES_PER_IMAGE = 10
RESPELT_EVERY = 10
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aeiou"]


def made_up_names(count: int) -> list[str]:
    rng = np.random.default_rng(0)
    names: dict[str, None] = {}
    while len(names) < count:
        words = ["".join(rng.choice(SYLLABLES, length)) for length in (2, 3)]
        names[" ".join(words)] = None
    return list(names)


def add_batch(dataset: fo.Dataset, batch: str, names: list[str]) -> None:
    samples = []
    for start in range(0, len(names), BOXES_PER_IMAGE):
        boxes = [
            fo.Detection(label=name, bounding_box=[place / BOXES_PER_IMAGE, 0.4, 0.08, 0.2])
            for place, name in enumerate(names[start : start + BOXES_PER_IMAGE])
        ]
        labels = fo.Detections(detections=boxes)
        samples.append(fo.Sample(f"{batch}_{start}.jpg", batch=batch, ground_truth=labels))
    dataset.add_samples(samples, progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=5000)
    names = made_up_names(parser.parse_args().classes)
    respelt = {f"{name.title().replace(' ', '_')}s": name for name in names[::RESPELT_EVERY]}

    with scratch_dataset([]) as dataset:
        add_batch(dataset, "first", names)
        add_batch(dataset, "second", [*respelt, *names[1::2]])

        start, processor_start = time.perf_counter(), time.process_time()
        proposal = agv.standardize_labels(dataset)
        figures = {
            "seconds": time.perf_counter() - start,
            "processor_seconds": time.process_time() - processor_start,
            "planted_merges": len(respelt),
            "found": len(proposal.mapping.items() & respelt.items()),
            "wrong": len(proposal.mapping.items() - respelt.items()),
            "suggested": len(proposal.suggested),
        }
    show(figures)


if __name__ == "__main__":
    main()
