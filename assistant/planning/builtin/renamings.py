"""Reads requests to rename, merge, swap or split classes, in all of the samples or in some."""

import re
from itertools import pairwise

from agenticvision.assistant.planning.builtin.lexicon import QUOTED, any_of
from agenticvision.assistant.planning.builtin.new_names import new_name_in, with_classes_in
from agenticvision.assistant.planning.builtin.scopes import Selection, selection_in
from agenticvision.assistant.planning.builtin.selecting.names import names_in
from agenticvision.assistant.planning.builtin.selecting.scanning import tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import Role
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import PlanStep, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.curation.ontology.names import forms, letters, singular

ClassMapping = dict[str, str | list[str] | None]
"""For each class its new name, the names to split it into, or None to remove it."""

_STEP = "standardize_labels"
_ONLY_OF_CLASSES = r"re-?(?:name|label|class|classify|map)|(?-i:[Mm]ap)"
_MERGING = r"merge|combine|unify|join|lump|fold|collapse|consolidate"
_INTO = rf"(?: {any_of('becomes')} | ?(?:->|=>|→) ?)"
_VERB = rf"(?:(?P<verb>{any_of('renaming')})[ :]+)?"
_BY_ITS_NAME = (
    r"^(?:change|set|update) the (?:class |label )?(?:name|class|label) (?:of|for|from) (.)"
)
_NAME = rf"(?:{QUOTED}|[\w-]+)"


def renaming_in(command: str, surroundings: Surroundings, is_sure: bool = False) -> PlanStep | None:
    """Returns the step, if the clause gives classes new names.

    Args:
        command: The clause.
        surroundings: What its words can refer to.
        is_sure: Whether it is known to be about class names. Otherwise "convert the frames to
            grayscale" would be one about a class that the dataset lacks.

    Raises:
        UnfitError: If it names classes, and a word is not understood or their new name is missing.
    """
    text = " ".join(command.split()).rstrip(" .!?")
    text = re.sub(_BY_ITS_NAME, r"rename \1", text, flags=re.I)
    is_sure = is_sure or Words(text).starts_with(rf"(?:{_ONLY_OF_CLASSES})\b")
    is_sure = is_sure or bool(re.fullmatch(rf"{_NAME}(?:, ?{_NAME})* ?(?:->|=>|→) ?{_NAME}", text))
    for read in (_recase, _rename_source, _swap, _split, _pairs, _rename, _call, _merge_unnamed):
        if step := read(text, surroundings, is_sure):
            return step
    return None


def mapping_step(selection: Selection, new: str, inventory: Inventory | None) -> PlanStep:
    """Returns the step that gives the selection's boxes a name."""
    old_names = _classes_of(selection, inventory)
    typed = [token.text for token in selection.tokens if token.role is Role.CLASS]
    new = _as_class(new, typed, old_names, inventory)
    mapping: ClassMapping = {old: new for old in old_names if old != new}
    if not mapping:
        raise UnfitError(f"What should they be called? They have the name {new} already.")
    return _step(mapping, selection)


def _recase(text: str, surroundings: Surroundings, _: bool) -> PlanStep | None:
    words = Words(text)
    case = words.first(r"\b(?:(?:to|in|into) )?(lower|upper)[ -]?case\b")
    if not (case and words.has(r"class|categor|label|name")):
        return None
    words.take(rf"^\W*(?:{any_of('renaming')}|set|write)")
    words.take(r"\bnames?\b")
    selection = surroundings.selection_in(words.text)
    if surroundings.inventory is None:
        raise UnfitError("Which classes do you mean? Name them, or give me a dataset.")

    named = selection.scope.boxes.classes if selection.scope.boxes else []
    if selection.scope.boxes and not selection.scope.boxes.is_everything:
        named = _classes_of(selection, surroundings.inventory)
    recased = str.lower if case.lower() == "lower" else str.upper
    old_names = named or surroundings.inventory.classes
    mapping: ClassMapping = {old: recased(old) for old in old_names if recased(old) != old}
    if not mapping:
        raise UnfitError(f"The class names are in {case.lower()} case already.")
    return _step(mapping, selection)


def _rename_source(text: str, surroundings: Surroundings, _: bool) -> None:
    match = re.fullmatch(rf"re-?name (?:the )?(?P<old>.+?){_INTO}.+", text, re.I)
    tokens = tokens_of(match["old"], surroundings.inventory) if match else []
    if len(tokens) == 1 and tokens[0].scope.keys & {"camera", "batch", "names"}:
        raise UnfitError(
            "Cameras, batches and files cannot be renamed, only classes and tags. To give the "
            f"images a name of your own, say “tag {tokens[0].text} as …”."
        )


