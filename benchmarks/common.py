"""What the benchmarks share."""

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

import agenticvision as agv

LOW_CONFIDENCE = 0.05
"""mAP is taken over nearly all of a detector's boxes, not only the sure ones."""


@contextmanager
def scratch_dataset(paths: Iterable[Path]) -> Iterator[fo.Dataset]:
    """Yields a plain dataset with a home of its own, so that no earlier run's work is reused."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["AGV_HOME"] = home
        dataset = fo.Dataset()
        dataset.add_samples([fo.Sample(filepath=str(path)) for path in paths], progress=False)
        try:
            yield dataset
        finally:
            dataset.delete()


@contextmanager
def labelled_dataset(folder: Path) -> Iterator[fo.Dataset]:
    with scratch_dataset([]) as dataset:
        agv.ingest(folder, dataset)
        yield dataset


def mean_precision(samples: SampleCollection, field: str) -> dict[str, float]:
    """Returns COCO's mAP, and the same at an overlap of 0.5 alone."""
    results = samples.evaluate_detections(
        field, gt_field="ground_truth", compute_mAP=True, progress=False
    )
    at_half = results.precision[0]
    return {"mAP": float(results.mAP()), "mAP50": float(at_half[at_half >= 0].mean())}


def tags_of(dataset: fo.Dataset) -> list[set[str]]:
    """Returns each sample's degradations, by whichever perceiver the environment sets."""
    agv.tag_degradations(dataset)
    return [set(tags or ()) for tags in dataset.values("degradations.classifications.label")]


def seconds_for(work: Callable[..., object], *args: object, **kwargs: object) -> float:
    start = time.perf_counter()
    work(*args, **kwargs)
    return time.perf_counter() - start


def peak_gigabytes() -> float:
    """Returns the most memory that this process has held."""
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9


def show(figures: object) -> None:
    """Prints figures as JSON, to three decimals."""
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 3))
    print(json.dumps(rounded, indent=1))
