"""Reads the values of the steps that train and evaluate detectors."""

from agenticvision.assistant.planning.builtin import phrases
from agenticvision.assistant.planning.builtin.lexicon import NUMBER, VERSION, any_of
from agenticvision.assistant.planning.builtin.readers.named_values import (
    SEED,
    detector_in,
    field_in,
    media_in,
)
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params, UnfitError


def read_train(words: Words) -> Params:
    if words.has(r"\btrain\w*(?: \w+){0,2} on (?:the )?(?:train\w* (?:and|\+) )?(?:val|test)"):
        raise UnfitError(
            "Should those images be trained on? I never train on val or test; move them first, as "
            "in “move val to train”."
        )
    words.take(rf"\b(?:an?|my|our)(?: \w+)? {any_of('things')}(?: and \w+)?(?= detect| model)")
    device = words.first(r"\b(cpu|cuda(?::\d)?|mps|gpu)\b")
    return {
        "version": words.number(VERSION),
        "model": _own_detector_in(words) or detector_in(words),
        "minutes": _minutes_in(words),
        "epochs": words.number(r"§[ -]epochs?", r"epochs?\D{0,4}§"),
        "trials": words.number(r"§ (?:\w+ )?(?:trials|runs)"),
        "options": _training_options_in(words),
        "seed": words.number(SEED),
        "image_size": words.number(
            r"(?:size|imgsz|resolution)\D{0,6}§(?:x\d+)?",
            r"§ ?(?:px|pixels?|x ?\d+)",
            r"\bat §",
        ),
        "device": device.lower().replace("gpu", "cuda") if device else None,
        "eight_bit": True if words.take(r"\b8[ -]bit|int8|quanti[sz]") else None,
        "media": media_in(words),
    }


def read_teach(words: Words) -> Params:
    params = {
        "minutes": _minutes_in(words),
        "precision": words.share(r"precision\D{0,6}§ ?%?", r"§ ?(?:%|percent)(?: precision)?"),
        "seed": words.number(SEED),
        "count": words.number(),
        "field": field_in(words),
    }
    words.take_all(
        r"\b(?:teach\w*|again|rounds?|loop|corrections?|batch|human|learn|start|next|another"
        r"|one more|labelling|it to \w+|it)\b"
    )
    return params | {"classes": phrases.classes_in(words)}


def read_evaluate(words: Words) -> Params:
    models = []
    if words.has(r"\bmodels? #?\d"):
        models = [match[1] for match in words.take_all(NUMBER)]
    media = ["original", "restored"] if words.has("restor|enhanc") else None

    while detector := detector_in(words):
        models.append(detector)
    return {"models": models, "media": media}


def _own_detector_in(words: Words) -> str | None:
    if words.take(r"\badapt(?:ed)?\b(?: the (?:default )?(?:detector|model|detr))?"):
        return "adapted"
    is_small = words.take(
        r"\b(?:(?:small|fast|light(?:weight)?),? )+(?=(?:\w+ )?(?:model|detector|network|one)\b)"
        r"|(?<=model[ =])small|\bsmall(?=\W*$| (?:for|on|in|with)\b|,? \d)"
    )
    return "small" if is_small and not words.has(any_of("detectors")) else None


def _minutes_in(words: Words) -> float | None:
    if words.take(r"\bhalf an hour"):
        return 30
    hours = 1 if words.take(r"\ban hour") else words.number(r"§[ -]?h(?:ours?)?\b")
    minutes = words.number(r"§[ -]?(?:more )?min(?:ute)?s?\b", r"minutes\W{1,3}§")
    seconds = words.number(r"§[ -]?sec(?:ond)?s?\b")
    return 60 * (hours or 0) + (minutes or 0) + (seconds / 60 if seconds else 0) or None


def _training_options_in(words: Words) -> Params:
    batch_size = words.number(r"batch(?: size)?\D{0,4}§")
    return {"batch": batch_size} if batch_size else {}
