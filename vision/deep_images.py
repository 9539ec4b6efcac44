"""Brings images of more than 8 bits down to 8.

A 16-bit file rarely tells which values its camera uses. Machine-vision cameras fill 10 to 14 bits,
and thermal cameras a narrow band. One dark frame does not show that either, so the other frames in
its folder are asked too.
"""

import io
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import BITSPERSAMPLE, TiffImageFile

from agenticvision.core.access import may_read
from agenticvision.vision.pixels import Floats, Pixels, grey_to_rgb, to_pixels

_WHITE_LEVELS = (255, 1023, 4095, 16383, 65535)  # Of 8, 10, 12, 14 and 16 bits.
_NEIGHBOURS_ASKED = 24

_NARROW = 1 / 8  # Of white. A thermal band is narrower than this, and starts above it.
_BAND_QUANTILES = (0.001, 0.999)  # A dead pixel does not widen the band.
_COARSE_GRID = (32, 32)
_LEAST_STRUCTURE = 0.4  # The share of a frame's deviation that is left on the coarse grid.


class _Usage(NamedTuple):
    """The values that a frame uses.

    Attributes:
        white: The top of the bits in use.
        band: Its darkest and brightest value if it is a thermal picture, or else None.
    """

    white: float
    band: tuple[float, float] | None


def is_deep(image: Image.Image) -> bool:
    """Whether an image that is not yet loaded has more than 8 bits to a channel."""
    if image.mode.startswith(("I", "F")):
        return True
    if image.mode != "RGB":
        return False
    if isinstance(image, TiffImageFile):
        return image.tag_v2.get(BITSPERSAMPLE, (8,))[0] == 16
    return image.format == "PNG" and ";16" in str(image.tile[0].args)  # type: ignore[attr-defined]


def to_8_bits(image: Image.Image, data: bytes, path: Path | None) -> Pixels:
    """Returns a deep image upright. All the frames of a camera's folder get one scale."""
    kind = (image.mode, image.size)
    values = _values_of(image, data)
    own = _usage_of(values, image.mode)

    usages = [own]
    if path is not None:
        folder = path.parent
        usages += _usages_in(folder, folder.stat().st_mtime_ns, path.suffix, kind)

    bands = [usage.band for usage in usages if usage.band]
    if own.band and 2 * len(bands) > len(usages):
        black = min(darkest for darkest, _ in bands)
        white = max(brightest for _, brightest in bands)
    else:
        black = 0.0
        white = max(usage.white for usage in usages)

    pixels = to_pixels((values - black) / (white - black))
    return grey_to_rgb(pixels) if pixels.ndim == 2 else pixels


def _values_of(image: Image.Image, data: bytes) -> Floats:
    if image.mode == "RGB":  # Pillow would keep only the high byte.
        image.load()  # It is stricter about damage than OpenCV.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
        return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), flags), np.float32)

    ImageOps.exif_transpose(image, in_place=True)
    return np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)


def _usage_of(values: Floats, mode: str) -> _Usage:
    brightest = float(values.max())
    white_levels = (1, *_WHITE_LEVELS) if mode == "F" else _WHITE_LEVELS
    white = next((level for level in white_levels if brightest <= level), brightest)
    return _Usage(white, _thermal_band(values, white))


def _thermal_band(values: Floats, white: float) -> tuple[float, float] | None:
    if values.ndim != 2:
        return None

    darkest, brightest = np.quantile(values, _BAND_QUANTILES).tolist()
    usual_low, usual_high = np.quantile(values, (0.02, 0.98))  # An engine or a fire is far hotter.
    if not 0 < usual_high - usual_low < _NARROW * white < darkest:
        return None

    # A covered lens gives a narrow band too, but of noise alone, and must stay blank.
    in_band = values.clip(darkest, brightest)
    coarse = cv2.resize(in_band, _COARSE_GRID, interpolation=cv2.INTER_AREA)
    return (darkest, brightest) if coarse.std() > _LEAST_STRUCTURE * in_band.std() else None


@lru_cache(maxsize=64)
def _usages_in(
    folder: Path, changed_at: int, suffix: str, kind: tuple[str, tuple[int, int]]
) -> list[_Usage]:
    """Looks at some files of this mode and size. `changed_at` renews the answer."""
    paths = sorted(path for path in folder.iterdir() if path.suffix == suffix)
    places = np.unique(np.linspace(0, len(paths) - 1, _NEIGHBOURS_ASKED).round().astype(int))

    usages = []
    for path in filter(may_read, (paths[place] for place in places)):
        try:
            data = path.read_bytes()
            with Image.open(io.BytesIO(data)) as image:
                if (image.mode, image.size) == kind and is_deep(image):
                    usages.append(_usage_of(_values_of(image, data), image.mode))
        except Exception:  # A damaged neighbour is reported when its own turn comes.
            continue
    return usages
