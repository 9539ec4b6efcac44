"""Reads the requests for steps that act on all that they are given, such as `remove_samples`.

A word that was passed over could be the one that says which samples are meant. So such a step is
planned only if its verb is there, and every other word of the clause is a part of its selection.
"""

import re
from collections.abc import Callable

from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    DELETE,
    QUOTED,
    any_of,
)
from agenticvision.assistant.planning.builtin.new_names import new_name_in, with_classes_in
from agenticvision.assistant.planning.builtin.renamings import mapping_step
from agenticvision.assistant.planning.builtin.scopes import (
    Selection,
    as_images,
    is_selection,
    selection_in,
)
from agenticvision.assistant.planning.builtin.selecting.tokens import Role
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import Params, PlanStep, Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.ranges import Range
from agenticvision.core.errors import unknown_name
from agenticvision.storage.splits import split_tags, splits_among

_Read = Callable[[dict[str, str], Surroundings], list[PlanStep] | None]

_TAG = rf"(?P<tag>{QUOTED}|[\w-]+)"
_THE_TAG = r"(?:the |an? )?(?:new )?(?:tag(?: called| named|:)? "
_NAMED_TAG = rf"{_THE_TAG}{_TAG}|(?P<tag_before>{QUOTED}|[\w-]+) tags?)"
_FINDING = rf"{ANY_KIND}|{any_of('findings')}"
_LINK = (
    rf"(?!\b(?:them|it|those|these|everything|view|data ?set)$)"
    rf"{any_of('prepositions', 'articles', 'grammar')}|\b(?:is|are|was|were|looks?)"
)
_REMOVED = r"(?:go|(?:be )?(?:gone|removed|deleted|dropped|thrown (?:out|away)|discarded))"
_THE_REST = r"(?:(?:all )?(?:the )?(?:rest|others?)(?: \w+)?|everything else)"
_KEPT_BY_WORDS = {
    "both": "both",
    "present": "present|current|existing|first|old|original|ours?|mine|my",
    "delivered": "delivered|new|newer|incoming|second|theirs?",
}
_KEPT = "|".join(f"(?P<{kept}>{words})" for kept, words in _KEPT_BY_WORDS.items())
_KEEPING = (
    rf"(?:keep|take|use|prefer|keeping|taking|using|in favou?r of) (?:the )?(?:{_KEPT})"
    r"(?: (?:sets of )?(?:labels|ones|boxes|annotations|versions?))?"
)
_STATES_BY_WORDS = {
    "labelled": "(?:fully )?(?:labell?ed|annotated)|done|finished|complete",
    "partly_labelled": "part(?:ial)?ly[ _]labell?ed|incomplete|unfinished",
    "unlabelled": "(?:un|not )labell?ed",
}
_STATE = "|".join(f"(?P<{state}>{words})" for state, words in _STATES_BY_WORDS.items())


def plain_verb_in(command: str, surroundings: Surroundings) -> list[PlanStep] | None:
    """Returns the steps, if the clause has one of these verbs.

    Raises:
        NotUnderstoodError: If it has one, and words that are no part of a selection.
        UnfitError: If it leaves open what is meant.
    """
    text = " ".join(command.split()).rstrip(" .!?")
    for pattern, read in _WORDINGS:
        if match := re.fullmatch(pattern, text, re.I):
            parts = {name: part for name, part in match.groupdict().items() if part}
            parts["which"] = f"{parts.get('which', '')} {parts.get('rest', '')}".strip()
            if steps := read(parts, surroundings):
                return steps
    return None


