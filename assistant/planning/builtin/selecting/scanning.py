"""Cuts a text into the tokens of a selection."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from agenticvision.assistant.planning.builtin.lexicon import (
    ADDRESS,
    ANY_KIND,
    BOXES,
    EXCEPTING,
    GROUPS,
    IMAGES,
    NAME,
    PATH,
    QUOTED,
    any_of,
)
from agenticvision.assistant.planning.builtin.selecting import dates, measures
from agenticvision.assistant.planning.builtin.selecting.names import Names, names_in
from agenticvision.assistant.planning.builtin.selecting.tokens import (
    JOINING,
    Role,
    Rule,
    Token,
    condition,
    measure,
    rule,
)
from agenticvision.assistant.planning.builtin.words import GAP, Words, captured
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.storage.fields import AUTO_LABELS_FIELD, DEGRADATIONS_FIELD
from agenticvision.storage.labels import ACCEPTED, REJECTED
from agenticvision.storage.splits import splits_among

_SPLIT = r"(train|val|test)(?:ing|idation|id)?"
_SPLIT_NOUN = rf"(?:splits?|sets?|subsets?|partitions?|portion|fold|{IMAGES}|{BOXES})\b"
_KINDS = rf"{ANY_KIND}(?:(?:,? (?:or|and)|,) {ANY_KIND})*"
_VERY = r"(?:(?:too|very|really|all) )?"
_HAVING = (
    r"with|(?:contain|show|feature|featur|includ|include|depict|hold)(?:s|ing)?"
    r"|ha(?:s|ve|ving|d)(?: got)?|got|where(?:ver)?|in which|there(?:'s| is| are)"
)
_LABELLED = r"(?:labell?ed|annotated)"
# "All but vendorB" is an exception, and "with a car but no truck" a further condition.
_BUT = (
    r"but(?! (?:only|just|no|without|with|from|in|on|at|of|ha(?:ve|s)|that|which|are|is|taken|\w+ed"
    r"|after|before|under|over|below|above|\w+ than|contain\w*|do\w*|\w+n't)\b)"
)
_PICTURE_FILE = r"[\w*?.-]+\.(?:jpe?g|png|webp|tiff?|bmp)"
_RANGE_OF_FILES = (
    r"(?P<stem>[a-z]+[_-]?)(?P<first>\d+)(?: (?:through|thru|to|until) | ?(?:-|\.\.) ?)"
    r"(?P=stem)?(?P<last>\d+)"
)
_LONGEST_RANGE_OF_FILES = 500


@dataclass(frozen=True)
class Heeding:
    """Which kinds of word pick samples. A step may read the others as its own values.

    Attributes:
        kinds: "The dark ones".
        splits: "The test set".
        boxes: Classes, and the sizes, confidences and numbers of boxes.
        sizes: The sizes and confidences alone.
        amounts: "The first 5".
        looks: Words that may as well describe a picture: "at night", or a file's name.
    """

    kinds: bool = True
    splits: bool = True
    boxes: bool = True
    sizes: bool = True
    amounts: bool = True
    looks: bool = True


ALL = Heeding()


def tokens_of(text: str, inventory: Inventory | None, heeding: Heeding = ALL) -> list[Token]:
    """Returns a token for each word or phrase of the text."""
    return [replace(token) for token in _scanned(text, inventory, heeding)]


@lru_cache(maxsize=256)
def _scanned(text: str, inventory: Inventory | None, heeding: Heeding) -> list[Token]:
    names = names_in(inventory)
    rules = _rules(inventory, heeding)

    tokens: list[Token] = []
    start = 0
    while found := re.compile(r"\S").search(text, start):
        start = found.start()
        token = _sibling(names, text, start, tokens)
        token = token or next(filter(None, (each(text, start) for each in rules)))
        token.start = start
        token.text = text[start : token.end]
        tokens.append(token)
        start = token.end
    return tokens


def _sibling(names: Names, text: str, start: int, tokens: list[Token]) -> Token | None:
    if len(tokens) > 1 and tokens[-1].role in JOINING and tokens[-2].role is Role.CONDITION:
        return names.sibling_at(text, start, tokens[-2])
    return None


@lru_cache(maxsize=64)
def _rules(inventory: Inventory | None, heeding: Heeding) -> list[Rule]:
    """The first rule that matches is taken, so the more particular ones come first."""
    names = names_in(inventory)
    known = inventory or Inventory()
    is_dated = bool(known.days)

    rules = [
        *(_file_rules() if heeding.looks else ()),
        rule(rf"{ADDRESS}|{PATH}", partial(_path, inventory)),
        rule(_RANGE_OF_FILES, partial(_range_of_files, names)),
        names.source_at,
        *dates.date_rules(known.days),
        *measures.score_rules(known.number_fields),
        *(measures.amount_rules() if heeding.amounts else ()),
        *(_split_rules(names, known) if heeding.splits else ()),
        *_state_rules(),
        *_field_rules(known),
        *(dates.part_of_day_rules() if heeding.looks and is_dated else ()),
        *(_degradation_rules() if heeding.kinds else ()),
    ]
    if heeding.boxes:
        rules += [
            names.class_at,
            *(measures.box_rules() if heeding.sizes else ()),
            *measures.count_rules(),
            *_review_rules(),
        ]
    return [
        *rules,
        *_noun_rules(known),
        *_JOINING_RULES,
        rule(rf"{QUOTED}|{_ANY_WORD}", Role.OTHER),
    ]


def _path(inventory: Inventory | None, match: re.Match[str]) -> Token | None:
    """A list such as "car/truck" is no path, unless it stands where a folder would."""
    parts = match[0].split("/")
    is_list = len(parts) > 1 and all(
        [token.role for token in tokens_of(part, inventory)] in ([Role.CLASS], [Role.CONDITION])
        for part in parts
    )
    is_place = re.search(r"\b(?:to|into|under) $", match.string[: match.start()])
    return None if is_list and not is_place else Token(Role.OTHER)


def _range_of_files(names: Names, match: re.Match[str]) -> Token | None:
    """Reads "frame10 through frame14", if "frame10" alone would be a file."""
    first = names.source_at(match["stem"] + match["first"], 0)
    numbers = range(int(match["first"]), int(match["last"]) + 1)
    if not (first and first.scope.names and 1 < len(numbers) <= _LONGEST_RANGE_OF_FILES):
        return None
    digits = len(match["first"])
    return condition(names=[f"{match['stem']}{number:0{digits}}" for number in numbers])


def _file_rules() -> list[Rule]:
    name = rf"(?P<name>{QUOTED}|[\w*?.-]*[\w*])"
    named = r"(?:whose |with (?:an? |the )?)?(?:file ?)?names?(?: that)?"
    subject = rf"(?:(?:{named}|named|called) )"

    def pattern(shape: str, match: re.Match[str]) -> Token:
        return condition(names=shape.format(match["name"].strip("\"'`")))

    return [
        rule(rf"{subject}?(?:start|begin)\w* with {name}", partial(pattern, "{}*")),
        rule(rf"{subject}?end(?:s|ing)? (?:with|in) {name}", partial(pattern, "*{}")),
        rule(rf"{subject}(?:contain|includ)\w* {name}", partial(pattern, "*{}*")),
        rule(rf"{name} in (?:the|their|its) (?:file ?)?names?", partial(pattern, "*{}*")),
        rule(
            rf"(?:named|called|matching|file ?names?(?: is| matches)?) (?=\S*[\d*_\"'`]){name}",
            partial(pattern, "{}"),
        ),
        rule(rf"(?P<name>\w+_)(?= {IMAGES})", partial(pattern, "{}*")),
        rule(rf"(?P<name>{_PICTURE_FILE}|[\w.-]+\*[\w*.-]*)(?![\w/])", partial(pattern, "{}")),
    ]


def _split_rules(names: Names, inventory: Inventory) -> list[Rule]:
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


def _state_rules() -> list[Rule]:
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
            rf"(?:empty|background)(?= {IMAGES})|(?:are|is) empty",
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


def _field_rules(inventory: Inventory) -> list[Rule]:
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


def _degradation_rules() -> list[Rule]:
    def kinds(match: re.Match[str]) -> Token | None:
        is_verb = re.match(r"de-?[bhnrs]|sharpen|brighten|lighten|up|enlarge", match["kinds"], re.I)
        return None if is_verb else condition(kinds=Words(match["kinds"]).kinds())

    further = r"(?: (?:train|val|test)\w*| \w*\d\w*)?"
    return [
        rule(rf"{_VERY}(?P<kinds>{_KINDS})(?={further} {IMAGES})(?<!tiny)(?<!small)", kinds),
        rule(rf"(?<=thing ){_VERY}(?P<kinds>{_KINDS})", kinds),
        rule(rf"(?:are|is|looks?|with|ha(?:ve|s)) {_VERY}(?P<kinds>{_KINDS})(?! ?\d)", kinds),
        rule(rf"(?:(?<=the )|(?<=only )|(?<=just ))(?:clean|undegraded)(?= {IMAGES})", _clean),
    ]


def _clean(_: re.Match[str]) -> Token:
    return condition(clean=True)


def _review_rules() -> list[Rule]:
    done_by_us = r"(?:i|we)(?:'ve| have| had)? (?:already )?(?:(?:tagged|marked)(?: as)? )?"
    return [
        rule(rf"(?:{done_by_us})?(?:accepted|approved|ticked)", lambda _: measure(tags=ACCEPTED)),
        rule(rf"(?:{done_by_us})?rejected", lambda _: measure(tags=REJECTED)),
    ]


def _noun_rules(inventory: Inventory) -> list[Rule]:
    def boxes_of(field: str, _: re.Match[str]) -> Token:
        return Token(Role.BOXES, boxes=Boxes(field=field))

    def predictions(match: re.Match[str]) -> Token:
        """Labels that a model made may have come in as the dataset's only ones."""
        fields = inventory.label_fields
        is_apart = AUTO_LABELS_FIELD in fields or not fields
        return boxes_of(AUTO_LABELS_FIELD, match) if is_apart else Token(Role.BOXES)

    whole = (
        r"(?:(?:whole|entire|full|current|this) )?(?:data ?set|view)|the lot|everything|anything"
    )
    return [
        rule(r"predictions?|preds|auto[ _-]?labels?|(?:predicted|suggested) \w+", predictions),
        *(
            rule(rf"(?:field )?{re.escape(field)}(?: field)?", partial(boxes_of, field))
            for field in inventory.label_fields
            if field != DEGRADATIONS_FIELD
        ),
        rule(rf"(?:bounding )?{BOXES}|class(?:es)?|categor(?:y|ies)", Role.BOXES),
        rule(whole, Role.EVERYTHING),
        rule(rf"{GROUPS}(?=,? (?:{EXCEPTING}|but))", Role.IMAGES),
        rule(r"(?:in|on) (?:them|it)\b(?! \w+ing)", Role.GLUE),
        rule(r"ones?|those|these|them|it", Role.PRONOUN),
        rule(rf"{IMAGES}|file|examples?|items?|entries", Role.IMAGES),
    ]


