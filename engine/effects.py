"""What a step does beyond returning a result. Locks, versions and approval follow from it."""

from enum import Flag, auto


class Effect(Flag):
    """A step states all of its effects, joined by `|`."""

    NONE = 0
    """It only reads. It may still note what it learns of a file, such as its hash or vector."""
    READS_WHOLE_STATE = auto()
    """It must not see another step's work half done, so it waits for the dataset's lock."""
    ADDS_RESULTS = auto()
    """It writes fields that can be computed again, such as scores and predictions."""
    CHANGES_DATA = auto()
    """It changes samples, labels or splits, so the version before it is never pruned."""
    CHANGES_PROJECT = auto()
    """It changes what no version holds, such as a project's classes, tools or datasets."""
    WRITES_FILES = auto()
    """It writes images, models or other files."""
    TAKES_TIME = auto()
    """It runs a large model over every image."""
    USES_NETWORK = auto()
    """It sends something to another machine, or starts another program."""

    @property
    def edits_dataset(self) -> bool:
        return bool(self & (Effect.ADDS_RESULTS | Effect.CHANGES_DATA))

    @property
    def reason_to_ask(self) -> str | None:
        """Why the assistant needs approval for such a step, or None if it does not."""
        for effects, reason in _REASONS_TO_ASK:
            if self & effects:
                return reason
        return None


# The gravest first.
_REASONS_TO_ASK = (
    (Effect.USES_NETWORK, "It reaches outside this machine"),
    (Effect.CHANGES_DATA, "It changes your samples, labels or splits"),
    (Effect.CHANGES_PROJECT, "It changes the project"),
    (Effect.WRITES_FILES | Effect.TAKES_TIME, "It takes time, or writes files"),
)
