"""Has a vision-language model rate degradations.

It asks about one kind at a time, in plain words, so that it works with any server and with models
too small to keep to a schema.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agenticvision.core.errors import SampleError
from agenticvision.core.llm import VisionModel
from agenticvision.vision.images import encode
from agenticvision.vision.kinds import Kind, Severity
from agenticvision.vision.pixels import Pixels, shrink_to

_SENT_SIDE = 1024
_FAULTS: dict[Kind, str] = {
    "noise": "grainy sensor noise",
    "motion_blur": "motion blur",
    "defocus_blur": "out-of-focus blur over the whole picture",
    "jpeg": "blocky compression artefacts",
    "rain": "rain",
    "haze": "haze or fog",
    "low_light": "underexposure, so that it is too dark",
}
_MENTIONS: dict[Kind, str] = {
    "noise": "nois|grain",
    "motion_blur": "blur|motion",
    "defocus_blur": "blur|focus",
    "jpeg": "block|compress|art[ei]fact",
    "rain": "rain",
    "haze": "haz|fog|mist",
    "low_light": "dark|underexpos",
}
_QUESTION = (
    "Does this photo show {fault}? Start your answer with one word: no, slight, moderate, "
    "strong or extreme. Then give your reason in one sentence."
)
_DEGREES = {
    "slight": Severity.LOW,
    "moderate": Severity.MEDIUM,
    "strong": Severity.HIGH,
    "extreme": Severity.VERY_HIGH,
}


class Opinion(NamedTuple):
    severity: Severity
    reason: str


def ask_for_opinions(
    model: VisionModel, pixels: Pixels, kinds: Iterable[Kind]
) -> dict[Kind, Opinion]:
    jpeg = encode(shrink_to(pixels, _SENT_SIDE), ".jpg")
    return {
        kind: _read(model.ask(jpeg, _QUESTION.format(fault=_FAULTS[kind])), kind) for kind in kinds
    }


def _read(reply: str, kind: Kind) -> Opinion:
    """Goes by the first sentence. Few models keep to the one word that they were asked for."""
    sentence = re.split(r"[.!\n]", reply.lower().removeprefix("answer:"))[0]
    words = [word.removesuffix("ly") for word in re.findall(r"[a-z]+", sentence)] or [""]
    degree = next((_DEGREES[word] for word in words if word in _DEGREES), None)
    is_about_it = any(re.match(_MENTIONS[kind], word) for word in words)
    verdict_first = re.match(rf"\W*(yes\b|({'|'.join(_DEGREES)})\s*([^\w\s]|$))", sentence)
    denied = words[0] in ("no", "none") or (is_about_it and bool({"no", "not"} & {*words}))
    if denied and not verdict_first:
        return Opinion(Severity.VERY_LOW, reply)
    # Small models answer with a bare "Foggy."
    if verdict_first or (is_about_it and (degree or len(words) == 1)):
        return Opinion(degree or Severity.MEDIUM, reply)
    raise SampleError(f"the model's reply gives no severity: {reply[:80]!r}")