_ANY_WORD = r"\w(?:[\w'.-]*\w)?|\S"
_JOINING_RULES = [
    rule(r"'s|'(?!\w)", Role.GLUE),
    rule(r"(?:with |have |has )?nothing (?:but|except|other than)", Role.ONLY),
    rule(
        rf"(?:do(?:es)?(?:n'?t| not)|not) (?:{_HAVING})|without|lack(?:s|ing)?|missing|free of|no",
        Role.WITHOUT,
    ),
    rule(rf"{EXCEPTING}|(?:but|,|and) not|{_BUT}|unless|minus", Role.EXCEPT),
    rule(r"not|non-?|(?:is|are|was|were|did|do|does)n'?t|neither|outside|!=", Role.NOT),
    rule(_HAVING, Role.WITH),
    rule(r"only|just|solely|exclusively", Role.ONLY),
    rule(r"both", Role.BOTH),
    rule(r"and/or|n?or|/", Role.OR),
    rule(r"and|&|\+|plus|as well as|along with|but", Role.AND),
    rule(r"[,;:]|-+", Role.COMMA),
    rule(GAP, Role.GAP),
    rule(any_of("prepositions"), Role.PREPOSITION),
    rule(any_of("articles"), Role.ARTICLE),
    rule(rf"{any_of('glue')}|[().!?=]", Role.GLUE),
]
