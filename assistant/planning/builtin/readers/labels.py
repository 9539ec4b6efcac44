"""Reads the values of the steps that make and check labels."""

from agenticvision.assistant.planning.builtin import phrases
from agenticvision.assistant.planning.builtin.lexicon import QUOTED, any_of
from agenticvision.assistant.planning.builtin.readers.data import frame_rate_in
from agenticvision.assistant.planning.builtin.readers.named_values import (
    detector_in,
    field_in,
    media_in,
)
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params

# The words for tracking, among which no class is to be looked for.
_ACROSS_FRAMES = (
    r"\b(?:from frame to frame|over time|(?:across|through(?:out)?|between)(?: the| all)? frames"
    r"|(?:multi.?)?object(?= track)|track\w*(?: ids?)?|trajector\w+|follow\w*|link\w*|moving)\b"
)


def read_auto_label(words: Words) -> Params:
    sureness = any_of("sureness")
    return {
        "model": detector_in(words),
        "tile": words.number(
            r"til\w+\D{0,12}§(?: ?(?:px|pixels?))?",
            r"§[ -]?(?:px|pixels?)? tiles",
        ),
        "confidence": words.share(
            rf"(?:{sureness} )?{sureness}\D{{0,20}}?§ ?%?",
            rf"§ ?(?:%|percent)? ?{sureness}",
            r"§ ?(?:%|percent)",
            r"(?<![\w.])(0?\.\d+)",
        ),
        "field": field_in(words),
        "media": media_in(words),
        "classes": phrases.classes_in(words),
    }


def read_track(words: Words) -> Params:
    fps = frame_rate_in(words)
    words.take_all(_ACROSS_FRAMES)
    stated = read_auto_label(words)
    del stated["media"]
    return stated | {"fps": fps}


def read_accept_labels(words: Words) -> Params:
    source = field_in(words)
    if not source and words.has("fix"):
        source = "ground_truth_issues"
    return {"source": source, "field": field_in(words)}


def read_segment(words: Words) -> Params:
    tighten = words.take_all(r"\b(?:tight\w*|loose|snug\w*|shrink)\b")
    overwrite = words.first(
        r"(?<!n't )(?<!not )(?<!without )(?<!never )\b(replac\w+|overwrit\w+)"
        r"(?: \w+){0,3}? (?:masks|outlines|polygons)"
    )
    return {
        "field": field_in(words),
        "tighten": True if tighten else None,
        "overwrite": True if overwrite else None,
    }


def read_find_label_issues(words: Words) -> Params:
    return {
        "field": field_in(words),
        "compare": field_in(words),
        "model": detector_in(words),
        "threshold": words.share(r"§(?!\d| ?p[xi])"),
    }


def read_define_class(words: Words) -> Params:
    name = words.first(QUOTED, r"\b(?:called|named) ([\w -]*\w)", r"\b(\w+) as an? (?:new )?class")
    return {
        "name": name or words.first(r"\bclass(?: for)? (?!to\b)(\w+)", r"\b(?!new)(\w\w+) class")
    }
