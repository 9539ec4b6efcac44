"""Reads requests to give images a tag."""

import re

from agenticvision.assistant.planning.builtin.lexicon import ANY_KIND, QUOTED, any_of
from agenticvision.assistant.planning.builtin.new_names import new_name_in
from agenticvision.assistant.planning.builtin.renamings import mapping_step
from agenticvision.assistant.planning.builtin.scopes import is_selection, selection_in
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import (
    NAMED_TAG,
    REST,
    TAG,
    WHICH,
    Wording,
    on_images,
    steps_by,
    tag_in,
)
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import PlanStep, UnfitError

_TAGGING = r"(?P<verb>tag|mark|flag|label|stamp)"
_ADDING = r"(?:add|apply|put|set|attach|assign|stick|slap)"
_HEEDING = Heeding(duplicates=True)
_FINDING = rf"{ANY_KIND}|{any_of('findings')}"
_LINK = (
    rf"(?!\b(?:them|it|those|these|everything|view|data ?set)$)"
    rf"{any_of('prepositions', 'articles', 'grammar')}|\b(?:is|are|was|were|looks?)"
)


def _tag_as(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    if second := re.fullmatch(r"(?P<name>\S+?)(?:,| and|, and) (?P<rest>.+ as .+)", parts["name"]):
        first = _tag_as(parts | {"name": second["name"]}, surroundings)
        rest_steps = steps_by(WORDINGS, f"{parts['verb']} {second['rest']}", surroundings)
        return first + rest_steps if first and rest_steps else None
    if Words(parts["name"]).starts_with(r"(?:you|well|soon|much|needed|best|usual|if|\w+ as)\b"):
        return None

    tags, rest = new_name_in(parts["name"], surroundings.inventory, many=True)
    for tag in tags[1:]:
        if selection_in(tag, surroundings.inventory).scope.keys & {"camera", "batch", "names"}:
            raise UnfitError(f"Is “{tag}” a further tag, or should it be tagged too?")
    selection = surroundings.selection_in(f"{parts['which']} {GAP} {rest}", _HEEDING)
    if not tags:
        return None
    if selection.scope.boxes and parts["verb"].lower() in ("label", "mark") and len(tags) == 1:
        return [mapping_step(selection, tags[0], surroundings.inventory)]
    return [on_images("tag", {"tags": tags}, selection)]


def _tag_named(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"], _HEEDING)
    return [on_images("tag", {"tags": [tag_in(parts)]}, selection)]


def _tag_topic(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """In "cam01: tag old", the samples have been named already."""
    has_topic = surroundings.is_topic or surroundings.is_subject
    if not has_topic or Words(parts["tag"]).is_only(rf"{_FINDING}|{any_of('images', 'grammar')}"):
        return None
    return _tag_named(parts, surroundings)


def _tag_last_word(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """In "tag cam01 with night" the last word is a tag, but in "tag images with boats" not."""
    tag = Words(parts["tag"])
    if tag.is_only(QUOTED):
        return _tag_named(parts, surroundings)

    which = selection_in(parts["which"], surroundings.inventory)
    small_words = any_of("images", "boxes", "glue", "grammar", "padding", "groups")
    is_small_word = tag.is_only(rf"{small_words}|\d+|\w+ly") and not tag.is_only("ok|okay")
    follows_link = Words(parts["which"]).has(rf"(?:{_LINK})$")
    is_name = is_selection(tag.text, surroundings.inventory) and not tag.has("night|day")
    if is_small_word or follows_link or is_name or which.unread:
        return None

    is_plain = which.picks and (parts["verb"].lower() == "tag" or tag.has("night"))
    if tag.has(_FINDING) and not is_plain:
        return None
    return _tag_named(parts, surroundings)


def _tag_unnamed(parts: dict[str, str], surroundings: Surroundings) -> None:
    """To tag "the hazy frames" or "the cars" is to find them, and needs no name."""
    selection = selection_in(parts["which"], surroundings.inventory)
    is_search = (
        selection.scope.kinds or selection.scope.boxes or Words(parts["which"]).has(_FINDING)
    )
    if not is_search and (selection.picks or not selection.unread):
        raise UnfitError("Which tag should they get? Say, for instance, “… as reviewed”.")


WORDINGS: tuple[Wording, ...] = (
    (rf"{_ADDING} {NAMED_TAG}(?: (?:to|onto)\b)?{REST}", _tag_named),
    (rf"(?:give|{_TAGGING}) {WHICH}(?: with| using)? (?=the |an? |tag){NAMED_TAG}", _tag_named),
    (rf"{_TAGGING} (?:{WHICH} )?(?:as|->|→|=) (?P<name>.+)", _tag_as),
    (
        rf"{WHICH} (?:should|must|needs? to) be (?P<verb>tagged|marked)(?: as)? (?P<name>.+)",
        _tag_as,
    ),
    (rf"(?:i|we) (?:want|need) {WHICH} (?P<verb>tagged|marked)(?: as)? (?P<name>.+)", _tag_as),
    (rf"tag (?P<which>them|those|these|it) {TAG}", _tag_named),
    (rf"tag {TAG}", _tag_topic),
    (rf"{_ADDING} (?P<tag>{QUOTED}) (?:to|on|onto) (?P<which>(?!the ontology).+)", _tag_named),
    (rf"tag {TAG} on {WHICH}", _tag_named),
    (rf"(?P<verb>tag|mark|flag) {WHICH}(?: with|:|,)? {TAG}", _tag_last_word),
    (rf"(?:tag|mark|flag) {WHICH}", _tag_unnamed),
)
