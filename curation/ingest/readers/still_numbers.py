"""Tells which frame of a file of tracks each of a folder's stills is."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from agenticvision.curation.ingest.readers.frame_labels import FrameLabels


def number_stills(images: Sequence[Path], labels: FrameLabels) -> dict[int, Path]:
    """Returns the stills by their frames.

    CVAT and MOT count the stills that they were given, whatever those are called. But labels that
    were drawn on a video have its numbers, which the stills that are cut from it keep.

    Raises:
        ValueError: If the names do not tell, or if either way of counting may be meant.
    """
    folder = images[0].parent.name
    by_name = _by_name(images, labels)
    in_order = sorted(by_name.values(), key=_numbers_in)
    frames = labels.covered
    by_position = dict(zip(frames, in_order, strict=False))

    counts_from_one = frames.start == 0 and sorted(by_name) == list(range(1, len(frames) + 1))
    if counts_from_one:
        return by_position

    steps = [later - earlier for earlier, later in pairwise(sorted(by_name))]
    is_every_nth = bool(steps) and median(steps) > frames.step
    named = sum(map(labels.labels, by_name))
    if len(in_order) == len(frames):
        lacks_only_a_few = not is_every_nth and 2 * named > len(frames)
        return by_name if named == len(frames) or lacks_only_a_few else by_position

    if is_every_nth and len(frames) < len(in_order) and not by_name.keys() >= labels.shapes.keys():
        # A file that states no length ends with its last box, which is seldom in the first half.
        if not labels.states_length and 2 * len(frames) > len(in_order):
            return by_position
        raise ValueError(
            f"its {len(frames):,} frames may be the first of the {len(in_order):,} stills in "
            f"{folder}, or the numbers in their names; number the stills as the frames are"
        )

    if not named:
        raise ValueError(f"the names in {folder} do not tell which frame each image is")
    return by_name


def _by_name(images: Sequence[Path], labels: FrameLabels) -> dict[int, Path]:
    """Numbers stills by the last digits of their names, which must all differ."""
    numbered = [(numbers[-1], image) for image in images if (numbers := _numbers_in(image))]
    stills = dict(numbered)
    if len(stills) < len(numbered):
        return {}

    # Stills that were cut out by another tool count from 0 or 1, as that tool does.
    if 0 in stills and labels.first_number == 1:
        return {number + 1: image for number, image in stills.items()}
    return stills


def _numbers_in(image: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", image.stem)]
