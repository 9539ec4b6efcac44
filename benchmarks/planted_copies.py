"""Plants copies among photos and frames, the way that copies come about in datasets."""

import shutil
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from agenticvision.core.files import file_hash
from agenticvision.vision.images import find_images, load_image

Change = Callable[[Image.Image, np.random.Generator], Image.Image]

SHARE_COPIED = 0.5
FRAMES_PER_CLIP = 4
FRAMES_PER_VIDEO = 30


class Planted(NamedTuple):
    """One file of a test set.

    Attributes:
        picture: The same for all copies of a picture.
        kind: How it was made of its original; empty for an original.
    """

    path: Path
    source: str
    picture: str
    kind: str


def flip(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return ImageOps.mirror(image) if rng.random() < 0.8 else ImageOps.flip(image)


def crop(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Keeps 60% to 97% of each side."""
    shares = np.clip(rng.uniform(0.6, 0.97) + rng.uniform(-0.07, 0.07, 2), 0.6, 0.97)
    size = shares * image.size
    corner = rng.random(2) * (image.size - size)
    left, top, right, bottom = np.concatenate([corner, corner + size]).astype(int).tolist()
    return image.crop((left, top, right, bottom))


def shift_hue(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    hue, saturation, value = image.convert("HSV").split()
    shift = int(rng.choice([-1, 1]) * rng.uniform(10, 90))
    hue = hue.point(lambda level: (level + shift) % 256)
    shifted = Image.merge("HSV", (hue, saturation, value)).convert("RGB")
    return ImageEnhance.Color(shifted).enhance(rng.uniform(0.7, 1.4))


def make_grey(image: Image.Image, _: np.random.Generator) -> Image.Image:
    return image.convert("L").convert("RGB")


def relight(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    strength = rng.choice([-1, 1]) * rng.uniform(0.1, 0.4)
    levels = np.arange(256)
    curves = [
        levels * (1 + strength),
        levels + 100 * strength,
        255 * (levels / 255) ** (1 + strength),
        128 + (levels - 128) * (1 + strength),
    ]
    curve = curves[rng.integers(len(curves))]
    return image.point(curve.clip(0, 255).round().astype(int).tolist() * 3)


def letterbox(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    side = int(rng.choice([416, 640, 800]))
    size = (side, side * 9 // 16) if image.width == image.height else (side, side)
    level = int(rng.choice([0, 0, 114, 255]))
    return ImageOps.pad(image, size, color=(level, level, level))


def resize(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    factor = rng.choice([0.4, 0.5, 0.6, 0.75, 1.5])
    method = Image.Resampling(int(rng.integers(1, 4)))
    return image.resize((int(image.width * factor), int(image.height * factor)), method)


def stretch(image: Image.Image, _: np.random.Generator) -> Image.Image:
    size = (640, 360) if image.width == image.height else (512, 512)
    return image.resize(size, Image.Resampling.BILINEAR)


CHANGES: dict[str, Change] = {
    "cropped": crop,
    "flipped": flip,
    "hue": shift_hue,
    "grey": make_grey,
    "brightness": relight,
    "resized": resize,
    "stretched": stretch,
    "letterboxed": letterbox,
}
KINDS = (*CHANGES, "recompressed", "combined", "combined", "combined")


def save_copy(original: Path, path: Path, kind: str, rng: np.random.Generator) -> None:
    """A combined copy has three of the changes."""
    names = rng.choice(list(CHANGES), 3, replace=False) if kind == "combined" else [kind]
    image = Image.fromarray(load_image(original).pixels)
    for name, change in CHANGES.items():
        if name in names:
            image = change(image, rng)

    lowest, highest = (25, 70) if kind == "recompressed" else (70, 96)
    image.save(path, quality=int(rng.integers(lowest, highest)))


def frames_of(video: Path, count: int, seconds_apart: float) -> Iterator[Image.Image]:
    with av.open(video) as container:
        stride = round(seconds_apart * (container.streams.video[0].average_rate or 25))
        for frame in islice(container.decode(video=0), 0, count * stride, stride):
            yield frame.to_image()


def save_originals(source: Path, folder: Path) -> list[Path]:
    """Takes a folder's images, a few frames of each clip in a folder, or a video's frames."""
    folder.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        frames = list(frames_of(source, FRAMES_PER_VIDEO, 0.5))
    else:
        clips = sorted(source.rglob("*.mp4"))
        frames = [frame for clip in clips for frame in frames_of(clip, FRAMES_PER_CLIP, 1)]

    for number, frame in enumerate(frames):
        frame.save(folder / f"{source.stem}-{number:03}.jpg", quality=92)
    if frames:
        return sorted(folder.glob(f"{source.stem}-*"))
    return [Path(shutil.copy(path, folder)) for path in find_images(source)]


def plant(sources: dict[str, list[Path]], folder: Path, seed: int) -> list[Planted]:
    """Copies half of the pictures once each. Equal files count as one picture."""
    rng = np.random.default_rng(seed)
    files = []
    for name, paths in sources.items():
        originals = [path for source in paths for path in save_originals(source, folder / name)]
        files += [Planted(path, name, file_hash(path), "") for path in originals]

        chosen = rng.permutation(len(originals))[: int(SHARE_COPIED * len(originals))]
        for number, row in enumerate(chosen):
            kind = KINDS[number % len(KINDS)]
            path = folder / name / f"{rng.bytes(6).hex()}.jpg"
            save_copy(originals[row], path, kind, rng)
            files.append(Planted(path, name, file_hash(originals[row]), kind))
    return files
