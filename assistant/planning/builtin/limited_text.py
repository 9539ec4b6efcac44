"""Parts "a white van on cam01 between 8 and 9" into a description and its cameras and times."""

from typing import Any

import fiftyone as fo

from agenticvision.assistant.planning.builtin.lexicon import any_of
from agenticvision.assistant.planning.builtin.scopes import scope_in
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding
from agenticvision.assistant.planning.builtin.words import GAP, Words, trimmed
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.assistant.selection.search_limits import search_arguments
from agenticvision.core.errors import InvalidInputError

_HEEDING = Heeding(
    kinds=False, splits=False, boxes=False, amounts=False, looks=False, parts_of_day=True
)
_LIMITS = {"camera", "taken", "hours", "weekdays"}


def split_limits(text: str, dataset: fo.Dataset) -> tuple[str, dict[str, Any]]:
    """Returns what to look for, and the arguments of `search` for where and when.

    Text in quotes is all description.

    Raises:
        InvalidInputError: If its cameras and times are unclear, or more than `search` takes.
    """
    inventory = Inventory.of_cameras_and_times(dataset)
    if not (inventory.cameras or inventory.days):
        return text, {}

    words = Words(text)
    scope = scope_in(words, inventory, _HEEDING)
    if scope is None or not any(part.keys & _LIMITS for part in scope.walk()):
        return text, {}

    arguments = search_arguments(scope)
    if arguments is None:
        raise InvalidInputError(
            f"This box cannot keep to the {scope}. Ask the assistant, or put the description in "
            "quotes if it is one."
        )
    parts = [trimmed(part, any_of("prepositions")) for part in words.text.split(GAP)]
    return " ".join(" ".join(parts).split()).strip(" ,"), arguments
