"""Says which samples a verb without an object works on, as in "tag cam01 as old and export"."""

from agenticvision.assistant.phrasebook import Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import IMAGES, ONLY
from agenticvision.assistant.planning.builtin.questions import is_question
from agenticvision.assistant.planning.builtin.reading import Reading, picks_samples
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Scope, UnfitError

_OBJECT = (
    rf"\b(?:{IMAGES}|everything|all|it|them|data ?set|view|rest|left|remain\w*"
    r"|the (?:set|lot)|whole|entire|videos|recordings)\b"
)
_WHAT_EXTRACTING_MAKES = rf"\b(?:(?:the |all )*{IMAGES}\b|(?:in)?to (?:\w+ )*data ?set|call it)"
# These pick the same images before and after a step. "The unlabelled ones" do not.
_LASTING_KEYS = {"camera", "batch", "splits", "tags", "names", "taken", "hours", "weekdays"}
# What these steps mend is the dataset, so the verb after them may well be for all of it.
_MENDING = {Trait.REMOVES, Trait.EMPTIES, Trait.RENAMES}
# These steps are nearly always meant for a whole dataset.
_OF_THE_WHOLE = {Trait.READS_SPLITS, Trait.SPARES_HELD_OUT}
# Given all images, these steps change only the faulty ones, or none.
_FIND_THEIR_OWN = {Trait.ABOUT_FAULTS, Trait.REMOVES, Trait.OPEN_ENDED, Trait.ANSWERS}
_TRAINING_SET = Scope(splits=["train"])


def lacks_object(reading: Reading, clause: Clause) -> bool:
    """Whether the clause leaves unsaid what its step is to work on."""
    is_own_object = has_trait(reading.intent, Trait.RENAMES) or has_trait(
        reading.intent, Trait.FINDS_SAMPLES
    )
    if reading.where or is_own_object or not picks_samples(reading.intent):
        return False
    is_asked = clause.is_asked or is_question(clause.command)
    command = Words(clause.command)
    if has_trait(reading.intent, Trait.TAKES_STRETCHES):
        command.take_all(_WHAT_EXTRACTING_MAKES)
    return not (is_asked or command.has(_OBJECT))


def inherited_scope(reading: Reading, before: list[Reading]) -> Scope | None:
    """Returns the images that the request last named, or None if all are meant.

    Raises:
        UnfitError: If either may be meant.
    """
    *others, earlier = [each for each in before if picks_samples(each.intent)] or [reading]
    is_finding_own = bool(entry_of(reading.intent).traits & _FIND_THEIR_OWN)
    named = Scope(found=True) if earlier.finds_samples and not is_finding_own else _part_of(earlier)
    if earlier is reading or named is None:
        return None

    is_of_the_whole = bool(entry_of(reading.intent).traits & _OF_THE_WHOLE)
    keeps_to_train = has_trait(reading.intent, Trait.SPARES_HELD_OUT) and named == _TRAINING_SET
    if keeps_to_train or (is_of_the_whole and has_trait(reading.intent, Trait.ANSWERS)):
        return None

    changed_tags = {*earlier.params.get("tags", ()), *earlier.params.get("replacing", ())}
    is_lasting = named.keys <= _LASTING_KEYS and changed_tags.isdisjoint(
        [*named.tags, *named.splits]
    )
    is_mending = entry_of(earlier.intent).traits & _MENDING
    # "Tag cam01 as a and cam02 as b, and export" has named two parts.
    has_rival = not named.found and any(_part_of(each) not in (None, named) for each in others)
    # "Check for blur, then export" hardly asks for the blurry images alone.
    is_sought = named.found and not has_trait(earlier.intent, Trait.ABOUT_FAULTS)
    is_handed_on = is_lasting or is_sought or (named.found and named == earlier.where)
    if is_handed_on and not (is_mending or is_of_the_whole or has_rival):
        return named
    raise UnfitError(
        f"Should {reading.intent} work on only the {named}, or on all images? Name its samples, "
        "or say “everything”."
    )


def require_clear_place(reading: Reading, before: list[Reading], clause: Clause) -> None:
    """In "remove the boats and rename car to auto in cam01", the place may hold for both."""
    if not (before and clause.is_joined and not clause.topic and reading.where):
        return
    earlier, place = before[-1], reading.where.images
    is_unplaced = not (earlier.where and earlier.where.images.keys)
    edit_labels = all(_edits_named_labels(each) for each in (earlier, reading))
    if edit_labels and is_unplaced and place.keys and not Words(clause.command).has(ONLY):
        raise UnfitError(
            f"Are both changes for only the {place}? If so, put the place first, as in “in cam01, "
            "…”. If not, join them with “then”."
        )


def require_clear_findings(reading: Reading, before: list[Reading], clause: Clause) -> None:
    """In "find duplicates and flip them", all that was searched must not pass for what is found."""
    if not (before and Words(clause.command).has(r"\b(?:them|those)\b")):
        return
    earlier = before[-1]
    is_finder = {Trait.ABOUT_FAULTS, Trait.ANSWERS} <= entry_of(earlier.intent).traits
    is_remedy = entry_of(reading.intent).traits & _FIND_THEIR_OWN
    gets_all = reading.where == earlier.where and picks_samples(reading.intent)
    if is_finder and gets_all and not (is_remedy or earlier.names_images):
        raise UnfitError(
            f"Is “them” what {earlier.intent} finds, or all that it looks at? Name the samples, "
            "as in “the duplicates” or “everything”."
        )


def _edits_named_labels(reading: Reading) -> bool:
    removes = {Trait.EMPTIES, Trait.TAKES_BOXES} <= entry_of(reading.intent).traits
    return removes or "mapping" in reading.params


def _part_of(reading: Reading) -> Scope | None:
    """Returns the images that a step was given, if a later one can go on with them."""
    if not (reading.where and reading.where.images.keys) or _ends_its_part(reading):
        return None
    return reading.where.images


def _ends_its_part(earlier: Reading) -> bool:
    """Whether its images are gone, are in a new dataset, or have been given their role in all."""
    traits = entry_of(earlier.intent).traits
    removes_images = Trait.EMPTIES in traits and Trait.TAKES_BOXES not in traits
    is_for_training = Trait.SPARES_HELD_OUT in traits and earlier.where == _TRAINING_SET
    is_moved = bool(earlier.params.get("move"))
    return removes_images or is_for_training or is_moved or Trait.MAKES_DATASET in traits
