"""A labelled box, and what can be found wrong with one."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from agenticvision.vision.boxes import Box

IssueKind = Literal[
    "wrong_class", "missing", "spurious", "doubled", "loose", "degenerate", "sliver", "disagreement"
]
Fix = Literal["relabel", "add", "remove", "move"]


class LabelledBox(NamedTuple):
    """A box as the dataset has it."""

    name: str
    box: Box
    is_crowd: bool = False


@dataclass(frozen=True)
class Finding:
    """A suspected fault of the labels, and its fix.

    Attributes:
        score: How likely it is to be a real fault, from 0 to 1.
        name: The class after the fix.
        box: The box after the fix.
        index: That of the labelled box, if it concerns one.
    """

    kind: IssueKind
    score: float
    reason: str
    fix: Fix
    name: str
    box: Box
    index: int | None = None
