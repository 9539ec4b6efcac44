"""What every step gets from running inside an edit."""

import threading
from concurrent.futures import ThreadPoolExecutor

import fiftyone as fo
import pytest
from bson import ObjectId
from pymongo.errors import AutoReconnect

import agenticvision as agv
from agenticvision.core.errors import Cause, ConflictError
from agenticvision.engine import locks
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage import leases
from agenticvision.storage.database import collection
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.samples import SampleUpdate, read_samples
from agenticvision.storage.views import sample_ids


def run_as_step(dataset, work, effects=Effect.CHANGES_DATA):
    """Runs `work(edit, ids)` as a step, whose call is the same each time."""

    @step("Try", effects=effects)
    def trial(samples: fo.Dataset) -> Report:
        report = Report(samples)
        if result := work(edit_of(samples), sample_ids(samples)):
            report.count(result)
        return report

    return trial(dataset)


def add_tag(sample):
    if "seen" not in sample["tags"]:
        sample["tags"].append("seen")


def tag_all(edit, ids):
    return edit.update(ids, ["tags"], add_tag)


def test_a_version_and_a_run_are_saved_only_if_something_changes(dataset):
    report = run_as_step(dataset, tag_all)
    assert (report.processed, report.saved_version) == (3, 1)
    assert len(agv.diff(dataset, 1).changed) == 3

    again = run_as_step(dataset, tag_all)
    assert (again.unchanged, again.saved_version) == (3, None)
    assert len(agv.versions(dataset)) == 1
    (run,) = agv.runs(dataset)
    assert (run.step, run.status, run.processed, run.saved_version) == ("trial", "done", 3, 1)


def test_a_declared_field_comes_with_the_first_write_and_has_its_role(dataset):
    def declare_only(edit, ids):
        edit.declare({"note": fo.StringField()}, Role.FINDING)

    def write(edit, ids):
        declare_only(edit, ids)
        return edit.update(ids, ["note"], lambda sample: sample.update(note="calm"))

    run_as_step(dataset, declare_only)
    assert not dataset.has_field("note")
    run_as_step(dataset, write)
    dataset.reload()
    assert role_of(dataset.get_field("note")) is Role.FINDING


def test_only_the_named_fields_are_written(dataset):
    paths = dataset.values("filepath")
    change = {"tags": ["seen"], "filepath": "/elsewhere.jpg"}
    run_as_step(dataset, lambda edit, ids: edit.update(ids, ["tags"], lambda s: s.update(change)))
    assert dataset.values(["tags", "filepath"]) == ([["seen"]] * 3, paths)


def test_a_change_adds_to_an_edit_made_meanwhile(dataset):
    outcomes = []

    def change(sample):
        if not dataset.distinct("tags"):
            dataset.limit(1).tag_samples("by hand")
        add_tag(sample)
        return sample["_id"]

    report = run_as_step(
        dataset, lambda edit, ids: edit.update(ids, ["tags"], change, on_done=outcomes.append)
    )
    assert dataset.values("tags") == [["by hand", "seen"], ["seen"], ["seen"]]
    assert (report.processed, report.skipped) == (3, [])
    assert sorted(outcomes) == sample_ids(dataset)


def test_a_stale_value_is_not_written_over_an_edit(dataset):
    def work(edit, ids):
        stored = list(read_samples(dataset, ids, ["tags"]))
        dataset.limit(1).tag_samples("by hand")
        return edit.write(SampleUpdate.of(sample, {"tags": ["seen"]}) for sample in stored)

    report = run_as_step(dataset, work)
    assert dataset.values("tags") == [["by hand"], ["seen"], ["seen"]]
    (skipped,) = report.skipped
    assert (skipped.cause, skipped.sample_id) == (Cause.EDITED, dataset.first().id)


def test_a_sample_with_an_edit_that_no_version_holds_is_not_removed(dataset):
    dataset.add_sample_field("note", fo.StringField)

    def work(edit, ids):
        tag_all(edit, ids)
        dataset.limit(1).set_values("note", ["by hand"])
        return edit.remove(ids)

    report = run_as_step(dataset, work)
    assert dataset.values("note") == ["by hand"]
    assert (report.processed, len(report.skipped)) == (2, 1)


