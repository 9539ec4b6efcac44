"""Says which step a clause asks for: the classifier's guess, held to the clause's own words."""

import re
from dataclasses import replace

from agenticvision.assistant import phrasebook
from agenticvision.assistant.actions import actions
from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.intents import (
    NO_STEP,
    OTHER,
    Guess,
    best_guess,
    intents_of,
)
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    DELETE,
    DUPLICATES,
    EVERY_DATASET,
    IMAGES,
    METRIC,
    any_of,
)
from agenticvision.assistant.planning.builtin.questions import is_question
from agenticvision.assistant.planning.builtin.scopes import without_sources
from agenticvision.assistant.planning.builtin.vocabulary import knows, steps_of_verb
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Situation

# Above this probability a clause is a step of its own, even if it could be read as values for the
# step before it.
_FAIRLY_SURE = 0.6
_LEAST_SHARE_LEFT = 0.1  # If the steps that a clause cannot mean had nearly all, it means none.
# A verb with which the examples of only a few steps begin counts for more than the other words.
_MOST_OWNERS_OF_A_VERB = 3
_OWN_VERB_WEIGHT = 6
_FAULT = rf"{DUPLICATES}|\b(?:broken|corrupt\w*|leak\w*|mislabell?ed|outliers)\b"
_CLEANING_A_PART = r"(?:clean|tidy)(?: ?up)? the images(?: up)?"
_SHARED_VERB = r"(?:check|look|scan|search) for|find|flag|detect|remove|get rid of|are there"


def guess_intent(clause: Clause, situation: Situation) -> Guess:
    """Returns the likeliest step or goal among those that the clause's words allow."""
    if asked := asked_of_videos(clause, situation):
        return Guess(asked, 1)

    intent, probability = _likeliest(clause, situation)
    redirects = entry_of(intent).redirects
    text = Words(clause.text)

    if (
        Cue.EVERY_DATASET in redirects
        and text.has(EVERY_DATASET)
        and not text.has(any_of("outside"))
    ):
        return Guess(redirects[Cue.EVERY_DATASET], 1)
    wants_outside = situation.outside or text.has(rf"{any_of('outside')} {IMAGES}")
    if Cue.OUTSIDE in redirects and wants_outside:
        return Guess(redirects[Cue.OUTSIDE], probability)
    if Cue.METRIC in redirects and text.has(METRIC) and not text.has(ANY_KIND):
        return Guess(redirects[Cue.METRIC], 1)
    return Guess(intent, probability)


def asked_of_videos(clause: Clause, situation: Situation) -> str | None:
    """With videos open, "get the frames of cam01" is no search and no list."""
    if clause.is_asked or not (situation.inventory and situation.inventory.holds_videos):
        return None
    words = Words(clause.command)
    for name, entry in phrasebook.entries().items():
        if words.has(entry.on_video) and not words.has(_expanded(entry.never)):
            return name
    return None


def is_own_step(guess: Guess) -> bool:
    return guess.intent not in NO_STEP and guess.probability > _FAIRLY_SURE


def share_settings(first: str, second: str) -> bool:
    return (
        first == second
        or first in entry_of(second).shares_settings_with
        or second in entry_of(first).shares_settings_with
    )


def remedy_for(check: str) -> str | None:
    """Returns the step that mends what a checking step finds."""
    for name, entry in phrasebook.entries().items():
        if entry.redirects.get(Cue.QUESTION) == check:
            return name
    return None


def split_shared_verb(clause: Clause) -> list[Clause]:
    """Takes "check for duplicates and blurry frames" as two clauses with one verb."""
    if exports := _exports_in(clause):
        return exports

    match = re.match(rf"(?P<verb>{_SHARED_VERB}) (?P<objects>.+)", clause.command, re.I)
    objects = re.split(r",? and |, | or ", match["objects"]) if match else []
    names_fault = Words(clause.command).has(any_of("faults_of_files") + "|label|box")
    if not match or len(objects) < 2 or not names_fault:
        return [clause]

    parts = [Clause(f"{match['verb']} {item}", topic=clause.topic) for item in objects]
    for part in parts:
        part.is_asked = clause.is_asked
    intents = {best_guess(part.command).intent for part in parts}
    are_about_faults = all(has_trait(intent, Trait.ABOUT_FAULTS) for intent in intents)
    are_named = all(
        Words(item).has(rf"{any_of('faults_of_files')}|{ANY_KIND}|wrong|bad|error|issue")
        for item in objects
    )
    # What follows the last object, such as "in cam01", would hold for that one alone.
    is_unlimited = not re.search(r"\b(?:in|from|of|except|on) (?!the data|this|these)", objects[-1])
    return (
        parts if len(intents) > 1 and are_about_faults and are_named and is_unlimited else [clause]
    )


def _exports_in(clause: Clause) -> list[Clause]:
    """Parts "export train as YOLO and val as COCO", in which each selection has its own format."""
    verb, _, objects = clause.command.partition(" ")
    parts = re.split(r",? and |, ", objects)
    is_whole = [Words(part).has(rf"\w (?:as|in|to) {any_of('formats')}") for part in parts]
    if not Words(verb).is_only("export") or len(parts) < 2 or not all(is_whole):
        return []
    return [replace(clause, command=f"{verb} {part}") for part in parts]


