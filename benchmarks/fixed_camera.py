"""Indexing video against embedding every second whole, and whether search still finds the same.

python -m benchmarks.fixed_camera DATA/clean_test/kodak_21.png [CLIP_OR_FOLDER...]

A quiet camera is staged from the photo, as H.264 with sensor noise, and small objects pass it. On
real clips, the seconds that whole frames rank best for a text are looked for among our hits.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import av
import cv2
import fiftyone as fo
import numpy as np

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_ranking import best_matches
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats, Pixels, resize
from agenticvision.vision.video import VIDEO_SUFFIXES, Video
from benchmarks.common import scratch_dataset, show
from benchmarks.real_vectors import TEXTS

WIDTH = 1280
HEIGHT = 720
FRAME_RATE = 10
CLIP_SECONDS = 120
SHORE_ROW = 400
WATER_COLOUR = (70, 100, 120)
OBJECT_SIDE = 12
SECONDS_IN_VIEW = 3
BEST_SECONDS = 3
HITS = 10
CRESTS_BY_SPEED = {25: 25, -17: 60, 9: 110}


class PassingObject(NamedTuple):
    start: int
    row: int
    colour: tuple[int, int, int]

    def is_in_view(self, time: float) -> bool:
        return self.start <= time < self.start + SECONDS_IN_VIEW


OBJECTS = [
    PassingObject(start=30, row=560, colour=(230, 110, 40)),
    PassingObject(start=60, row=480, colour=(35, 35, 40)),
    PassingObject(start=90, row=250, colour=(235, 235, 235)),
]


def staged_frames(photo: Pixels, has_water: bool, has_clock: bool) -> Iterator[Pixels]:
    rng = np.random.default_rng(0)
    scene = resize(photo, WIDTH, HEIGHT)
    grain = rng.normal(0, 3, (2 * HEIGHT, WIDTH, 1)).round().astype(np.int16).repeat(3, axis=2)
    swells = {
        speed: cv2.resize(rng.normal(0, 1, (crests, crests)), (WIDTH, HEIGHT - SHORE_ROW))
        for speed, crests in CRESTS_BY_SPEED.items()
    }

    for number in range(FRAME_RATE * CLIP_SECONDS):
        time = number / FRAME_RATE
        frame = scene.copy()
        if has_water:
            moved = [np.roll(swell, round(time * speed), 1) for speed, swell in swells.items()]
            waves = np.sum(moved, axis=0)
            frame[SHORE_ROW:] = cv2.merge(
                [(shade + 7 * waves).astype(np.uint8) for shade in WATER_COLOUR]
            )
        for passing in OBJECTS:
            if passing.is_in_view(time):
                left = round(200 + 250 * (time - passing.start))
                rows = slice(passing.row, passing.row + OBJECT_SIDE)
                frame[rows, left : left + OBJECT_SIDE] = passing.colour

        top = rng.integers(HEIGHT)
        pixels = np.asarray(cv2.add(frame, grain[top : top + HEIGHT], dtype=cv2.CV_8U), np.uint8)
        if has_clock:
            draw_clock(pixels, time)
        yield pixels


def draw_clock(pixels: Pixels, time: float) -> None:
    minutes, seconds = divmod(int(time), 60)
    text = f"2025-03-01 12:{minutes:02}:{seconds:02}"
    cv2.putText(pixels, text, (20, 45), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 4)
    cv2.putText(pixels, text, (20, 45), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)


def record(path: Path, frames: Iterator[Pixels]) -> Path:
    with av.open(path, "w") as file:
        options = {"preset": "veryfast", "g": str(2 * FRAME_RATE)}
        stream = file.add_stream("libx264", FRAME_RATE, options)
        stream.width = WIDTH
        stream.height = HEIGHT
        for pixels in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    return path


def embed_every_second(path: Path) -> Floats:
    task = EmbedTask(SIGLIP.name)
    frames = Video.open(path).frames(1)
    vectors = []
    while batch := [frame.pixels for frame in islice(frames, task.batch_size)]:
        vectors.append(task.embed(batch))
    return np.concatenate(vectors)


def best_seconds_found(dataset: fo.Dataset, whole: list[Floats]) -> float:
    """Returns the share of each text's best seconds that lie in one of our first hits."""
    store = EmbedTask(SIGLIP.name).store
    clips = zip(dataset.values("id"), whole, strict=True)
    seconds = [(video, second) for video, vectors in clips for second in range(len(vectors))]

    found = []
    for query in load_encoder(SIGLIP.name).embed_texts(TEXTS):
        hits = best_matches(entries_of(dataset, store), store, query, HITS)
        for place in np.argsort(-np.concatenate(whole) @ query)[:BEST_SECONDS]:
            video, second = seconds[place]
            middle = second + 0.5
            found.append(any(h.sample_id == video and h.start <= middle <= h.end for h in hits))
    return float(np.mean(found))


def clocks() -> np.ndarray:
    return np.array([perf_counter(), process_time()])


def measure(paths: list[Path], objects: list[PassingObject]) -> dict[str, object]:
    started_at = clocks()
    whole = list(map(embed_every_second, paths))
    every_second_takes = clocks() - started_at

    with scratch_dataset(paths) as dataset:
        started_at = clocks()
        agv.build_index(dataset)
        we_take = clocks() - started_at
        on_the_clock, in_processor_time = every_second_takes / we_take
        embedded_times = entries_of(dataset, EmbedTask(SIGLIP.name).store).spans[:, 0]
        figures = {
            "frames": sum(map(len, whole)),
            "embedded": len(embedded_times),
            "seconds": we_take[0],
            "times_as_fast": on_the_clock,
            "times_as_fast_in_processor_time": in_processor_time,
        }
        if objects:
            seen = [any(map(passing.is_in_view, embedded_times)) for passing in objects]
            return figures | {"objects_seen": seen}
        return figures | {"best_seconds_found": best_seconds_found(dataset, whole)}


def staged_clips(photo: Pixels, folder: Path) -> Iterator[Path]:
    for name in ("still", "water and clock"):
        path = folder / f"{name}.mp4"
        frames = staged_frames(photo, has_water="water" in name, has_clock="clock" in name)
        yield path if path.exists() else record(path, frames)


def videos_in(source: Path) -> list[Path]:
    paths = sorted(source.rglob("*")) if source.is_dir() else [source]
    return [path for path in paths if path.suffix in VIDEO_SUFFIXES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("clips", type=Path, nargs="*")
    parser.add_argument("--staged", type=Path, help="a folder in which to keep the staged clips")
    options = parser.parse_args()
    photo = load_image(options.photo).pixels
    EmbedTask(SIGLIP.name).embed([photo])  # The model loads before the clock starts.

    with tempfile.TemporaryDirectory() as folder:
        for path in staged_clips(photo, options.staged or Path(folder)):
            show({path.stem: measure([path], OBJECTS)})
    for source in options.clips:
        show({source.name: measure(videos_in(source), [])})


if __name__ == "__main__":
    main()
