"""Has a vision-language model rate degradations.

It asks about one kind at a time, in plain words, so that it works with any server and with models
too small to keep to a schema.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agenticvision.core.errors import Cause, SampleError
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
# "Yes…", or a degree that stands by itself, as in "Slight - it is not foggy".
_OPENING_VERDICT = re.compile(rf"\W*(yes\b|({'|'.join(_DEGREES)})\s*([^\w\s]|$))")
_WHOLE_VERDICT = re.compile(rf"\W*(answer:\W*)?(yes|no|{'|'.join(_DEGREES)})\b.*[.!\n]")


class Opinion(NamedTuple):
    """A model's rating of one degradation. `reason` is its whole reply."""

    severity: Severity
    reason: str


def ask_for_opinions(
    model: VisionModel, pixels: Pixels, kinds: Iterable[Kind]
) -> dict[Kind, Opinion]:
    """Asks one question for each kind. Raises `SampleError` if a reply gives no severity."""
    jpeg = encode(shrink_to(pixels, _SENT_SIDE), ".jpg")

    opinions = {}
    for kind in kinds:
        reply = model.ask(jpeg, _QUESTION.format(fault=_FAULTS[kind]), _opens_with_verdict)
        opinions[kind] = Opinion(_severity_in(reply, kind), reply)
    return opinions


def _opens_with_verdict(reply: str) -> bool:
    """Small models ramble on after their verdict, and the rest is not worth waiting for."""
    return bool(_WHOLE_VERDICT.match(reply.lower()))


def _severity_in(reply: str, kind: Kind) -> Severity:
    """Goes by the first sentence. Few models keep to the one word that they were asked for."""
    answer = reply.lower().removeprefix("answer:")
    sentence = re.split(r"[.!\n]", answer)[0]
    words = [word.removesuffix("ly") for word in re.findall(r"[a-z]+", sentence)]

    degree = next((_DEGREES[word] for word in words if word in _DEGREES), None)
    if _OPENING_VERDICT.match(sentence):
        return degree or Severity.MEDIUM
    if words and words[0] in ("no", "none"):
        return Severity.VERY_LOW

    mentions_fault = any(re.match(_MENTIONS[kind], word) for word in words)
    if mentions_fault:
        if "no" in words or "not" in words:
            return Severity.VERY_LOW
        if degree:
            return degree
        if len(words) == 1:  # Small models answer with a bare "Foggy."
            return Severity.MEDIUM
    raise SampleError(f"the model's reply gives no severity: {reply[:80]!r}", Cause.FAILED)
