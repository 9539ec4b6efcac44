"""The server's side of a step's dialog: its target, its queue and its card."""

import asyncio
import json
import time
from contextvars import Context
from datetime import timedelta

import fiftyone as fo
import fiftyone.operators as foo
import pytest
from fiftyone.operators.delegated import DelegatedOperationService

import agenticvision as agv
from agenticvision.assistant.catalogue import STEPS
from agenticvision.engine.cards import card_of
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.reports import Report, Skipped
from agenticvision.operators.buttons import button_for
from agenticvision.panels import header, review, steps
from agenticvision.panels.request import Request
from agenticvision.storage import schedule
from agenticvision.storage.app_identity import keep_dataset_identity
from agenticvision.storage.views import serialised
from support.toy_sets import toy_set

TRAIN = {"filters": {"tags": {"values": ["train"], "exclude": False}}}


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [("train", "red", "blue")] * 2 + [("val", "red")])


@pytest.fixture
def queue(plugin, toys, monkeypatch):
    monkeypatch.setattr(fo.config, "allow_legacy_orchestrators", True)
    service = DelegatedOperationService()
    yield service
    for operation in service.list_operations(dataset_name=toys.name):
        service.delete_operation(operation.id)


def request_of(dataset, **grid):
    return Request(foo.ExecutionContext({"dataset_name": dataset.name, **grid}))


def target_of(request, kind, step="tag"):
    return steps.opening(request, step, [kind]).targets[0]


def start(request, step, values, kind, **options):
    mark = target_of(request, kind, step).mark
    return steps.start(request, step, values, kind, mark, **options).job


def job_named(job_id):
    return next(job for job in header.recent_jobs(None) if job.id == job_id)


def ended(job_id):
    while (job := job_named(job_id)).is_running:
        time.sleep(0.02)
    return job


def test_every_button_of_a_step_on_samples_has_the_count():
    assert all("{}" in button_for(step) for step in STEPS if step.subject == "samples")


@pytest.mark.parametrize("kind", ["selected", "labels"])
def test_an_empty_selection_is_never_the_whole_dataset(toys, kind):
    request = request_of(toys)
    assert target_of(request, kind).amount == "0 images"
    with pytest.raises(agv.AgenticVisionError, match="no samples"):
        start(request, "remove_samples", {}, kind)
    assert steps.start(request, "remove_samples", {}, "dataset").job is None  # It has no mark.
    assert toys.count() == 3


def test_other_samples_of_the_same_count_are_asked_about(toys):
    shown = target_of(request_of(toys, **TRAIN), "view")
    toys.set_values("tags", [["val"], ["train"], ["train"]])
    started = steps.start(request_of(toys, **TRAIN), "remove_samples", {}, "view", shown.mark)
    assert started.job is None and started.changed.count == shown.count == 2


def test_a_step_does_nothing_if_its_samples_change_while_it_waits(toys):
    request = request_of(toys, **TRAIN)
    with dataset_lock(toys, "Other work"):
        # In a context of its own, as in the server: this one holds the lock.
        job_id = Context().run(start, request, "remove_samples", {}, "view")
        toys.tag_samples("train")
    assert "changed while this step waited" in ended(job_id).text
    assert toys.count() == 3


def test_patches_are_counted_as_the_images_that_a_step_gets(toys):
    request = request_of(toys, view=serialised(toys.to_patches("ground_truth").limit(3)))
    assert target_of(request, "view").amount == "2 images"


def test_only_the_ticked_labels_are_removed(toys):
    sample = toys.first()
    label_id = sample.ground_truth.detections[1].id
    ticked = [{"field": "ground_truth", "label_id": label_id, "sample_id": sample.id}]
    ended(start(request_of(toys, selected_labels=ticked), "remove_labels", {}, "labels"))
    assert toys.values("ground_truth.detections.label") == [["red"], ["red", "blue"], ["red"]]


@pytest.mark.slow
def test_a_scheduled_step_is_one_job_from_the_queue_to_its_result(toys, queue, monkeypatch):
    request = request_of(toys, selected=[toys.last().id])
    job_id = start(request, "tag", {"tags": ["night"]}, "selected", is_scheduled=True)
    assert (job_named(job_id).state, job_named(job_id).label) == ("scheduled", "Tag samples")
    monkeypatch.setattr(schedule, "_LONGEST_PICKUP", timedelta(0))
    assert "No worker is running" in job_named(job_id).text

    queue.execute_queued_operations(dataset_name=toys.name, monitor=False)
    assert [job.state for job in header.recent_jobs(None) if job.dataset == toys.name] == ["done"]
    assert "1 processed" in steps.card(request, job_id).headline
    assert toys.match_tags("night").values("id") == [toys.last().id]


def test_a_member_cannot_schedule(toys, queue, monkeypatch):
    monkeypatch.setenv("AGV_ROLE", "member")
    assert not steps.opening(request_of(toys), "tag", ["dataset"]).can_schedule
    with pytest.raises(agv.AgenticVisionError, match="Only an administrator"):
        start(request_of(toys), "tag", {"tags": ["a"]}, "dataset", is_scheduled=True)


def test_the_folder_list_stays_in_the_data_folders(name, tmp_path, monkeypatch):
    for folder in ("data/clips", "data/.git", "private/keys"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("AGV_CONFINED", "true")
    monkeypatch.setenv("AGV_DATA_DIRS", str(tmp_path / "data"))
    assert [entry.name for entry in steps.folder(None, str(tmp_path / "data")).entries] == ["clips"]
    outside = steps.folder(None, str(tmp_path / "private"))
    assert outside.path is None and outside.entries[0].path == tmp_path / "data"


def test_a_card_keeps_skipped_files_apart_and_leads_to_a_view(toys):
    report = Report(toys, processed=1, skipped=[Skipped("/far/away/a.jpg", "it is empty")])
    card = card_of(report, str(report))
    assert (card.details, card.skipped) == ([], ["a.jpg: it is empty"])

    found = card_of(toys.limit(2), "")
    assert found.headline == "Found 2 results."
    assert json.loads(found.view) == serialised(toys.limit(2))


def test_a_step_or_a_deletion_redraws_a_colleagues_grid_and_a_verdict_does_not(toys):
    sample = toys.first()
    label_id = sample.ground_truth.detections[0].id

    def grid():
        return header.status(None, toys.name, [sample.id]).grid

    marks = [grid().mark]
    review.judge(request_of(toys), "ground_truth", sample.id, label_id, "accepted")
    assert grid().mark == marks[0]

    agv.tag(toys, ["night"])
    marks.append(grid().mark)
    toys.delete_samples(sample_id := sample.id)
    after = header.status(None, toys.name, [sample_id]).grid
    assert len({*marks, after.mark}) == 3 and after.deleted == [sample_id]
    assert header.status(None, "no such dataset").grid is None


def test_the_app_is_given_one_id_for_each_view_of_a_dataset(toys):
    from fiftyone.server import query

    def id_of(stages):
        return asyncio.run(query.Dataset.resolver(toys.name, view=stages)).id

    keep_dataset_identity()
    before = id_of([])
    toys.add_sample_field("weather", fo.StringField)
    assert id_of([]) == before != id_of(serialised(toys.limit(1)))
