"""Labelling by a set's own class names, against DETR with its classes mapped by name.

python -m benchmarks.open_vocabulary DATA/labelled/ships ship=boat
python -m benchmarks.open_vocabulary DATA/labelled/swimmers swimmer=person --rename person=swimmer
"""

import argparse
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

import agenticvision as agv
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.detection.open_vocabulary import OpenVocabulary
from benchmarks.common import LOW_CONFIDENCE, labelled_dataset, mean_precision, seconds_for, show


def at_default_confidence(samples: SampleCollection) -> dict[str, float]:
    is_kept = fo.ViewField("confidence") >= OpenVocabulary.usual_confidence
    kept = samples.filter_labels("auto_labels", is_kept, only_matches=False)
    metrics = kept.evaluate_detections("auto_labels", progress=False).metrics()
    return {"precision": metrics["precision"], "recall": metrics["recall"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("classes", nargs="+", help="each of the set's classes=DETR's name for it")
    parser.add_argument("--rename", nargs="*", default=[], help="old=new, before anything else")
    parser.add_argument("--tile", type=int)
    options = parser.parse_args()
    name_pairs = [pair.split("=") for pair in options.classes]
    from_detr = {detr_name: own_name for own_name, detr_name in name_pairs}

    with labelled_dataset(options.folder) as dataset:
        agv.standardize_labels(dataset, options.rename, remove_non_classes=True, remember=False)
        held_out = dataset.match_tags("train", bool=False)

        own_names = list(from_detr.values())
        agv.auto_label(held_out.limit(2), own_names, field="warm_up")  # It loads the models.
        seconds = seconds_for(
            agv.auto_label, held_out, own_names, confidence=LOW_CONFIDENCE, tile=options.tile
        )
        agv.auto_label(held_out, list(from_detr), DETR.name, LOW_CONFIDENCE, field="plain")

        show(
            {
                "images": len(held_out),
                "boxes": held_out.count("ground_truth.detections"),
                "open_vocabulary": mean_precision(held_out, "auto_labels"),
                "plain": mean_precision(held_out.map_labels("plain", from_detr), "plain"),
                "at_the_default_confidence": at_default_confidence(held_out),
                "seconds_an_image": seconds / len(held_out),
            }
        )


if __name__ == "__main__":
    main()
