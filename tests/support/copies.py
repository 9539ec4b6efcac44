"""Ways to copy a picture, and frames that are easily taken for copies."""

import cv2
import numpy as np

from agenticvision.vision.pixels import grey_to_rgb, rescale, resize, to_grey


def shift_hue(pixels):
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    colours[..., 0] = (colours[..., 0] + 25) % 180
    return cv2.cvtColor(colours, cv2.COLOR_HSV2RGB)


def speckle(pixels):
    draws = np.random.default_rng(0).random((*pixels.shape[:2], 1))
    return np.where(draws < 0.005, 0, np.where(draws > 0.995, 255, pixels)).astype(np.uint8)


CHANGES = {
    "cropped": lambda pixels: pixels[30:-50, 70:-40],
    "flipped": lambda pixels: pixels[:, ::-1],
    "upturned": lambda pixels: pixels[::-1],
    "hue": shift_hue,
    "grey": lambda pixels: grey_to_rgb(to_grey(pixels)),
    "brightened": lambda pixels: cv2.convertScaleAbs(np.ascontiguousarray(pixels), alpha=1.25),
    "shrunk": lambda pixels: rescale(pixels, 0.55),
    "stretched": lambda pixels: resize(pixels, 416, 416),
    "letterboxed": lambda pixels: np.pad(pixels, ((90, 91), (0, 0), (0, 0)), constant_values=114),
    "speckled": speckle,
}
TELLING_CHANGES = ("cropped", "grey", "shrunk", "stretched", "letterboxed", "speckled")
"""After these, the pixels alone tell which is the original."""


def sea(seed=0):
    """A 1080p frame of rippled water, under sensor noise that differs from frame to frame."""
    ripples = cv2.resize(np.random.default_rng(0).normal(0, 6, (135, 120)), (1920, 1080))
    grain = np.random.default_rng(seed).standard_normal((1080, 1920, 3), np.float32) * 3
    return (ripples[..., None] + grain + (40, 95, 120)).astype(np.uint8)


def with_swimmer(frame, x=700, y=400, colour=(150, 120, 100)):
    return cv2.circle(frame.copy(), (x, y), 6, colour, -1)
