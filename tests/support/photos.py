"""Photos that installed packages ship. None of them was trained on."""

from functools import cache

import numpy as np
import skimage.data
from PIL import Image
from sklearn.datasets import load_sample_image

from agenticvision.vision.synthesis.faults import Degradation, degrade


@cache
def photo(name):
    if name == "china":
        return np.array(load_sample_image("china.jpg"))
    if name == "motorcycle":
        return skimage.data.stereo_motorcycle()[0]
    return getattr(skimage.data, name)()


def spoilt(name, **levels):
    return degrade(photo(name), [Degradation(kind, level, 1) for kind, level in levels.items()])


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, **{"quality": 95} | options if path.suffix.lower() == ".jpg" else options)
    return path


def psnr(pixels, reference):
    pixels = np.array(Image.fromarray(pixels).resize(reference.shape[1::-1], Image.BICUBIC))
    return 10 * np.log10(255**2 / max(np.mean((pixels - reference.astype(float)) ** 2), 1e-6))


# How a camera stores an upright scene under each EXIF orientation.
_STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def as_stored(pixels, orientation):
    image = Image.fromarray(pixels)
    return image.transpose(_STORED_AS[orientation]) if orientation > 1 else image


def save_turned(path, pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return save(path, as_stored(pixels, orientation), exif=exif)
