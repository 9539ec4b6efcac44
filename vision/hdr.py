"""Turns HDR video into sRGB, by the formulas of ITU-R BT.2100.

FFmpeg's own conversion first spends seconds on a table for each video, and shows white as grey.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats, Pixels, to_pixels

PQ = 16
HLG = 18
"""The numbers of the two transfer functions in a video's header."""

_REFERENCE_WHITE = 203  # In nits, as are the next two. A sheet of paper is this bright.
_HLG_PEAK = 1000
_PQ_PEAK = 10_000
_HLG_GAMMA = 1.2
_KNEE = 0.5  # Of white. Brighter light is squeezed in below white, and darker light is kept.

_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_SRGB_PRIMARIES = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def to_srgb(signal: NDArray[np.uint16], transfer: int) -> Pixels:
    """Converts a frame's RGB signal, in BT.2020's primaries and the full range of 16 bits."""
    nits = _pq_nits(signal) if transfer == PQ else _hlg_nits(signal)
    light = np.maximum(cv2.transform(nits / _REFERENCE_WHITE, _TO_SRGB_PRIMARIES), 0)

    # All three channels get one factor, so that a bright colour keeps its hue.
    excess = np.maximum(light.max(axis=2, keepdims=True) - _KNEE, 0)
    room = 1 - _KNEE
    light *= (_KNEE + room * excess / (excess + room)) / (_KNEE + excess)

    return to_pixels(np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))


def _hlg_nits(signal: NDArray[np.uint16]) -> Floats:
    def scene_light(value: Floats) -> Floats:
        bright = (np.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(value <= 0.5, value**2 / 3, bright)

    scene = _by_table(scene_light, signal)
    gain = _HLG_PEAK * (scene @ _LUMINANCE) ** (_HLG_GAMMA - 1)
    return np.asarray(scene * gain[..., None], np.float32)


def _pq_nits(signal: NDArray[np.uint16]) -> Floats:
    def nits(value: Floats) -> Floats:
        root = value ** (1 / 78.84375)
        share = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        return np.asarray(_PQ_PEAK * share ** (1 / 0.1593017578125), np.float32)

    return _by_table(nits, signal)


def _by_table(curve: Callable[[Floats], Floats], signal: NDArray[np.uint16]) -> Floats:
    table = curve(np.linspace(0, 1, 2**16, dtype=np.float32))
    return np.asarray(table[signal], np.float32)
