"""Faults for the made-up cameras of `support.footage`."""

from datetime import datetime, timedelta

import cv2
import numpy as np

from support.footage import HEIGHT, WIDTH, add_frames, fixed_camera, numbered, place

MIDNIGHT = datetime(2026, 3, 1)


def card(colour=(0, 0, 220), ink=(255, 255, 255), text="NO SIGNAL"):
    pixels = np.full((2 * HEIGHT, 2 * WIDTH, 3), colour, np.uint8)
    return cv2.putText(pixels, text, (60, 125), cv2.FONT_HERSHEY_SIMPLEX, 1, ink, 2, cv2.LINE_AA)


def with_clock(pixels, second):
    stamped = pixels.copy()
    stamped[:11, :70] = 0
    return cv2.putText(stamped, f"12:00:{second:02}", (2, 9), 0, 0.35, (255, 255, 255))


def half_covered(pixels):
    covered = pixels.copy()
    covered[:, : WIDTH // 2] = (40, 30, 25)
    return covered


def shifted(pixels):
    return np.roll(pixels, WIDTH // 8, axis=1)


def smeared(pixels):
    return np.vstack([pixels[:50], np.repeat(pixels[50:51], HEIGHT - 50, axis=0)])


def dazzled(pixels):
    rows, columns = np.indices((HEIGHT, WIDTH))
    sun = 500 * np.exp(-((rows - 40) ** 2 + (columns - 90) ** 2) / (2 * 40**2))
    return (pixels + sun[..., None]).clip(0, 255).astype(np.uint8)


def troubled_day():
    """Returns 24 frames of one camera, and the fault of each."""
    frames = fixed_camera(1, 24)
    faulty = {
        3: ("no_signal", cv2.resize(card(), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)),
        6: ("frozen", with_clock(frames[5], 30)),
        9: ("blocked", half_covered(frames[9])),
        12: ("moved", shifted(frames[12])),
        15: ("moved", place(99)),
        18: ("corrupt", smeared(frames[18])),
        21: ("glare", dazzled(frames[21])),
    }
    faults, frames = zip(*(faulty.get(n, (None, frames[n])) for n in range(24)), strict=True)
    return list(frames), list(faults)


def add_day(dataset, folder, frames, camera="pier"):
    """Adds a frame for each hour."""
    count = len(frames)
    times = [MIDNIGHT + timedelta(hours=hour) for hour in range(count)]
    names = numbered(f"{camera}_{{:02}}.png", count)
    return add_frames(dataset, folder, names, frames, camera=[camera] * count, captured_at=times)
