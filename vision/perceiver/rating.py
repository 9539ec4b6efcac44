"""Rates an image's degradations with the bundled network."""

from functools import cache
from typing import Any

import numpy as np

from agenticvision.core.weights import bundled, identify
from agenticvision.vision.exposure import is_blank
from agenticvision.vision.kinds import LEARNED_KINDS, MAX_LEVEL, Levels
from agenticvision.vision.perceiver.calibration import Calibration
from agenticvision.vision.perceiver.inputs import PerceiverInputs, extract_inputs
from agenticvision.vision.pixels import Pixels, long_side, rescale
from agenticvision.vision.sessions import open_session

WEIGHTS = bundled("perceiver.onnx")
MIN_SIDE = 16
"""An image narrower than this shows too little to be rated for anything but its size."""


def perceiver_identity() -> str:
    """Returns a name that changes when the perceiver's weights do."""
    return identify(str(WEIGHTS))


def rate(pixels: Pixels, enlarged: int = 1, calibration: Calibration | None = None) -> Levels:
    """Returns the levels of all eight degradations.

    An image that was `enlarged` is looked at in its own size: missing pixels are not blur.
    """
    calibration = calibration or Calibration()
    own_size = rescale(pixels, 1 / enlarged) if enlarged > 1 else pixels
    return calibration.apply(perceive(own_size), long_side(pixels))


def perceive(pixels: Pixels, inputs: PerceiverInputs | None = None) -> Levels:
    """Returns the levels of `LEARNED_KINDS`. Pass the image's `inputs` if they are at hand.

    A blank frame has no degradations: there is nothing in it to restore.
    """
    inputs = inputs or extract_inputs(pixels)
    if min(pixels.shape[:2]) < MIN_SIDE or is_blank(inputs.thumbnail):
        return dict.fromkeys(LEARNED_KINDS, 0.0)

    (batch_of_levels,) = _session().run(None, as_batch(inputs))
    levels = np.clip(batch_of_levels[0], 0, MAX_LEVEL)
    return dict(zip(LEARNED_KINDS, levels.tolist(), strict=True))


def as_batch(inputs: PerceiverInputs) -> dict[str, Any]:
    """Returns a batch of one image, by the names of the network's inputs."""
    parts = inputs._asdict() | {"log_zoom": np.float32(inputs.log_zoom)}
    return {name: np.asarray(part)[None] for name, part in parts.items()}


@cache
def _session() -> Any:
    return open_session(WEIGHTS)
