"""Reads a step's parameters out of a clause.

Any step takes parameters as `name=value`, too. A reader takes its words out of the clause, so the
order in which it reads matters.
"""

import re
from collections.abc import Callable

from agenticvision.assistant.actions import actions
from agenticvision.assistant.phrasebook import entry_of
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
from agenticvision.assistant.planning.builtin.words import GAP, Words, as_number
from agenticvision.assistant.plans import Params, UnfitError
from agenticvision.storage.splits import HELD_OUT, SPLITS
from agenticvision.vision.detection.hub import DETR, OWL
from agenticvision.vision.detection.yolo import DEFAULT_YOLO

_Reader = Callable[[Words], Params]

_BYTES_PER_UNIT = {"k": 1000, "m": 10**6, "g": 10**9}
_FORMAT_ALIASES = {"pascal": "voc", "ultralytics": "yolo", "tfrecord": "tf_detection"}
_DETECTOR_ALIASES = {"yolo": DEFAULT_YOLO, "detr": DETR.name, "owl": OWL.name, "owlvit": OWL.name}
_HELD_OUT_OF_TWO = 0.2  # For "split into train and val".
_NO_NAME = any_of("padding", "grammar", "glue", "articles", "images", "fillers", "everyday")
_SEED = r"seed\D{0,6}§"
_LARGEST_SUM_OF_SHARES = 1.001  # Amounts that add up to more are percentages.

READERS: dict[str, _Reader] = {}
"""The readers by their step or goal."""


def read_params(intent: str, words: Words) -> Params:
    """Returns the parameters that the clause states, and no others."""
    reader = READERS.get(intent)
    params = reader(words) if reader else {}
    stated = {name: value for name, value in params.items() if value not in (None, [], {}, "")}
    return stated | _read_assignments(intent, words)


def assigned_to(name: str, words: Words) -> str | None:
    """Takes the text that is given as `name=value` or `name: value`."""
    return words.first(rf"\b{re.escape(name)} ?[=:] ?(?:{QUOTED}|([^\s,]+))")


def _reads(*intents: str) -> Callable[[_Reader], _Reader]:
    def register(reader: _Reader) -> _Reader:
        READERS.update(dict.fromkeys(intents, reader))
        return reader

    return register


def _read_assignments(intent: str, words: Words) -> Params:
    action = actions().get(intent)
    if action is None:
        return {}

    params: Params = {}
    for parameter in action.parameters:
        text = assigned_to(parameter.name, words)
        is_number = parameter.type in (int, float) and re.fullmatch(NUMBER, text or "")
        if text:
            params[parameter.name] = as_number(text) if is_number else text
    return params


# Quality and cleaning


@_reads("clean_up", "preprocess")
def read_size_limit(words: Words) -> Params:
    size = words.take(BYTES)
    if not size:
        return {}
    words.take(
        rf"\b(?:no|not|never|without|\w+n't)\b(?=[^,]*\b(?:than|over|above|exceed)\w* +{GAP})"
    )
    return {"max_bytes": round(float(size[1]) * _BYTES_PER_UNIT[size[2].lower()])}


@_reads("restore")
def _read_restore(words: Words) -> Params:
    size_limit = read_size_limit(words)
    return size_limit | {"kinds": words.kinds() or words.kinds_by_meaning()}


@_reads("tag_degradations")
def _read_tag_degradations(words: Words) -> Params:
    side = words.number(r"§ ?(?:px|pixels)")
    kinds = words.kinds() or words.kinds_by_meaning()
    if side and not kinds:
        kinds = ["low_resolution"]
    return {"kinds": kinds, "min_long_side": side}


@_reads("score_quality")
def _read_score_quality(words: Words) -> Params:
    return {"metrics": [match[0].lower() for match in words.take_all(METRIC)]}


@_reads("remove_duplicates")
def _read_remove_duplicates(words: Words) -> Params:
    return {"leaks_only": True} if words.has(r"\bleak") else {}


# Labels


@_reads("auto_label")
def _read_auto_label(words: Words) -> Params:
    sureness = any_of("sureness")
    return {
        "model": _detector_in(words),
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
        "field": _field_in(words),
        "media": _media_in(words),
        "classes": phrases.classes_in(words),
    }


