"""What the assistant knows of each step beyond its parameters and effects.

It is data, kept in `phrasebook.yaml`. A step needs only its example phrases there. Nothing in the
phrasebook decides whether a step needs approval: that follows from its effects.
"""

from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter

PHRASEBOOK_PATH = Path(__file__).with_suffix(".yaml")


class Trait(StrEnum):
    """Something that is true of a step, or of the way in which people ask for it."""

    SUPPLIES_DATA = auto()
    """Later steps may name the samples, tags, labels or versions that it makes."""
    MAKES_DATASET = auto()
    """It puts its results in a new dataset, on which later steps then work."""
    NEEDS_LABELS = auto()
    """Its `field` must already hold labels."""
    FINDS_SAMPLES = auto()
    """It picks samples, to which a later "them" refers."""
    SEARCHES = auto()
    """It ranks by a query, and a plan takes only those of its hits that match it."""
    RATES_DEGRADATIONS = auto()
    """It finds degradations. Given `kinds`, it picks the samples that have one of them."""
    TREATS_DEGRADATIONS = auto()
    """It treats the degradations in its `kinds`, or all of them."""
    FINDS_CAMERA_FAULTS = auto()
    """A fault such as "frozen" in its clause is what to find, and not where to look."""
    QUERIES_OUTSIDE = auto()
    """It looks for data elsewhere, so its words describe that data and not the user's samples."""
    GOES_BACK = auto()
    """Its version -1 stands for the state before the last change, -2 for the last two."""
    REMOVES = auto()
    """It removes one kind of thing, and so must not answer a request to delete images at large."""
    FINDS_AND_REMOVES = auto()
    """It removes what it finds, so "and delete them" asks for nothing more."""
    TAKES_ALL = auto()
    """It acts on all that it is given, so it is planned only from a request that is read whole."""
    EXACT = auto()
    """Every word of its clause must be read, or be in its entry here."""
    TAKES_BOXES = auto()
    """It works on just the labels that its view shows, so its scope may pick boxes."""
    RENAMES = auto()
    """Its `mapping` gives classes new names."""
    ANSWERS = auto()
    """It answers a question, so a question may plan it even if it takes time."""
    COUNTS = auto()
    """It counts what it is given, and its answer is put in the words of its scope."""
    EMPTIES = auto()
    """Given a whole dataset, it would leave nothing, so no request plans it on one."""
    SPARES_HELD_OUT = auto()
    """It leaves the validation and test splits unchanged by itself."""

    SAVES_PLAN = auto()
    """It is given the steps before it, or those of the last request, and is in no workflow."""

    OPEN_ENDED = auto()
    """Without values it states a goal, and leaves the means to the assistant."""
    EXTENDS = auto()
    """A clause that asks for "whatever else" becomes a further step of this kind."""
    ADDS_UP = auto()
    """Two clauses in a row that ask for it are one step, with the values of both."""
    ABOUT_FAULTS = auto()
    """It can share a verb with another such step, as in "find duplicates and blurry frames"."""
    MAKES_VARIANTS = auto()
    """Weather in its clause is to be added, unless it describes images that are there."""
    READS_CLASSES = auto()
    """A class in its clause is a value, unless it is that of "the images with …"."""
    READS_SIZES = auto()
    """So is a number of pixels."""
    READS_KINDS = auto()
    """A degradation in its clause is a value, and does not say which samples to work on."""
    READS_NAMES = auto()
    """A batch, tag or split in its clause is a name, and does not say which samples to work on."""
    READS_SPLITS = auto()
    """A split in its clause does not say which samples to work on."""
    READS_SPLIT_PAIRS = auto()
    """One split in its clause says which samples to work on, but two speak of a leak."""
    READS_FREE_TEXT = auto()
    """An "except" in its clause is a part of its text."""
    READS_VALUES_FIRST = auto()
    """Its values would pass for a selection, as "2 frames a second" would for two samples."""
    TAKES_STRETCHES = auto()
    """A degradation in its scope picks the stretches of videos that have it, and no whole ones."""
    IGNORES_NUMBERS = auto()
    """A number in its clause need not be the value of a parameter."""


class Cue(StrEnum):
    """Something in a clause which shows that it asks for a related step."""

    OUTSIDE = auto()
    """The user wants data from outside."""
    EVERY_DATASET = auto()
    """It speaks of all of the user's datasets."""
    METRIC = auto()
    """It names a quality metric, and no degradation."""
    DELETING = auto()
    """It begins with a verb such as "delete"."""
    QUESTION = auto()
    """It is a question, and so must change nothing."""
    COPIES = auto()
    """It names an operation that makes new samples."""
    MORE = auto()
    """It follows this step, and asks for whatever else helps."""


class EarlierStep(BaseModel):
    """A step that is planned before another, to show what that one will work on."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    action: str
    why: str


class Entry(BaseModel):
    """The phrasebook's entry for one step or goal.

    Attributes:
        examples: Ways of asking for it, parted by semicolons.
        patterns: Templates, from each of which more examples are made.
        words: Further words with which it is asked for, and that pick no samples.
        needs: Patterns of which its clause must have each, the verb's first. $name is a word list.
        removes: The pattern for what it takes away. Only that is asked of it with "remove".
        never: The pattern for clauses that sound like it, and ask for something else.
        on_video: The pattern for clauses that surely ask for it, if the dataset holds videos.
        traits: What is true of it.
        redirects: The step that is meant instead, where a clause has the cue.
        preceded_by: The step to plan before it. That one gets the parameters that both have.
        akin_to: Steps for which a typed change to this one is easily mistaken, or the reverse.
        shares_settings_with: Steps whose settings are worded as this one's are.
        barred_by: The lexicon's `barring` words that rule it out, as in "don't delete anything".
        unread: The lexicon's list of words that its reader must not leave behind unnoticed.
        asks: For a parameter that cannot be assumed, the question to ask.
        assumes: Values for parameters that a request leaves out. $dataset is the dataset's name.
        assumes_on_video: Further ones, if the dataset holds videos.
        new_dataset: The parameter for which the name of a dataset that does not exist is assumed.
        new_folder: The parameter for which an unused folder is assumed.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    examples: str = ""
    patterns: tuple[str, ...] = ()
    words: str = ""
    removes: str = "(?!)"
    never: str = "(?!)"
    on_video: str = "(?!)"
    needs: tuple[str, ...] = ()
    traits: frozenset[Trait] = frozenset()
    redirects: dict[Cue, str] = {}
    preceded_by: EarlierStep | None = None
    akin_to: tuple[str, ...] = ()
    shares_settings_with: tuple[str, ...] = ()
    barred_by: tuple[str, ...] = ()
    unread: str | None = None
    asks: dict[str, str] = {}
    assumes: dict[str, Any] = {}
    assumes_on_video: dict[str, Any] = {}
    new_dataset: str | None = None
    new_folder: str | None = None


@cache
def entries() -> dict[str, Entry]:
    """Returns the entries by the name of their step or goal, in the order of the file."""
    content = yaml.safe_load(PHRASEBOOK_PATH.read_bytes())
    return TypeAdapter(dict[str, Entry]).validate_python(content)


def entry_of(name: str) -> Entry:
    """Returns a step's entry, which is empty if the phrasebook does not list the step."""
    return entries().get(name) or Entry()


def has_trait(name: str, trait: Trait) -> bool:
    return trait in entry_of(name).traits
