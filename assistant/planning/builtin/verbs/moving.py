"""Reads requests to move images to a split."""

from agenticvision.assistant.planning.builtin.scopes import is_selection
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import WHICH, Wording, on_images
from agenticvision.assistant.plans import PlanStep, UnfitError

_SPLIT = r"(?:the |an? |my |our )?(?P<split>train|val|test)(?:ing|idation)?(?: (?:set|split|data))?"
# "Hold out 20% for testing" leaves the choice of images to `split`.
_NAMED_PART = r"(?P<which>(?![\d.]|an? |some ).+?)"
_BELONGING = r"(?:should (?:be|go)(?: in| to| into)?|(?:goes|belongs?) (?:in|to|into))"
_HOLDING = r"(?:hold[ -]?(?:out|back)|set aside|keep back|reserve)"


def _move(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """One step gives the new split's tag and takes the old one off, so nothing is in both."""
    is_mentioned = surroundings.refers_back(parts["which"], None)
    if not (is_mentioned or is_selection(parts["which"], surroundings.inventory)):
        return None
    selection = surroundings.selection_in(parts["which"])
    if "split" not in parts:
        raise UnfitError("Should they go to val or to test? Say, for instance, “… as val”.")
    return [on_images("tag", {"tags": [parts["split"].lower()], "move": True}, selection)]


WORDINGS: tuple[Wording, ...] = (
    (rf"(?:move|put|assign|send|shift|add) {WHICH} (?:in)?(?:to|in) {_SPLIT}", _move),
    (rf"(?:{_HOLDING}|use|keep|take|treat) {_NAMED_PART} (?:as|for(?! train)) {_SPLIT}", _move),
    (rf"(?:hold|set|put) {_NAMED_PART} (?:out|aside|back) (?:as|for) {_SPLIT}", _move),
    (rf"make {_NAMED_PART} (?=the |my |our ){_SPLIT}", _move),
    (rf"{_NAMED_PART} {_BELONGING} {_SPLIT}(?: only)?", _move),
    (rf"{_HOLDING} {_NAMED_PART}", _move),
)
