"""A dataset's numbered history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pymongo import ReturnDocument

from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.identity import author, via
from agenticvision.core.settings import settings
from agenticvision.storage.database import Document, collection, dataset_id
from agenticvision.storage.runs import RUNS
from agenticvision.storage.snapshots import Snapshot, drop_abandoned
from agenticvision.storage.views import with_stages_of

VERSIONS = "agv.versions"
HEADS = "agv.heads"  # For each dataset: the last number given out, and the version it came from.


@dataclass(frozen=True)
class Version:
    """
    Attributes:
        automatic: Whether a step saved it; most of those are pruned in time.
        via: What the `author` worked through, such as the App or the assistant.
    """

    number: int
    message: str
    created_at: datetime
    sample_count: int
    automatic: bool
    author: str = ""
    via: str = ""

    def __str__(self) -> str:
        made = self.created_at.replace(tzinfo=self.created_at.tzinfo or UTC).astimezone()
        note = " (automatic)" if self.automatic else ""
        heading = f"Version {self.number}, {made:%Y-%m-%d %H:%M}, {self.sample_count} samples"
        return f"{heading}{f', by {self.author}' if self.author else ''}: {self.message}{note}"


@dataclass(frozen=True)
class Diff:
    """The ids of the samples that differ, and the names of the fields that came or went.

    `fields_changed` says of each field in how many samples its value differs.
    """

    added: list[str]
    removed: list[str]
    changed: list[str]
    fields_added: list[str]
    fields_removed: list[str]
    fields_changed: dict[str, int]

    def __str__(self) -> str:
        lines = [
            f"{len(self.added)} added, {len(self.removed)} removed, {len(self.changed)} changed."
        ]
        for what, names in (("New", self.fields_added), ("Removed", self.fields_removed)):
            lines += [f"{what} fields: {', '.join(names)}."] if names else []
        return "\n".join(lines)


class History:
    def __init__(self, dataset: fo.Dataset) -> None:
        self._dataset = dataset
        self._id = dataset_id(dataset)

    def versions(self) -> list[Version]:
        return [Version(**record["version"]) for record in self._records()]

    def version(self, number: int) -> Version:
        return Version(**self._record(number)["version"])

    def commit(self, message: str, automatic: bool = False) -> Version:
        # The copy comes first and the record last, so that a kill leaves no half version.
        snapshot = Snapshot.live(self._dataset).copy()
        head = collection(HEADS).find_one_and_update(
            {"_id": self._id},
            {"$inc": {"last_number": 1}, "$setOnInsert": {"format": FORMAT}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
        assert head is not None
        number, count = head["last_number"], collection(snapshot.samples).estimated_document_count()
        version = Version(number, message, datetime.now(UTC), count, automatic, author(), via())
        record = {"version": asdict(version), "snapshot": asdict(snapshot)}
        collection(VERSIONS).insert_one({"format": FORMAT, "dataset_id": self._id, **record})
        self._move_head(number)
        _forget_deleted_datasets()
        if not collection(VERSIONS).find_one({"format": {"$gt": FORMAT}}):
            drop_abandoned(set(collection(VERSIONS).distinct("snapshot.samples")))
        return self.version(number)

    def current(self) -> Version | None:
        """The version that the dataset is identical to, if it has no unsaved changes."""
        for record in self._records({"version.number": self.head()}):
            if Snapshot(**record["snapshot"]).same_as(Snapshot.live(self._dataset)):
                return Version(**record["version"])
        return None

    def numbered(self, number: int) -> int:
        """-1 stands for the state before the last change. Any other number is itself."""
        if number != -1:
            return number
        head = self.head() or 0
        earlier = [each.number for each in self.versions() if each.number < head]
        if not (candidates := earlier if self.current() else [head] * bool(head)):
            raise AgenticVisionError(f"{self._dataset.name} has no earlier version.")
        return candidates[-1]

    def ensure_saved(
        self, before: str, keep: int | None = None, permanent: bool = False, partial: bool = False
    ) -> Version:
        """Makes sure that the present state is in a version, and prunes old automatic ones.

        One that may hold the only copy of somebody's work is kept `for_good`.
        """
        version = self.current() or self.commit(f"Before {before}", automatic=True)
        if permanent:
            self.keep(version.number)
        for number in sorted(self.prunable())[: -settings().automatic_versions]:
            if number not in (version.number, keep):
                self.drop(number)
        return version

    def read(self, number: int, ids: Sequence[ObjectId]) -> Iterator[Document]:
        """Yields those of these few samples that a version has, as it has them."""
        return collection(self._snapshot(number).samples).find({"_id": {"$in": list(ids)}})

    def drop(self, number: int) -> None:
        _delete(self._record(number))

    def prunable(self) -> set[int]:
        """The automatic versions that hold nobody's only copy of their work."""
        records = self._records({"version.automatic": True, "kept": {"$ne": True}})
        return {record["version"]["number"] for record in records}

    def keep(self, number: int) -> None:
        """Spares a version from pruning."""
        collection(VERSIONS).update_one(
            {"_id": self._record(number)["_id"]}, {"$set": {"kept": True}}
        )

    def checkout(self, number: int) -> Version:
        record = self._record(number)
        self.ensure_saved(f"checking out version {number}", keep=number, permanent=True)
        Snapshot(**record["snapshot"]).restore(self._dataset)
        self._move_head(number)
        return Version(**record["version"])

    @contextmanager
    def opened(self, number: int, view: SampleCollection) -> Iterator[SampleCollection]:
        """The view as it would be in that version, on a scratch copy."""
        snapshot, scratch = self._snapshot(number), fo.Dataset()
        try:
            scratch.media_type = snapshot.schema["media_type"]
            snapshot.restore(scratch)
            try:
                earlier = with_stages_of(view, scratch)
            except ValueError as error:
                raise AgenticVisionError(
                    f"This view does not fit version {number} ({first_line(error)})."
                ) from error
            yield earlier
        finally:
            scratch.delete()

    def diff(self, a: int, b: int | None) -> Diff:
        before, after = self._snapshot(a), self._snapshot(b)
        ids: dict[str, set[str]] = {"added": set(), "removed": set(), "changed": set()}
        fields = Counter[str]()
        for change, sample_id, names in before.changes(after):
            ids[change].add(str(sample_id))
            fields.update(names)
        return Diff(
            added=sorted(ids["added"]),
            removed=sorted(ids["removed"]),
            changed=sorted(ids["changed"] - ids["added"] - ids["removed"]),
            fields_added=sorted(after.fields - before.fields),
            fields_removed=sorted(before.fields - after.fields),
            fields_changed=dict(fields.most_common()),
        )

    def class_counts(self, number: int | None, label_path: str) -> dict[str, int]:
        stages: list[Document] = [
            {"$project": {"_id": False, "name": f"${label_path}"}},
            {"$unwind": "$name"},
            {"$sortByCount": "$name"},
        ]
        rows = collection(self._snapshot(number).samples).aggregate(stages)
        return {row["_id"]: row["count"] for row in rows if isinstance(row["_id"], str)}

    def head(self) -> int | None:
        """The version that the dataset last was, whatever has changed since."""
        return (collection(HEADS).find_one(self._id) or {}).get("current")

    def _snapshot(self, number: int | None) -> Snapshot:
        if number is None:
            return Snapshot.live(self._dataset)
        return Snapshot(**self._record(number)["snapshot"])

    def _move_head(self, number: int) -> None:
        collection(HEADS).update_one({"_id": self._id}, {"$set": {"current": number}})

    def _records(self, matching: Document | None = None) -> list[Document]:
        found = collection(VERSIONS).find({"dataset_id": self._id, **(matching or {})})
        records = list(found.sort("version.number"))
        for record in records:
            require_readable(record["format"], f"A version of {self._dataset.name}")
        return records

    def _record(self, number: int) -> Document:
        if records := self._records({"version.number": number}):
            return records[0]
        numbers = ", ".join(str(version.number) for version in self.versions())
        raise AgenticVisionError(
            f"{self._dataset.name} has no version {number}; it has {numbers or 'none yet'}."
        )


def _delete(record: Document) -> None:
    collection(VERSIONS).delete_one({"_id": record["_id"]})
    Snapshot(**record["snapshot"]).drop()


def _forget_deleted_datasets() -> None:
    """FiftyOne does not tell us when it deletes a dataset, so its history is cleared later."""
    known = collection(HEADS).distinct("_id", {"format": {"$lte": FORMAT}})
    for gone in set(known) - set(collection("datasets").distinct("_id")):
        for record in collection(VERSIONS).find({"dataset_id": gone}):
            _delete(record)
        collection(RUNS).delete_many({"dataset_id": gone})
        collection(HEADS).delete_one({"_id": gone})
