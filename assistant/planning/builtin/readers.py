"""For each step, reads its parameters out of a clause."""

import re
from collections.abc import Callable
from typing import Any

from agenticvision.assistant.planning.builtin import phrases
from agenticvision.assistant.planning.builtin.lexicon import (
    ADDRESS,
    BYTES,
    IMAGES,
    METRIC,
    NAME,
    NAMING,
    NUMBER,
    PATH,
    QUOTED,
    VERSION,
    any_of,
)
from agenticvision.assistant.planning.builtin.operations import operations_in
from agenticvision.assistant.planning.builtin.values import Words, as_number
from agenticvision.assistant.plans import UnfitError
from agenticvision.vision.detection.hub import DETR, OWL
from agenticvision.vision.detection.yolo import DEFAULT_YOLO

Params = dict[str, Any]

_BYTES = {"k": 1000, "m": 10**6, "g": 10**9}
_FORMATS = {"pascal": "voc", "ultralytics": "yolo", "tfrecord": "tf_detection"}


def read(action: str, words: Words) -> Params:
    """Only the parameters that the clause states."""
    params = _READERS[action](words) if action in _READERS else {}
    return {name: value for name, value in params.items() if value not in (None, [], {}, "")}


def limit_in(words: Words) -> Params:
    size = words.take(BYTES)
    return {"max_bytes": size and round(float(size[1]) * _BYTES[size[2].lower()])}


def _restore(words: Words) -> Params:
    return limit_in(words) | {"kinds": words.kinds() or words.kinds_by_meaning()}


def _tag(words: Words) -> Params:
    side = words.number(r"§ ?(?:px|pixels)")
    kinds = words.kinds() or words.kinds_by_meaning() or ["low_resolution"] * bool(side)
    return {"kinds": kinds, "min_long_side": side}


def _detector(words: Words) -> str | None:
    if trained := words.first(
        r"\bmodel (?:number |§)?(\d+)\b",
        r"\b(latest|newest|last|our|my)(?: trained)? (?:model|detector)",
    ):
        return trained if trained.isdecimal() else "latest"
    name = words.first(r"[\w./~-]+\.(?:pt|onnx|yaml)\b", any_of("detectors"))
    known = {"yolo": DEFAULT_YOLO, "detr": DETR.name, "owl": OWL.name, "owlvit": OWL.name}
    if not name or re.search(r"\.(pt|onnx|yaml)$", name):
        return name
    name = re.sub(r"^yolov(1[1-9]|2\d)", r"yolo\1", name.lower())
    in_full = f"{name}{'n' * name[-1].isdigit()}.pt" if name.startswith(("yolo", "rt")) else name
    return known.get(name.replace("-", ""), in_full)


def _media(words: Words) -> str | None:
    return "restored" if words.take(r"\b(?:restored|enhanced) \w+") else None


def _label(words: Words) -> Params:
    sure = any_of("sureness")
    return {
        "model": _detector(words),
        "tile": words.number(
            r"til\w+\D{0,12}§(?: ?(?:px|pixels?))?", r"§[ -]?(?:px|pixels?)? tiles"
        ),
        "confidence": words.share(
            rf"(?:{sure} )?{sure}\D{{0,20}}?§ ?%?",
            rf"§ ?(?:%|percent)? ?{sure}",
            r"§ ?(?:%|percent)",
            r"(?<![\w.])(0?\.\d+)",
        ),
        "field": _field(words),
        "media": _media(words),
        "classes": phrases.classes_in(words),
    }


def _augment(words: Words) -> Params:
    copies = words.number(
        r"§ ?(?:\w+ ){0,2}?(?:cop\w+|vari\w+|versions?|times|per|augmentations)\b",
        r"§ ?x\b(?! ?\d)",
        r"(?<![\d ]) x ?(\d)\b",
    )
    return {
        "seed": words.number(r"seed\D{0,6}§"),
        "copies": copies
        or (1 if words.has(r"\bdouble") else 2 if words.has(r"\btriple") else None),
        "balance": words.has(any_of("imbalance")) or None,
        "operations": operations_in(words),
    }


def _split(words: Words) -> Params:
    seed, names = words.number(r"seed\D{0,6}§"), ["train", "val", "test"]
    by = [
        each[1].lower()
        for each in words.take_all(r"\b(?:by|per|each|same|whole) (video|camera|batch)")
    ]
    named = [each.lower() for each in re.findall(r"\b(train|val|test)", words.text, re.I)]
    amounts = [as_number(each[1]) for each in words.take_all(r"(?<![\d.])(\d*\.?\d+)")]
    shares = [amount / 100 if sum(amounts) > 1.001 else amount for amount in amounts]
    if len(shares) == 1:
        other = next((name for name in reversed(named) if name != "train"), "test")
        held = min(shares[0], 1 - shares[0]) if "train" in named else shares[0]
        names, shares = ["train", other], [round(1 - held, 6), round(held, 6)]
    elif len(set(named)) == len(shares):
        names = list(dict.fromkeys(named))
    return {"seed": seed, "by": by, "shares": dict(zip(names, shares, strict=False))}


def _train(words: Words) -> Params:
    device = words.first(r"\b(cpu|cuda(?::\d)?|mps|gpu)\b")
    return {
        "version": words.number(VERSION),
        "model": _detector(words),
        "epochs": words.number(r"§[ -]epochs?", r"epochs?\D{0,4}§"),
        "trials": words.number(r"§ (?:\w+ )?(?:trials|runs)"),
        "options": {"batch": batch}
        if (batch := words.number(r"batch(?: size)?\D{0,4}§"))
        else None,
        "seed": words.number(r"seed\D{0,6}§"),
        "image_size": words.number(
            r"(?:size|imgsz|resolution)\D{0,6}§(?:x\d+)?", r"§ ?(?:px|pixels?|x ?\d+)", r"\bat §"
        ),
        "device": device and device.lower().replace("gpu", "cuda"),
        "eight_bit": bool(words.take(r"\b8[ -]bit|int8|quanti[sz]")) or None,
        "media": _media(words),
    }


