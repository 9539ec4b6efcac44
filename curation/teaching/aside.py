"""The images on which every round is scored. They only grow, and none is ever trained on.

They are drawn at random, and not for being doubtful, so their scores hold for the rest.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from bson import ObjectId

from agenticvision.curation.teaching.frames import Frame, labels_of
from agenticvision.curation.teaching.likeness import Likeness

_SHARE = 0.2
_MOST_IMAGES = 300
_TRIES = 5  # For each frame that is wanted.
_LEAST_SHARE_LEFT = 0.5  # Of the frames, which must stay clear of the near copies of those aside.


class Aside:
    """The images that are kept aside, and those that are too like them to train on.

    Args:
        ids: Those that earlier rounds set aside, and the dataset's val.
        test_ids: The dataset's test images, whose near copies are not trained on either.
        seen_hashes: What the models of earlier rounds were trained on.
    """

    def __init__(
        self,
        ids: Iterable[ObjectId],
        test_ids: Iterable[ObjectId],
        frames: Sequence[Frame],
        seen_hashes: Collection[str],
        likeness: Likeness,
    ) -> None:
        self.ids = set(ids)
        self.added: list[ObjectId] = []
        self._likeness = likeness
        self._frames = frames
        self._barred = likeness.near_copies([*self.ids, *test_ids])
        self._seen = likeness.near_copies(f.id for f in frames if f.hash in seen_hashes)

    def among(self, frames: Iterable[Frame]) -> list[Frame]:
        """Returns those that a model may be scored on, which its own unchecked boxes are not."""
        aside = (frame for frame in frames if frame.id in self.ids and frame.may_be_aside)
        return [frame for frame in aside if frame.id not in self._seen and not frame.is_unchecked]

    def clear(self, frames: Iterable[Frame]) -> list[Frame]:
        """Returns those that may be trained on."""
        return [f for f in frames if f.may_be_trained_on and f.id not in self._barred]

    def take_share_of(self, labelled: Sequence[Frame]) -> None:
        """Sets labelled frames aside until a fifth of them are, but never a class's last ones."""
        lacking = _wanted(len(labelled)) - len(self.among(labelled))
        for frame in self._candidates(labelled, lacking):
            if lacking <= 0:
                return
            if self._spares_enough(frame, labelled):
                self._add(frame)
                lacking -= 1

    def reserve(
        self, labelled: Sequence[Frame], unfinished: Sequence[Frame], count: int
    ) -> list[Frame]:
        """Returns the frames that a batch of `count` must have, for a fifth to stay aside."""
        lacking = _wanted(len(labelled) + count) - len(self.among(labelled))
        lacking = min(lacking, _wanted(count) + 1, count - 1)

        reserved = self.among(unfinished)[: max(lacking, 0)]
        for frame in self._candidates(unfinished, lacking):
            if len(reserved) >= lacking:
                break
            if self._spares_enough(frame, self._frames):
                self._add(frame)
                reserved.append(frame)
        return reserved

    def _candidates(self, frames: Iterable[Frame], wanted: int) -> Iterator[Frame]:
        """Yields some that no model has seen, and that are unlike those aside by then."""
        unseen = (f for f in frames if f.id not in self._seen and not f.is_unchecked)
        return islice((frame for frame in unseen if self.clear([frame])), _TRIES * max(wanted, 0))

    def _spares_enough(self, frame: Frame, frames: Sequence[Frame]) -> bool:
        """Whether enough would be left to train on, with a box of each class."""
        lost = self._likeness.near_copies([frame.id])
        before = self.clear(frames)
        after = [other for other in before if other.id not in lost]

        trainable = sum(other.may_be_trained_on for other in frames)
        keeps_classes = set(labels_of(after)) == set(labels_of(before))
        return keeps_classes and len(after) >= _LEAST_SHARE_LEFT * trainable

    def _add(self, frame: Frame) -> None:
        self.ids.add(frame.id)
        self.added.append(frame.id)
        self._barred |= self._likeness.near_copies([frame.id])


def _wanted(labelled: int) -> int:
    return min(int(_SHARE * labelled), _MOST_IMAGES)
