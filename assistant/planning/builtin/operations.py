"""Reads named image operations, with their values, out of a clause."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from agenticvision.assistant.planning.builtin.lexicon import NUMBER, SIZE
from agenticvision.assistant.planning.builtin.words import Words, as_number
from agenticvision.assistant.plans import Params, UnfitError
from agenticvision.vision.augmentation.library import transforms

MAKE_COPIES = frozenset({"CutMix", "MixUp", "Mosaic", "CopyPaste", "Haze", "Rain", "Night"})
"""The operations that people want as new samples, and not as a changed dataset."""

_ValueReader = Callable[[Words], Params]

_WRITTEN_AS_CALL = r"(?-i:\b[A-Z]\w+)\((?:[^()]|\([^()]*\))*\)"
_RESIZING = r"resiz\w*|rescal\w*|(?:down|up)?-?scal\w*|shrink\w*|downsampl\w*"

_IN_PROPORTION = (
    rf"(?:{_RESIZING})(?!.*(?:\dx\d|%|wid|height|tall|short))(?=.*(?:aspect|proportion))"
)

# The library's names for what an everyday wording below already stands for.
_SYNONYMS = frozenset({"Blur", "Crop", "Pad", "Downscale", "RandomRain", "RandomFog"})


class Operation(TypedDict):
    """An operation as a plan stores it."""

    name: str
    params: Params


class _Wording(NamedTuple):
    """How people name an operation, and the function that reads its values."""

    pattern: str
    name: str
    read_values: _ValueReader | None = None


def operations_in(words: Words) -> list[Operation | str]:
    """Returns the operations of a clause. Each takes its values from its own item of a list."""
    operations: list[Operation | str] = [match[0] for match in words.take_all(_WRITTEN_AS_CALL)]

    items = [Words(item) for item in re.split(_BETWEEN_ITEMS, words.text, flags=re.I)]
    for item in items:
        operations += _operations_in_item(item)
    words.text = ", ".join(item.text for item in items)
    return operations


def _operations_in_item(item: Words) -> list[Operation]:
    assignments = item.take_all(rf"\b(?!sigma)(\w+) ?= ?{NUMBER}")
    stated: Params = {match[1]: as_number(match[2]) for match in assignments}
    stated |= _number_for("p", r"(?:probability|chance)\D{0,6}§")(item)

    operations = _by_library_name(item) + _by_wording(item)
    if not operations and item.has(rf"{SIZE}|\d+ (?:px|pixels|square)"):
        operations = [Operation(name="Resize", params=_size(item))]
    if operations:
        operations[-1]["params"] |= stated
    return operations


def _by_wording(item: Words) -> list[Operation]:
    operations = []
    for wording in _WORDINGS:
        if item.take(rf"\b(?:{wording.pattern})\b"):
            params = wording.read_values(item) if wording.read_values else {}
            operations.append(Operation(name=wording.name, params=params))
    return operations


def _by_library_name(item: Words) -> list[Operation]:
    """Finds those that have no everyday wording, such as "elastic transform"."""
    names = transforms().keys() - {wording.name for wording in _WORDINGS} - _SYNONYMS

    operations = []
    for name in sorted(names, key=lambda name: (-len(name), name)):
        with_spaces = re.sub(r"(?<=[a-z])(?=[A-Z])", " ?", name)
        if item.take(rf"\b{with_spaces}\b"):
            operations.append(Operation(name=name, params={}))
    return operations


def _number_for(parameter: str, *patterns: str) -> _ValueReader:
    """Returns a reader of one number, for which § stands in the patterns."""

    def read(words: Words) -> Params:
        value = words.number(*patterns)
        return {} if value is None else {parameter: value}

    return read


def _change_of(parameter: str, unchanged: str) -> _ValueReader:
    """Returns a reader for one of two properties that the same operation changes."""

    def read(words: Words) -> Params:
        sign = -1 if words.has(r"reduc|lower|decreas|less") else 1
        amount = words.share()

        params: Params = {unchanged: 0}
        if amount is not None:
            params[parameter] = sign * amount
        return params

    return read


def _size(words: Words) -> Params:
    if size := words.take(SIZE):
        return {"width": int(size[1]), "height": int(size[2])}
    if words.has(r"\b(?:wi(?:de|dth)|height|tall|high|aspect|proportion\w*)\b") and words.has(
        NUMBER
    ):
        return _sides_by_name(words)
    side = words.number()
    return {"width": side, "height": side} if side else {}


def _sides_by_name(words: Words) -> Params:
    """One side alone must not become a square, which would distort the images."""
    width = words.number(r"§ ?(?:px |pixels )?wide", r"width\D{0,4}§")
    height = words.number(r"§ ?(?:px |pixels )?(?:high|tall)", r"height\D{0,4}§")
    if not (width and height):
        raise UnfitError(
            "Which size do you mean? Give both sides, as in 640x480, or keep the proportions with "
            "“longest side 640”."
        )
    return {"width": width, "height": height}


def _least_size(words: Words) -> Params:
    return {f"min_{side}": pixels for side, pixels in _size(words).items()}


def _angle(words: Words) -> Params:
    is_range = words.has(r"up to|random|±|\+/?-")
    angle = words.number()
    if angle is None:
        return {"limit": 180} if words.has("upside") else {}
    if is_range:
        return {"limit": [-abs(angle), abs(angle)]}
    return {"limit": -angle if words.has(r"(?<![a-z-])clockwise") else angle}


def _blur(words: Words) -> Params:
    after_name = r"(?:sigma|\N{GREEK SMALL LETTER SIGMA}|std\w*|deviation|radius)\D{0,12}?§"
    read_sigma = _number_for("sigma", after_name, r"§ sigma")
    read_kernel = _number_for("blur_limit", r"(?:kernel|window|size)\D{0,12}?§(?:x\d+)?", r"§x\d+")

    named_values = read_sigma(words) | read_kernel(words)
    return named_values or _number_for("sigma")(words)


def _kernel(words: Words) -> Params:
    return _number_for("blur_limit", r"§(?:x\d+)?")(words)


def _scale(words: Words) -> Params:
    if words.has("hal[fv]"):
        return {"scale": 0.5}
    factor = words.number(r"§ ?x\b") or words.share("§ ?%") or words.number()
    return {"scale": factor} if factor else {}


# A wording takes its words out of the clause, so the more particular ones come first.
_WORDINGS = (
    _Wording(r"cut-? ?mix", "CutMix"),
    _Wording(r"mix-? ?up", "MixUp", _number_for("weight", r"(?:weight|alpha)\D{0,6}§")),
    _Wording(r"mosaics?", "Mosaic"),
    _Wording(r"copy[ -]?(?:and[ -])?paste", "CopyPaste"),
    _Wording(
        rf"(?:(?:{_RESIZING}).*)?long(?:est|er)? (?:side|edge)|{_IN_PROPORTION}",
        "LongestMaxSize",
        _number_for("max_size"),
    ),
    _Wording(
        rf"(?:(?:{_RESIZING}).*)?short(?:est|er)? (?:side|edge)",
        "SmallestMaxSize",
        _number_for("max_size"),
    ),
    _Wording(
        rf"(?:{_RESIZING})(?=.*(?:half|%|factor|\b0?\.\d|\dx\b))|halve", "RandomScale", _scale
    ),
    _Wording(r"random\w* crop\w*", "RandomCrop", _size),
    _Wording(r"(?:cent(?:re|er)[ -])?crop\w*", "CenterCrop", _size),
    _Wording(r"pad(?:ding)?|letterbox\w*", "PadIfNeeded", _least_size),
    _Wording(_RESIZING, "Resize", _size),
    _Wording(r"motion[ -]blur\w*", "MotionBlur", _kernel),
    _Wording(r"median(?: blur| filter)?", "MedianBlur", _kernel),
    _Wording(r"(?:gauss\w* )?noise", "GaussNoise", _number_for("std_range")),
    _Wording(r"gauss\w*(?: blur\w*| filter| smoothing)?|blur\w*|smooth\w*", "GaussianBlur", _blur),
    _Wording(
        r"v-?flips?|vertical\w* flip\w*|(?:flip|mirror)\w*(?=.*(?:vertical|upside))", "VerticalFlip"
    ),
    _Wording(r"h?-?flip\w*|mirror\w*", "HorizontalFlip"),
    _Wording(r"rotat\w+|turn(?=.*(?:degrees|°|upside))", "Rotate", _angle),
    _Wording(r"gr[ae]y-? ?(?:scale)?|black and white|monochrome", "ToGray"),
    _Wording(r"(?:colou?r[ -]?)?jitter\w*(?: (?:the )?colou?rs?)?", "ColorJitter"),
    _Wording(r"clahe", "CLAHE", _number_for("clip_limit")),
    _Wording(r"equali[sz]\w+", "Equalize"),
    _Wording(r"invert\w*", "InvertImg"),
    _Wording(r"gamma", "RandomGamma", _number_for("gamma")),
    _Wording(r"sharpen\w*", "Sharpen", _number_for("alpha")),
    _Wording(r"(?:jpe?g )?compress\w*|jpe?g", "ImageCompression", _number_for("quality")),
    _Wording(r"brightness", "RandomBrightnessContrast", _change_of("brightness", "contrast")),
    _Wording(r"contrast", "RandomBrightnessContrast", _change_of("contrast", "brightness")),
    _Wording(r"cut-?out|random eras\w+", "CoarseDropout"),
    _Wording(r"haz[ey]|fog\w*|mist\w*", "Haze"),
    _Wording(r"rain\w*", "Rain"),
    _Wording(r"night\w*|low[ -]light|dark\w*", "Night"),
    _Wording(r"snow\w*", "RandomSnow"),
)

_ANY_WORDING = "|".join(f"(?:{wording.pattern})" for wording in _WORDINGS)
_BETWEEN_ITEMS = (
    r"(?:,| and| plus| with)+ "
    rf"(?=(?:an? |some |random |horizontal |vertical )*(?:{_ANY_WORDING})\b)"
)
