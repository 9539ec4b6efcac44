"""Reads what is known of an image or a box: its split, label state, fields, faults and review."""

import re
from functools import partial

from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    BOXES,
    DUPLICATES,
    IMAGES,
    NAME,
    any_of,
)
from agenticvision.assistant.planning.builtin.selecting.names import Names
from agenticvision.assistant.planning.builtin.selecting.tokens import (
    Role,
    Rule,
    Token,
    condition,
    measure,
    rule,
)
from agenticvision.assistant.planning.builtin.words import Words, captured
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.storage.labels import ACCEPTED, REJECTED
from agenticvision.storage.splits import splits_among
from agenticvision.vision.kinds import KINDS

_SPLIT = r"(train|val|test)(?:ing|idation|id)?"
_SPLIT_NOUN = rf"(?:splits?|sets?|subsets?|partitions?|portion|fold|{IMAGES}|{BOXES})\b"
_KINDS = rf"{ANY_KIND}(?:(?:,? (?:n?or|and)|,) {ANY_KIND})*"
_SAMPLES = any_of("images", "videos")
_VERY = r"(?:(?:too|very|really|all) )?"
_LABELLED = r"(?:labell?ed|annotated)"


def split_rules(names: Names, inventory: Inventory) -> list[Rule]:
    def bare_split(match: re.Match[str]) -> Token | None:
        """Both "train" and "test" are verbs too, and "train" may be a class."""
        before, after = match.string[: match.start()], match.string[match.end() :]
        if re.match(r"[ -]ready\b", after, re.I):
            return None
        is_listed = re.match(rf" ?(?:,|and|or|/|\+|&) ?(?:the )?{_SPLIT}\b", after, re.I)
        is_placed = re.search(r"\b(?:in|from|of|split|set)[ =:]+(?:the )?$", before, re.I)
        is_verb = not before.strip() or re.search(r"\b(?:to|for|we|i|before) $", before, re.I)
        is_verb = is_verb or re.match(r" (?:an?|on|it|them|the|our|my|with|run)\b", after, re.I)
        is_verb = None if match[0].lower().startswith("val") else is_verb
        if is_listed or is_placed or not (is_verb or names.classes_for(match[0])):
            return condition(splits=match[1].lower())
        return None

    def named_split(match: re.Match[str]) -> Token | None:
        is_loose = re.match(r"training data", match.string[match.start() :], re.I)
        if is_loose and not splits_among(inventory.tags):  # It is all of the data, then.
            return Token(Role.GLUE)
        is_class = names.classes_for(match[0]) and re.match(
            f" {BOXES}", match.string[match.end() :]
        )
        return None if is_class else condition(splits=match[1].lower())

    return [
        rule(r"(?:(?:in|with) no|without an?y?|not in any?) split|unsplit", _no_split),
        rule(rf"{_SPLIT}(?:[ -]?(?:split|set)s?|(?=[ -]{_SPLIT_NOUN}))", named_split),
        rule(rf"(?:split(?: is)?[ =:]+|tagged (?:as )?)[\"']?{_SPLIT}[\"']?", named_split),
        rule(_SPLIT, bare_split),
    ]


def _no_split(_: re.Match[str]) -> Token:
    return condition(splits="none")


def state_rules() -> list[Rule]:
    partly = rf"(?:part(?:ial)?ly|half)[ _-]{_LABELLED}"
    labelled = rf"(?:fully |already )?{_LABELLED}(?= {IMAGES}|(?: yet| already)?\W*$)"
    copies = rf"(?:augmented|synthetic)(?: cop(?:y|ies)|(?= {IMAGES}))"
    empty = {"count": 0}
    return [
        rule(partly, lambda _: condition(states="partly_labelled")),
        rule(
            rf"un-?{_LABELLED}|(?:not|\w+n't) (?:yet |been )*{_LABELLED}(?! \w+(?<!yet)\W*$)",
            lambda _: condition(unlabelled=True),
        ),
        rule(labelled, _labelled),
        rule(
            rf"(?:empty|background)(?= {IMAGES})|(?:are|is) empty|(?<=s )empty",
            lambda _: condition(having=empty),
        ),
        rule(rf"nothing (?:{_LABELLED}|(?:in|on) (?:them|it))", lambda _: condition(having=empty)),
        rule(rf"{copies}|(?<=the )augmentations", _augmented),
    ]


