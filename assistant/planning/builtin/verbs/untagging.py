"""Reads requests to take a tag off, or to rename it."""

from agenticvision.assistant.planning.builtin.lexicon import DELETE, QUOTED
from agenticvision.assistant.planning.builtin.scopes import selection_in
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import (
    NAMED_TAG,
    REST,
    TAG,
    WHICH,
    Wording,
    on_images,
    tag_in,
)
from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.core.errors import unknown_name
from agenticvision.storage.splits import split_tags, splits_among


def _untag(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    typed = tag_in(parts)
    if typed.lower() in ("all", "the", "any", "their", "these", "those", "every"):
        raise UnfitError("Which tags should I take off? Name them.")
    selection = surroundings.selection_in(parts["which"])

    tags = [typed]
    if surroundings.inventory:
        known = surroundings.inventory.tags
        same = {typed.lower(), *split_tags(*splits_among([typed]))}
        tags = [typed] if typed in known else [tag for tag in known if tag.lower() in same]
        if not tags:
            raise UnfitError(str(unknown_name("tag", typed, known)))
    return [on_images("untag", {"tags": tags}, selection)]


def _untag_bare(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """In "remove hard from cam01", a word that names only a tag stands for that tag."""
    inventory, typed = surroundings.inventory, tag_in(parts)
    if not inventory or typed not in inventory.tags or splits_among([typed]):
        return None
    picked = selection_in(typed, inventory).scope
    return _untag(parts, surroundings) if picked.keys <= {"tags"} else None


def _untag_selected(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    if not selection.scope.tags:
        raise UnfitError("Which tags should I take off? Name them.")
    return [on_images("untag", {"tags": selection.scope.tags}, selection)]


def _rename_tag(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    (removal,) = _untag(parts, surroundings)
    old_tags = removal.params["tags"]
    params = {"tags": [parts["name"].strip("\"'`")], "replacing": old_tags}
    where = Scope.each_of(Scope(tags=old_tags), removal.where or Scope())
    return [PlanStep(action="tag", params=params, where=where)]


WORDINGS: tuple[Wording, ...] = (
    (rf"(?:untag|{DELETE}|take|unset) {NAMED_TAG}(?: off(?: of)?\b)?{REST}", _untag),
    (rf"(?:remove|clear|strip|take) {TAG} (?:from|off(?: of)?) {WHICH}", _untag_bare),
    (rf"un-?(?:tag|mark|flag) {WHICH} as {TAG}{REST}", _untag),
    (rf"un-?(?:tag|mark|flag) {TAG}(?P<rest> (?:from|on|in|for) .+)?", _untag),
    (rf"un-?(?:tag|mark|flag) {WHICH}", _untag_selected),
    (
        rf"(?:re-?name|change|replace) {NAMED_TAG} (?:to|as|with|into|->) "
        rf"(?P<name>{QUOTED}|[\w-]+){REST}",
        _rename_tag,
    ),
)
