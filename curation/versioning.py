"""Saves, lists, compares and restores versions of a dataset."""

from typing import Annotated

import fiftyone as fo
from pydantic import Field

from agenticvision.curation.ontology.renames import following_renames
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import VERSION_NUMBER
from agenticvision.engine.step import step
from agenticvision.storage.diffs import Diff
from agenticvision.storage.history import History
from agenticvision.storage.runs import settle_runs
from agenticvision.storage.version_store import Version


@step("Save a version", effects=Effect.READS_WHOLE_STATE)
def commit(
    dataset: fo.Dataset, message: Annotated[str, Field(description="What this version is")]
) -> Version:
    """Saves the samples, labels and schema as a numbered version that is kept for good.

    The version takes only as much room as what has changed. If another step is at work on the
    dataset, this waits for it. If a step stopped halfway, its work counts as wanted from now on.

    Args:
        dataset: A whole dataset, or its name.

    Returns:
        The new version.

    Raises:
        InvalidInputError: If `dataset` is a view.

    Example:
        version = agv.commit(dataset, "Before the second delivery")
        print(version.number)
    """
    version = History(dataset).commit(message)
    settle_runs(dataset)
    return version


@step("List versions", effects=Effect.NONE)
def versions(dataset: fo.Dataset) -> list[Version]:
    """Lists the dataset's versions, oldest first.

    Args:
        dataset: A whole dataset, or its name.

    Returns:
        The versions that people committed, and those that steps saved before a change.

    Example:
        for version in agv.versions(dataset):
            print(version)
    """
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
    """Finds the samples and boxes that were added, removed or changed between two versions.

    Timestamps are ignored, and so is writing a value that was already there.

    Args:
        dataset: A whole dataset, or its name.

    Returns:
        The ids of the samples that differ, the names of the fields, and each box that was added,
        removed, moved or renamed.

    Raises:
        NotFoundError: If there is no such version.
        StorageError: If a part of a version is missing from the database.

    Example:
        version = agv.commit(dataset, "Before the review")
        changes = agv.diff(dataset, version.number)
        for box in changes.boxes.renamed:
            print(box.sample_id, box.earlier_label, box.label)
    """
    history = History(dataset)
    later = None if b is None else history.numbered(b)
    return history.diff(history.numbered(a), later)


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
    """Puts the dataset back as it was, after saving any unsaved changes as a version.

    The dataset keeps its name, and samples keep their ids. What somebody edits by hand while it
    runs is kept, as if they had made the edit just afterwards. If it is stopped, run it again.
    Samples that had been removed come back at the end of the dataset. The project's ontology
    follows: what `standardize_labels` has taught it since that version is undone.

    Args:
        dataset: A whole dataset, or its name.

    Returns:
        The version that the dataset has gone back to.

    Raises:
        NotFoundError: If there is no such version.
        StorageError: If a part of the version is missing from the database. Nothing is changed.

    Example:
        version = agv.commit(dataset, "Before tagging")
        dataset.tag_samples("mistake")
        agv.checkout(dataset, version.number)
    """
    history = History(dataset)
    version = history.version(history.numbered(number))

    edit = edit_of(dataset)
    edit.record(number=number, version=version.number)
    with following_renames(dataset):
        edit.check_out(version.number)
    return history.version(version.number)