def _labelled(match: re.Match[str]) -> Token | None:
    """In "how many boats are labelled" and "get them labelled", it picks no images."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    says_images = re.match(f" {IMAGES}", after) or re.search(
        rf"{IMAGES}(?:.* (?:are|is|been))? $", before
    )
    return condition(states="labelled") if says_images else None


def _augmented(match: re.Match[str]) -> Token | None:
    """The copies in "make 3 augmented copies" do not exist yet."""
    is_new = re.search(
        r"\b(?:make|create|generate|add|produce|need|want|give|each|per)\b|\d aug",
        match.string,
        re.I,
    )
    return None if is_new else condition(augmented=True)


def duplicate_rules() -> list[Rule]:
    return [rule(DUPLICATES, lambda _: condition(duplicate=True))]


def field_rules(inventory: Inventory) -> list[Rule]:
    def value(field: str, match: re.Match[str]) -> Token:
        return condition(values={field: [captured(match)]})

    own_rules = {"camera", "batch", "filepath"}
    return [
        rule(
            rf"{re.escape(field)}(?: ?(?:==?|:) ?| is | (?=[\"']|\S*\d)){NAME}",
            partial(value, field),
        )
        for field in inventory.text_fields
        if field not in own_rules
    ]


def degradation_rules() -> list[Rule]:
    def kinds(match: re.Match[str]) -> Token | None:
        is_verb = re.match(r"de-?[bhnrs]|sharpen|brighten|lighten|up|enlarge", match["kinds"], re.I)
        return None if is_verb else condition(kinds=Words(match["kinds"]).kinds())

    further = r"(?: (?:train|val|test)\w*| \w*\d\w*)?"
    return [
        rule(
            rf"(?!all ){_VERY}(?P<kinds>{_KINDS})(?={further} {_SAMPLES})(?<!tiny)(?<!small)", kinds
        ),
        rule(rf"(?<=thing ){_VERY}(?P<kinds>{_KINDS})", kinds),
        rule(
            rf"(?:are|is|looks?|with|ha(?:ve|s)) {_VERY}(?P<kinds>{_KINDS})(?<!tiny)(?! ?\d)", kinds
        ),
        rule(rf"(?:(?<=the )|(?<=only )|(?<=just ))(?:clean|undegraded)(?= {_SAMPLES})", _clean),
    ]


def stretch_rules() -> list[Rule]:
    """Reads "the dark bits", "the parts that are hazy" and "where it is blurry"."""

    def stretches(match: re.Match[str]) -> Token:
        return condition(stretches=Words(match["kinds"]).kinds())

    parts = any_of("stretches")
    kinds = rf"{_VERY}(?P<kinds>{_KINDS})"
    return [
        rule(rf"{kinds} {parts}", stretches),
        rule(rf"{parts} (?:(?:that|which) (?:are|look)|with|of) {kinds}", stretches),
        rule(rf"(?:{parts} )?whe(?:re|n)(?:ver)? it(?:'s| is| was| gets| got) {kinds}", stretches),
        rule(rf"(?:degraded|bad) {parts}", lambda _: condition(stretches=KINDS)),
        rule(rf"(?:clean|clear|good) {parts}", lambda _: condition(but_not=[{"stretches": KINDS}])),
    ]


def _clean(_: re.Match[str]) -> Token:
    return condition(clean=True)


def review_rules() -> list[Rule]:
    done_by_us = r"(?:i|we)(?:'ve| have| had)? (?:already )?(?:(?:tagged|marked)(?: as)? )?"
    return [
        rule(rf"(?:{done_by_us})?(?:accepted|approved|ticked)", lambda _: measure(tags=ACCEPTED)),
        rule(rf"(?:{done_by_us})?rejected", lambda _: measure(tags=REJECTED)),
    ]
