"""Indexing video against embedding every sampled frame, and whether a small object is missed.

python -m benchmarks.fixed_camera PHOTO [CLIP...]

A quiet camera is staged from PHOTO, as H.264 with sensor noise. Real clips are only timed.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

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

WIDTH, HEIGHT, RATE, SECONDS = 1280, 720, 10, 120
SHORE = 400
OBJECT_SIDE = 12
# When each object appears, its row and its colour. It is in view for three seconds.
PASSES = [(30, 560, (230, 110, 40)), (60, 480, (35, 35, 40)), (90, 250, (235, 235, 235))]


def staged(photo: Pixels, water: bool, clock: bool) -> Iterator[Pixels]:
    rng, scene = np.random.default_rng(0), resize(photo, WIDTH, HEIGHT)
    grain = rng.normal(0, 3, (2 * HEIGHT, WIDTH, 1)).astype(np.float32)
    swells = {
        speed: cv2.resize(rng.normal(0, 1, (crests, crests)), (WIDTH, HEIGHT - SHORE))
        for speed, crests in ((25, 25), (-17, 60), (9, 110))
    }
    for number in range(RATE * SECONDS):
        time, frame = number / RATE, scene.astype(np.float32)
        if water:
            waves = sum(np.roll(swell, round(time * speed), 1) for speed, swell in swells.items())
            frame[SHORE:] = np.add((70, 100, 120), 7 * np.asarray(waves)[..., None])
        for start, row, colour in PASSES:
            if start <= time < start + 3:
                left = round(200 + 250 * (time - start))
                frame[row : row + OBJECT_SIDE, left : left + OBJECT_SIDE] = colour
        top = rng.integers(HEIGHT)
        pixels = np.clip(frame + grain[top : top + HEIGHT], 0, 255).astype(np.uint8)
        if clock:
            text = f"2025-03-01 12:{int(time) // 60:02}:{int(time) % 60:02}"
            for grey, thickness in ((0, 4), (255, 2)):
                cv2.putText(pixels, text, (20, 45), 0, 1, (grey,) * 3, thickness)
        yield pixels


def record(path: Path, frames: Iterator[Pixels]) -> Path:
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", RATE, {"preset": "veryfast", "g": str(2 * RATE)})
        stream.width, stream.height = WIDTH, HEIGHT
        for pixels in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    return path


def embed_every_frame(path: Path) -> None:
    task, frames = EmbedTask(SIGLIP.name), Video.open(path).frames(1)
    while some := [frame.pixels for frame in islice(frames, task.batch_size)]:
        task.embed(some)


def measure(path: Path, passes: list[int]) -> dict[str, object]:
    with scratch_dataset([path]) as dataset:
        ours = seconds_for(agv.build_index, dataset)
        kept = EmbedTask(SIGLIP.name).store.timestamps(dataset.first().agv_state["file"]["hash"])
        every = seconds_for(embed_every_frame, path)
    return {
        "frames": Video.open(path).frame_count(1),
        "embedded": len(kept),
        "seconds": ours,
        "times_as_fast": every / ours,
        "objects_seen": [any(start <= time < start + 3 for time in kept) for start in passes],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("clips", type=Path, nargs="*")
    options = parser.parse_args()
    photo, figures = load_image(options.photo).pixels, {}
    EmbedTask(SIGLIP.name).embed([photo])  # The model loads before the clock starts.
    with tempfile.TemporaryDirectory() as folder:
        for name in ("still", "clock", "water and clock"):
            frames = staged(photo, "water" in name, "clock" in name)
            clip = record(Path(folder, f"{name}.mp4"), frames)
            figures[name] = measure(clip, [start for start, *_ in PASSES])
    show(figures | {clip.name: measure(clip, []) for clip in options.clips})


if __name__ == "__main__":
    main()