def _remove(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    words = Words(parts["which"])
    names_class = words.has(r"\b(?:class(?:es)?|categor(?:y|ies))\b")
    if names_class and not words.has(r"\b(?:that|which|names)\b"):
        surroundings = with_classes_in(words.text, surroundings)
    selection = surroundings.selection_in(words.text)

    scope = selection.scope
    classes = scope.boxes.classes if scope.boxes else []
    if names_class and classes and scope == Scope(boxes=Boxes(classes=classes)):
        # A class that goes everywhere also leaves the list of classes.
        return [PlanStep(action="standardize_labels", params={"mapping": dict.fromkeys(classes)})]

    is_one_of_them = words.has(r"\b(?:class(?:es)?|category|an? (?:box|label))\b")
    if scope.boxes == Boxes() and is_one_of_them and not (scope.having or words.has("every|all")):
        raise UnfitError(f"Which labels do you mean by “{words.text}”? Name their class.")
    has_object = selection.has(Role.IMAGES, Role.EVERYTHING, Role.BOXES, Role.PRONOUN)
    if not (selection.picks or has_object):
        raise UnfitError("What should I remove? Name the samples or the labels.")
    return [_removal(scope)]


def _removal(scope: Scope) -> PlanStep:
    if scope.boxes is None:
        return PlanStep(action="remove_samples", where=None if scope.is_everything else scope)

    params = {} if scope.boxes.field == Boxes().field else {"field": scope.boxes.field}
    if scope.boxes == Boxes():
        scope = scope.images
    return PlanStep(
        action="remove_labels", params=params, where=None if scope.is_everything else scope
    )


def _keep_only(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """What is not kept is removed, within the samples that were named before the clause."""
    if not is_selection(parts["which"], surroundings.inventory):
        return None
    kept = Surroundings(surroundings.inventory).selection_in(parts["which"]).scope
    within = (surroundings.mentioned if surroundings.is_topic else None) or Scope()

    if kept.boxes is None:
        kept = Scope.both(within, kept) or kept if kept.amount else kept
        return [_removal(Scope.each_of(as_images(within), Scope(but_not=[kept])))]
    if kept.images.keys or kept.boxes.is_everything or within.boxes:
        raise UnfitError(
            f"What should go, if only the {kept} stay? Say that, as in “in cam01, delete all "
            "boxes except cars”."
        )

    others = Boxes(field=kept.boxes.field, but_not=[kept.boxes])
    if kept.boxes.confidence and not kept.boxes.classes:  # People's boxes have no confidence.
        others.confidence = Range(at_least=0)
    return [_removal(within.model_copy(update={"boxes": others}))]


def _keep(parts: dict[str, str], surroundings: Surroundings) -> None:
    if is_selection(parts["which"], surroundings.inventory):
        raise UnfitError(
            f"What should go, if I keep “{parts['which']}”? Say “keep only …” to remove all else, "
            "or “settle the conflicts and keep the delivered labels” to choose between deliveries."
        )


def _tag_as(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    if second := re.fullmatch(r"(?P<name>\S+?)(?:,| and|, and) (?P<rest>.+ as .+)", parts["name"]):
        first = _tag_as(parts | {"name": second["name"]}, surroundings)
        rest_steps = plain_verb_in(f"{parts['verb']} {second['rest']}", surroundings)
        return first + rest_steps if first and rest_steps else None
    if Words(parts["name"]).starts_with(r"(?:you|well|soon|much|needed|best|usual|if|\w+ as)\b"):
        return None

    tags, rest = new_name_in(parts["name"], surroundings.inventory, many=True)
    selection = surroundings.selection_in(f"{parts['which']} {GAP} {rest}")
    if not tags:
        return None
    if selection.scope.boxes and parts["verb"].lower() in ("label", "mark") and len(tags) == 1:
        return [mapping_step(selection, tags[0], surroundings.inventory)]
    return [_on_images("tag", {"tags": tags}, selection)]


def _tag_named(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    return [_on_images("tag", {"tags": [_tag_in(parts)]}, selection)]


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


def _rename_tag(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    (removal,) = _untag(parts, surroundings)
    old_tags = removal.params["tags"]
    params = {"tags": [parts["name"].strip("\"'`")], "replacing": old_tags}
    where = Scope.each_of(Scope(tags=old_tags), removal.where or Scope())
    return [PlanStep(action="tag", params=params, where=where)]


def _untag(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    typed = _tag_in(parts)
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
    return [_on_images("untag", {"tags": tags}, selection)]


def _untag_selected(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    if not selection.scope.tags:
        raise UnfitError("Which tags should I take off? Name them.")
    return [_on_images("untag", {"tags": selection.scope.tags}, selection)]


def _move(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """One step gives the new split's tag and takes the old one off, so nothing is in both."""
    is_mentioned = surroundings.refers_back(parts["which"], None)
    if not (is_mentioned or is_selection(parts["which"], surroundings.inventory)):
        return None
    selection = surroundings.selection_in(parts["which"])
    if "split" not in parts:
        raise UnfitError("Should they go to val or to test? Say, for instance, “… as val”.")
    return [_on_images("tag", {"tags": [parts["split"].lower()], "move": True}, selection)]


def _unneeded(parts: dict[str, str], surroundings: Surroundings) -> None:
    if is_selection(parts["which"], surroundings.inventory):
        raise UnfitError(f"Should that go? If so, say “remove {parts['which']}”.")


def _set_state(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    state = next((state for state in _STATES_BY_WORDS if state in parts), None)
    params = {"state": state} if state else {}
    return [_on_images("set_label_state", params, selection)]


def _settle(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    kept = next((kept for kept in _KEPT_BY_WORDS if kept in parts), None)
    params = {"keep": kept} if kept else {}
    return [_on_images("settle_conflicts", params, selection)]


def _on_images(action: str, params: Params, selection: Selection) -> PlanStep:
    boxes = selection.scope.boxes
    if boxes and (action.endswith("tag") or not boxes.is_everything):
        raise UnfitError(
            f"Which samples do you mean? {action} works on whole images, and not on {boxes}. Say "
            "“the images with …”."
        )
    return PlanStep(action=action, params=params, where=selection.where)


def _tag_in(parts: dict[str, str]) -> str:
    return (parts.get("tag") or parts["tag_before"]).strip("\"'`")


_WHICH = r"(?P<which>.+?)"
_REST = r"(?P<rest>(?:\W.*)?)"
_TAGGING = r"(?P<verb>tag|mark|flag|label|stamp)"
_ADDING = r"(?:add|apply|put|set|attach|assign|stick|slap)"
_SPLIT = r"(?:the |an? |my |our )?(?P<split>train|val|test)(?:ing|idation)?(?: (?:set|split|data))?"
# "Hold out 20% for testing" leaves the choice of images to `split`.
_NAMED_PART = r"(?P<which>(?![\d.]|an? |some ).+?)"
_HOLDING = r"(?:hold[ -]?(?:out|back)|set aside|keep back|reserve)"
_SETTLING = r"(?:settle|resolve|fix|sort out|end|clear)"

# The first wording that fits, and whose function returns steps, is taken.
_WORDINGS: tuple[tuple[str, _Read], ...] = (
    (rf"(?:untag|{DELETE}|take|unset) {_NAMED_TAG}(?: off(?: of)?\b)?{_REST}", _untag),
    (rf"un-?(?:tag|mark|flag) {_WHICH} as {_TAG}{_REST}", _untag),
    (rf"un-?(?:tag|mark|flag) {_TAG}(?P<rest> (?:from|on|in|for) .+)?", _untag),
    (rf"un-?(?:tag|mark|flag) {_WHICH}", _untag_selected),
    (
        rf"(?:re-?name|change|replace) {_NAMED_TAG} (?:to|as|with|into|->) "
        rf"(?P<name>{QUOTED}|[\w-]+){_REST}",
        _rename_tag,
    ),
    (rf"set the label state of {_WHICH} to (?:{_STATE})", _set_state),
    (rf"(?:mark|flag|set|treat|count|consider) {_WHICH} (?:as|to) (?:{_STATE}){_REST}", _set_state),
    (rf"mark {_WHICH}(?<! are)(?<! is)(?<! not) (?:{_STATE})", _set_state),
    (rf"(?:refresh|update) the label states{_REST}", _set_state),
    (
        rf"{_SETTLING} (?P<which>.*?)(?:label )?conflicts?(?P<rest>.*?)"
        rf"(?:,? (?:and |by )?{_KEEPING})?",
        _settle,
    ),
    (rf"(?:for |on )?(?:the |all )?(?:label )?conflicts?(?P<rest>.*?)[:,]? {_KEEPING}", _settle),
    (rf"{_KEEPING} (?:in|for|on|where) .*\bconflict\w*(?P<rest>.*)", _settle),
    (rf"{_ADDING} {_NAMED_TAG}(?: (?:to|onto)\b)?{_REST}", _tag_named),
    (rf"(?:give|{_TAGGING}) {_WHICH}(?: with| using)? (?=the |an? |tag){_NAMED_TAG}", _tag_named),
    (rf"{_TAGGING} (?:{_WHICH} )?(?:as|->|→|=) (?P<name>.+)", _tag_as),
    (
        rf"{_WHICH} (?:should|must|needs? to) be (?P<verb>tagged|marked)(?: as)? (?P<name>.+)",
        _tag_as,
    ),
    (rf"(?:i|we) (?:want|need) {_WHICH} (?P<verb>tagged|marked)(?: as)? (?P<name>.+)", _tag_as),
    (rf"tag (?P<which>them|those|these|it) {_TAG}", _tag_named),
    (rf"tag {_TAG} on {_WHICH}", _tag_named),
    (rf"(?P<verb>tag|mark|flag) {_WHICH}(?: with|:|,)? {_TAG}", _tag_last_word),
    (rf"(?:tag|mark|flag) {_WHICH}", _tag_unnamed),
    (rf"(?:move|put|assign|send|shift|add) {_WHICH} (?:in)?(?:to|in) {_SPLIT}", _move),
    (rf"(?:{_HOLDING}|use|keep|take|treat) {_NAMED_PART} (?:as|for(?! train)) {_SPLIT}", _move),
    (rf"(?:hold|set|put) {_NAMED_PART} (?:out|aside|back) (?:as|for) {_SPLIT}", _move),
    (rf"make {_NAMED_PART} (?=the |my |our ){_SPLIT}", _move),
    (rf"{_NAMED_PART} (?:should (?:be|go)(?: in| to| into)?|goes (?:in|to|into)) {_SPLIT}", _move),
    (rf"{_HOLDING} {_NAMED_PART}", _move),
    (rf"(?:i|we) (?:don't|do not|no longer) (?:need|want) {_WHICH}(?: any ?more)?", _unneeded),
    (rf"(?:keep|retain) {_WHICH},?(?: and| then|;)? {DELETE} {_THE_REST}", _keep_only),
    (rf"(?:(?:keep|retain) (?:only|just)|only keep|keep nothing but) {_WHICH}", _keep_only),
    (rf"keep {_WHICH} only", _keep_only),
    (rf"keep {_WHICH}", _keep),
    (rf"(?:{DELETE}|unlabel(?= the \w+s\b))(?:[ :]+{_WHICH})?", _remove),
    (rf"(?:throw|take|toss|cut|filter|weed|chuck|kick) {_WHICH} (?:out|away|off){_REST}", _remove),
    (rf"{_WHICH} (?:should|can|must|needs? to|ha(?:s|ve) to) (?:all )?{_REMOVED}{_REST}", _remove),
    (
        rf"(?:(?:i|we)(?:'d| would)? (?:want|need|like)|get) {_WHICH} (?!go\b){_REMOVED}{_REST}",
        _remove,
    ),
)
