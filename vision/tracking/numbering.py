"""The numbers by which FiftyOne's App knows the frames of a video.

The App counts no frames. It divides the player's time by the frame rate in the video's metadata,
and so a number stands for a moment, also where the rate varies.
"""

import math

# A frame that comes this share of a frame late still has the number of its tick.
_SLACK = 0.25


def frame_number(timestamp: float, frame_rate: float) -> int:
    """Returns the first number under which the App shows the frame of this time. From 1."""
    return math.ceil(timestamp * frame_rate - _SLACK) + 1


def shown_until(number: int, frame_rate: float) -> float:
    """Returns a time such that the last frame at or before it is the one under this number."""
    return (number - 1 + _SLACK) / frame_rate
