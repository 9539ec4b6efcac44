"""Reads the values of the steps that rate, restore and clean images."""

from agenticvision.assistant.planning.builtin.lexicon import BYTES, METRIC
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import Params

_BYTES_PER_UNIT = {"k": 1000, "m": 10**6, "g": 10**9}


def read_size_limit(words: Words) -> Params:
    size = words.take(BYTES)
    if not size:
        return {}
    words.take(
        rf"\b(?:no|not|never|without|\w+n't)\b(?=[^,]*\b(?:than|over|above|exceed)\w* +{GAP})"
    )
    return {"max_bytes": round(float(size[1]) * _BYTES_PER_UNIT[size[2].lower()])}


def read_restore(words: Words) -> Params:
    size_limit = read_size_limit(words)
    return size_limit | {"kinds": words.kinds() or words.kinds_by_meaning()}


def read_tag_degradations(words: Words) -> Params:
    side = words.number(r"§ ?(?:px|pixels)")
    kinds = words.kinds() or words.kinds_by_meaning()
    if side and not kinds:
        kinds = ["low_resolution"]
    return {"kinds": kinds, "min_long_side": side}


def read_score_quality(words: Words) -> Params:
    return {"metrics": [match[0].lower() for match in words.take_all(METRIC)]}


def read_remove_broken(words: Words) -> Params:
    return {"camera_faults": True} if words.take(r"\bcamera[ _]faults?\b|\bfaulty\b") else {}


def read_remove_duplicates(words: Words) -> Params:
    return {"leaks_only": True} if words.has(r"\bleak") else {}
