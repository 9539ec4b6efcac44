"""The one way in which a step changes a dataset.

An edit enters the dataset's project, takes its lock, saves a version just before the first real
write, and records the run. People who edit by hand do not wait for the lock, so each write checks
that what it replaces is still what was read.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import Cause
from agenticvision.engine.calls import StepCall, running_call
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import dataset_lock, delaying_cleanup, require_held
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.reports import Report, Skipped, WriteResult
from agenticvision.engine.run_log import RunLog, half_done_run, require_whole_state
from agenticvision.storage import schema
from agenticvision.storage.arrivals import Arrivals
from agenticvision.storage.database import Document, dataset_of, reload_if_stale, undeclared_fields
from agenticvision.storage.fields import Role, role_of, with_role
from agenticvision.storage.history import History
from agenticvision.storage.label_state_display import fields_to_show, refresh_states, visible_schema
from agenticvision.storage.leases import Lease
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.roles import store_roles
from agenticvision.storage.runs import settle_runs
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState
from agenticvision.storage.samples import (
    MAX_SAMPLE_BYTES,
    SampleUpdate,
    apply_updates,
    clear_state,
    delete_unchanged,
    in_chunks,
    read_samples,
    stored_size,
)
from agenticvision.storage.snapshots import differing_fields
from agenticvision.storage.views import has_samples, label_path

T = TypeVar("T")

EDITED_REASON = "somebody edited the sample meanwhile, so it was left as they saved it"
_TOO_LARGE_REASON = "its labels would take more than the 16 MB that the database allows a sample"

# What these say follows from the file alone, so writing them is no change to the dataset.
_FILE_FACTS = (STATE_FIELD, "metadata")
_MOST_TRIES = 5
_ROOM_FOR_RESULTS = 64 * 1024  # Bytes that a new sample must leave free, for its ids and scores.

_open_edits: ContextVar[tuple["Edit", ...]] = ContextVar("edits", default=())


class Edit:
    """A step's changes to one dataset. Get it from `edit_of`, or open it with `editing`."""

    def __init__(self, dataset: fo.Dataset, call: StepCall, lease: Lease, shared: bool) -> None:
        self.dataset = dataset
        self.is_shared = shared
        self._call = call
        self._lease = lease
        self._is_half_done = not shared and half_done_run(dataset) is not None
        self._log = RunLog(dataset, call, lease)
        self._history = History(dataset)
        self._has_begun = False
        self._version_at_start: int | None = None
        self._is_permanent = Effect.CHANGES_DATA in call.effects
        self._undeclared: dict[str, fo.Field] = {}
        self._taken_over: dict[str, Role] = {}
        self._written_fields: set[str] = set()
        self._filled_fields: set[str] = set()  # Since the states of labels were last shown.

    @property
    def saved_version(self) -> int | None:
        """The version to go back to. None until something has changed."""
        return self._log.saved_version

    @property
    def only_reads(self) -> bool:
        """Whether the step states no effect on datasets, as a check or a search does."""
        return not self._call.effects.edits_dataset

    @property
    def is_resumed(self) -> bool:
        """Whether the last run of this very call stopped before its end."""
        return self._log.resumed is not None

    @property
    def resumed_version(self) -> int | None:
        """The version from before the first try, if the running call had stopped halfway."""
        resumed = self._log.resumed
        if resumed and resumed.mark and not resumed.is_settled and running_call() is self._call:
            return resumed.run.saved_version
        return None

    @property
    def recipe(self) -> Mapping[str, Any]:
        """What has been recorded, by this run or by the stopped one that it goes on with."""
        return self._log.recipe

    @property
    def turn(self) -> ObjectId:
        """Names this hold of the lock, which the steps that the running one calls share."""
        return self._lease.turn

    def record(self, **recipe: Any) -> None:
        """Adds parameters or models to the record of the run."""
        self._log.recipe.update(recipe)

    def record_now(self, **recipe: Any) -> None:
        """Like `record`, for what must outlast a kill."""
        self.record(**recipe)
        self._log.save()

    def start_run(self) -> None:
        """Has the run recorded even if it changes no sample, as when it fills the vector store."""
        self._log.start()

    def complete(self, report: Report) -> None:
        """Names the saved version in the report, and takes its counts for the record of the run."""
        report.saved_version = self.saved_version
        self._log.note_counts(report.processed, len(report.skipped))

    def declare(self, fields: Mapping[str, fo.Field], role: Role | None) -> None:
        """Checks now that these fields can be written, and creates them with the first write.

        A field that is the user's own, such as one that an import brings, has no role.
        """
        schema.check_fields(self.dataset, fields)
        for name, field in fields.items():
            if not self.dataset.has_sample_field(name):
                self._undeclared[name] = with_role(field, role) if role else field
            elif role and not role.is_inherited and role_of(self.dataset.get_field(name)) is None:
                self._taken_over[name] = role

    def declare_attributes(self, field: str, attributes: Mapping[str, type[fo.Field]]) -> None:
        """Declares attributes of an existing field's labels, so that the App can filter by them."""
        for name, kind in attributes.items():
            path = label_path(self.dataset, field, name)
            if not self.dataset.has_field(path):
                self.begin()
                reload_if_stale(self.dataset)
                self.dataset.add_sample_field(path, kind)

    def begin(self) -> None:
        """Saves the version and creates the declared fields, if that is still to do.

        The methods below call it. Call it yourself only before one of FiftyOne's own writers.
        """
        if not self._call.effects.edits_dataset:
            raise RuntimeError(f"{self._call.step} writes to a dataset, but states no such effect.")
        require_held(self._lease)

        if not self._has_begun:
            self._log.start()
            if not self.is_shared and has_samples(self.dataset):
                self._save_version()
            self._has_begun = True
        self._create_fields(list(self._undeclared))

    def keep_version(self) -> None:
        """Spares the saved version from pruning, since it may hold work that was done by hand."""
        self._is_permanent = True
        if self._version_at_start:
            self._history.keep(self._version_at_start)

    def write(self, updates: Iterable[SampleUpdate]) -> WriteResult:
        """Writes values that were worked out earlier. A sample edited since is left as it is."""
        result = WriteResult()
        for chunk in in_chunks(updates):
            changing = [update for update in chunk if update.values]
            result.unchanged += len(chunk) - len(changing)
            if not changing:
                continue

            self._prepare_for(changing)
            refused = apply_updates(self.dataset, changing)
            left_out = refused.edited | refused.too_large
            result.changed += [update.id for update in changing if update.id not in left_out]
            result.skipped += self._as_skipped(refused.edited, EDITED_REASON, Cause.EDITED)
            result.skipped += self._as_skipped(
                refused.too_large, _TOO_LARGE_REASON, Cause.TOO_LARGE
            )
        return result

    def update(
        self,
        ids: Iterable[ObjectId],
        fields: Sequence[str],
        change: Callable[[Document], T],
        *,
        reads: Sequence[str] = (),
        once: bool = False,
        on_done: Callable[[T], object] | None = None,
    ) -> WriteResult:
        """Changes samples as they are now, so that the change adds to edits made meanwhile.

        Args:
            ids: The samples to change.
            fields: The fields that `change` may alter. No other is written.
            change: Alters a sample's document in place. If somebody edits the sample before the
                result is written, it is called again with their version.
            reads: Other fields that `change` needs.
            once: Set it if a second pass would do harm, as with swapping two classes. The same
                call then goes on where a stopped one was.
            on_done: Gets what `change` returned, once for each sample that was not skipped.
        """
        if once:
            require_whole_state(self.dataset)  # A run that this one resumes no longer counts.
            self.declare(STATE_SCHEMA, Role.RECORD)
        names = ["filepath", *fields, *reads, STATE_FIELD]

        total = WriteResult()
        for chunk in in_chunks(ids):
            check_cancelled()
            for tries in range(1, _MOST_TRIES + 1):
                samples = read_samples(self.dataset, chunk, names)
                result = self._try_change(samples, fields, change, once, on_done)
                total.changed += result.changed
                total.unchanged += result.unchanged

                chunk = []
                for skipped in result.skipped:
                    if skipped.cause is Cause.EDITED and tries < _MOST_TRIES:
                        chunk.append(ObjectId(skipped.sample_id))
                    else:
                        total.skipped.append(skipped)
        return total

    def add(self, samples: Sequence[fo.Sample], dynamic: bool = False) -> WriteResult:
        """Adds new samples. With `dynamic`, their labels' own attributes are declared too."""
        result = WriteResult()
        fitting = []
        for sample in samples:
            if stored_size(sample) + _ROOM_FOR_RESULTS > MAX_SAMPLE_BYTES:
                result.skipped.append(Skipped(sample.filepath, _TOO_LARGE_REASON, Cause.TOO_LARGE))
            else:
                fitting.append(sample)

        if fitting:
            self.begin()
            added = self.dataset.add_samples(fitting, dynamic=dynamic, progress=False)
            result.changed = list(map(ObjectId, added))
            self._filled_fields.update(self.dataset.get_field_schema())
        return result

    def remove(self, ids: Iterable[ObjectId]) -> WriteResult:
        """Removes samples, which `ingest` then leaves out.

        One that holds an edit which is in no version yet stays.
        """
        result = WriteResult()
        for chunk in in_chunks(ids):
            check_cancelled()
            self.begin()
            samples = list(read_samples(self.dataset, chunk, None))
            edited = self.edited_by_hand(samples)
            unedited = [sample for sample in samples if sample["_id"] not in edited]

            Arrivals(self.dataset).note(sample["_id"] for sample in unedited)
            removed = delete_unchanged(self.dataset, unedited)
            result.changed += removed
            result.skipped += self._as_skipped({*chunk} - {*removed}, EDITED_REASON, Cause.EDITED)
        return result

    def as_saved(self, ids: Sequence[ObjectId]) -> dict[ObjectId, Document]:
        """Returns these few samples as the saved version has them, if one has been saved."""
        if self._version_at_start is None:
            return {}
        return {stored["_id"]: stored for stored in self._history.read(self._version_at_start, ids)}

    def edited_by_hand(self, samples: Sequence[Document]) -> set[ObjectId]:
        """Returns which of these whole documents others have changed since the saved version."""
        if self._version_at_start is None:
            return set()
        saved = self.as_saved([sample["_id"] for sample in samples])
        return {
            sample["_id"]
            for sample in samples
            if {*differing_fields(saved.get(sample["_id"], {}), sample)} - self._written_fields
        }

    def set_info(self, key: str, value: object) -> None:
        """Sets one entry of the dataset's `info`, which versions hold too."""
        self._set_entry("info", key, value)

    def set_classes(self, field: str, names: Sequence[str]) -> None:
        self._set_entry("classes", field, list(names))

    def set_skeleton(
        self, field: str, names: Sequence[str], edges: Sequence[Sequence[int]]
    ) -> None:
        """Names the points of a field of keypoints, and says which of them are joined."""
        skeleton = fo.KeypointSkeleton(labels=list(names), edges=list(map(list, edges)))
        self._set_entry("skeletons", field, skeleton)

    def add_media_fields(self, names: Sequence[str], shown: str | None = None) -> None:
        """Has the App offer the files that these fields name, and open with those of `shown`."""
        self.begin()
        reload_if_stale(self.dataset)
        config = self.dataset.app_config
        config.media_fields = [*config.media_fields, *names]
        config.media_fallback = True
        if shown:
            config.grid_media_field = shown
            config.modal_media_field = shown
        self.dataset.save()

    def show_label_states(self, field: str) -> None:
        """Brings `<field>_state` up to date. An edit that wrote labels does so as it ends."""
        visible = visible_schema(self.dataset, field)
        self.declare(STATE_SCHEMA | visible, Role.RECORD)
        if not self._has_begun:
            self.begin()

        require_held(self._lease)
        self._create_fields((STATE_SCHEMA | visible).keys() & self._undeclared.keys())
        self._take_over(visible.keys() & self._taken_over.keys())
        refresh_states(self.dataset, field, is_visible=bool(visible))

    def commit(self, message: str) -> int:
        """Saves the result as a version of its own, and returns its number."""
        require_held(self._lease)
        self._show_due_states()
        return self._history.commit(message).number

    def check_out(self, number: int) -> None:
        """Puts the dataset back as a version has it. Until that is done, it counts as half done."""
        require_held(self._lease)
        with self._history.checking_out(number, self._is_half_done) as (saved, checkout):
            self._log.note_version(saved.number)
            self._log.start_marking()
            settle_runs(self.dataset, sparing=self._log.start().id)

            with progress_bar(
                f"Going back to version {number}", checkout.size, "sample"
            ) as advance:

                def go_on(count: int) -> None:
                    require_held(self._lease)
                    advance(count)

                checkout.run(go_on)
        self._log.note_counts(checkout.size, 0)
        self._filled_fields.clear()

    def pin_version(self) -> int:
        """Returns a version that holds the present state and is never pruned, for long reads."""
        require_held(self._lease)
        require_whole_state(self.dataset)
        self._show_due_states()
        return self._history.ensure_saved(self._call.step, permanent=True).number

    def _show_due_states(self) -> None:
        if self._has_begun and not self.is_shared and not self.dataset.deleted:
            for field in fields_to_show(self.dataset, self._filled_fields, self._is_permanent):
                self.show_label_states(field)
            self._filled_fields.clear()

    def _save_version(self) -> None:
        version = self._history.ensure_saved(
            self._call.step, permanent=self._is_permanent, partial=self._is_half_done
        )
        self._version_at_start = version.number
        self._log.note_version(version.number)

    def _prepare_for(self, updates: Sequence[SampleUpdate]) -> None:
        fields = {path.partition(".")[0] for update in updates for path in update.values}
        if fields.difference(_FILE_FACTS):
            self.begin()
        else:
            require_held(self._lease)
            self._create_fields(fields & self._undeclared.keys())

        # FiftyOne cannot load a sample that holds a field which its dataset does not declare.
        undeclared = undeclared_fields(self.dataset, fields)
        if undeclared:
            raise RuntimeError(f"{self._call.step} writes {undeclared} without declaring them.")
        if not all(map(self.dataset.has_sample_field, fields)):
            self.dataset.reload()
        self._take_over(fields & self._taken_over.keys())
        self._written_fields |= fields
        self._filled_fields |= fields

    def _take_over(self, names: Iterable[str]) -> None:
        """Gives its role to a field that had the name already, and keeps what it held."""
        roles = {name: self._taken_over.pop(name) for name in names}
        if roles:
            self.keep_version()
            store_roles(self.dataset, roles)

    def _create_fields(self, names: Iterable[str]) -> None:
        fields = {name: self._undeclared.pop(name) for name in names}
        if fields:
            reload_if_stale(self.dataset)
            schema.declare_fields(self.dataset, fields)
            self._filled_fields.update(fields)

    def _try_change(
        self,
        samples: Iterable[Document],
        fields: Sequence[str],
        change: Callable[[Document], T],
        once: bool,
        on_done: Callable[[T], object] | None,
    ) -> WriteResult:
        updates = []
        outcomes = {}
        done_before = 0
        for stored in samples:
            if once and self._log.mark in (stored.get(STATE_FIELD) or {}):
                done_before += 1
                continue
            altered = pickle.loads(pickle.dumps(stored))  # Several times quicker than deepcopy.
            outcomes[str(stored["_id"])] = change(altered)
            update = SampleUpdate.of(stored, {name: altered.get(name) for name in fields})
            if update.values:
                # The fields that stay as they are may have decided the change too.
                update.expected.update({name: stored.get(name) for name in fields})
                update.values.update(self._mark_for(stored) if once else {})
            updates.append(update)

        result = self.write(updates)
        result.unchanged += done_before
        for skipped in result.skipped:
            del outcomes[str(skipped.sample_id)]
        if on_done:
            for outcome in outcomes.values():
                on_done(outcome)
        return result

    def _mark_for(self, stored: Document) -> Document:
        """It is written in the same atomic update as the change that it stands for."""
        if not self._has_begun:
            self.begin()
        mark = self._log.start_marking()
        if stored.get(STATE_FIELD):
            return {f"{STATE_FIELD}.{mark}": True}
        return {STATE_FIELD: SampleState().to_document() | {mark: True}}

    def _set_entry(self, setting: str, key: str, value: object) -> None:
        reload_if_stale(self.dataset)
        if getattr(self.dataset, setting).get(key) != value:
            self.begin()
            getattr(self.dataset, setting)[key] = value
            self.dataset.save()

    def _as_skipped(self, ids: Iterable[ObjectId], reason: str, cause: Cause) -> list[Skipped]:
        """A sample that has been deleted meanwhile is not listed."""
        samples = read_samples(self.dataset, sorted(ids), ["filepath"])
        return [Skipped(sample["filepath"], reason, cause, sample["_id"]) for sample in samples]

    @contextmanager
    def _opened(self) -> Iterator["Edit"]:
        token = _open_edits.set((*_open_edits.get(), self))
        try:
            yield self
            self._show_due_states()
        except BaseException as error:
            self._log.stop(error)
            raise
        finally:
            _open_edits.reset(token)

        self._log.finish()
        if self._log.mark:
            clear_state(self.dataset, self._log.mark)


