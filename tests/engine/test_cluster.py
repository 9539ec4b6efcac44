"""On a real Ray cluster of two nodes."""

import os
import signal
import time

import fiftyone as fo
import numpy as np
import psutil
import pytest

import agenticvision as agv
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.progress import on_progress
from agenticvision.engine.ray_actor import arguments_to_prepare
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.task import Task
from agenticvision.engine.video_runner import run_video_task
from agenticvision.engine.video_task import VideoTask
from agenticvision.engine.worker import Worker
from agenticvision.storage.findings import Finding
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.search_entries import entries_of
from benchmarks.ray_nodes import local_cluster
from support.clips import write_clip
from support.processes import free_port
from support.toy_sets import toy_set
from support.video_tasks import videos_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(database):
    with local_cluster(2) as address:
        yield address


def test_a_cluster_that_is_not_there_is_refused_at_once(dataset, monkeypatch):
    monkeypatch.setenv("AGV_RAY", f"127.0.0.1:{free_port()}")
    with pytest.raises(agv.AgenticVisionError, match=r"Cannot join Ray at 127\.0\.0\.1"):
        agv.score_quality(dataset)


def test_the_results_are_those_of_one_process(cluster, dataset, tmp_path, monkeypatch):
    def results(samples):
        agv.prepare(samples)
        (vectors,) = EmbedTask.for_dataset(samples).store.in_pieces(
            samples.values(HASH_PATH, _allow_missing=True)
        )
        exact = samples.values(
            ["quality_score", "severity_haze", "restoration.steps", "auto_labels.detections.label"]
        )
        return exact, vectors, [each or 0 for each in samples.values("restored_quality_score")]

    here = results(copy := dataset.clone())
    copy.delete()
    monkeypatch.setenv("AGV_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AGV_RAY", cluster)
    there = results(dataset)
    assert there[0] == here[0] and np.allclose(there[1], here[1], atol=1e-3)
    assert there[2] == pytest.approx(here[2], abs=0.5)
    assert agv.prepare(dataset).processed == 0
    with pytest.raises(agv.AgenticVisionError, match="did you mean boat"):
        agv.auto_label(dataset, ["baot"], "facebook/detr-resnet-50")


def test_a_killed_worker_loses_and_repeats_no_sample(cluster, name, tmp_path, monkeypatch):
    class Sign(Task):
        key, recipe = "sign", {}

        def __init__(self):
            self.fields = {"pid": fo.IntField()}

        def process(self, items):
            time.sleep(0.1)
            return [{"pid": os.getpid()} for _ in items]

    def kill_one(share, _):
        if share > 0.2 and not killed:
            killed.append(
                next(
                    p
                    for p in psutil.Process().children(recursive=True)
                    if "WorkerActor" in "".join(p.cmdline())
                )
            )
            killed[0].send_signal(signal.SIGKILL)

    toys, killed = toy_set(name, tmp_path, [(None, "red")] * 120), []
    monkeypatch.setenv("AGV_RAY", cluster)
    with on_progress(kill_one):
        report = run_tasks(toys, [Sign()], "Signing")
    assert (report.processed, report.skipped, len(toys.exists("pid"))) == (120, [], 120)
    assert killed and len(set(toys.distinct("pid")) - {os.getpid()}) >= 2


def test_videos_are_scanned_there_and_a_dead_worker_costs_no_frame(
    cluster, name, tmp_path, monkeypatch
):
    class Times(VideoTask):
        key, recipe = "times", {}

        def __init__(self):
            self.fields = {"times": fo.ListField(fo.FloatField()), "workers": fo.IntField()}

        def scan(self, stretch):
            is_doomed = stretch.video.path.stem == "fatal" and stretch.after is None
            for timestamp, _ in stretch.frames(1):
                if is_doomed and timestamp == 1:
                    time.sleep(1.1)  # Longer than a part, so this finding is sent at once.
                if is_doomed and timestamp == 2:
                    os._exit(1)
                yield Finding(timestamp, {"pid": os.getpid()})

        def finish(self, item, findings, edit):
            workers = {finding.values["pid"] for finding in findings} - {os.getpid()}
            return {"times": [finding.timestamp for finding in findings], "workers": len(workers)}

    fatal = write_clip(tmp_path / "fatal.mp4")
    videos = videos_of(name, [fatal, write_clip(tmp_path / "short.mp4", times=[0, 1])])
    monkeypatch.setenv("AGV_RAY", cluster)
    assert run_video_task(videos, Times(), "Timing").processed == 2
    assert videos.values("times") == [[0, 1, 2, 3, 4], [0, 1]]
    assert videos.values("workers") == [2, 1]

    assert agv.build_index(videos).processed == 2
    frames = entries_of(videos, EmbedTask.for_dataset(videos).store)
    assert frames.spans[:2, 0].tolist() == [0, 1] and not frames.unembedded_samples


def test_nodes_get_a_key_only_for_a_task_that_needs_it(name, monkeypatch):
    for variable in ("AGV_TOKEN", "AGV_LLM_API_KEY"):
        monkeypatch.setenv(variable, "s3cret")

    def secrets_sent(task):
        *_, variables = arguments_to_prepare(Worker([task], [task]))
        return [name for name, value in variables.items() if value == "s3cret"]

    task = MeasureTask()
    assert secrets_sent(task) == []
    task.calls_endpoint = True
    assert secrets_sent(task) == ["AGV_LLM_API_KEY"]