def _swap(text: str, surroundings: Surroundings, _: bool) -> PlanStep | None:
    match = re.fullmatch(r"(swap|switch|exchange|flip)(?: a?round)? (?P<which>.+)", text, re.I)
    if not match:
        return None
    which = re.sub(r" (?:with|for|<->) ", " and ", match["which"], count=1)
    which = re.sub(r" a?round\b", "", which)
    selection = _classes_in(which, surroundings, is_sure=False)
    if match[1].lower() == "swap" and not selection and re.fullmatch(r"\w+ and \w+", which):
        selection = _classes_in(which, surroundings, is_sure=True)
    names = _classes_of(selection, surroundings.inventory) if selection else []
    # "Swap truck for lorry" is a renaming, since there is no lorry to become a truck.
    if not selection or len(names) != 2 or " for " in text.split(" in ")[0]:
        return None
    return _step({names[0]: names[1], names[1]: names[0]}, selection)


def _split(text: str, surroundings: Surroundings, is_sure: bool) -> PlanStep | None:
    match = re.fullmatch(
        r"(?:split|divide|break) (?P<old>.+?)(?: up)? into (?P<new>.+)", text, re.I
    )
    if not match or Words(match["new"]).has(r"\b(?:train|val|test)|\d"):
        return None
    selection = _classes_in(match["old"], surroundings, is_sure)
    if not selection:
        return None

    new_names = []
    for part in re.split(r",\s*(?:and )?| and | or ", match["new"]):
        names, rest = new_name_in(part, surroundings.inventory)
        new_names += names
        if rest.strip():
            selection = _classes_in(f"{match['old']} {GAP} {rest}", surroundings, True) or selection
    return _step(
        dict.fromkeys(_classes_of(selection, surroundings.inventory), new_names), selection
    )


def _pairs(text: str, surroundings: Surroundings, is_sure: bool) -> PlanStep | None:
    """In "car to auto and truck to lorry in cam01", the selection holds for both."""
    second = re.search(rf"{_INTO}{_NAME}(?P<joint>,? and |, )(?=(?:\S+ ){{0,3}}?\S+{_INTO})", text)
    if not second:
        return None
    head, tail = text[: second.start("joint")], text[second.end() :]
    verb = re.match(_VERB, text, re.I)
    tail = f"{verb[0] if verb else ''}{tail}"

    first = _rename(head, surroundings, is_sure)
    rest = first and (_pairs(tail, surroundings, True) or _rename(tail, surroundings, True))
    if not (first and rest):
        return None
    if first.where not in (None, rest.where) or (rest.where and rest.where.boxes):
        raise UnfitError("Ask for one of these renamings at a time, each with its own samples.")
    rest.params["mapping"] = first.params["mapping"] | rest.params["mapping"]
    return rest


def _rename(text: str, surroundings: Surroundings, is_sure: bool) -> PlanStep | None:
    verb = re.match(_VERB, text, re.I)
    start = verb.end() if verb else 0
    masked = re.sub(QUOTED, lambda quoted: "_" * len(quoted[0]), text)

    # "With" and "under" may belong to the selection, so the plainer words are tried first.
    joints = list(re.finditer(_INTO, masked, re.I))
    for joint in sorted(joints, key=_doubt_of):
        is_statement = re.search(r"should|become|>|→|actually|really", joint[0])
        if not (start or is_statement) or joint.start() < start:
            continue
        if joint[0] == " with " and Words(text).starts_with(_MERGING):
            return None
        names, rest = new_name_in(text[joint.end() :], surroundings.inventory)
        old = text[start : joint.start()]
        if Words(text).starts_with(_MERGING):
            old = (
                old.replace(" with ", " and ", 1) if not re.search(r"(?:s|ing) with ", old) else old
            )
        is_quoted = bool(re.search(QUOTED, old))
        is_other_step = names and Words(names[0]).is_only(any_of("formats"))
        selection = _classes_in(old, surroundings, is_sure or is_quoted, rest)
        if not selection or is_other_step:
            return None
        if not names:
            raise _ask_for_name(selection, surroundings)
        return mapping_step(selection, names[0], surroundings.inventory)
    return None


def _doubt_of(joint: re.Match[str]) -> tuple[int, int]:
    doubt = {"with": 1, "under": 1, "for": 2}.get(joint[0].strip().lower(), 0)
    return doubt, -joint.start() if doubt == 1 else joint.start()