@contextmanager
def editing(samples: SampleCollection, label: str = "Edit", shared: bool = False) -> Iterator[Edit]:
    """Opens an edit of the samples' dataset for the running step, or joins the one that is open.

    So a step that calls other steps makes one version and one run.

    Args:
        samples: The dataset, or any view of it.
        label: Names the edit if no step is running.
        shared: Takes no lock and saves no version. It is for a person's edit of one sample, and
            for long work that only reads. A step that states no effect on datasets always shares.
    """
    dataset = dataset_of(samples)
    call = running_call() or StepCall(label, label, Effect.ADDS_RESULTS)
    shared = shared or not call.effects.edits_dataset

    edit = _open_edit_of(dataset)
    if edit and (shared or not edit.is_shared):
        if Effect.CHANGES_DATA in call.effects:
            edit.keep_version()
        yield edit
        return

    lock = delaying_cleanup(call.label) if shared else dataset_lock(dataset, call.label)
    with (
        use_project_of(dataset),
        lock as lease,
        Edit(dataset, call, lease, shared)._opened() as edit,
    ):
        yield edit


def edit_of(samples: SampleCollection) -> Edit:
    """Returns the edit that `@step` has opened on the dataset of these samples."""
    dataset = dataset_of(samples)
    edit = _open_edit_of(dataset)
    if edit is None:
        raise RuntimeError(f"No edit of {dataset.name} is open; state the step's effects.")
    return edit


def _open_edit_of(dataset: fo.Dataset) -> Edit | None:
    return next((edit for edit in reversed(_open_edits.get()) if edit.dataset is dataset), None)
