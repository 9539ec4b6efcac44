"""Makes the backup that pins a release: `python make_backup.py FOLDER`, run with that release.

It needs an empty database and an empty AGV_HOME. It writes FOLDER/delivery, the files that were
ingested, FOLDER/backup.zip, and FOLDER/contents.json, which lists what every version held.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import fiftyone as fo
import numpy as np
from PIL import Image, ImageDraw

import agenticvision as agv

SIZE = (400, 300)
AUTHOR = "release"


def draw_harbour(seed):
    """A sea with two hulls, and their boxes as YOLO lines."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", SIZE, (150, 190, 235))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 120, *SIZE), (20, 70, 120))
    for x, y in rng.integers((0, 125), SIZE, (150, 2)).tolist():
        pen.line((x, y, x + 14, y), (190, 220, 240))

    lines = []
    for class_index, left in enumerate((30, 220)):
        x, y = (rng.integers(0, 50, 2) + np.array([left, 130])).tolist()
        pen.rectangle((x, y, x + 99, y + 49), tuple(rng.integers(0, 255, 3).tolist()), "black", 3)
        lines.append(f"{class_index + seed % 2} {(x + 50) / 400} {(y + 25) / 300} 0.25 0.1667")
    return np.asarray(image), lines


def write_delivery(folder):
    folder.mkdir(parents=True)
    (folder / "classes.txt").write_text("boat\nvessel\nbuoy\n")
    for seed, name in enumerate(["clear", "noisy", "dark", "calm"]):
        pixels, lines = draw_harbour(seed)
        if name == "noisy":
            pixels = pixels + np.random.default_rng(seed).normal(0, 25, pixels.shape)
        if name == "dark":
            pixels = pixels * 0.15
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            folder / f"{name}.jpg", quality=90
        )
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")


def contents_of(dataset):
    """Every value of every sample, with files by name, since a restored backup moves them."""

    def lasting(value):
        if isinstance(value, dict):
            kept = {key: lasting(item) for key, item in value.items() if item is not None}
            return {key: item for key, item in kept.items() if not key.endswith("_at")}
        if isinstance(value, list):
            return [lasting(item) for item in value]
        return Path(value).name if isinstance(value, str) and value.startswith("/") else value

    samples = {sample.id: lasting(sample.to_dict()) for sample in dataset}
    for sample in samples.values():
        del sample["agv_state"]
    return {"classes": dict(dataset.classes), "samples": samples}


def main(folder):
    os.environ["AGV_USER"] = AUTHOR
    delivery = Path(tempfile.mkdtemp()) / "delivery"
    write_delivery(delivery)
    agv.create_project("Pinned", "Made with a released version", tags=["maritime"])

    with agv.use_project("Pinned"):
        dataset = agv.ingest(delivery, "pinned").dataset
        agv.commit(dataset, "As delivered")
        agv.define_class("buoy", "a floating marker", aliases=["marker"], parent="object")
        agv.standardize_labels(dataset, {"vessel": "boat"})
        agv.prepare(dataset)

        edited = dataset.first()
        edited["is_night"] = False
        edited.ground_truth.detections.append(
            fo.Detection(label="buoy", bounding_box=[0.1, 0.8, 0.05, 0.05])
        )
        edited.save()
        agv.commit(dataset, "With a drawn box")
        buoys = dataset.filter_labels("ground_truth", fo.ViewField("label") == "buoy")
        dataset.save_view("Buoys", buoys)

        agv.prefer("export", {"format": "yolo"})
        plan = agv.plan("Score the quality", dataset)
        agv.save_workflow(plan, "delivery", [{"figure": "samples", "at_least": 4}])
        conversation = agv.run("Rename buoy to float", dataset)
        assert conversation.state == "waiting", conversation

    agv.back_up("Pinned", folder / "backup.zip")
    shutil.copytree(delivery, folder / "delivery")

    contents = {"conversation": conversation.id, "present": contents_of(dataset), "versions": {}}
    for version in agv.versions(dataset):
        agv.checkout(dataset, version.number)
        contents["versions"][version.number] = {"message": version.message, **contents_of(dataset)}
    (folder / "contents.json").write_text(json.dumps(contents, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
