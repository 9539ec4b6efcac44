"""Saves, lists, compares and restores versions of a dataset."""

from typing import Annotated

import fiftyone as fo
from pydantic import Field

from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import VERSION_NUMBER
from agenticvision.engine.step import step
from agenticvision.storage.history import Diff, History, Version


@step("Save a version", effects=Effect.READS_WHOLE_STATE)
def commit(
    dataset: fo.Dataset, message: Annotated[str, Field(description="What this version is")]
) -> Version:
    """Saves the samples, labels and schema as a numbered version that is kept for good."""
    return History(dataset).commit(message)


@step("List versions", effects=Effect.NONE)
def versions(dataset: fo.Dataset) -> list[Version]:
    """Lists the dataset's versions, oldest first."""
    return History(dataset).versions()


@step("Compare versions", effects=Effect.NONE)
def diff(
    dataset: fo.Dataset,
    a: Annotated[
        int, VERSION_NUMBER, Field(title="From version", description="The version to compare from")
    ],
    b: Annotated[
        int | None,
        VERSION_NUMBER,
        Field(title="To version", description="The version to compare to; the present by default"),
    ] = None,
) -> Diff:
    """Finds the samples that were added, removed or changed between two versions."""
    return (history := History(dataset)).diff(history.numbered(a), b)


@step("Go back to a version", effects=Effect.CHANGES_DATA)
def checkout(
    dataset: fo.Dataset,
    number: Annotated[
        int,
        VERSION_NUMBER,
        Field(
            title="Version",
            description="The version to go back to; -1 is the last one that differs",
        ),
    ],
) -> Version:
    """Puts the dataset back as it was, after saving any unsaved changes as a version."""
    return (history := History(dataset)).checkout(history.numbered(number))
