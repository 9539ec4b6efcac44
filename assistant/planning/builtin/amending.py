"""Changes a step by what the user types, such as "only the night ones" or "keep vessel"."""

import re
from dataclasses import replace

from agenticvision.assistant.actions import has_parameter
from agenticvision.assistant.phrasebook import Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.intents import NO_STEP, best_guess
from agenticvision.assistant.planning.builtin.leftovers import leftovers_in
from agenticvision.assistant.planning.builtin.lexicon import (
    BYTES,
    DELETE,
    EXCEPTING,
    NEGATION,
    ONLY,
    any_of,
)
from agenticvision.assistant.planning.builtin.new_names import new_name_in
from agenticvision.assistant.planning.builtin.readers.registry import read_params
from agenticvision.assistant.planning.builtin.renamings import renaming_in
from agenticvision.assistant.planning.builtin.scopes import is_selection, scope_in, without_sources
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding
from agenticvision.assistant.planning.builtin.sparing import spare
from agenticvision.assistant.planning.builtin.spelling import respell
from agenticvision.assistant.planning.builtin.step_scopes import fitted, selection_for
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import NotUnderstoodError, Params, PlanStep, Scope
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.vision.kinds import KINDS

_SURE = 0.7
_LEAD = (
    r"^\W*(?:(?:now|and|but|actually|please|ok|do|the same|same|again|(?:what|how) about)\b\W*)+"
)
_DEED = rf"(?:touch|change|include|rename|merge|tag|export|{DELETE})"
_NEGATIVE = (
    rf"^\W*(?:(?:{NEGATION}|leave(?: out)?|ignore|exclude|spare)(?: {_DEED}\b)?"
    rf"|(?:\w+ )?{EXCEPTING})"
)
_AS_IT_IS = r"\b(?:alone|separate(?:ly)?|apart|unchanged|untouched|out|as (?:it is|they are|is))\b"
_ADDITIVE = r"\b(?:also|too(?=\W*$)|add|as well|plus|include)\b"
_NEW_NAME = r"(?:(?:call|name|tag|make) (?:it|them|the \w+)(?: as)?|(?:in)?to|as|use)"

# The lists that a change can add to or take from, and what each holds if a step does not give it.
_LISTS: Params = {"kinds": KINDS, "classes": ()}
# A new value for one of these replaces the old one. Any other condition narrows the scope further.
_REPLACED = {"camera", "batch", "splits", "kinds", "first", "last", "random", "order_by"}


def amend(step: PlanStep, change: str, inventory: Inventory | None = None) -> PlanStep | None:
    """Returns the step with the values or limits that `change` gives.

    Returns None if the change gives none, or asks for another step.

    Raises:
        UnfitError: If it gives some, and has other words too that nothing uses.
    """
    inventory = _with_names_of(step, inventory)
    words = Words(re.sub(_LEAD, "", respell(change, inventory), flags=re.I).rstrip(" .!?"))
    if renamed := _with_new_names(step, words.text, inventory):
        return renamed
    if _asks_for_another_step(step, words, inventory):
        return None

    is_negative = _take_negative(step, words)
    is_additive = bool(words.take_all(_ADDITIVE))
    is_replacing = bool(words.take(r"\binstead\b(?! of)"))
    where = _selection_for_change(step, words, inventory)
    params = read_params(step.action, words)
    if is_negative:
        params = _subtracted(step, params)
    elif is_additive:
        params = _added(step, params)

    if [] in params.values() or not (params or where):
        return None
    words.take_all(
        rf"{any_of('setting')}|\b(?:change|make|files?|each|limit|max\w*|under|below|over)\b"
    )
    if has_trait(step.action, Trait.TAKES_ALL):
        words.take(rf"^\W*(?:only |just )?{_DEED}\b")
    if unread := leftovers_in(words, step.action, inventory, is_exact=True).unread:
        raise NotUnderstoodError(unread)

    amended = step.model_copy(update={"params": step.params | params}, deep=True)
    if where and is_negative:
        return spare(amended, where)
    if where:
        amended.where = _changed(step.where or Scope(), where, is_additive, is_replacing)
        return fitted(amended)
    return amended


def _with_names_of(step: PlanStep, inventory: Inventory | None) -> Inventory | None:
    """A mapping's names are classes, also where no dataset says so."""
    names = list(step.params.get("mapping") or ())
    if not names:
        return inventory
    known = inventory or Inventory(is_whole=False)
    return replace(known, classes=list(dict.fromkeys(known.classes + names)))


