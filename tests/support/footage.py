"""Made-up cameras: places of random shapes, seen in changing light or from a moving camera."""

import cv2
import fiftyone as fo
import numpy as np

from support.photos import save

WIDTH, HEIGHT = 160, 120


def place(seed, width=WIDTH):
    rng = np.random.default_rng(seed)
    pixels = np.full((HEIGHT, width, 3), 120, np.uint8)
    for _ in range(width // 2):
        corners = rng.integers(0, (width, HEIGHT)) + rng.integers(-25, 25, (3, 2))
        cv2.fillPoly(pixels, [corners], rng.integers(30, 230, 3).tolist(), cv2.LINE_AA)
    return pixels


def fixed_camera(seed, count, light=1.0):
    """Each frame has other vehicles, and the noise of its sensor."""
    background = place(seed)
    rng = np.random.default_rng([seed, round(100 * light)])

    frames = []
    for _ in range(count):
        pixels = background.copy()
        for x, y in rng.integers(0, (WIDTH - 20, HEIGHT - 14), (4, 2)):
            pixels[y : y + 14, x : x + 20] = rng.integers(0, 255, 3)
        noisy = pixels * light + rng.normal(0, 2, pixels.shape)
        frames.append(noisy.clip(0, 255).astype(np.uint8))
    return frames


def moving_camera(seed, count, step=8):
    panorama = place(seed, WIDTH + count * step)
    return [panorama[:, left : left + WIDTH] for left in range(0, count * step, step)]


def photos(count):
    return [place(1000 + number) for number in range(count)]


def add_frames(dataset, folder, names, frames, **fields):
    """Each of `fields` has a value for each frame. Returns a view of the new samples, in order."""
    samples = []
    for number, (name, pixels) in enumerate(zip(names, frames, strict=True)):
        values = {field: values[number] for field, values in fields.items()}
        samples.append(fo.Sample(filepath=str(save(folder / name, pixels)), **values))
    return dataset.select(dataset.add_samples(samples), ordered=True)


def numbered(pattern, count, step=1):
    return [pattern.format(number * step) for number in range(count)]


def shuffled_names(count, prefix="IMG"):
    return [f"{prefix}_{number:04}.jpg" for number in np.random.default_rng(0).permutation(count)]
