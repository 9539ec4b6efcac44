"""Replaces all of a collection's documents in one atomic step, unless somebody writes to it.

That is much faster than replacing most of them one by one. It is also the only way to put a
document between two others, since a dataset's order is the order in which they were inserted.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from bson import ObjectId
from pymongo.collection import Collection
from pymongo.errors import DuplicateKeyError

from agenticvision.storage.database import collection


class Rebuild:
    """Make it before reading the collection: any write from then on prevents the replacement."""

    def __init__(self, live: Collection[Any], owner: ObjectId) -> None:
        self.live = live
        self._draft = draft_collection(owner)
        self._writes_at_start = self._count_writes()
        self._draft.drop()  # A killed rebuild leaves its draft.

    def keeps_the_order(self) -> bool:
        """Whether the collection is in order of id, as one that was only added to is."""
        ids = (document["_id"] for document in self.live.find({}, ["_id"]).hint([("$natural", 1)]))
        return all(earlier < later for earlier, later in pairwise(ids))

    def replace_with(self, batches: Iterable[list[Any]]) -> bool:
        """Returns whether the documents were replaced. If they were not, nothing has changed."""
        try:
            for batch in batches:
                if self._was_written_to():
                    return False
                self._draft.insert_many(batch)
            self._copy_indexes()

            if self._was_written_to():
                return False
            self._draft.rename(self.live.name, dropTarget=True)
        except DuplicateKeyError:  # One of the indexes is unique, and refuses the documents.
            return False
        finally:
            self._draft.drop()
        return True

    def _copy_indexes(self) -> None:
        indexes = list(self.live.list_indexes())
        self._draft.database.command("createIndexes", self._draft.name, indexes=indexes)

    def _was_written_to(self) -> bool:
        return self._count_writes() != self._writes_at_start

    def _count_writes(self) -> list[int]:
        """Asks the server, since the dates in the documents come from their writers' clocks."""
        statistics = self.live.aggregate([{"$collStats": {"latencyStats": {}}}])
        return [shard["latencyStats"]["writes"]["ops"] for shard in statistics]


def draft_collection(owner: ObjectId) -> Collection[Any]:
    """Returns where the new samples or frames of the dataset with this id are put together."""
    return collection(f"agv.drafts.{owner}")
