"""Requests that no step carries out, and for which the nearest step would do something else."""

from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import ANY_KIND, DELETE, IMAGES, any_of
from agenticvision.assistant.planning.builtin.plain_verbs import WHICH_SAMPLES
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.engine.reports import some_of

_DELETING_IMAGES = (
    rf"{DELETE} (?:(?:all|of|the|this|these|those|any|my|our|whole|unlabell?ed) )*"
    rf"(?:{ANY_KIND}(?:,| or| and)? )*(?:{IMAGES}(?<=s)|data ?set|everything|them)"
)
_MODIFIERS = r"(?:(?!(?:in|on|from|of|and)\b)[\w'-]+ ){0,4}"
_SAMPLES = rf"(?:{IMAGES}|everything|(?:train|val|test)\w* (?:set|split))(?! label| {ANY_KIND})"
_DELETING_SOME_IMAGES = rf"{DELETE} (?:all of )?{_MODIFIERS}{_SAMPLES}"
_DELETING_SOME_LABELS = (
    rf"{DELETE} (?:(?:these|those|the selected) (?:labels|boxes)"
    rf"|{_MODIFIERS}(?:labels|boxes|annotations|detections) (?:in|on|from|of) (?!the data ?set))"
)
_TAGGING = rf"tag (?!.*(?:version|{ANY_KIND}.* as .*{ANY_KIND})).* as "
_UNTAGGING = rf"untag\b|{DELETE} {_MODIFIERS}tags?\b"
_MARKING = (
    r"(?:mark|flag|treat|count) .* as (?:\w+ )?(?:(?:un)?labell?ed|annotated|done|(?:un)?finished"
    r"|(?:in)?complete|checked|empty|background)\b|\w+ the label states?\b"
)
_SETTLING = r"(?:settle|resolve)\b.*\bconflicts?\b"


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
    if _deletes_other_images(clause, intent, last_intent) or _needs_plain_verb(clause, intent):
        return WHICH_SAMPLES
    return None


def _needs_plain_verb(clause: Clause, intent: str) -> bool:
    """Whether it is to tag, mark, remove or settle samples or labels that its words pick out."""
    command = Words(clause.command)
    if any(map(command.starts_with, (_UNTAGGING, _MARKING, _SETTLING))):
        return True
    if command.starts_with(_TAGGING):
        return not command.starts_with(r"tag (?:them|it)\b")  # That is a value of the last step.

    # Steps such as `remove_duplicates` pick their own samples.
    if command.starts_with(_DELETING_SOME_IMAGES):
        names_fault = Words(clause.text).has(any_of("faults_of_files"))
        return not (names_fault and has_trait(intent, Trait.REMOVES))
    return command.starts_with(_DELETING_SOME_LABELS)


def _deletes_other_images(clause: Clause, intent: str, last_intent: str | None) -> bool:
    command = Words(clause.command)
    is_bare = command.is_only(rf"{_DELETING_IMAGES}(?: with(?:out| no) \w+)?\W*")
    if not has_trait(intent, Trait.REMOVES):
        return is_bare or command.starts_with(rf"{_DELETING_IMAGES} (?:that|which|with) ")

    # "Delete them" is clear after a statement, or after a step that finds what can be removed.
    follows_finder = last_intent is not None and Cue.DELETING in entry_of(last_intent).redirects
    is_clear = bool(clause.context) or follows_finder or last_intent == intent
    return is_bare and not is_clear