def _with_new_names(step: PlanStep, text: str, inventory: Inventory | None) -> PlanStep | None:
    """Reads "call it boat instead", and "also merge yacht into boat"."""
    is_renaming = has_trait(step.action, Trait.RENAMES)
    text = re.sub(r"^also |,? (?:instead|too|as well)$", "", text, flags=re.I)
    mapping = step.params.get("mapping") or {}
    params: Params = {}

    if lead := re.match(rf"{_NEW_NAME} ", text, re.I):
        names, rest = new_name_in(text[lead.end() :], inventory)
        if names and not rest.strip() and is_renaming and len(set(map(str, mapping.values()))) == 1:
            params["mapping"] = {old: names[0] for old in mapping if old != names[0]}
        elif names and not rest.strip() and has_trait(step.action, Trait.TAKES_ALL):
            params = {"tags": names} if "tags" in step.params else {}
    elif is_renaming and not Words(text).has(rf"{_NEGATIVE}|^keep"):
        further = renaming_in(text, Surroundings(inventory))
        if further and further.where in (None, step.where):
            params["mapping"] = mapping | further.params["mapping"]
    return step.model_copy(update={"params": step.params | params}, deep=True) if params else None


def _asks_for_another_step(step: PlanStep, words: Words, inventory: Inventory | None) -> bool:
    is_size_limit = has_parameter(step, "max_bytes") and words.has(BYTES)
    is_limit = words.has(rf"{_NEGATIVE}|{ONLY}|^keep") or is_selection(words.text, inventory)
    if is_size_limit or is_limit:
        return False
    if has_trait(step.action, Trait.TAKES_ALL) or words.starts_with(rf"{DELETE}\b"):
        return not words.has(_ADDITIVE)

    intent, probability = best_guess(without_sources(words.text, inventory))
    is_akin = intent in entry_of(step.action).akin_to or step.action in entry_of(intent).akin_to
    return probability > _SURE and not is_akin and intent not in (step.action, *NO_STEP)


def _take_negative(step: PlanStep, words: Words) -> bool:
    """To keep something is to spare it, if the step would remove or rename it."""
    takes_away = {Trait.EMPTIES, Trait.RENAMES, Trait.REMOVES} & entry_of(step.action).traits
    is_keeping = words.starts_with(r"keep(?! only| just| \d)") and not words.has(BYTES)
    if is_keeping and (takes_away or words.has(_AS_IT_IS)):
        words.take("keep")
    elif not words.take(_NEGATIVE):
        return False
    words.take(_AS_IT_IS)
    words.text = words.text.replace(GAP, " ")
    return True


def _selection_for_change(
    step: PlanStep, words: Words, inventory: Inventory | None
) -> Scope | None:
    if has_trait(step.action, Trait.QUERIES_OUTSIDE):
        return None
    if has_trait(step.action, Trait.READS_CLASSES) or has_trait(step.action, Trait.READS_FREE_TEXT):
        return selection_for(step.action, words, inventory)
    # In a change, "the dark ones" and "the test set" always say which samples are meant.
    return scope_in(words, inventory, Heeding(sizes=not has_trait(step.action, Trait.READS_SIZES)))


def _changed(old: Scope, new: Scope, is_additive: bool, is_replacing: bool) -> Scope:
    boxes = _changed_boxes(old.boxes, new.boxes, is_additive)
    images, wanted = old.images, new.images
    if is_additive and wanted.keys:
        shared = {key: getattr(images, key) for key in wanted.keys & images.keys}
        rest = Scope(**{key: getattr(images, key) for key in images.keys - shared.keys()})
        images = (
            Scope.each_of(rest, Scope.either(Scope(**shared), wanted))
            if shared
            else Scope.either(images, wanted)
        )
    elif is_replacing or wanted.keys & images.keys <= _REPLACED | {"but_not"}:
        images = Scope.both(images, wanted) or images
    else:
        images = Scope.each_of(images, wanted)
    return images.model_copy(update={"boxes": boxes})


def _changed_boxes(old: Boxes | None, new: Boxes | None, is_additive: bool) -> Boxes | None:
    if old is None or new is None:
        return old or new
    if is_additive and not new.measures and old.classes:
        return old.model_copy(update={"classes": list(dict.fromkeys(old.classes + new.classes))})
    if is_additive:
        return Boxes.either(old, new).model_copy(update={"field": old.field})
    given = {name: value for name, value in new if value and name != "field"}
    return old.model_copy(update=given | {"but_not": old.but_not + new.but_not})


def _subtracted(step: PlanStep, stated: Params) -> Params:
    """Other values are dropped: "not as COCO" must not set the format to COCO."""
    params: Params = {}
    for name, value in stated.items():
        if name in _LISTS:
            earlier = step.params.get(name) or _LISTS[name]
            params[name] = [item for item in earlier if item not in value]
        elif name == "max_bytes":  # As in "not over 2 MB".
            params[name] = value
        else:
            return {name: []}
    return params


def _added(step: PlanStep, stated: Params) -> Params:
    params = dict(stated)
    for name in stated.keys() & _LISTS.keys():
        earlier = step.params.get(name) or _LISTS[name]
        params[name] = list(dict.fromkeys([*earlier, *stated[name]]))
    return params
