"""Reads questions about the data, such as "which camera has the most boats?", as counts."""

import re
from collections.abc import Sized
from dataclasses import replace

from agenticvision.assistant.planning.builtin.lexicon import ANY_KIND, GROUPS, IMAGES
from agenticvision.assistant.planning.builtin.scopes import Selection, as_images
from agenticvision.assistant.planning.builtin.selecting.tokens import Role
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params, PlanStep, Scope
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.assistant.selection.queries import as_list

_STEP = "count"
_GROUPINGS = {
    "class": r"class(?:es)?(?: names?)?|categor(?:y|ies)|(?:kinds?|types?) of (?:objects?|labels?)"
    r"|(?:object|label) (?:types?|names?|class(?:es)?)",
    "camera": r"cam(?:era)?s?",
    "batch": r"batch(?:es)?|vendors?|deliver(?:y|ies)",
    "split": r"splits?",
    "tag": r"tags?",
    "scene": r"(?<=per )scene|(?<=by )scene|(?<=each )scene",
    "day": r"days?|dates?",
    "hour": r"hours?(?: of (?:the )?day)?|times? of (?:the )?day",
}
_GROUPING = "|".join(f"(?P<{name}>{words})" for name, words in _GROUPINGS.items())
# "Camera 2" and "the class car" name one of them, and ask for no grouping.
_ALONE = r"\b(?! ?\d| [A-Z]\b(?-i:(?<=[A-Z]))|[\"'])"
_OF_LABELS = r"(?P<class>labels?|objects?)"
_AVERAGED = {
    "confidence": r"confidences?|conf|confident",
    "width": r"width|wide",
    "height": r"height|tall",
    "area": r"area",
    "side": r"size|side(?: length)?|big|large",
}

_LISTING = (
    r"(?:list|show|display|name|find|select|take|get|pull up|bring up|grab|open|view|filter to)"
)
_OPENING = (
    rf"(?:(?:tell|give|let) (?:me|us)(?: know)?|do you know|i wonder|check(?= if| whether| how)"
    rf"|{_LISTING}(?: me| us)?"
    r"|(?:i|we)(?:'d| would)? (?:want|need|like)(?: to)? (?:know|see))(?: if| whether)?"
)
_ASKING = (
    r"how many|how much|(?:total )?(?:number|count|amount|tally)s?(?: up)?(?: of)?|# of|num|totals?"
    r"|break ?down|broken down|distribution|histogram|stats|statistics|what(?:'s|s)?|which|who"
    r"|when(?= w)"
    r"|(?:are|is|was|were) there|do(?:es)?|did|are|is|any(?=.*\?)"
)
_SMALL_WORDS = (
    r"\b(?:(?:do |did |have )?(?:we|i|you)(?: have| got| get)?(?: got)?|in total|altogether|overall"
    r"|exists?|appears?|occurs?|present|used?|so far|left|different|distinct|unique|many"
    r"|(?:would|will) (?:be left|remain|be|go)"
    r"|instances?(?: of)?|occurrences? of"
    r"|covers?|contribut\w+|produced?|sends?|sees?|saw|took|capture|record|deliver|now|roughly)\b"
)
_MOST = (
    r"(?:the )?(?:most(?: (?:common|frequent|often|numerous))?|commonest|biggest|largest|busiest"
    r"|dominates?)"
)
_FEWEST = r"(?:the )?(?:fewest|least(?: (?:common|frequent|often))?|rarest|smallest|quietest)"
_MISSING_BOXES = r"\bmissing (?:bounding )?(?:box(?:es)?|labels?|annotations?)\b"
_SHARE = r"(?:share|percent(?:age)?|proportion|fraction|portion|part|%) of"


def is_question(text: str) -> bool:
    """Whether a clause asks for an answer. "Can you …" is a polite command."""
    opening = r"(?:what|whats|which|how|why|who|when|where|is|are|was|were|does|did|has|should)\b"
    return Words(text).starts_with(rf"{opening}|(?:do|have|can|could|would) (?:i|we|any|the|all)\b")