@_reads("accept_labels")
def _read_accept_labels(words: Words) -> Params:
    source = _field_in(words)
    if not source and words.has("fix"):
        source = "ground_truth_issues"
    return {"source": source, "field": _field_in(words)}


@_reads("find_label_issues")
def _read_find_label_issues(words: Words) -> Params:
    return {
        "field": _field_in(words),
        "compare": _field_in(words),
        "model": _detector_in(words),
        "threshold": words.share(r"§(?!\d| ?p[xi])"),
    }


@_reads("define_class")
def _read_define_class(words: Words) -> Params:
    name = words.first(QUOTED, r"\b(?:called|named) ([\w -]*\w)", r"\b(\w+) as an? (?:new )?class")
    return {
        "name": name or words.first(r"\bclass(?: for)? (?!to\b)(\w+)", r"\b(?!new)(\w\w+) class")
    }


# Training sets and detectors


@_reads("transform")
def _read_transform(words: Words) -> Params:
    return {"operations": operations_in(words)}


@_reads("augment")
def _read_augment(words: Words) -> Params:
    copies = words.number(
        r"§ ?(?=(?:[\w-]+,? ){0,4}?"
        r"(?:cop\w+|vari\w+|versions?|times|per|augmentations)\b)(?!x\d| ?(?:%|deg|°|px|pix))",
        r"§ ?x\b(?! ?\d)",
        r"(?<![\d ]) x ?(\d)\b",
    )
    return {
        "seed": words.number(_SEED),
        "copies": copies or _copies_to_multiply(words),
        "balance": words.has(any_of("imbalance")) or None,
        "operations": operations_in(words),
    }


@_reads("split")
def _read_split(words: Words) -> Params:
    seed = words.number(_SEED)
    if words.has(rf"(?:out|aside|back|reserve|keep|put) \d+ {IMAGES}"):
        raise UnfitError("Which share should I hold out? I split by shares, as in “20% for val”.")
    groupings = words.take_all(r"\b(?:by|per|each|same|whole|no) (video|camera|scene|batch)\w*")
    return {
        "seed": seed,
        "by": list(dict.fromkeys(match[1].lower() for match in groupings)),
        "shares": _shares_in(words),
    }


@_reads("thin")
def _read_thin(words: Words) -> Params:
    by = words.first(r"\b(?:by|per|each|every|all) (?:the )?(camera|scene)s?\b")
    by = by or words.first(r"\bthe (camera|scene)s\b")
    is_factor = words.has(r"\d ?(?:%|percent|x\b|times|/|fps|sec)|(?:by|factor of) \d|\.\d")
    if is_factor:
        raise UnfitError(entry_of("thin").asks["keep"])
    return {"keep": words.number(), "by": by and by.lower()}


@_reads("select")
def _read_select(words: Words) -> Params:
    return {"count": words.number()}


@_reads("train")
def _read_train(words: Words) -> Params:
    words.take(rf"\b(?:an?|my|our)(?: \w+)? {any_of('things')}(?: and \w+)?(?= detect| model)")
    device = words.first(r"\b(cpu|cuda(?::\d)?|mps|gpu)\b")
    return {
        "version": words.number(VERSION),
        "model": _detector_in(words),
        "epochs": words.number(r"§[ -]epochs?", r"epochs?\D{0,4}§"),
        "trials": words.number(r"§ (?:\w+ )?(?:trials|runs)"),
        "options": _training_options_in(words),
        "seed": words.number(_SEED),
        "image_size": words.number(
            r"(?:size|imgsz|resolution)\D{0,6}§(?:x\d+)?",
            r"§ ?(?:px|pixels?|x ?\d+)",
            r"\bat §",
        ),
        "device": device.lower().replace("gpu", "cuda") if device else None,
        "eight_bit": True if words.take(r"\b8[ -]bit|int8|quanti[sz]") else None,
        "media": _media_in(words),
    }


@_reads("evaluate")
def _read_evaluate(words: Words) -> Params:
    models = []
    if words.has(r"\bmodels? #?\d"):
        models = [match[1] for match in words.take_all(NUMBER)]
    media = ["original", "restored"] if words.has("restor|enhanc") else None

    while detector := _detector_in(words):
        models.append(detector)
    return {"models": models, "media": media}