def _evaluate(words: Words) -> Params:
    numbers = [each[1] for each in words.take_all(NUMBER)] if words.has(r"\bmodels? #?\d") else []
    media = ["original", "restored"] if words.has("restor|enhanc") else None
    return {"models": numbers + list(iter(lambda: _detector(words), None)), "media": media}


def _search(words: Words) -> Params:
    k = words.number(
        r"\b(?:top|best|first|max\w*|at most|up to|limit\w*(?: to)?) §",
        rf"§(?= (?:\w+ ){{0,2}}(?:{IMAGES}|match|results|hits|clips|most))",
    )
    like = words.first(PATH)
    return {"k": k, "like": like, "text": None if like else phrases.subject_of(words)}


def _format(words: Words) -> str | None:
    name = (words.first(any_of("formats")) or "").lower()
    return _FORMATS.get(name.split(" ")[0].removesuffix("s"), _FORMATS.get(name)) or re.sub(
        r"v?\d+$", "", name
    )


def _export(words: Words) -> Params:
    dest = words.path()
    params = {"version": words.number(VERSION), "format": _format(words), "media": _media(words)}
    # One that we lack is kept, for the check to name those that we have.
    params["format"] = params["format"] or words.first(
        r"\bas (?!is\b|well|usual|before|needed)(\w+)(?= format| files| (?:in)?to\b|\W*$)"
    )
    return params | {
        "dest": dest or words.first(r"\b(?:to|into|in|under) (?!disk|format)([\w.-]*\w)\W*$")
    }


def _ingest(words: Words) -> Params:
    batch = words.first(rf"\bbatch (?:called |named )?{NAME}")
    tag = words.first(rf"\btag(?:ged)? (?:them |it )?(?:as |with )?{NAME}")
    source = words.path()
    fps = words.number(
        r"§ ?(?:fps|(?:frames?|images?) ?(?:per|a|/|each|every) ?(?:second|sec|s)\b)",
        r"fps\D{0,4}§",
    )
    if gap := words.take(
        rf"(?:(?:1|a) frame )?(?:every|per|each) (?:{NUMBER} ?)?(s|sec\w*|min\w*)\b"
    ):
        fps = 1 / (float(gap[1] or 1) * (60 if gap[2].lower().startswith("m") else 1))
    return {
        "source": source,
        "fps": fps,
        "batch": batch,
        "tags": tag and [tag],
        "format": _format(words),
    }


def _collect(words: Words) -> Params:
    sources = [each[0] for each in words.take_all(ADDRESS)]
    places = [each[0].lower().replace(" ", "") for each in words.take_all(any_of("outside"))]
    sources = sources or [name for name in ("huggingface", "kaggle") if name in places]
    return {"sources": sources, "count": words.number(), "query": phrases.subject_of(words)}


def _commit(words: Words) -> Params:
    plain = r"it is|is\b|an? (?:new )?(?:version|snapshot|checkpoint)\W*$"
    named = rf"{NAMING}:? (.+)", rf"\bas (?!{plain})(?:version )?(.+)", r"\b(?:note|name):? (.+)"
    return {"message": words.first(QUOTED, *named, ": (.+)")}


def _field(words: Words) -> str | None:
    return words.first(rf"\bfield (?:called |named )?{NAME}", r"\b([a-z]+_\w+)(?: field)?")


def _accept(words: Words) -> Params:
    source = _field(words) or ("ground_truth_issues" if words.has("fix") else None)
    return {"source": source, "field": _field(words)}


def _issues(words: Words) -> Params:
    fields = {"field": _field(words), "compare": _field(words)}
    return fields | {"model": _detector(words), "threshold": words.share(r"§(?!\d| ?p[xi])")}


def _diff(words: Words) -> Params:
    numbers = [int(each[1]) for each in words.take_all(r"(?<![\d.])(\d+)")]
    return dict(zip("ab", numbers, strict=False))


def _checkout(words: Words) -> Params:
    if (words.number(r"§ (?:version|step|change|snapshot|commit)s?\b") or 1) > 1:
        raise UnfitError("To which version should I go back? Give its number.")
    first = 1 if words.has(r"\b(?:first|original|initial) (?:version|snapshot|state)") else None
    return {"number": words.number(VERSION, "§") or first}


_READERS: dict[str, Callable[[Words], Params]] = {
    "clean_up": limit_in,
    "preprocess": limit_in,
    "restore": _restore,
    "tag_degradations": _tag,
    "score_quality": lambda words: {
        "metrics": [each[0].lower() for each in words.take_all(METRIC)]
    },
    "auto_label": _label,
    "standardize_labels": lambda words: {"mapping": phrases.mapping_in(words)},
    "find_label_issues": _issues,
    "remove_duplicates": lambda words: {"leaks_only": words.has(r"\bleak") or None},
    "accept_labels": _accept,
    "transform": lambda words: {"operations": operations_in(words)},
    "augment": _augment,
    "split": _split,
    "select": lambda words: {"count": words.number()},
    "train": _train,
    "evaluate": _evaluate,
    "search": _search,
    "export": _export,
    "report": lambda words: {"dest": words.path()},
    "ingest": _ingest,
    "collect": _collect,
    "find_datasets": lambda words: _collect(words) | {"count": None},
    "commit": _commit,
    "diff": _diff,
    "checkout": _checkout,
}
