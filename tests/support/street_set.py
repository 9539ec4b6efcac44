"""A small dataset with something of everything that a scope can pick by."""

import random
from datetime import UTC, datetime

import fiftyone as fo
import numpy as np
from PIL import Image

CLASSES = ["car", "truck", "person", "boat", "traffic light"]
CAMERAS = ["cam01", "cam02", "pier3"]
WIDTH, HEIGHT = 400, 300


def street_rows():
    """The samples as plain values. `boxes` is None for an unlabelled image."""
    rng = random.Random(1)
    rows = []
    for number in range(36):
        boxes = [
            {
                "label": rng.choice(CLASSES),
                "width": rng.choice([6, 30, 80]),
                "height": rng.choice([6, 30, 80]),
                "confidence": rng.choice([0.3, 0.55, 0.9, None]),
            }
            for _ in range(rng.randint(0, 4))
        ]
        moment = datetime(2026, 3, rng.randint(1, 4), rng.choice([8, 14, 22]), 30)
        rows.append(
            {
                "name": f"frame{number:02}",
                "camera": rng.choice(CAMERAS),
                "batch": rng.choice(["vendorA", "vendorB"]),
                "split": rng.choice(["train", "train", "val", "test", "none"]),
                "captured_at": None if number % 11 == 10 else moment,
                "speed": rng.choice([0.0, 30.0, 55.0, None]),
                "boxes": None if number % 7 == 6 else boxes,
            }
        )
    return rows


def street_set(name, folder):
    rng = np.random.default_rng(0)
    tags = {"train": ["train"], "val": ["validation"], "test": ["test"], "none": []}
    samples = []
    for row in street_rows():
        path = folder / f"{row['name']}.jpg"
        pixels = rng.integers(0, 255, (6, 8, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((WIDTH, HEIGHT)).save(path)
        boxes = [
            fo.Detection(
                label=box["label"],
                bounding_box=[0.22 * place, 0.3, box["width"] / WIDTH, box["height"] / HEIGHT],
                confidence=box["confidence"],
            )
            for place, box in enumerate(row["boxes"] or ())
        ]
        sample = fo.Sample(
            str(path),
            tags=tags[row["split"]],
            metadata=fo.ImageMetadata(width=WIDTH, height=HEIGHT),
            captured_at=row["captured_at"] and row["captured_at"].replace(tzinfo=UTC),
            ground_truth=None if row["boxes"] is None else fo.Detections(detections=boxes),
            **{field: row[field] for field in ("name", "camera", "batch", "speed")},
        )
        samples.append(sample)

    dataset = fo.Dataset(name)
    dataset.add_samples(samples)
    return dataset
