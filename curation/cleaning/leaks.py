"""The one test of whether val and test are kept apart from train, and from each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cleaning.copies import copies_among
from agenticvision.curation.scenes.grouping import scenes_of
from agenticvision.engine.reports import counted
from agenticvision.storage.splits import SPLITS, in_splits, splits_in
from agenticvision.storage.views import image_view, read_view


class LeakKind(StrEnum):
    """What the images of a leak have in common."""

    COPIES = "copies"
    NEIGHBOURS = "neighbouring frames"
    SCENE = "one clip or scene"
    AUGMENTED = "augmented copies"


@dataclass(frozen=True)
class Leak:
    """Images that belong in one split, and lie in several."""

    kind: LeakKind
    ids: list[str]


@dataclass
class Leaks:
    """What `find_leaks` found."""

    groups: list[Leak] = field(default_factory=list)

    @property
    def ids(self) -> set[str]:
        """The samples that are part of any leak."""
        return {sample_id for leak in self.groups for sample_id in leak.ids}

    def summary(self) -> list[str]:
        return [f"{counted(len(self.groups), 'leak')} between splits."]


def find_leaks(samples: SampleCollection, copies: Sequence[Sequence[str]] | None = None) -> Leaks:
    """Finds what is too alike to lie in two splits. It changes no field but `agv_state`.

    Args:
        samples: The images to look at.
        copies: The ids of each set of copies among them, if they are known already.
    """
    images = in_splits(image_view(samples), *SPLITS)
    splits = {str(sample["_id"]): splits_in(sample) for sample in read_view(images, ["tags"])}
    if len(set(splits.values())) < 2:
        return Leaks()

    scenes = defaultdict(list)
    for sample_id, scene in scenes_of(images).items():
        scenes[scene].append(str(sample_id))
    copies = copies_among(images).groups if copies is None else copies

    groups = [Leak(LeakKind.COPIES, [i for i in ids if i in splits]) for ids in copies]
    groups += [Leak(LeakKind.SCENE, ids) for ids in scenes.values()]
    return Leaks([leak for leak in groups if len({splits[i] for i in leak.ids}) > 1])
