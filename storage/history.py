"""A dataset's numbered history."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import bson
import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, NotFoundError, StorageError, first_line
from agenticvision.core.identity import author, via
from agenticvision.core.settings import settings
from agenticvision.storage.checkout import Checkout, fill_scratch, watch_for_edits
from agenticvision.storage.database import Document, dataset_id, sample_collection
from agenticvision.storage.diffs import Diff, class_count_changes, diff_between
from agenticvision.storage.pages import DamagedPageError
from agenticvision.storage.runs import half_done_checkout
from agenticvision.storage.snapshots import Snapshot, changes, live_snapshot
from agenticvision.storage.tables import StoredTable, Table
from agenticvision.storage.version_store import Version, VersionStore, forget_deleted_datasets
from agenticvision.storage.views import with_stages_of

PREVIOUS = -1
"""In place of a version's number, it stands for the last state that differs from the present."""


class ClassCount(NamedTuple):
    """How many labels a class has in two states."""

    name: str
    before: int
    after: int


class History:
    """Saves, lists, compares and brings back the versions of one dataset."""

    def __init__(self, dataset: fo.Dataset) -> None:
        self._dataset = dataset
        self._last_read: tuple[int, StoredTable] | None = None

    def versions(self) -> list[Version]:
        return [entry.version for entry in self._open_store().entries().values()]

    def version(self, number: int) -> Version:
        return self._open_store().entry(number).version

    def head(self) -> int | None:
        """Returns the version that the dataset last was, whatever has changed since."""
        return self._open_store().head()

    def current(self) -> Version | None:
        """Returns the version that the dataset is identical to, if it has no unsaved changes."""
        return _head_if_same(self._open_store(), live_snapshot(self._dataset))

    def differs_from(self, number: int) -> bool:
        """Whether the dataset is now other than that version has it."""
        with self._reading(number):
            return not self._snapshot(number).same_as(live_snapshot(self._dataset))

    def holds_present_samples(self, number: int, ignoring: Collection[str]) -> bool:
        """Whether a version's samples differ from the present ones in these fields at most."""
        live = live_snapshot(self._dataset)
        try:
            saved = _whole_snapshot(self._open_store(), number)
            differences = changes(saved.samples, live.samples)
            return all(field in ignoring for change in differences for field in change.fields)
        except (DamagedPageError, NotFoundError):
            return False

    def numbered(self, number: int) -> int:
        """Returns the version that -1 stands for. Any other number is itself."""
        if number != PREVIOUS:
            return number

        # A checkout that stopped halfway has left a state that differs from every version.
        store = self._open_store()
        stopped = half_done_checkout(self._dataset)
        recipe = stopped.recipe if stopped else {}
        if recipe.get("number") == PREVIOUS and recipe.get("version") in store.entries():
            return int(recipe["version"])

        live = live_snapshot(self._dataset)
        for earlier in _ways_back(store):
            with self._reading(earlier):
                if not _whole_snapshot(store, earlier).same_as(live):
                    return earlier
        raise NotFoundError(f"{self._dataset.name} has no earlier version that differs.")

    def commit(self, message: str) -> Version:
        """Saves the present state as a version that is never pruned."""
        store = self._open_store()
        with store.writing():
            present, sample_count = store.capture(live_snapshot(self._dataset))
            version = _new_version(store, message, sample_count, automatic=False, partial=False)
            store.add(version, present, is_kept=False)
        forget_deleted_datasets()
        return store.entry(version.number).version

    def ensure_saved(
        self, before: str, keep: int | None = None, permanent: bool = False, partial: bool = False
    ) -> Version:
        """Makes sure that the present state is in a version, and prunes old automatic ones.

        It goes by the samples' content, and not by their dates, which a write may leave alone.

        Args:
            before: What is about to happen, for the version's message.
            keep: A version that must not be pruned now.
            permanent: Spares the version from pruning, since it may hold work done by hand.
            partial: Says that a step has left the state half done. -1 never leads back to it.
        """
        store = self._open_store()
        with store.writing():
            present, sample_count = store.capture(live_snapshot(self._dataset))
            version = _save(store, present, sample_count, before, permanent, partial)
            store.share_arrivals(version.number)
            _prune(store, sparing={version.number, keep})
        return version

    def save_without(self, a: int, b: int, before: str) -> Version:
        """Saves, for good, what the head would be without the changes from version `a` to `b`.

        The dataset itself stays as it is.
        """
        store = self._open_store()
        scratch = fo.Dataset()
        try:
            with store.writing(), self._reading(a, b):
                head = store.head()
                assert head is not None
                fill_scratch(scratch, _whole_snapshot(store, head))
                states = _whole_snapshot(store, b), _whole_snapshot(store, a)
                Checkout(scratch, *states, watch_for_edits(scratch)).revert()

                state, sample_count = store.capture(live_snapshot(scratch))
                message = f"Before {before}, with later edits"
                version = _new_version(store, message, sample_count, automatic=True, partial=False)
                store.move_head(a)  # The new version takes its parent and arrivals from the head.
                store.add(version, state, is_kept=True)
                store.move_head(head)
        finally:
            scratch.delete()
        return version

    @contextmanager
    def checking_out(self, number: int, partial: bool) -> Iterator[tuple[Version, Checkout]]:
        """Saves the present state, and yields its version with the checkout for the caller to run.

        Nothing changes if the wanted version cannot be read.
        """
        store = self._open_store()
        with store.writing():
            with self._reading(number):
                target = _whole_snapshot(store, number)
                rebuilds = watch_for_edits(self._dataset)
                present, sample_count = store.capture(live_snapshot(self._dataset))
                checkout = Checkout(self._dataset, present, target, rebuilds)

            before = f"checking out version {number}"
            saved = _save(store, present, sample_count, before, permanent=True, partial=partial)
            yield saved, checkout

            store.count_as_whole(number)  # The user has chosen it.
            store.move_head(number)
            _prune(store, sparing={number})

    def keep(self, number: int) -> None:
        """Spares a version from pruning."""
        store = self._open_store()
        store.entry(number)
        store.keep(number)

    def prunable(self) -> set[int]:
        """Returns the automatic versions that hold nobody's only copy of their work."""
        entries = self._open_store().entries()
        return {number for number, entry in entries.items() if entry.is_prunable}

    def drop(self, numbers: Iterable[int]) -> None:
        """Deletes versions, and frees the room that only they took."""
        store = self._open_store()
        with store.writing():
            store.drop(numbers)

    def rewrite(self, change: Callable[[Document], Document]) -> None:
        """Passes every version's samples and frames through `change`, as when files have moved."""
        store = self._open_store()
        with store.writing():
            store.rewrite(change)

    def read(self, number: int, ids: Sequence[ObjectId]) -> Iterator[Document]:
        """Yields those of these few samples that a version has, as it has them."""
        with self._reading(number):
            if self._last_read is None or self._last_read[0] != number:
                self._last_read = number, self._open_store().snapshot(number).samples
            found = self._last_read[1].find(ids)

        options = sample_collection(self._dataset).codec_options
        return (bson.decode(document, options) for document in found.values())

    @contextmanager
    def opened(self, number: int, view: SampleCollection) -> Iterator[SampleCollection]:
        """Yields the view as it would be in that version, on a scratch copy."""
        with self._reading(number):
            snapshot = _whole_snapshot(self._open_store(), number)

        scratch = fo.Dataset()
        try:
            with self._reading(number):
                fill_scratch(scratch, snapshot)
            try:
                earlier = with_stages_of(view, scratch)
            except ValueError as error:
                raise InvalidInputError(
                    f"This view does not fit version {number} ({first_line(error)})."
                ) from error
            yield earlier
        finally:
            scratch.delete()

    def diff(self, a: int, b: int | None) -> Diff:
        """Compares version `a` with version `b`, or with the present."""
        earlier = self._snapshot(a)
        later = self._snapshot(b)
        with self._reading(a, b):
            return diff_between(earlier, later)

    def changed_classes(self, a: int, b: int | None, label_path: str) -> list[ClassCount]:
        """Returns the classes whose number of labels differs, the largest difference first."""
        live = self._snapshot(None).samples
        earlier = self._snapshot(a).samples
        later = live if b is None else self._snapshot(b).samples

        # The database counts the present quickly, and a version differs from it in few samples.
        present = self._dataset.count_values(label_path)
        with self._reading(a, b):
            since_earlier = class_count_changes(earlier, live, label_path)
            since_later = class_count_changes(later, live, label_path)

        counts = []
        for name in sorted({*since_earlier, *since_later}):
            now = present.get(name, 0)
            count = ClassCount(name, now - since_earlier[name], now - since_later[name])
            if count.before != count.after:
                counts.append(count)
        return sorted(counts, key=lambda count: -abs(count.after - count.before))

    def _open_store(self) -> VersionStore:
        return VersionStore(dataset_id(self._dataset), self._dataset.name)

    def _snapshot(self, number: int | None) -> Snapshot[Table]:
        if number is None:
            return live_snapshot(self._dataset)
        with self._reading(number):
            return _whole_snapshot(self._open_store(), number)

    @contextmanager
    def _reading(self, *numbers: int | None) -> Iterator[None]:
        """Names the version in the error, if one of its pages cannot be read."""
        try:
            yield
        except DamagedPageError as error:
            which = " or ".join(str(number) for number in numbers if number)
            raise StorageError(
                f"Version {which} of {self._dataset.name} cannot be read. {error} Nothing was "
                "changed; use another version, or restore a backup."
            ) from error


