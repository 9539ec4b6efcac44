"""Reads the values of `extract_frames`."""

from agenticvision.assistant.planning.builtin.lexicon import NAME, any_of
from agenticvision.assistant.planning.builtin.readers.data import frame_rate_in
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params, UnfitError

_HIGHEST_FPS = 60
_KIND_OF_SET = (
    r"(?:an?|the|my|our|its own|new|fresh|separate|empty|existing|image|training|another)"
)
_A_DATASET = rf"(?:{_KIND_OF_SET} )*data ?set"
_INTO = r"\b(?:(?:in)?to|in|as) "
_NO_NAME = (
    rf"(?!(?:{any_of('prepositions', 'grammar', 'images', 'padding')}|{_KIND_OF_SET}"
    r"|every|each|per|called|named|label|train|val|test)(?![\w.-]*\w))"
)


def read_extract_frames(words: Words) -> Params:
    dataset = words.first(
        rf"{_INTO}{_A_DATASET},? (?:called|named) {NAME}",
        rf"\b(?:make|create|build) {_A_DATASET},? (?:called|named) {NAME}",
        rf"\b(?:call|name) (?:it|the (?:new )?data ?set) {NAME}",
        rf"\b(?:in)?to {_A_DATASET} {_NO_NAME}{NAME}",
        rf"\b(?:in)?to (?:{_KIND_OF_SET} )*{_NO_NAME}{NAME} data ?set",
        rf"\binto {_NO_NAME}{NAME}",
    )
    words.take(rf"{_INTO}{_A_DATASET}|\b(?:make|create|build) {_A_DATASET}")

    words.take(r"(?<!the )\btraining(?= (?:frames|stills|images))|\b(?:for training|to train on)\b")

    fps = frame_rate_in(words)
    if fps is None and words.take(r"\b(?:every(?: single)?|each) frame\b"):
        fps = _HIGHEST_FPS
    if count := words.take(r"(?<![\w.:-])\d+ (?:\w+ )?(?:frames?|stills?|images?|pictures?)\b"):
        raise UnfitError(
            f"I take frames at a rate, and not by their number (“{count[0]}”). Say, for instance, "
            "“2 frames a second”; afterwards, “keep 20 frames per scene” thins them out."
        )
    return {"dataset": dataset, "fps": fps}
