"""Restorers that need no training. They take over where a network meets something unfamiliar."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import (
    Pixels,
    rescale,
    resize,
    shrink_to,
    to_floats,
    to_grey,
    to_pixels,
)


def noise_sigma(pixels: Pixels) -> float:
    """The noise's standard deviation in grey levels, from the median of the finest detail."""
    second_difference = np.array([1, -2, 1], np.float32)
    finest = cv2.sepFilter2D(pixels[:1024, :1024], cv2.CV_32F, second_difference, second_difference)
    return float(np.median(np.abs(finest))) / (6 * 0.6745)


def non_local_means(pixels: Pixels) -> Pixels:
    strength = max(0.55 * noise_sigma(pixels), 3)
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    denoised = cv2.fastNlMeansDenoisingColored(bgr, None, strength, strength, 5, 13)
    return np.asarray(cv2.cvtColor(denoised, cv2.COLOR_BGR2RGB), np.uint8)


def smooth_blocks(pixels: Pixels) -> Pixels:
    """An edge-preserving blur, which evens out block borders and ringing."""
    return np.asarray(cv2.bilateralFilter(pixels, 7, 40, 2), np.uint8)


def unsharp_mask(pixels: Pixels) -> Pixels:
    soft = cv2.GaussianBlur(pixels, (0, 0), 2.5)
    return np.asarray(cv2.addWeighted(pixels, 1.8, soft, -0.8, 0), np.uint8)


def sharpen_along_shake(pixels: Pixels) -> Pixels:
    """An unsharp mask in one direction: the one in which the picture changes least."""
    trail = _line(_smoothest_direction(to_grey(pixels)), 9)
    soft = cv2.filter2D(pixels, -1, trail / trail.sum(dtype=np.float32))
    return np.asarray(cv2.addWeighted(pixels, 1.6, soft, -0.6, 0), np.uint8)


def remove_streaks(pixels: Pixels) -> Pixels:
    """Subtracts what is bright, thin, and long in the direction that most such things share."""
    across = np.ones((1, 7), np.uint8)
    ridges = np.asarray(cv2.morphologyEx(pixels.min(axis=2), cv2.MORPH_TOPHAT, across), np.uint8)
    along = _line(_smoothest_direction(ridges[:1024, :1024]), 11)
    streaks = cv2.morphologyEx(cv2.dilate(ridges, across[:, :2]), cv2.MORPH_OPEN, along)
    return np.asarray(cv2.subtract(pixels, cv2.merge([cv2.min(streaks, ridges)] * 3)), np.uint8)


def back_project(pixels: Pixels, scale: int) -> Pixels:
    """Enlarges, then corrects the result until shrinking it gives the input back."""
    enlarged = rescale(pixels, scale)
    for _ in range(2):
        missing = pixels.astype(np.int16) - resize(enlarged, pixels.shape[1], pixels.shape[0])
        correction = cv2.resize(missing, enlarged.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        enlarged = np.asarray(cv2.add(enlarged, correction, dtype=cv2.CV_8U), np.uint8)
    return enlarged


def lift_veil(pixels: Pixels) -> Pixels:
    """Removes an even veil of haze: in a clear scene the darkest places are nearly black."""
    small = to_floats(shrink_to(pixels, 256))
    airlight = max(float(np.quantile(small, 0.995)), 0.5)
    veil = min(0.9 * float(np.quantile(small.min(axis=2), 0.005)) / airlight, 0.7)
    return _through_curve(pixels, (np.linspace(0, 1, 256) - veil * airlight) / (1 - veil))


def lift_exposure(pixels: Pixels) -> Pixels:
    """Raises the mean towards mid grey, on a curve that cannot burn out the highlights."""
    mean = max(float(to_grey(pixels).mean()) / 255, 0.01)
    gain = float(np.clip(0.42 * (1 - mean) / (mean * 0.58), 1, 8))
    ramp = np.linspace(0, 1, 256)
    return _through_curve(pixels, gain * ramp / (1 + (gain - 1) * ramp))


def _smoothest_direction(grey: NDArray[np.uint8]) -> float:
    """In radians from the x axis, by the structure tensor."""
    dx, dy = (cv2.Scharr(grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    return float(np.arctan2(2 * np.mean(dx * dy), np.mean(dx * dx - dy * dy)) + np.pi) / 2


def _line(direction: float, length: int) -> NDArray[np.uint8]:
    offsets = np.arange(length) - length // 2
    rows, columns = (np.rint(offsets * along(direction)).astype(int) for along in (np.sin, np.cos))
    kernel = np.zeros((length, length), np.uint8)
    kernel[rows + length // 2, columns + length // 2] = 1
    return kernel


def _through_curve(pixels: Pixels, curve: NDArray[np.float64]) -> Pixels:
    return np.asarray(cv2.LUT(pixels, to_pixels(curve)), np.uint8)