def _whole_snapshot(store: VersionStore, number: int) -> Snapshot[StoredTable]:
    snapshot = store.snapshot(number)
    if not (snapshot.samples.is_whole and snapshot.frames.is_whole):
        raise DamagedPageError("A part of it is missing from the database.")
    return snapshot


def _head_if_same(store: VersionStore, present: Snapshot[Table]) -> Version | None:
    """A damaged version is the same as nothing, so that the present state is saved anew."""
    head = store.head()
    if head is None:
        return None
    try:
        is_same = _whole_snapshot(store, head).same_as(present)
    except (DamagedPageError, NotFoundError):
        return None
    return store.entry(head).version if is_same else None


def _new_version(
    store: VersionStore, message: str, sample_count: int, automatic: bool, partial: bool
) -> Version:
    number = store.next_number()
    now = datetime.now(UTC)
    return Version(number, message, now, sample_count, automatic, author(), via(), partial)


def _save(
    store: VersionStore,
    present: Snapshot[StoredTable],
    sample_count: int,
    before: str,
    permanent: bool,
    partial: bool,
) -> Version:
    """Returns the version that holds a captured state, which is a new one only if need be."""
    version = _head_if_same(store, present)
    if version:
        if permanent:
            store.keep(version.number)
        return version

    version = _new_version(store, f"Before {before}", sample_count, automatic=True, partial=partial)
    store.add(version, present, is_kept=permanent)
    forget_deleted_datasets()
    return store.entry(version.number).version


def _prune(store: VersionStore, sparing: set[int | None]) -> None:
    """Drops the oldest automatic versions, and the pages of a state that needed no version."""
    prunable = [number for number, entry in store.entries().items() if entry.is_prunable]
    oldest = prunable[: -settings().automatic_versions]
    unwanted = [number for number in oldest if number not in sparing]
    if unwanted or store.has_new_pages:
        store.drop(unwanted)


def _ways_back(store: VersionStore) -> list[int]:
    """Returns the whole versions that the dataset came through, and then the other older ones."""
    entries = store.entries()
    head = store.head() or 0

    lineage = []
    number: int | None = head
    while number in entries:
        lineage.append(number)
        number = entries[number].parent

    older = [number for number in reversed(entries) if number < head and number not in lineage]
    return [number for number in lineage + older if not entries[number].version.partial]
