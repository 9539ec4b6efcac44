"""What recorders and websites draw on a frame. It stays sharp and bright, whatever the fault."""

import string
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from agenticvision.vision.pixels import Pixels, size_of

_FONT_NAMES = (
    "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSansMono-Bold", "DejaVuSerif-Bold",
    "cmss10", "cmtt10",
)  # fmt: skip
_ALPHABETS = (string.digits + ":-", string.ascii_uppercase, string.ascii_letters + "/|")
_WHITE = (255, 255, 255)
_BLACK = (0, 0, 0)
_INKS = (_WHITE,) * 5 + (_BLACK, (255, 255, 0), (0, 255, 0), (255, 60, 60), (210, 210, 210))
_MIN_TEXT_HEIGHT = 8


def with_captions(pixels: Pixels, rng: Generator) -> Pixels:
    """Burns in up to four lines of text, mostly near the top and the bottom."""
    width, height = size_of(pixels)
    image = Image.fromarray(pixels)
    draw = ImageDraw.Draw(image)
    draw.fontmode = str(rng.choice(["L", "L", "1"]))

    size = max(round(height * rng.uniform(0.025, 0.075)), _MIN_TEXT_HEIGHT)
    font = _font(str(rng.choice(_FONT_NAMES)), size)
    ink = _INKS[rng.integers(len(_INKS))]
    backing = _WHITE if ink == _BLACK else _BLACK
    style = rng.choice(["plain", "outline", "box", "banner"], p=[0.25, 0.45, 0.2, 0.1])
    outline = max(round(size * rng.uniform(0.04, 0.12)), 1) if style == "outline" else 0

    for _ in range(rng.integers(1, 5)):
        is_at_rim = style == "banner" or rng.random() < 0.8
        inset = rng.uniform(0, 0.13 if is_at_rim else 0.5) * height
        top = round(inset if rng.random() < 0.5 else height - size - inset)
        place = (round(rng.uniform(0, 0.7) ** 2 * 1.5 * width), top)
        text = _random_text(int(rng.integers(1, 7 if is_at_rim else 3)), rng)

        if style == "box":
            draw.rectangle(draw.textbbox(place, text, font, stroke_width=2), backing)
        if style == "banner":
            draw.rectangle((0, top - 2, width, top + 1.2 * size), backing)
        draw.text(place, text, ink, font, stroke_width=outline, stroke_fill=backing)
    return np.array(image)


def _random_text(words: int, rng: Generator) -> str:
    alphabets = rng.choice(_ALPHABETS, words)
    return " ".join("".join(rng.choice(list(each), rng.integers(2, 10))) for each in alphabets)


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf"), size)


def with_bars(pixels: Pixels, rng: Generator) -> Pixels:
    """Pads with black, on opposite sides or on one, which the perceiver's inputs do not cut off."""
    width, height = size_of(pixels)
    is_sideways = rng.random() < 0.35
    bar = round((width if is_sideways else height) * rng.uniform(0.03, 0.16))
    before, after = rng.permutation([bar, bar * int(rng.integers(2))]).tolist()

    ends, no_ends = (before, after), (0, 0)
    rows, columns = (no_ends, ends) if is_sideways else (ends, no_ends)
    return np.pad(pixels, (rows, columns, no_ends))
