"""Reads named image operations, with their values, out of a clause."""

import re
from collections.abc import Callable
from typing import Any

from agenticvision.assistant.planning.builtin.lexicon import NUMBER, SIZE
from agenticvision.assistant.planning.builtin.values import Words, as_number
from agenticvision.vision.augmentation.library import transforms

Params = dict[str, Any]
MAKE_COPIES = ("CutMix", "MixUp", "Mosaic", "CopyPaste", "Haze", "Rain", "Night")


def _size(words: Words) -> Params:
    if both := words.take(SIZE):
        return {"width": int(both[1]), "height": int(both[2])}
    return dict.fromkeys(("width", "height"), side) if (side := words.number()) else {}


def _one(name: str, *patterns: str) -> Callable[[Words], Params]:
    return lambda words: {} if (value := words.number(*patterns)) is None else {name: value}


def _angle(words: Words) -> Params:
    is_range = words.has(r"up to|random|±|\+/?-")
    if (angle := words.number()) is None:
        return {"limit": 180} if words.has("upside") else {}
    turned = -angle if words.has(r"(?<![a-z-])clockwise") else angle
    return {"limit": [-abs(angle), abs(angle)] if is_range else turned}


def _change_of(name: str, other: str) -> Callable[[Words], Params]:
    def read(words: Words) -> Params:
        sign = -1 if words.has(r"reduc|lower|decreas|less") else 1
        amount = words.share()
        return {other: 0} | ({} if amount is None else {name: sign * amount})

    return read


def _blur(words: Words) -> Params:
    sigma = _one(
        "sigma",
        r"(?:sigma|\N{GREEK SMALL LETTER SIGMA}|std\w*|deviation|radius)\D{0,12}?§",
        r"§ sigma",
    )(words)
    kernel = _one("blur_limit", r"(?:kernel|window|size)\D{0,12}?§(?:x\d+)?", r"§x\d+")(words)
    return sigma | kernel or _one("sigma")(words)


def _scale(words: Words) -> Params:
    factor = (
        0.5
        if words.has("hal[fv]")
        else words.number(r"§ ?x\b") or words.share("§ ?%") or words.number()
    )
    return {"scale": factor} if factor else {}


def _shifted(words: Words) -> Params:
    return {f"min_{key}": value for key, value in _size(words).items()}


_KERNEL = _one("blur_limit", r"§(?:x\d+)?")
_RESIZING = r"resiz\w*|rescal\w*|(?:down|up)?-?scal\w*|shrink\w*|downsampl\w*"
_SPOKEN: tuple[tuple[str, str, Callable[[Words], Params] | None], ...] = (
    (r"cut-? ?mix", "CutMix", None),
    (r"mix-? ?up", "MixUp", _one("weight", r"(?:weight|alpha)\D{0,6}§")),
    (r"mosaics?", "Mosaic", None),
    (r"copy[ -]?(?:and[ -])?paste", "CopyPaste", None),
    (rf"(?:(?:{_RESIZING}).*)?long(?:est|er)? (?:side|edge)", "LongestMaxSize", _one("max_size")),
    (rf"(?:(?:{_RESIZING}).*)?short(?:est|er)? (?:side|edge)", "SmallestMaxSize", _one("max_size")),
    (rf"(?:{_RESIZING})(?=.*(?:half|%|factor|\b0?\.\d|\dx\b))|halve", "RandomScale", _scale),
    (r"random\w* crop\w*", "RandomCrop", _size),
    (r"(?:cent(?:re|er)[ -])?crop\w*", "CenterCrop", _size),
    (r"pad(?:ding)?|letterbox\w*", "PadIfNeeded", _shifted),
    (_RESIZING, "Resize", _size),
    (r"motion[ -]blur\w*", "MotionBlur", _KERNEL),
    (r"median(?: blur| filter)?", "MedianBlur", _KERNEL),
    (r"(?:gauss\w* )?noise", "GaussNoise", _one("std_range")),
    (r"gauss\w*(?: blur\w*| filter| smoothing)?|blur\w*|smooth\w*", "GaussianBlur", _blur),
    (r"vertical\w* flip\w*|(?:flip|mirror)\w*(?=.*(?:vertical|upside))", "VerticalFlip", None),
    (r"flip\w*|mirror\w*", "HorizontalFlip", None),
    (r"rotat\w+|turn(?=.*(?:degrees|°|upside))", "Rotate", _angle),
    (r"gr[ae]y-? ?(?:scale)?|black and white|monochrome", "ToGray", None),
    (r"colou?r[ -]?jitter\w*", "ColorJitter", None),
    (r"clahe", "CLAHE", _one("clip_limit")),
    (r"equali[sz]\w+", "Equalize", None),
    (r"invert\w*", "InvertImg", None),
    (r"gamma", "RandomGamma", _one("gamma")),
    (r"sharpen\w*", "Sharpen", _one("alpha")),
    (r"(?:jpe?g )?compress\w*|jpe?g", "ImageCompression", _one("quality")),
    (r"brightness", "RandomBrightnessContrast", _change_of("brightness", "contrast")),
    (r"contrast", "RandomBrightnessContrast", _change_of("contrast", "brightness")),
    (r"cut-?out|random eras\w+", "CoarseDropout", None),
    (r"haz[ey]|fog\w*|mist\w*", "Haze", None),
    (r"rain\w*", "Rain", None),
    (r"night\w*|low[ -]light|dark\w*", "Night", None),
    (r"snow\w*", "RandomSnow", None),
)  # fmt: skip


def operations_in(words: Words) -> list[Any]:
    """In the order of the clause. Each takes its values from its own item of a list."""
    operations: list[Any] = [
        each[0] for each in words.take_all(r"(?-i:\b[A-Z]\w+)\((?:[^()]|\([^()]*\))*\)")
    ]
    starts = "|".join(f"(?:{spoken})" for spoken, _, _ in _SPOKEN)
    joint = (
        rf"(?:,| and| plus| with)+ (?=(?:an? |some |random |horizontal |vertical )*(?:{starts})\b)"
    )
    items = [Words(item) for item in re.split(joint, words.text, flags=re.I)]
    for item in items:
        given = {
            key: as_number(value)
            for key, value in (m.groups() for m in item.take_all(rf"\b(?!sigma)(\w+) ?= ?{NUMBER}"))
        }
        given |= _one("p", r"(?:probability|chance)\D{0,6}§")(item)
        found = _by_library_name(item) + _spoken(item)
        if not found and item.has(rf"{SIZE}|\d+ (?:px|pixels|square)"):
            found = [{"name": "Resize", "params": _size(item)}]
        for each in found[-1:]:
            each["params"] |= given
        operations += found
    words.text = ", ".join(item.text for item in items)
    return operations


def _spoken(item: Words) -> list[Params]:
    found = []
    for spoken, name, read in _SPOKEN:
        if item.take(rf"\b(?:{spoken})\b"):
            found.append({"name": name, "params": read(item) if read else {}})
    return found


def _by_library_name(item: Words) -> list[Params]:
    """Those for which there is no everyday wording above, such as "elastic transform"."""
    known = {name for _, name, _ in _SPOKEN} | {
        "Blur",
        "Crop",
        "Pad",
        "Downscale",
        "RandomRain",
        "RandomFog",
    }
    spaced = {
        name: re.sub(r"(?<=[a-z])(?=[A-Z])", " ?", name) for name in transforms().keys() - known
    }
    names = sorted(spaced, key=lambda name: (-len(name), name))
    return [{"name": name, "params": {}} for name in names if item.take(rf"\b{spaced[name]}\b")]
