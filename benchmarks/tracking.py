"""Measures `track` against true tracks, and its speed.

    python -m benchmarks.tracking accuracy VIDEO GT.TXT [--classes person] [--first 131]
    python -m benchmarks.tracking speed VIDEO MODEL

GT.TXT is in MOTChallenge's format. The metrics are those of motrics, which follows TrackEval.
"""

import argparse
from pathlib import Path

import motrics
import numpy as np

import agenticvision as agv
from benchmarks.common import peak_gigabytes, scratch_dataset, seconds_for, show

Boxes = dict[int, list[float]]
"""One frame's left, top, width and height in pixels, by their tracks."""


def true_boxes(path: Path, frame_count: int) -> list[Boxes]:
    frames: list[Boxes] = [{} for _ in range(frame_count)]
    for number, track, *box, counts in np.loadtxt(path, delimiter=",", usecols=range(7)):
        if counts and number <= frame_count:
            frames[int(number) - 1][int(track)] = box
    return frames


def scores(truth: list[Boxes], found: list[Boxes]) -> dict[str, float]:
    def as_frames(frames: list[Boxes]) -> motrics.Frames:
        corners = [[(x, y, x + w, y + h) for x, y, w, h in frame.values()] for frame in frames]
        return motrics.Frames(ids=list(map(list, frames)), boxes=corners)

    result = motrics.evaluate(as_frames(truth), as_frames(found))
    return {
        "idf1": result.identity.idf1,
        "hota": result.hota.hota,
        "mota": result.clear.mota,
        "tracks": len(set().union(*found)),
        "true_tracks": len(set().union(*truth)),
    }


def accuracy(options: argparse.Namespace) -> dict[str, object]:
    with scratch_dataset([options.video]) as dataset:
        agv.track(dataset, options.classes, options.model, options.fps)
        video = dataset.first()
        size = (video.metadata.frame_width, video.metadata.frame_height) * 2
        found = [
            {box.index: np.multiply(box.bounding_box, size) for box in frame.auto_labels.detections}
            for frame in video.frames.values()
        ]

    truth = true_boxes(options.truth, len(found))
    start = options.first - 1
    return {"all": scores(truth, found), "from_first": scores(truth[start:], found[start:])}


def speed(options: argparse.Namespace) -> dict[str, object]:
    """Counts all of a first call: loading the model, decoding, linking and writing."""
    with scratch_dataset([options.video]) as dataset:
        seconds = seconds_for(agv.track, dataset, model=options.model)
        metadata = dataset.first().metadata
        return {
            "size": [metadata.frame_width, metadata.frame_height],
            "seconds_of_video": metadata.duration,
            "times_as_fast_as_it_plays": metadata.duration / seconds,
            "boxes": dataset.count("frames.auto_labels.detections"),
            "peak_gigabytes": peak_gigabytes(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    against_truth = commands.add_parser("accuracy")
    against_truth.set_defaults(run=accuracy)
    against_truth.add_argument("video", type=Path)
    against_truth.add_argument("truth", type=Path)
    against_truth.add_argument("--classes", nargs="+", default=["person"])
    against_truth.add_argument("--model")
    against_truth.add_argument("--fps", type=float, default=5)
    against_truth.add_argument("--first", type=int, default=1, help="also score from this frame on")

    on_the_clock = commands.add_parser("speed")
    on_the_clock.set_defaults(run=speed)
    on_the_clock.add_argument("video", type=Path)
    on_the_clock.add_argument("model", help="the weights of a trained model")

    options = parser.parse_args()
    show(options.run(options))


if __name__ == "__main__":
    main()
