"""Labelling by a set's own class names, against DETR with its classes mapped by name.

python -m benchmarks.open_vocabulary FOLDER ship=boat
python -m benchmarks.open_vocabulary FOLDER swimmer=person --rename person=swimmer
"""

import argparse
from pathlib import Path

import fiftyone as fo

import agenticvision as agv
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.detection.open_vocabulary import OpenVocabulary
from benchmarks.common import labelled_dataset, mean_precision, seconds_for, show

CONFIDENCE = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("classes", nargs="+", help="each of the set's classes=DETR's name for it")
    parser.add_argument("--rename", nargs="*", default=[], help="old=new, before anything else")
    parser.add_argument("--tile", type=int)
    options = parser.parse_args()
    by_detr = {theirs: ours for ours, theirs in (pair.split("=") for pair in options.classes)}
    with labelled_dataset(options.folder) as dataset:
        agv.standardize_labels(dataset, options.rename, remove_non_classes=True, remember=False)
        held_out = dataset.match_tags("train", bool=False)
        names = list(by_detr.values())
        seconds = seconds_for(agv.auto_label, held_out, names, None, CONFIDENCE, tile=options.tile)
        agv.auto_label(held_out, list(by_detr), DETR.name, CONFIDENCE, "plain")
        is_kept = fo.ViewField("confidence") >= OpenVocabulary.usual_confidence
        usual = held_out.filter_labels("auto_labels", is_kept, only_matches=False)
        counts = usual.evaluate_detections("auto_labels", progress=False).metrics()
        show(
            {
                "images": len(held_out),
                "boxes": held_out.count("ground_truth.detections"),
                "open_vocabulary": mean_precision(held_out, "auto_labels"),
                "plain": mean_precision(held_out.map_labels("plain", by_detr), "plain"),
                "at_the_default_confidence": {k: counts[k] for k in ("precision", "recall")},
                "seconds_an_image": seconds / len(held_out),
            }
        )


if __name__ == "__main__":
    main()