def _call(text: str, surroundings: Surroundings, _: bool) -> PlanStep | None:
    """Reads "call pedestrians people", in which nothing stands between the names."""
    match = re.fullmatch(rf"(call|name|make|{_ONLY_OF_CLASSES}) (?P<rest>.+)", text, re.I)
    tokens = tokens_of(match["rest"], surroundings.inventory) if match else []
    seen_class = False
    for before, token in pairwise(tokens):
        seen_class |= before.role is Role.CLASS
        is_name = token.role in (Role.OTHER, Role.CLASS) or token.text == "a"
        follows_noun = before.role in (Role.CLASS, Role.BOXES, Role.CONDITION, Role.IMAGES)
        if not (match and seen_class and is_name and follows_noun):
            continue
        # "Make the boats sharper" is about pixels, so that verb needs a class after it.
        names, rest = new_name_in(match["rest"][token.start :], surroundings.inventory)
        is_class = names and names_in(surroundings.inventory).classes_for(names[0])
        selection = _classes_in(match["rest"][: token.start], surroundings, False, rest)
        if selection and names and (is_class or match[1].lower() != "make"):
            return mapping_step(selection, names[0], surroundings.inventory)
        return None
    return None


def _merge_unnamed(text: str, surroundings: Surroundings, is_sure: bool) -> None:
    match = re.fullmatch(
        rf"(?:{_MERGING}|{_ONLY_OF_CLASSES}) (?P<old>.+?)(?: together)?", text, re.I
    )
    if not match:
        return
    old = match["old"].replace(" with ", " and ")
    is_sure = is_sure or bool(re.fullmatch(rf"{_NAME}(?:(?:,| and|, and) {_NAME})+", old))
    if selection := _classes_in(old, surroundings, is_sure):
        raise _ask_for_name(selection, surroundings)
    is_vague = not selection_in(old, surroundings.inventory).unread
    if is_vague and Words(text).starts_with("rename"):
        raise UnfitError("What should I rename, and to what? Say, for instance, “car to auto”.")


def _ask_for_name(selection: Selection, surroundings: Surroundings) -> UnfitError:
    names = _classes_of(selection, surroundings.inventory)
    listed = " and ".join(f"“{name}”" for name in names)
    return UnfitError(f"What should {listed} be called? Say, for instance, “… into {names[0]}”.")


def _classes_in(
    old: str, surroundings: Surroundings, is_sure: bool, rest: str = ""
) -> Selection | None:
    """Returns the boxes that are to be renamed, or None if the words do not speak of any."""
    if is_sure:
        surroundings = with_classes_in(old, surroundings)
    first_look = selection_in(old, surroundings.inventory)
    boxes = first_look.scope.boxes
    is_mentioned = surroundings.refers_back(old, None) and surroundings.mentioned
    if is_mentioned and surroundings.mentioned and not first_look.unread:
        boxes = boxes or surroundings.mentioned.boxes
    names_some = boxes is not None and (first_look.picks or is_mentioned)
    if not names_some or (first_look.unread and not is_sure):
        return None
    if boxes and boxes.is_everything and not is_sure and boxes.field != Boxes().field:
        return None
    return surroundings.selection_in(f"{old} {GAP} {rest}")


def _classes_of(selection: Selection, inventory: Inventory | None) -> list[str]:
    boxes = selection.scope.boxes or Boxes()
    if boxes.classes:
        return boxes.classes
    if boxes.any_of and all(part.classes for part in boxes.any_of):
        return list(dict.fromkeys(name for part in boxes.any_of for name in part.classes))
    if not (inventory and inventory.classes and selection.picks):
        raise UnfitError("Which classes do you mean? Name them.")

    spared = [part.classes for part in boxes.but_not if part == Boxes(classes=part.classes)]
    is_predicted = boxes.field != Boxes().field
    known = inventory.predicted_classes if is_predicted else inventory.classes
    return [name for name in known if not any(name in names for names in spared)]


def _as_class(new: str, typed: list[str], old_names: list[str], inventory: Inventory | None) -> str:
    """In "turn the trucks into cars", both names are plurals of a class's."""
    others = [name for name in inventory.classes if name not in old_names] if inventory else []
    if new in (*others, *old_names):
        return new
    for name in others:
        if forms(name) & forms(new):
            return name
    is_plural = any(
        word.endswith(("s", "people")) and letters(word) not in map(letters, old_names)
        for word in typed
    )
    return singular(new) if is_plural and new.endswith("s") else new


def _step(mapping: ClassMapping, selection: Selection) -> PlanStep:
    scope = selection.scope
    boxes = scope.boxes or Boxes()
    params = {"mapping": mapping} | ({} if boxes.field == Boxes().field else {"field": boxes.field})

    is_by_class_alone = boxes == Boxes(field=boxes.field, classes=boxes.classes)
    scope = scope.images if is_by_class_alone else scope
    return PlanStep(action=_STEP, params=params, where=None if scope.is_everything else scope)