# Finding, adding and writing data


@_reads("search")
def _read_search(words: Words) -> Params:
    count = words.number(
        r"\b(?:top|best|first|max\w*|at most|up to|limit\w*(?: to)?) §",
        rf"§(?= (?:\w+ ){{0,2}}(?:{IMAGES}|match|results|hits|clips|most))",
    )
    example = words.first(PATH)
    if example:
        return {"k": count, "like": example}
    return {"k": count, "text": phrases.subject_of(words)}


@_reads("ingest")
def _read_ingest(words: Words) -> Params:
    batch = words.first(rf"\bbatch (?:called |named )?{NAME}")
    tag = words.first(rf"\btag(?:ged)? (?:them |it )?(?:as |with )?{NAME}")
    return {
        "source": words.path(),
        "fps": _frame_rate_in(words),
        "batch": batch,
        "camera": words.first(rf"\bcamera (?:is |called |named )?(?=\S*[\d\"']){NAME}"),
        "tags": [tag] if tag else None,
        "format": _format_in(words),
    }


@_reads("collect")
def _read_collect(words: Words) -> Params:
    addresses = [match[0] for match in words.take_all(ADDRESS)]
    places = [match[0].lower().replace(" ", "") for match in words.take_all(any_of("outside"))]
    hubs = [hub for hub in ("huggingface", "kaggle") if hub in places]
    return {
        "sources": addresses or hubs,
        "count": words.number(),
        "query": phrases.subject_of(words),
    }


@_reads("find_datasets")
def _read_find_datasets(words: Words) -> Params:
    return _read_collect(words) | {"count": None}


@_reads("export")
def _read_export(words: Words) -> Params:
    dest = words.path()
    version = words.number(VERSION)
    known_format = _format_in(words)
    media = _media_in(words)

    # A format that we lack is kept, so that the plan's check can name those that we have.
    any_format = r"\bas (?!is\b|well|usual|before|needed)(\w+)(?= format| files| (?:in)?to\b|\W*$)"
    bare_folder = r"\b(?:to|into|in|under) (?!disk|format)([\w.-]*\w)\W*$"
    return {
        "version": version,
        "format": known_format or words.first(any_format),
        "media": media,
        "dest": dest or words.first(bare_folder),
    }


@_reads("report")
def _read_report(words: Words) -> Params:
    return {"dest": words.path()}


# Versions


@_reads("commit")
def _read_commit(words: Words) -> Params:
    no_message = r"it is|is\b|an? (?:new )?(?:version|snapshot|checkpoint)\W*$"
    message = words.first(
        QUOTED,
        rf"{NAMING}:? (.+)",
        rf"\bas (?!{no_message})(?:version )?(.+)",
        r"\b(?:note|name):? (.+)",
        ": (.+)",
        rf"\b(?:version|snapshot|checkpoint) (?!{_NO_NAME}\W*$)([\w.-]*\w)\W*$",
    )
    return {"message": message}


@_reads("diff")
def _read_diff(words: Words) -> Params:
    numbers = [int(match[1]) for match in words.take_all(r"(?<![\d.])(\d+)")]
    return dict(zip(("a", "b"), numbers, strict=False))


@_reads("checkout")
def _read_checkout(words: Words) -> Params:
    versions_back = words.number(r"§ (?:version|snapshot|commit)s?\b")
    if versions_back and versions_back > 1:
        raise UnfitError("To which version should I go back? Give its number.")
    changes_back = words.number(
        r"§ (?:step|change|edit|request|action|thing|time)s?\b", r"(?:last|previous|^undo) §"
    )
    if changes_back or words.take(r"\btwice\b"):
        return {"number": -(changes_back or 2)}

    is_first = words.has(r"\b(?:first|original|initial) (?:version|snapshot|state)")
    return {"number": words.number(VERSION, "§") or (1 if is_first else None)}


# Values that take more than a pattern


def _field_in(words: Words) -> str | None:
    return words.first(rf"\bfield (?:called |named )?{NAME}", r"\b([a-z]+_\w+)(?: field)?")


def _media_in(words: Words) -> str | None:
    return "restored" if words.take(r"\b(?:restored|enhanced) \w+") else None


