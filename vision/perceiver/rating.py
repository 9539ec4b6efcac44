"""Rates an image's degradations with the bundled network."""

from functools import cache
from typing import Any

import numpy as np

from agenticvision.core.weights import bundled, identify
from agenticvision.vision.exposure import is_blank
from agenticvision.vision.kinds import LEARNED_KINDS, Levels
from agenticvision.vision.perceiver.calibration import Calibration
from agenticvision.vision.perceiver.inputs import PerceiverInputs, extract_inputs
from agenticvision.vision.pixels import Pixels, long_side, rescale
from agenticvision.vision.sessions import open_session

WEIGHTS = bundled("perceiver.onnx")
MIN_SIDE = 16
"""An image narrower than this shows too little to be rated for anything but its size."""


def perceiver_identity() -> str:
    return identify(str(WEIGHTS))


def rate(pixels: Pixels, enlarged: int = 1, calibration: Calibration | None = None) -> Levels:
    """An image that was `enlarged` is looked at in its own size: missing pixels are not blur."""
    seen = rescale(pixels, 1 / enlarged) if enlarged > 1 else pixels
    return (calibration or Calibration()).apply(perceive(seen), long_side(pixels))


def perceive(pixels: Pixels, seen: PerceiverInputs | None = None) -> Levels:
    """The levels of `LEARNED_KINDS`. A blank frame has none: there is nothing in it to restore."""
    seen = seen or extract_inputs(pixels)
    if min(pixels.shape[:2]) < MIN_SIDE or is_blank(seen.thumbnail):
        return dict.fromkeys(LEARNED_KINDS, 0.0)
    levels = _session().run(None, as_inputs(seen))[0][0]
    return dict(zip(LEARNED_KINDS, np.clip(levels, 0, 4).tolist(), strict=True))


def as_inputs(seen: PerceiverInputs) -> dict[str, Any]:
    parts = seen._asdict() | {"log_zoom": np.float32(seen.log_zoom)}
    return {name: np.asarray(part)[None] for name, part in parts.items()}


@cache
def _session() -> Any:
    return open_session(WEIGHTS)