def _likeliest(clause: Clause, situation: Situation) -> Guess:
    probabilities = _probabilities(clause, situation)
    owners = steps_of_verb(clause.command.partition(" ")[0])
    if 0 < len(owners) <= _MOST_OWNERS_OF_A_VERB:
        weights = {intent: _OWN_VERB_WEIGHT if intent in owners else 1 for intent in probabilities}
        weighted = {intent: probabilities[intent] * weights[intent] for intent in weights}
        probabilities = {intent: each / sum(weighted.values()) for intent, each in weighted.items()}

    allowed: dict[str, float] = {}
    for intent, probability in probabilities.items():
        if _needs_other_media(intent, situation):
            continue
        if meant := _meant_by(intent, clause):
            allowed[meant] = allowed.get(meant, 0) + probability

    total = sum(allowed.values())
    if total < _LEAST_SHARE_LEFT:
        return Guess(OTHER, 1)
    intent = max(allowed, key=lambda name: allowed[name])
    return Guess(intent, allowed[intent] / total)


def _needs_other_media(intent: str, situation: Situation) -> bool:
    """With images open, "extract the frames of the video" asks for an import."""
    holds_images = situation.inventory is not None and not situation.inventory.holds_videos
    return holds_images and intent in actions() and not actions()[intent].takes_images


def _meant_by(intent: str, clause: Clause) -> str | None:
    """Returns the step, or the one that is meant in its place. None if the words rule it out."""
    entry = entry_of(intent)
    if (clause.is_asked or is_question(clause.command)) and not only_answers(intent):
        return entry.redirects.get(Cue.QUESTION)
    if Cue.DELETING in entry.redirects and Words(clause.command).starts_with(rf"{DELETE}\b"):
        return _meant_by(entry.redirects[Cue.DELETING], clause)

    words = Words(clause.command)
    if words.has(_expanded(entry.never)) or _is_only_its_object(intent, clause.command):
        return None
    is_removal = words.starts_with(rf"(?:just |only )?{DELETE}\b")
    is_removal |= words.has(r"\b(?:delet|remov)(?:e|ed|ing)\b") and not only_answers(intent)
    is_described = entry.traits or entry.redirects or entry.preceded_by
    if is_removal and is_described and not Words(clause.text).has(_expanded(entry.removes)):
        return None

    missing = [pattern for pattern in entry.needs if not Words(clause.text).has(_expanded(pattern))]
    if not missing:
        return intent
    # "I think there are copies" names the fault, but has no verb that removes.
    lacks_only_verb = missing == [entry.needs[0]] and len(entry.needs) > 1
    return entry.redirects.get(Cue.QUESTION) if lacks_only_verb else None


def _is_only_its_object(intent: str, command: str) -> bool:
    """In "flip the duplicates", what a step finds is merely what another step's verb acts on."""
    verb = command.partition(" ")[0]
    is_finder = has_trait(intent, Trait.ABOUT_FAULTS) and not has_trait(intent, Trait.OPEN_ENDED)
    if not is_finder or knows(intent, verb) or Words(command).starts_with(rf"{DELETE}\b"):
        return False
    owners = steps_of_verb(verb)
    is_owned = 0 < len(owners) <= _MOST_OWNERS_OF_A_VERB
    return is_owned and not all(map(only_answers, owners - {OTHER})) and Words(command).has(_FAULT)


def _expanded(pattern: str) -> str:
    """Returns a pattern for the beginning of a word, in which $name is a list of the lexicon."""
    pattern = pattern.replace("$kinds", ANY_KIND)
    return r"(?<![a-z])(?:" + re.sub(r"\$(\w+)", lambda name: any_of(name[1]), pattern) + ")"


def only_answers(intent: str) -> bool:
    if intent in NO_STEP or has_trait(intent, Trait.ANSWERS):
        return True
    return intent in actions() and not actions()[intent].effects.reason_to_ask


def _probabilities(clause: Clause, situation: Situation) -> dict[str, float]:
    """Where the command alone names a step, it counts as much as the whole clause does."""
    command = without_sources(clause.command, situation.inventory)
    if Words(clause.command).starts_with(r"undo the last \d"):  # Those are changes, and no images.
        command = "undo the last step"
    if _is_only_its_object("find_duplicates", command):
        command = re.sub(rf"{DUPLICATES}(?: {IMAGES})?", "images", command, flags=re.I)
    # A batch or a camera is cleaned as a dataset is, whereas "clean up the images" is about pixels.
    if not Words(clause.command).has(IMAGES) and re.fullmatch(_CLEANING_A_PART, command, re.I):
        command = "clean up the dataset"
    if not clause.context:
        return intents_of(command)

    probabilities = intents_of(without_sources(clause.text, situation.inventory))
    if best_guess(command).intent in (*NO_STEP, *goals.GOALS):
        return probabilities
    alone = intents_of(command)
    return {
        intent: (probabilities.get(intent, 0) + alone.get(intent, 0)) / 2
        for intent in probabilities | alone
    }
