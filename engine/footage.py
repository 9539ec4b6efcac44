"""Which kinds of video a step takes, and what it says of those that it does not."""

from collections.abc import Callable, Mapping
from enum import Flag, auto
from typing import Any

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.storage.views import GET_FRAMES, is_generated, shows_frames

StillsRule = Callable[[Mapping[str, Any]], str | None]
"""Given a call's arguments, it says in a sentence why that call needs images, if it does."""


class Footage(Flag):
    """A step states the kinds that it takes, joined by `|`. Most take none."""

    NONE = 0
    VIDEOS = auto()
    """A dataset of videos, or a view of some of them."""
    CLIPS = auto()
    """A view of clips, such as the hits of a search or the stretches that are dark."""
    FRAMES = auto()
    """A view from `to_frames`. Frames that are samples of their own are plain images."""
    ANY = VIDEOS | CLIPS | FRAMES

    @classmethod
    def of(cls, samples: SampleCollection) -> "Footage":
        """Returns the kind that these samples are, which is `NONE` for images."""
        if shows_frames(samples):
            return cls.FRAMES
        if samples.media_type != "video":
            return cls.NONE
        return cls.CLIPS if is_generated(samples) else cls.VIDEOS


_IN_WORDS = {
    Footage.VIDEOS: "whole videos",
    Footage.CLIPS: "clips",
    Footage.FRAMES: "frames inside videos",
}


def refusal(name: str, taken: Footage, given: Footage, instead: str | None) -> InvalidInputError:
    """Words the error of the step `name` for footage that it does not take.

    Args:
        name: The step.
        taken: What it does take, besides images.
        given: What it was given.
        instead: The step that does the same work on video, if there is one.
    """
    works_on = " and ".join(["images", *(_IN_WORDS[kind] for kind in taken)])
    sentences = [f"{name} works on {works_on}, and these are {_IN_WORDS[given]}."]
    if Footage.VIDEOS in taken:
        sentences.append("Give it their videos, if you mean all of each.")
    if instead:
        sentences.append(f"For video, the step is {instead}.")
    return InvalidInputError(" ".join([*sentences, GET_FRAMES]))
