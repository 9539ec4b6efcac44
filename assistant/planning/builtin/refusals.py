"""Requests that no step carries out, and for which the nearest step would do something else."""

from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import ANY_KIND, DELETE, IMAGES
from agenticvision.assistant.planning.builtin.plain_verbs import WHICH_SAMPLES
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.engine.reports import some_of

_DELETING_IMAGES = (
    rf"{DELETE} (?:(?:all|of|the|this|these|those|any|my|our|whole|unlabell?ed) )*"
    rf"(?:{ANY_KIND}(?:,| or| and)? )*(?:{IMAGES}(?<=s)|data ?set|everything|them)"
)


def refusal_of(
    clause: Clause, intent: str, last_intent: str | None, workflows: list[str]
) -> str | None:
    """Returns what to answer, if the clause must not be taken as a request for `intent`.

    Args:
        clause: The clause, which is not a request to run a saved workflow.
        intent: What the classifier takes it for.
        last_intent: What was asked for just before it.
        workflows: The names of the project's workflows.
    """
    if Words(clause.command).has(r"\bworkflow\b") and intent not in goals.GOALS:
        return f"The workflows that I can run: {some_of(workflows) or 'none'}."
    if _deletes_other_images(clause, intent, last_intent) or _gives_own_tag(clause, intent):
        return WHICH_SAMPLES
    return None


def _gives_own_tag(clause: Clause, intent: str) -> bool:
    """Rating the degradations is no answer to "tag the night images as hard"."""
    names_tag = Words(clause.command).starts_with(rf"tag .*{IMAGES}.* as (?!.*{ANY_KIND})")
    return names_tag and has_trait(intent, Trait.RATES_DEGRADATIONS)


def _deletes_other_images(clause: Clause, intent: str, last_intent: str | None) -> bool:
    command = Words(clause.command)
    is_bare = command.is_only(rf"{_DELETING_IMAGES}(?: with(?:out| no) \w+)?\W*")
    if not has_trait(intent, Trait.REMOVES):
        return is_bare or command.starts_with(rf"{_DELETING_IMAGES} (?:that|which|with) ")

    # "Delete them" is clear after a statement, or after a step that finds what can be removed.
    follows_finder = last_intent is not None and Cue.DELETING in entry_of(last_intent).redirects
    is_clear = bool(clause.context) or follows_finder or last_intent == intent
    return is_bare and not is_clear
