"""How many staged faults `check_cameras` finds, and which real clips it flags."""

import argparse
import filecmp
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from PIL import Image

import agenticvision as agv
from agenticvision.vision.images import load_image
from benchmarks.common import scratch_dataset, seconds_for, show
from benchmarks.staged_faults import FAULTS, NO_FAULTS, Stage

_ONE_FRAME_IN = 4  # So many are changed, and none follows another that is.


class Staged(NamedTuple):
    """A frame, what was done to it, and the fault that it has."""

    path: Path
    form: str
    fault: str | None = None


def staged_cameras(
    paths: Sequence[Path], folder: Path, rounds: int, seed: int
) -> Iterator[list[Staged]]:
    """Yields the camera's frames again and again, each time with other ones changed."""
    rng = np.random.default_rng(seed)
    forms: list[tuple[str | None, Stage]] = [(None, stage) for stage in NO_FAULTS]
    forms += [(fault, stage) for fault, stages in FAULTS.items() for stage in stages]
    turns = cycle(forms[index] for index in rng.permutation(len(forms)))

    for number in range(rounds):
        (own_folder := folder / f"round{number}").mkdir(parents=True)
        frames = []
        for place, path in enumerate(paths):
            target = own_folder / path.name
            if place and place % _ONE_FRAME_IN == number % _ONE_FRAME_IN:
                fault, stage = next(turns)
                pixels = load_image(paths[place - 1] if fault == "frozen" else path).pixels
                Image.fromarray(stage(pixels, rng)).save(target, quality=90)
                frames.append(Staged(target, stage.__name__, fault))
            else:
                target.symlink_to(path)
                is_repeat = place and filecmp.cmp(paths[place - 1], path, shallow=False)
                frames.append(
                    Staged(target, "repeated by the camera" if is_repeat else "untouched")
                )
        yield frames


def figures_of(frames: Sequence[Staged], verdicts: Sequence[str | None]) -> dict[str, object]:
    by_fault = defaultdict(list)
    alarms: dict[str, Counter[bool]] = defaultdict(Counter)
    missed: Counter[str] = Counter()
    for frame, verdict in zip(frames, verdicts, strict=True):
        if frame.fault:
            for key in ("all", frame.fault):
                by_fault[key].append((verdict is not None, verdict == frame.fault))
            missed.update([] if verdict else [frame.form])
        else:
            alarms[frame.form][verdict is not None] += 1

    faults = {
        fault: dict(zip(("found", "named"), np.mean(rows, axis=0), strict=True), staged=len(rows))
        for fault, rows in by_fault.items()
    }
    false_alarms = {form: f"{count[True]} of {count.total()}" for form, count in alarms.items()}
    return {"faults": faults, "missed": missed, "false alarms": false_alarms}


def measure_staged(images: Path, rounds: int, seed: int) -> dict[str, object]:
    """Once as a named camera, and once as numbered files that tell neither camera nor time."""
    with tempfile.TemporaryDirectory() as folder, scratch_dataset([]) as dataset:
        cameras = list(staged_cameras(sorted(images.glob("*.jpg")), Path(folder), rounds, seed))
        frames = [frame for camera in cameras for frame in camera]

        named = [fo.Sample(filepath=str(f.path), camera=f.path.parent.name) for f in frames]
        dataset.add_samples(named, progress=False)
        seconds = seconds_for(agv.check_cameras, dataset)
        figures = {"named": figures_of(frames, dataset.values("camera_fault"))}

        dataset.clear()
        renamed = [f.path.rename(f.path.with_name(f"{n}.jpg")) for n, f in enumerate(frames)]
        dataset.add_samples([fo.Sample(filepath=str(path)) for path in renamed], progress=False)
        agv.check_cameras(dataset)
        figures["unnamed"] = figures_of(frames, dataset.values("camera_fault"))
    return {**figures, "frames": len(frames), "seconds": seconds}


def flagged_clips(repository: Path) -> dict[str, object]:
    """Lists the faults in a repository of clips: as videos, and as a frame of each second."""
    flagged: dict[str, object] = {}
    for kind, options in (("videos", {"videos": "whole"}), ("frames", {"fps": 1})):
        with scratch_dataset([]) as dataset:
            agv.ingest(repository, dataset, pattern="{camera}/%Y-%m-%d/%H%M%S.mp4", **options)
            agv.check_cameras(dataset)

            clips: dict[str, Counter[str]] = defaultdict(Counter)
            source = "filepath" if kind == "videos" else "video_filepath"
            for path, fault in zip(*dataset.values([source, "camera_fault"]), strict=True):
                clips[str(Path(path).relative_to(repository))][fault or "sound"] += 1
            faulty = {clip: counts for clip, counts in clips.items() if set(counts) != {"sound"}}
            flagged[kind] = {"clips": len(clips), "flagged": faulty}
    return flagged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--camera", type=Path, help="a folder with one fixed camera's JPEG files")
    parser.add_argument("--clips", type=Path, help="a folder of camera/date/time.mp4")
    parser.add_argument("--sound", type=Path, nargs="*", default=[], help="folders with no faults")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    if arguments.camera:
        show(measure_staged(arguments.camera.resolve(), arguments.rounds, arguments.seed))
    if arguments.clips:
        show(flagged_clips(arguments.clips.resolve()))
    for folder in arguments.sound:
        with scratch_dataset(sorted(folder.resolve().rglob("*.jpg"))) as dataset:
            show({folder.name: agv.check_cameras(dataset).faults, "images": len(dataset)})


if __name__ == "__main__":
    main()
