"""Our own detectors beside DETR as it comes: mAP on images that were not trained on, and speed.

    python -m benchmarks.own_detectors FOLDER adapted small --labelled 100 --minutes 10

It measures on the set's `test` and `val` splits. A set without `train` is split in two first.
--speed is against DETR in transformers' own pipeline, and includes decoding and database writes.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import mean

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from transformers import pipeline

import agenticvision as agv
from agenticvision.storage.splits import in_splits
from agenticvision.vision.detection.hub import DETR
from benchmarks.common import LOW_CONFIDENCE, labelled_dataset, mean_precision, seconds_for, show

_TIMED_IMAGES = 5


def divided(dataset: fo.Dataset, labelled: int | None) -> tuple[SampleCollection, SampleCollection]:
    """Returns the images to train on, of which only so many keep their labels, and the others."""
    if not len(in_splits(dataset, "train")):
        agv.split(dataset, shares={"train": 0.6, "test": 0.4})
    train = in_splits(dataset, "train")

    ids = train.sort_by("filepath").values("id")
    hidden = random.Random(0).sample(ids, max(len(ids) - (labelled or len(ids)), 0))
    dataset.select(hidden).clear_sample_field("ground_truth")
    return train, in_splits(dataset, "val", "test")


def some_of(images: SampleCollection, count: int | None) -> SampleCollection:
    ids = images.sort_by("filepath").values("id")
    return images.select(random.Random(0).sample(ids, min(count or len(ids), len(ids))))


def timed_training(images: SampleCollection, model: str, minutes: float) -> dict[str, float]:
    """On a busy machine, the processor's minutes tell how much training there was."""
    clock_start, processor_start = time.perf_counter(), time.process_time()
    print(agv.train(images, model=model, minutes=minutes))
    return {
        "minutes": (time.perf_counter() - clock_start) / 60,
        "processor_minutes": (time.process_time() - processor_start) / 60,
    }


def pipeline_seconds(paths: list[str]) -> float:
    detect = pipeline("object-detection", DETR.name, device="cpu")
    detect(paths[0])
    return mean(seconds_for(detect, path) for path in paths)


def speed(model: str, warm_up: SampleCollection, test: SampleCollection) -> float:
    """Labels the test images, and returns how many times as fast as the pipeline that was."""
    agv.auto_label(warm_up, model=model, field="warm_up")
    yardstick = pipeline_seconds(test.values("filepath")[:_TIMED_IMAGES])
    seconds = seconds_for(agv.auto_label, test, model=model, confidence=LOW_CONFIDENCE)
    return yardstick * len(test) / seconds


def accuracy(model: str, test: SampleCollection, aliases: dict[str, str]) -> dict[str, float]:
    agv.auto_label(test, model=model, confidence=LOW_CONFIDENCE)

    is_wanted = fo.ViewField("label").is_in(test.distinct("ground_truth.detections.label"))
    renamed = test.map_labels("auto_labels", aliases) if aliases else test
    wanted = renamed.filter_labels("auto_labels", is_wanted, only_matches=False)
    return mean_precision(wanted, "auto_labels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="+", help="as train takes them")
    parser.add_argument("--labelled", type=int, help="how many training images keep their labels")
    parser.add_argument("--tested", type=int, help="how many images are measured on")
    parser.add_argument("--speed", action="store_true", help="also time the labelling")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--alias", action="append", default=[], help="the set's name for DETR's class: boat=Ship"
    )
    options = parser.parse_args()
    aliases = dict(pair.split("=") for pair in options.alias)

    with labelled_dataset(options.folder) as dataset:
        agv.standardize_labels(dataset, apply=True, remove_non_classes=True, remember=False)
        train, test = divided(dataset, options.labelled)
        test = some_of(test, options.tested)
        show({"train": len(train), "test": len(test)})

        def measured(model: str, names: dict[str, str]) -> dict[str, float]:
            timing = {"speed": speed(model, train.limit(2), test)} if options.speed else {}
            return timing | accuracy(model, test, names)

        show({"detr": measured(DETR.name, aliases)})
        for model in options.models:
            timing = timed_training(train, model, options.minutes)
            show({model: timing | measured("latest", {})})


if __name__ == "__main__":
    main()
