"""How well `find_scenes` groups frames, and whether `split` and the test for leaks hold.

    python -m benchmarks.scenes DATA --part report

DATA holds the folders `field`, `labelled`, `video` and `clean_train`. The thresholds were chosen
on the part `tune`. The parts share no image, and no camera but the motorway's, on different days.

Frames are cut from the videos as plain image files, so no field tells where they came from. Every
set is measured with its names, and again with its files renamed at random.
"""

import argparse
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import fiftyone as fo
from PIL import Image, ImageDraw
from sklearn.metrics.cluster import pair_confusion_matrix

import agenticvision as agv
from agenticvision.curation.cleaning.leaks import find_leaks
from agenticvision.storage.splits import SPLITS, split_of
from benchmarks.common import scratch_dataset, show


class Part(NamedTuple):
    """Paths and patterns within DATA."""

    motorway: str
    cameras: list[str]
    clips: list[str]
    photos: list[str]


PARTS = {
    "tune": Part(
        motorway="field/motorway/images/train",
        cameras=["cam04254", "cam06710", "cam09747"],
        clips=[
            "video/traffic_highway_dashcam.mov",
            "video/boats_aerial_1080p.mp4",
            "video/boats_onboard_lowres.mp4",
        ],
        photos=["field/dashcam/images/train/*", "clean_train/*"],
    ),
    "report": Part(
        motorway="field/motorway/images/test",
        cameras=["cam09800", "cam09801"],
        clips=["video/traffic_street.mp4", "video/people_indoor.mov", "field/tracks/street.mp4"],
        photos=[
            "field/dashcam/images/test/*",
            "labelled/coco_val2017/val2017/*",
            "labelled/maritime_roboflow_yolo/*/images/*",
            "labelled/voc/JPEGImages/*",
        ],
    ),
}
DRONE = "labelled/swimmers_roboflow_coco/valid"
CLIP_FPS = 2
CAMERA_FPS = 0.3
TILE = (128, 96)
TILES_IN_A_ROW = 12


class Shot(NamedTuple):
    """An image file. A source's shots are listed in the order in which they were taken."""

    path: Path
    kind: str
    source: str


def cut_frames(video: Path, folder: Path, name: str, fps: float) -> Iterator[Path]:
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stride = round(float(stream.average_rate or 25) / fps)
        for number, frame in enumerate(container.decode(stream)):
            if number % stride == 0:
                path = folder / f"{name}_frame{number}.jpg"
                frame.to_image().save(path, quality=90)
                yield path


def gather(data: Path, name: str, folder: Path) -> list[Shot]:
    part = PARTS[name]
    motorway = sorted((data / part.motorway).glob("*.jpg"))
    shots = [Shot(path, "fixed cameras", "motorway") for path in motorway]

    for camera in part.cameras:
        for video in sorted((data / "field/jamcams" / camera).glob("*/*.mp4")):
            paths = cut_frames(video, folder, f"{camera}_{video.stem}", CAMERA_FPS)
            shots += [Shot(path, "fixed cameras", camera) for path in paths]

    for video in (data / clip for clip in part.clips):
        paths = cut_frames(video, folder, video.stem, CLIP_FPS)
        shots += [Shot(path, "clips", video.stem) for path in paths]
    if name == "report":
        shots += [Shot(path, "clips", "drone") for path in sorted((data / DRONE).glob("*.jpg"))]

    for pattern in part.photos:
        paths = (path for path in sorted(data.glob(pattern)) if path.suffix in (".jpg", ".png"))
        shots += [Shot(path, "photos", str(path)) for path in paths]
    return shots


def renamed(shots: list[Shot], folder: Path) -> list[Shot]:
    """Numbers the files in a random order, which must not be taken for that of a clip."""
    numbers = random.Random(0).sample(range(len(shots)), len(shots))
    copies = []
    for shot, number in zip(shots, numbers, strict=True):
        path = folder / f"IMG_{number:04}{shot.path.suffix}"
        shutil.copy(shot.path, path)
        copies.append(shot._replace(path=path))
    return copies