def test_a_sample_that_is_too_large_costs_only_itself(dataset):
    dataset.set_values("note", ["x" * 9_000_000, "", ""])
    dataset.add_sample_field("copy", fo.StringField)
    samples = [fo.Sample("/a.jpg", note="x" * 17_000_000), fo.Sample("/b.jpg")]

    def copy_note(sample):
        sample["copy"] = sample["note"]

    copied = run_as_step(
        dataset, lambda edit, ids: edit.update(ids, ["copy"], copy_note, reads=["note"])
    )
    added = run_as_step(dataset, lambda edit, ids: edit.add(samples))
    assert (copied.processed, [skipped.cause for skipped in copied.skipped]) == (2, ["too_large"])
    assert (added.processed, [skipped.path for skipped in added.skipped]) == (1, ["/a.jpg"])


def test_a_stopped_swap_goes_on_where_it_was(dataset):
    dataset.set_values("side", ["port"] * 3)

    def swap(sample):
        sample["side"] = "port" if sample["side"] == "starboard" else "starboard"

    def stopped(edit, ids):
        edit.update(ids[:2], ["side"], swap, once=True)
        raise KeyboardInterrupt

    def whole(edit, ids):
        return edit.update(ids, ["side"], swap, once=True)

    with pytest.raises(KeyboardInterrupt):
        run_as_step(dataset, stopped)
    assert agv.runs(dataset)[-1].status == "interrupted"
    with pytest.raises(ConflictError, match=r"stopped halfway.*version 1"):
        require_whole_state(dataset)

    report = run_as_step(dataset, whole)
    assert dataset.values("side") == ["starboard"] * 3
    assert report.saved_version == 1
    require_whole_state(dataset)

    run_as_step(dataset, whole)
    assert dataset.values("side") == ["port"] * 3


def test_a_step_that_calls_another_makes_one_version(dataset):
    def work(edit, ids):
        agv.score_quality(dataset)
        return tag_all(edit, ids)

    run_as_step(dataset, work)
    assert [version.message for version in agv.versions(dataset)] == ["Before trial"]


def test_a_step_cannot_write_without_stating_so(dataset):
    with pytest.raises(RuntimeError, match="state the step's effects"):
        run_as_step(dataset, tag_all, Effect.NONE)
    with pytest.raises(TypeError, match="effects"):
        step("Try")


def test_commit_waits_for_a_step_that_is_halfway(dataset):
    is_halfway = threading.Event()

    def work(edit, ids):
        tag_all(edit, ids[:1])
        is_halfway.set()
        threading.Event().wait(0.3)
        tag_all(edit, ids)

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_as_step, dataset, work)
        assert is_halfway.wait(30)
        version = agv.commit(dataset, "Whole")
        running.result()
    assert agv.diff(dataset, version.number).changed == []


def test_a_lock_outlives_a_network_error(dataset, monkeypatch):
    renew = leases.Lease.renew
    errors = [AutoReconnect("connection reset")]
    renewed = threading.Event()

    def flaky(lease):
        if errors:
            raise errors.pop()
        renew(lease)
        renewed.set()

    monkeypatch.setattr(leases.Lease, "renew", flaky)
    monkeypatch.setattr(leases, "_SECONDS_BETWEEN_RENEWALS", 0.01)
    with locks.dataset_lock(dataset, "First") as lease:
        assert renewed.wait(30)
        assert not leases.Lease(lease.key, "Second").acquire()


def test_a_step_that_has_lost_its_lock_writes_no_more(dataset):
    def work(edit, ids):
        tag_all(edit, ids[:1])
        collection(leases.LOCKS).update_many({}, {"$set": {"turn": ObjectId()}})
        tag_all(edit, ids)

    try:
        with pytest.raises(ConflictError, match="lost its lock"):
            run_as_step(dataset, work)
    finally:
        collection(leases.LOCKS).delete_many({})
    assert dataset.values("tags") == [["seen"], [], []]
    assert agv.runs(dataset)[-1].status == "failed"


def test_fields_are_declared_again_if_a_reload_drops_them(dataset, monkeypatch):
    merge = fo.Dataset._merge_sample_field_schema

    def lose_the_first(*_):
        monkeypatch.setattr(fo.Dataset, "_merge_sample_field_schema", merge)

    monkeypatch.setattr(fo.Dataset, "_merge_sample_field_schema", lose_the_first)
    assert agv.score_quality(dataset).processed == 3
    assert None not in dataset.values("quality_score")
