"""Decides which files outside the data folders a team's members can see."""

import os
from collections import Counter
from dataclasses import dataclass

import fiftyone as fo

from agenticvision.core.access import (
    can_be_shared,
    data_folders,
    distrust_samples,
    require_administrator,
)
from agenticvision.core.grants import grant_files, set_team_folders, team_folders
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import counted
from agenticvision.engine.step import step
from agenticvision.storage.dataset_records import all_dataset_records
from agenticvision.storage.named_files import named_files


@dataclass(frozen=True)
class SharedFiles:
    """What `share_files` has let a team's members see.

    Attributes:
        folders: How many files lie in each folder.
    """

    folders: dict[str, int]

    def __str__(self) -> str:
        lines = [f"Members can see these {counted(sum(self.folders.values()), 'file')}:"]
        lines += [f"{count:,} in {folder}" for folder, count in self.folders.items()]
        return "\n".join(lines)


@step("Share a dataset's files", effects=Effect.CHANGES_PROJECT, in_app=False)
def share_files(dataset: fo.Dataset) -> SharedFiles:
    """Lets a team's members see the images, videos and masks that a dataset names now.

    Members see the files in the App's data folders, and those that `ingest` has added. This step
    is for the others, such as those of a dataset that was made with FiftyOne alone. It vouches for
    every path, so look first at a dataset that members have been able to edit.

    Args:
        dataset: The dataset, or its name.

    Returns:
        How many files were shared, by folder.

    Raises:
        AccessError: If the caller is not an administrator.

    Example:
        print(agv.share_files(dataset))
    """
    require_administrator("share files")
    paths = {path for path in named_files(dataset) if can_be_shared(path)}
    grant_files(paths)
    return SharedFiles(dict(Counter(map(os.path.dirname, sorted(paths)))))


def open_to_team() -> None:
    """Readies this process and its children to serve users who can edit the paths of samples.

    The first time, it grants what the datasets and their versions name, so that they stay viewable.
    It must not do so again: by then, members may have edited the paths.
    """
    if not team_folders():
        for dataset in all_dataset_records():
            grant_files(path for path in dataset.media().paths if can_be_shared(path))
    set_team_folders(data_folders())
    distrust_samples()
