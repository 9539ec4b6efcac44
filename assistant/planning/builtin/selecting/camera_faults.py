"""Reads "the frozen frames" and the like, once `check_cameras` has marked them."""

import re
from functools import partial

from agenticvision.assistant.planning.builtin.lexicon import IMAGES
from agenticvision.assistant.planning.builtin.selecting.tokens import Rule, Token, condition, rule
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.storage.fields import CAMERA_FAULT_FIELD
from agenticvision.vision.cameras.faults import Fault

# "Corrupt" is left to `remove_broken`, since it is mostly said of files.
_WORDS_BY_FAULTS = {
    (Fault.NO_SIGNAL,): r"no[ _-]signal|placeholder",
    (Fault.FROZEN,): r"frozen",
    (Fault.BLOCKED,): r"blocked|obstructed",
    (Fault.MOVED,): r"moved",
    (Fault.CORRUPT,): r"smeared",
    (Fault.GLARE,): r"glare",
    tuple(Fault): r"faulty|(?:an? |any )?camera faults?",
}


def fault_rules(inventory: Inventory) -> list[Rule]:
    if CAMERA_FAULT_FIELD not in inventory.text_fields:
        return []
    return [
        rule(
            rf"(?:{words})(?= {IMAGES})|(?:are|is|with|ha(?:ve|s)) (?:{words})",
            partial(_having, faults),
        )
        for faults, words in _WORDS_BY_FAULTS.items()
    ]


def _having(faults: tuple[Fault, ...], _: re.Match[str]) -> Token:
    return condition(values={CAMERA_FAULT_FIELD: [fault.value for fault in faults]})
