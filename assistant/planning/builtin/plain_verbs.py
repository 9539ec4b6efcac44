"""Reads the requests for steps that act on all that they are given, such as `remove_samples`.

A word that was passed over could be the one that says which samples are meant. So such a step is
planned only if its verb is there, and every other word of the clause is a part of its selection.
"""

from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs import (
    label_states,
    moving,
    regions,
    removing,
    tagging,
    tracks,
    untagging,
)
from agenticvision.assistant.planning.builtin.verbs.wordings import steps_by
from agenticvision.assistant.plans import PlanStep

_WORDINGS = (
    *tracks.WORDINGS,
    *regions.WORDINGS,
    *untagging.WORDINGS,
    *label_states.WORDINGS,
    *tagging.WORDINGS,
    *moving.WORDINGS,
    *removing.WORDINGS,
)


def plain_verb_in(command: str, surroundings: Surroundings) -> list[PlanStep] | None:
    """Returns the steps, if the clause has one of these verbs.

    Raises:
        NotUnderstoodError: If it has one, and words that are no part of a selection.
        UnfitError: If it leaves open what is meant.
    """
    text = " ".join(command.split()).rstrip(" .!?")
    return steps_by(_WORDINGS, text, surroundings)
