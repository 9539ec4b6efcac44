"""Restorers that need no training. They take over where a network meets something unfamiliar."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import (
    Pixels,
    grey_to_rgb,
    rescale,
    resize,
    shrink_to,
    size_of,
    to_floats,
    to_grey,
    to_pixels,
)

_SAMPLED_SIDE = 1024  # Statistics are taken from a corner of this size, which is quicker.

_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_SECOND_DIFFERENCE_GAIN = 6  # By how much it multiplies white noise, when applied both ways.
_MEDIAN_PER_SIGMA = 0.6745  # Of a Gaussian's absolute values.

_MIN_DENOISING_STRENGTH = 3
_MIN_AIRLIGHT = 0.5
_MAX_VEIL = 0.7
_MID_GREY = 0.42
_ABOVE_MID_GREY = 0.58
_MAX_GAIN = 8
_BLACK_SHARE = 0.01  # The darkest pixels of an image, which count as its black.


def noise_sigma(pixels: Pixels) -> float:
    """Estimates the noise's standard deviation in grey levels, from the finest detail."""
    corner = pixels[:_SAMPLED_SIDE, :_SAMPLED_SIDE]
    finest = cv2.sepFilter2D(corner, cv2.CV_32F, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)
    return float(np.median(np.abs(finest))) / (_SECOND_DIFFERENCE_GAIN * _MEDIAN_PER_SIGMA)


def non_local_means(pixels: Pixels) -> Pixels:
    """Averages similar patches, as strongly as the measured noise asks for."""
    strength = max(0.55 * noise_sigma(pixels), _MIN_DENOISING_STRENGTH)
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    denoised = cv2.fastNlMeansDenoisingColored(
        bgr, h=strength, hColor=strength, templateWindowSize=5, searchWindowSize=13
    )
    return np.asarray(cv2.cvtColor(denoised, cv2.COLOR_BGR2RGB), np.uint8)


def smooth_blocks(pixels: Pixels) -> Pixels:
    """Evens out block borders and ringing with an edge-preserving blur."""
    return np.asarray(cv2.bilateralFilter(pixels, d=7, sigmaColor=40, sigmaSpace=2), np.uint8)


def unsharp_mask(pixels: Pixels) -> Pixels:
    """Sharpens by adding the difference from a blurred copy."""
    blurred = cv2.GaussianBlur(pixels, (0, 0), 2.5)
    return np.asarray(cv2.addWeighted(pixels, 1.8, blurred, -0.8, 0), np.uint8)


def sharpen_along_shake(pixels: Pixels) -> Pixels:
    """Applies an unsharp mask in one direction: the one in which the picture changes least."""
    direction = _smoothest_direction(to_grey(pixels))
    trail = _line_kernel(direction, length=9)
    blurred = cv2.filter2D(pixels, -1, trail / trail.sum(dtype=np.float32))
    return np.asarray(cv2.addWeighted(pixels, 1.6, blurred, -0.6, 0), np.uint8)


def remove_streaks(pixels: Pixels) -> Pixels:
    """Subtracts what is bright, thin, and long in the direction that most such things share."""
    whiteness = pixels.min(axis=2)
    top_hat = cv2.morphologyEx(whiteness, cv2.MORPH_TOPHAT, np.ones((1, 7), np.uint8))
    ridges = np.asarray(top_hat, np.uint8)

    direction = _smoothest_direction(ridges[:_SAMPLED_SIDE, :_SAMPLED_SIDE])
    widened = cv2.dilate(ridges, np.ones((1, 2), np.uint8))
    long_ridges = cv2.morphologyEx(widened, cv2.MORPH_OPEN, _line_kernel(direction, length=11))

    streaks = cv2.min(long_ridges, ridges)
    return np.asarray(cv2.subtract(pixels, cv2.merge([streaks] * 3)), np.uint8)


def back_project(pixels: Pixels, scale: int) -> Pixels:
    """Enlarges, then corrects the result until shrinking it gives the input back."""
    enlarged = rescale(pixels, scale)
    for _ in range(2):
        residual = pixels.astype(np.int16) - resize(enlarged, *size_of(pixels))
        correction = cv2.resize(residual, size_of(enlarged), interpolation=cv2.INTER_CUBIC)
        enlarged = np.asarray(cv2.add(enlarged, correction, dtype=cv2.CV_8U), np.uint8)
    return enlarged


def lift_veil(pixels: Pixels) -> Pixels:
    """Removes an even veil of haze: in a clear scene the darkest places are nearly black."""
    thumbnail = to_floats(shrink_to(pixels, 256))
    airlight = max(float(np.quantile(thumbnail, 0.995)), _MIN_AIRLIGHT)
    darkest = float(np.quantile(thumbnail.min(axis=2), 0.005))
    veil = min(0.9 * darkest / airlight, _MAX_VEIL)

    ramp = np.linspace(0, 1, 256)
    return _through_curve(pixels, (ramp - veil * airlight) / (1 - veil))


def lift_exposure(pixels: Pixels) -> Pixels:
    """Raises the mean towards mid grey, on a curve that lifts no blacks and burns out nothing."""
    grey = to_floats(to_grey(shrink_to(pixels, 256)))
    black = min(float(np.quantile(grey, _BLACK_SHARE)), _MID_GREY)
    mean = max((float(grey.mean()) - black) / (1 - black), 0.01)
    gain_to_mid_grey = _MID_GREY * (1 - mean) / (mean * _ABOVE_MID_GREY)
    gain = float(np.clip(gain_to_mid_grey, 1, _MAX_GAIN))

    ramp = np.linspace(0, 1, 256)
    above_black = np.maximum(ramp - black, 0) / (1 - black)
    lifted = gain * above_black / (1 + (gain - 1) * above_black)
    return _through_brightness_curve(pixels, np.minimum(ramp, black) + (1 - black) * lifted)


def _smoothest_direction(grey: NDArray[np.uint8]) -> float:
    """Returns the direction of least change by the structure tensor, in radians from the x axis."""
    dx = cv2.Scharr(grey, cv2.CV_32F, 1, 0)
    dy = cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    twice_steepest = np.arctan2(2 * np.mean(dx * dy), np.mean(dx * dx - dy * dy))
    return float(twice_steepest + np.pi) / 2


def _line_kernel(direction: float, length: int) -> NDArray[np.uint8]:
    centre = length // 2
    offsets = np.arange(length) - centre
    rows = centre + np.rint(offsets * np.sin(direction)).astype(int)
    columns = centre + np.rint(offsets * np.cos(direction)).astype(int)

    kernel = np.zeros((length, length), np.uint8)
    kernel[rows, columns] = 1
    return kernel


def _through_curve(pixels: Pixels, curve: NDArray[np.float64]) -> Pixels:
    return np.asarray(cv2.LUT(pixels, to_pixels(curve)), np.uint8)


def _through_brightness_curve(pixels: Pixels, curve: NDArray[np.float64]) -> Pixels:
    """Maps the brightness. Colour grows by the root of its gain, so that tints deepen less."""
    levels = np.arange(256)
    colour_gains = np.sqrt((255 * curve + 1) / (levels + 1))
    offsets = 255 * curve - colour_gains * levels

    grey = grey_to_rgb(to_grey(pixels))
    scaled = cv2.multiply(pixels, cv2.LUT(grey, colour_gains.astype(np.float32)), dtype=cv2.CV_16S)
    shift = cv2.LUT(grey, offsets.round().astype(np.int16))
    return np.asarray(cv2.add(scaled, shift, dtype=cv2.CV_8U), np.uint8)