def measure_scenes(shots: list[Shot], scenes: list[str]) -> dict[str, object]:
    """A pair of images is right if it is in one scene and from one source."""
    (_, wrong), (_, right) = pair_confusion_matrix([shot.source for shot in shots], scenes)
    sizes = Counter(scenes)

    by_source: dict[str, Counter[str]] = defaultdict(Counter)
    is_joined = []
    for shot, scene in zip(shots, scenes, strict=True):
        if shot.kind == "photos":
            is_joined.append(sizes[scene] > 1)
        else:
            by_source[shot.source][scene] += 1

    return {
        "precision of pairs": right / (right + wrong),
        "photos put with another": f"{sum(is_joined)} of {len(is_joined)}",
        "frames in their source's largest scene": {
            source: f"{max(counts.values())} of {counts.total()}"
            for source, counts in by_source.items()
        },
    }


def parted_neighbours(shots: list[Shot], splits: list[str]) -> int:
    """Counts the consecutive frames of a clip that lie in two splits."""
    return sum(
        first.kind == "clips" and first.source == second.source and one != other
        for (first, one), (second, other) in pairwise(zip(shots, splits, strict=True))
        if one in SPLITS and other in SPLITS
    )


def measure_splits(shots: list[Shot], dataset: fo.Dataset) -> dict[str, object]:
    """Splits at random, which must be caught, and then by default."""
    random_splits = random.Random(0).choices(SPLITS, [0.7, 0.15, 0.15], k=len(shots))
    dataset.set_values("tags", [[name] for name in random_splits])
    flagged = len(find_leaks(dataset).ids)

    report = agv.split(dataset)
    splits = [split_of(tags) for tags in dataset.values("tags")]
    return {
        "random": {"parted": parted_neighbours(shots, random_splits), "flagged": flagged},
        "default": {
            "parted": parted_neighbours(shots, splits),
            "flagged": len(find_leaks(dataset).ids),
            "sizes": "/".join(map(str, [*report.splits.values(), report.gap])),
            "divided by": ", ".join(report.divided.values()),
        },
    }


def draw_scenes(shots: list[Shot], scenes: list[str], path: Path) -> None:
    """Draws a row for each scene of several images."""
    members = defaultdict(list)
    for shot, scene in zip(shots, scenes, strict=True):
        members[scene].append(shot.path)
    shared = {scene: paths for scene, paths in members.items() if len(paths) > 1}

    width, height = TILE
    sheet = Image.new("RGB", (width * TILES_IN_A_ROW, height * len(shared)))
    for row, (scene, paths) in enumerate(shared.items()):
        for column, file in enumerate(paths[:: len(paths) // TILES_IN_A_ROW + 1]):
            sheet.paste(Image.open(file).resize(TILE), (column * width, row * height))
        ImageDraw.Draw(sheet).text((2, row * height), f"{scene}: {len(paths)}", fill="yellow")
    sheet.save(path)


def measure(shots: list[Shot], sheet: Path | None) -> dict[str, object]:
    with scratch_dataset(shot.path for shot in shots) as dataset:
        splits = {"all": measure_splits(shots, dataset)}
        agv.find_scenes(dataset)
        scenes = dataset.values("scene")
    if sheet:
        draw_scenes(shots, scenes, sheet)

    for source in dict.fromkeys(shot.source for shot in shots if shot.kind != "photos"):
        alone = [shot for shot in shots if shot.source == source]
        with scratch_dataset(shot.path for shot in alone) as dataset:
            splits[source] = measure_splits(alone, dataset)
    return {"scenes": measure_scenes(shots, scenes), "splits": splits}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets of the scenes")
    options = parser.parse_args()
    fo.config.show_progress_bars = False

    with TemporaryDirectory() as frames, TemporaryDirectory() as copies:
        named = gather(options.data, options.part, Path(frames))
        sets = {"named": named, "renamed": renamed(named, Path(copies))}
        sheets = {name: options.sheets and options.sheets / f"{name}.png" for name in sets}
        show({name: measure(shots, sheets[name]) for name, shots in sets.items()})


if __name__ == "__main__":
    main()