def counts_for(command: str, surroundings: Surroundings) -> list[PlanStep] | None:
    """Returns the steps that answer a question of how many or which.

    Raises:
        NotUnderstoodError: If it is worded as such a question, and has words that no count uses.
    """
    words = Words(_without_superlatives(command.strip(" ?.!")))
    # "Images missing boxes" have none, but "missing boxes" are objects that were overlooked.
    if words.has(_MISSING_BOXES) and not words.has(rf"\b{IMAGES}\b.*{_MISSING_BOXES}"):
        return None

    opening = words.take(rf"^{_OPENING}\b")
    is_listing = bool(opening and re.search(rf"{_LISTING}|see", opening[0], re.I))
    is_count = words.has(r"\b(?:how many|how much|number|count|total|tally|num)s?\b|#")
    is_which = words.has(r"^\W*(?:which|what)\b")
    is_about_values = words.has(
        r"\b(?:counts?|distribution|break ?down|average|mean|per \w+)(?:$| (?:in|of|for|from) )"
    )
    is_asked = words.has(rf"^\W*(?:the |an? )?(?:{_ASKING}|average|mean|avg|{_MOST}|{_FEWEST})\b")
    if not (opening or is_asked or is_about_values or words.has(r"\bhow (?:many|big|large)\b")):
        return None
    if share := re.search(rf"(?:{_SHARE}|how much of) (?P<rest>.+)", words.text, re.I):
        return _share(share["rest"], surroundings)

    params = _average(words) | _ranking(words, is_count)
    is_comparison = bool(words.take(r"\b(?:more|fewer|less)\b(?! than)(?=.*\b(?:than|or)\b)"))
    is_comparison |= bool(words.has(r" (?:vs\.?|versus) "))
    if is_comparison:
        words.text = re.sub(r"\b(?:than|vs\.?|versus)(?= \D)", "or", words.text)
    words.take(r"^\W*how (?:big|large)\b")
    words.take_all(rf"(?<![\w'])(?:{_ASKING})(?![\w'])(?! not)(?!n't)")
    words.take_all(_SMALL_WORDS)

    selection = surroundings.selection_in(_closed_up(words.text))
    if not (selection.picks or params or selection.has(Role.IMAGES, Role.BOXES)):
        return None
    if is_comparison and "by" not in params:
        params |= _compared(selection.scope)
    is_list = (is_listing or is_which) and not (is_count or params)
    if is_list and any(token.boxes.tags for token in selection.tokens) and not is_which:
        return None  # "Take the ones I accepted".
    is_search = not (is_count or params or _has_classes(selection, surroundings.inventory))
    is_search &= not selection.has(Role.WITHOUT, Role.NOT, Role.COUNT)  # No search can do these.
    if is_search or (is_list and not selection.picks):
        return None
    if is_comparison and (steps := _count_each_class(selection, params)):
        return steps
    step = _count(selection, params | ({"by": "image"} if is_list else {}))
    if step.where and step.where.keys <= {"kinds", "clean"} and not _is_grouped(step.params):
        return None  # Rating the images answers that.
    return [PlanStep(action="describe") if _is_overview(step, surroundings.inventory) else step]


def _without_superlatives(question: str) -> str:
    """Rewords "which camera is darkest" as "which camera has the most dark images"."""
    match = re.fullmatch(
        rf"(?P<head>(?:which|what) {GROUPS}) (?:is|are) (?:the )?(?P<fault>\w+)est", question, re.I
    )
    fault = re.sub("i$", "y", match["fault"]) if match else ""
    if not (match and Words(fault).has(ANY_KIND)):
        return question
    return f"{match['head']} has the most {fault} images"


def _is_grouped(params: Params) -> bool:
    return params.get("by") not in (None, "image") or "rank" in params


def _has_classes(selection: Selection, inventory: Inventory | None) -> bool:
    """To find what has no labels takes a search."""
    known = [*inventory.classes, *inventory.predicted_classes] if inventory else []
    return all(name in known for token in selection.tokens for name in token.boxes.classes)


def _is_overview(step: PlanStep, inventory: Inventory | None) -> bool:
    """With no dataset to match its names against, the overview has the figures of all of them."""
    scope = step.where or Scope()
    is_by_class = scope.boxes is None or scope.boxes == Boxes(classes=scope.boxes.classes)
    is_in_overview = step.params.get("by") in (None, "class", "split", "batch")
    return (
        inventory is None
        and is_in_overview
        and is_by_class
        and scope.keys <= {"boxes", "splits", "states", "unlabelled"}
    )


def _average(words: Words) -> Params:
    if words.take(r"\b(?:smallest|biggest|largest) (?=box\b)"):
        return {"average": "side"}

    is_mean = words.take(r"\b(?:on )?(?:average|mean|avg|typical)\b")
    extreme = r"\b(?:max|min)(?:imum)?\b|\b(?:highest|lowest|range of)\b"
    for name, wording in _AVERAGED.items():
        pattern = rf"\b(?:{wording})\b(?! (?:\w+ )?(?:\w+ than|under|over|below|above|[\d<>.]))"
        if (
            words.has(pattern)
            and (is_mean or words.take(extreme))
            and not words.has(rf"{IMAGES} size")
        ):
            words.take(pattern)
            words.take(r"\b(?:in pixels|scores?|how)\b")
            return {"average": name}

    per_image = rf"\b(?:per|in (?:each|an?|one)|does an?) (?:single )?{IMAGES}"
    if words.take(per_image) or is_mean:
        words.take(extreme)
        return {"average": "boxes"}
    return {}


