"""A drawn road with coloured blocks on it, and a detector that finds them by their colour."""

import cv2
import numpy as np

from agenticvision.vision.detection.found import FoundObject

WIDTH, HEIGHT = 192, 128
SIDE = 24
CHANNELS = {"car": 0, "boat": 2}

_SHADES = np.random.default_rng(0).integers(60, 160, (16, 24), np.uint8)
ROAD = cv2.resize(_SHADES, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def car_at(seconds):
    """Its left and top. It drives to the right."""
    return 10 + round(40 * seconds), 20


def boat_at(seconds):
    return 150 - round(20 * seconds), 80


def box_of(place):
    return np.divide((*place, SIDE, SIDE), (WIDTH, HEIGHT) * 2).tolist()


def picture(**places):
    """The lower half of a block is darker, so that it has a pattern."""
    pixels = np.dstack([ROAD] * 3)
    for label, (left, top) in places.items():
        block = pixels[top : top + SIDE, left : left + SIDE]
        block[:] = 0
        block[..., CHANNELS[label]] = 250
        block[SIDE // 2 :, :, CHANNELS[label]] = 180
    return pixels


def scene_at(seconds):
    return picture(car=car_at(seconds), boat=boat_at(seconds))


class ColourDetector:
    classes = list(CHANNELS)
    usual_confidence = 0.6
    takes_prompts = False
    gives_outlines = False
    is_light = True

    def __init__(self):
        self.calls = 0

    def detect(self, pixels, confidence, prompts=()):
        self.calls += 1
        found = []
        for label, channel in CHANNELS.items():
            mask = pixels[..., channel].astype(int) - pixels[..., 1] > 100
            if mask.any():
                box = np.divide(cv2.boundingRect(mask.astype(np.uint8)), pixels.shape[1::-1] * 2)
                found.append(FoundObject(label, 0.9 if label == "car" else 0.7, tuple(box)))
        return found
