"""What the wordings of the plain verbs share."""

import re
from collections.abc import Callable, Iterable

from agenticvision.assistant.planning.builtin.lexicon import QUOTED
from agenticvision.assistant.planning.builtin.scopes import Selection
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.plans import Params, PlanStep, UnfitError

Read = Callable[[dict[str, str], Surroundings], list[PlanStep] | None]
Wording = tuple[str, Read]
"""A pattern for a whole clause, and the function that gets its named groups."""


WHICH = r"(?P<which>.+?)"
REST = r"(?P<rest>(?:\W.*)?)"

TAG = rf"(?P<tag>{QUOTED}|[\w-]+)"
_THE_TAG = r"(?:the |an? )?(?:new )?(?:tag(?: called| named|:)? "
NAMED_TAG = rf"{_THE_TAG}{TAG}|(?P<tag_before>{QUOTED}|[\w-]+) tags?)"


def steps_by(
    wordings: Iterable[Wording], text: str, surroundings: Surroundings
) -> list[PlanStep] | None:
    """Takes the first wording that fits, and whose function returns steps."""
    for pattern, read in wordings:
        if match := re.fullmatch(pattern, text, re.I):
            parts = {name: part for name, part in match.groupdict().items() if part}
            parts["which"] = f"{parts.get('which', '')} {parts.get('rest', '')}".strip()
            if steps := read(parts, surroundings):
                return steps
    return None


def require_definite(selection: Selection) -> None:
    """Keeps "an image from cam01" from standing for all of them."""
    words = [token.text.lower() for token in selection.tokens]
    if words[:1] in (["a"], ["an"]) and not {"if", "when", "whenever"}.intersection(words):
        raise UnfitError(f"Which one is “{' '.join(words).strip(' ¦')}”? Name it, or say “every”.")


def on_images(action: str, params: Params, selection: Selection) -> PlanStep:
    require_definite(selection)
    boxes = selection.scope.boxes
    if boxes and (action.endswith("tag") or not boxes.is_everything):
        raise UnfitError(
            f"Which samples do you mean? {action} works on whole images, and not on {boxes}. Say "
            "“the images with …”."
        )
    return PlanStep(action=action, params=params, where=selection.where)


def tag_in(parts: dict[str, str]) -> str:
    return (parts.get("tag") or parts["tag_before"]).strip("\"'`")