def _format_in(words: Words) -> str | None:
    name = words.first(any_of("formats"))
    if not name:
        return None
    name = name.lower()
    first_word = name.split(" ")[0].removesuffix("s")
    return _FORMAT_ALIASES.get(first_word) or re.sub(r"v?\d+$", "", name)


def _detector_in(words: Words) -> str | None:
    trained = words.first(
        r"\bmodel (?:number )?(\d+)\b",
        r"\b(latest|newest|last|our|my)(?: trained)? (?:model|detector)",
    )
    if trained:
        return trained if trained.isdecimal() else "latest"

    name = words.first(r"[\w./~-]+\.(?:pt|onnx|yaml)\b", any_of("detectors"))
    if not name or name.endswith((".pt", ".onnx", ".yaml")):
        return name
    return _full_detector_name(name.lower())


def _full_detector_name(name: str) -> str:
    name = re.sub(r"^yolov(1[1-9]|2\d)", r"yolo\1", name)  # From YOLO11 on, there is no "v".
    if alias := _DETECTOR_ALIASES.get(name.replace("-", "")):
        return alias
    if not name.startswith(("yolo", "rt")):
        return name
    default_size = "n" if name[-1].isdigit() else ""
    return f"{name}{default_size}.pt"


def _training_options_in(words: Words) -> Params:
    batch_size = words.number(r"batch(?: size)?\D{0,4}§")
    return {"batch": batch_size} if batch_size else {}


def _copies_to_multiply(words: Words) -> int | None:
    if words.has(r"\bdouble"):
        return 1
    if words.has(r"\btriple"):
        return 2
    return None


def _shares_in(words: Words) -> dict[str, float]:
    unwanted = words.first(r"\b(?:no|without(?: an?)?) (val|test)\w*(?: set| split)?")
    if unwanted:
        wanted = [split for split in SPLITS if split != unwanted.lower()]
        shares = _shares_among(Words(f"{words.text} {' '.join(wanted)}"))
        words.take_all(r"\d*\.?\d+")
        if list(shares) != wanted:
            raise UnfitError(f"Which shares should {' and '.join(wanted)} have? Give two.")
        return shares
    return _shares_among(words)


def _shares_among(words: Words) -> dict[str, float]:
    named_splits = [name.lower() for name in re.findall(r"\b(train|val|test)", words.text, re.I)]
    shares = [as_number(match[1]) for match in words.take_all(r"(?<![\d.])(\d*\.?\d+)")]
    if sum(shares) > _LARGEST_SUM_OF_SHARES:
        shares = [percentage / 100 for percentage in shares]

    if len(shares) == 1:
        return _shares_around(shares[0], named_splits)
    if not shares and len(set(named_splits)) == 2 and len(set(named_splits) - set(HELD_OUT)) == 1:
        return _shares_around(_HELD_OUT_OF_TWO, named_splits)
    splits = list(dict.fromkeys(named_splits))
    if len(splits) != len(shares):
        splits = list(SPLITS)
    return dict(zip(splits, shares, strict=False))


def _shares_around(share: float, named_splits: list[str]) -> dict[str, float]:
    """Completes "hold out 20% for testing" and "80% for training"."""
    held_out_splits = [name for name in named_splits if name in HELD_OUT]
    held_out_split = held_out_splits[-1] if held_out_splits else "test"
    names_training = len(held_out_splits) < len(named_splits)
    held_out = min(share, 1 - share) if names_training else share
    return {"train": round(1 - held_out, 6), held_out_split: round(held_out, 6)}


def _frame_rate_in(words: Words) -> float | None:
    rate = words.number(
        r"§ ?(?:fps|(?:frames?|images?) ?(?:per|a|/|each|every) ?(?:second|sec|s)\b)",
        r"fps\D{0,4}§",
    )
    interval = words.take(
        rf"(?:(?:1|a) frame )?(?:every|per|each) (?:{NUMBER} ?)?(s|sec\w*|min\w*)\b"
    )
    if not interval:
        return rate

    seconds_per_unit = 60 if interval[2].lower().startswith("m") else 1
    seconds = float(interval[1] or 1) * seconds_per_unit
    if seconds <= 0:
        raise UnfitError("How long should it be between two frames? Give a time above zero.")
    return 1 / seconds