def _ranking(words: Words, is_count: bool) -> Params:
    params: Params = {}
    for rank, wording in (("most", _MOST), ("fewest", _FEWEST)):
        if words.take(rf"(?<!at )\b{wording}\b(?! recent)"):
            params["rank"] = rank

    if words.has(r"^\W*(?:which|who)") and not words.has(r"\bthan\b"):
        for rank, wording in (("most", "more"), ("fewest", "fewer|less")):
            if words.take(rf"(?<!or )\b(?:{wording})\b"):
                params["rank"] = rank
    if words.take(r"^\W*when\b|\b(?:date|time) (?:range|span)\b"):
        return {"by": "day"}

    lead = r"\b(?:(?:per|by|(?:for |in |from |of |does |did )?each|across(?: the)?) )"
    match = words.take(rf"{lead}(?:{_GROUPING}){_ALONE}")
    if not match:
        head = rf"^(?:\W|{_ASKING}|the|an?|all|our|my|of|different|distinct|unique)*\b"
        match = _leading(words, head)
    if not match and (params or words.has(r"distribution|counts\b")):
        match = _leading(words, r"^[^,]*?\b", only_labels=True)
    if match:
        params["by"] = match.lastgroup
    elif params and words.take(r"\b(?:image|frame|photo|picture|sample)(?:\b|s(?= ha))"):
        params["by"] = "image"
    elif not is_count and (
        match := words.take(rf"^\W*(?:what|which) {_OF_LABELS}(?= (?:are|do|exist))")
    ):
        params["by"] = "class"
    return params


def _leading(words: Words, head: str, only_labels: bool = False) -> re.Match[str] | None:
    """Takes the grouping with which a question begins, as in "which cameras …"."""
    grouping = r"(?P<class>label|object)" if only_labels else _GROUPING
    match = re.search(rf"{head}(?:{grouping}){_ALONE}", words.text, re.I)
    if not (match and match.lastgroup):
        return None
    start, end = match.span(match.lastgroup)
    words.text = f"{words.text[:start]} {words.text[end:]}"
    return match


def _compared(scope: Scope) -> Params:
    lists: dict[str, Sized] = {
        "camera": as_list(scope.camera),
        "batch": as_list(scope.batch),
        "split": scope.splits,
        "class": scope.boxes.classes if scope.boxes else [],
    }
    return next(({"by": name} for name, values in lists.items() if len(values) > 1), {"by": None})


def _count_each_class(selection: Selection, params: Params) -> list[PlanStep]:
    """For "trucks and buses in cam01 vs cam02", counts each class by camera."""
    boxes = selection.scope.boxes
    if not boxes or len(boxes.classes) < 2 or params.get("by") in (None, "class"):
        return []
    steps = []
    for name in boxes.classes:
        of_class = boxes.model_copy(update={"classes": [name]})
        scope = selection.scope.model_copy(update={"boxes": of_class})
        steps.append(_count(replace(selection, scope=scope), params))
    return steps


def _share(text: str, surroundings: Surroundings) -> list[PlanStep]:
    """For "what share of cam01 has boats", counts cam01 and then those of it with boats."""
    verb = re.search(r" (?=(?:is|are|was|were|has|have|contains?|shows?|comes?|came)\b)", text)
    whole_words, part_words = (text[: verb.start()], text[verb.end() :]) if verb else ("", text)
    whole = surroundings.selection_in(whole_words)
    is_of_boxes = whole.scope.boxes is not None
    part = surroundings.selection_in(f"{'boxes' if is_of_boxes else 'images'} {part_words}")

    if not is_of_boxes:
        part.scope = as_images(part.scope)
    if not whole.picks:
        return [_count(part, {})]
    part.scope = part.scope.model_copy(update={"found": True})
    return [_count(whole, {}), _count(part, {})]


def _closed_up(text: str) -> str:
    """Words that were taken out must not part "has" from "boats"."""
    return " ".join(re.sub("¦", " ", text).split())


def _count(selection: Selection, params: Params) -> PlanStep:
    scope = selection.scope
    is_grouped = _is_grouped(params)
    # "Which camera has the most boats" is about boxes, though "has" leads to them.
    only_content = scope.having[0] if len(scope.having) == 1 and not scope.boxes else None
    names_images = selection.has(Role.IMAGES) or selection.has(Role.PRONOUN)
    is_plain = only_content and "count" not in only_content.model_dump(exclude_defaults=True)
    # The cameras that "have no boats" are those with the fewest, and not those of boatless images.
    if only_content and only_content.count.at_most == 0 and is_grouped and not names_images:
        is_plain, params = True, params | {"rank": "fewest"}
    if only_content and is_plain and (is_grouped or "average" in params) and not names_images:
        boxes = Boxes.model_validate(only_content.model_dump(exclude={"count"}))
        scope = scope.model_copy(update={"having": [], "boxes": boxes})

    is_of_boxes = scope.boxes is not None or (params.get("by") == "class" and not names_images)
    is_of_boxes |= params.get("by") == "image" and "rank" in params
    classes = scope.boxes.classes if scope.boxes else []
    if classes and params.get("average") == "boxes" and scope.boxes == Boxes(classes=classes):
        params = params | {"classes": classes}  # The images that have none count too.
        scope = scope.images
    if scope.boxes and scope.boxes.field != Boxes().field:
        params = params | {"field": scope.boxes.field}

    scope = scope.images if scope.boxes == Boxes() else scope
    what = {"what": "boxes"} if is_of_boxes and "average" not in params else {}
    given = {name: value for name, value in params.items() if value}
    return PlanStep(action=_STEP, params=what | given, where=None if scope.is_everything else scope)
