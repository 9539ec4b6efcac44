"""Indexing video against embedding every sampled frame, and whether a small object is missed.

python -m benchmarks.fixed_camera DATA/clean_test/kodak_21.png [CLIP...]

A quiet camera is staged from the photo, as H.264 with sensor noise. Real clips are only timed.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.video import Video
from benchmarks.common import scratch_dataset, seconds_for, show

WIDTH = 1280
HEIGHT = 720
FRAME_RATE = 10
CLIP_SECONDS = 120
SHORE_ROW = 400
WATER_COLOUR = (70, 100, 120)
OBJECT_SIDE = 12
SECONDS_IN_VIEW = 3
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
    grain = rng.normal(0, 3, (2 * HEIGHT, WIDTH, 1)).astype(np.float32)
    swells = {
        speed: cv2.resize(rng.normal(0, 1, (crests, crests)), (WIDTH, HEIGHT - SHORE_ROW))
        for speed, crests in CRESTS_BY_SPEED.items()
    }

    for number in range(FRAME_RATE * CLIP_SECONDS):
        time = number / FRAME_RATE
        frame = scene.astype(np.float32)
        if has_water:
            waves = sum(np.roll(swell, round(time * speed), 1) for speed, swell in swells.items())
            frame[SHORE_ROW:] = np.add(WATER_COLOUR, 7 * np.asarray(waves)[..., None])
        for passing in OBJECTS:
            if passing.is_in_view(time):
                left = round(200 + 250 * (time - passing.start))
                rows = slice(passing.row, passing.row + OBJECT_SIDE)
                frame[rows, left : left + OBJECT_SIDE] = passing.colour

        top = rng.integers(HEIGHT)
        pixels = np.clip(frame + grain[top : top + HEIGHT], 0, 255).astype(np.uint8)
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


def embed_every_frame(path: Path) -> None:
    task = EmbedTask(SIGLIP.name)
    frames = Video.open(path).frames(1)
    while batch := [frame.pixels for frame in islice(frames, task.batch_size)]:
        task.embed(batch)


def measure(path: Path, objects: list[PassingObject]) -> dict[str, object]:
    with scratch_dataset([path]) as dataset:
        our_seconds = seconds_for(agv.build_index, dataset)
        file_hash = dataset.first().agv_state["file"]["hash"]
        embedded_times = EmbedTask(SIGLIP.name).store.timestamps(file_hash)
        every_frame_seconds = seconds_for(embed_every_frame, path)

    return {
        "frames": Video.open(path).frame_count(1),
        "embedded": len(embedded_times),
        "seconds": our_seconds,
        "times_as_fast": every_frame_seconds / our_seconds,
        "objects_seen": [any(map(passing.is_in_view, embedded_times)) for passing in objects],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("clips", type=Path, nargs="*")
    options = parser.parse_args()
    photo = load_image(options.photo).pixels
    EmbedTask(SIGLIP.name).embed([photo])  # The model loads before the clock starts.

    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in ("still", "clock", "water and clock"):
            frames = staged_frames(photo, has_water="water" in name, has_clock="clock" in name)
            figures[name] = measure(record(Path(folder, f"{name}.mp4"), frames), OBJECTS)
    for clip in options.clips:
        figures[clip.name] = measure(clip, [])
    show(figures)


if __name__ == "__main__":
    main()
