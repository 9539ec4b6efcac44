import hashlib
import os
import shutil
import subprocess

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.restore import restoring_tasks
from agenticvision.engine import progress, runner, worker
from agenticvision.engine.task import Task
from support.photos import photo, save
from support.processes import AGV, wait_until
from support.processes import run as run_program
from support.toy_sets import box


class Width(Task):
    key = "width"
    fields = {"width": fo.IntField()}

    def __init__(self, factor=1, batch_size=1, fails_at=None):
        self.recipe = {"factor": factor}
        self.batch_size, self.fails_at = batch_size, fails_at

    def process(self, items):
        if any(item.path.endswith(str(self.fails_at)) for item in items):
            raise RuntimeError("out of luck")
        return [{"width": item.pixels.shape[1] * self.recipe["factor"]} for item in items]


def run(samples, *tasks):
    return runner.run_tasks(samples, tasks or [Width()], "Measuring")


def counts(report):
    return report.processed, report.unchanged, len(report.skipped)


def test_a_second_run_does_nothing(dataset):
    assert counts(run(dataset)) == (3, 0, 0)
    assert counts(run(dataset)) == (0, 3, 0)
    assert dataset.values("width") == [741, 640, 512]
    assert len(agv.versions(dataset)) == 1


def test_samples_in_memory_see_the_results(dataset):
    sample = dataset.first()
    run(dataset)
    assert sample.width == sample.metadata.width == 741


def test_only_the_view_is_worked_on_even_if_the_work_changes_it(dataset):
    run(dataset.limit(1))
    assert counts(run(dataset.exists("width", False))) == (2, 0, 0)


def test_a_view_that_hides_fields_loses_nothing(dataset):
    dataset.set_values("note", ["a", "b", "c"])
    run(dataset.select_fields())
    assert dataset.values(["note", "width"]) == (["a", "b", "c"], [741, 640, 512])


def test_a_view_of_patches_works_on_their_images(dataset):
    sample = dataset.first()
    sample["boxes"] = fo.Detections(detections=[fo.Detection(bounding_box=[0, 0, 1, 1])] * 1)
    sample.save()
    assert counts(run(dataset.to_patches("boxes"))) == (1, 0, 0)


def test_a_touched_file_is_up_to_date_and_a_replaced_one_is_not(dataset, folder):
    run(dataset)
    os.utime(folder / "clean.png", (0, 0))
    save(folder / "noisy.png", photo("coffee"))
    assert counts(run(dataset)) == (1, 2, 0)
    assert dataset.last().width == dataset.last().metadata.width == 600


def test_cleared_and_deleted_values_are_computed_again(dataset):
    run(dataset)
    dataset.limit(1).clear_sample_field("width")
    assert counts(run(dataset)) == (1, 2, 0)
    dataset.delete_sample_field("width")
    assert counts(run(dataset)) == (3, 0, 0)
    dataset.clear_sample_field("agv_state")
    assert counts(run(dataset)) == (3, 0, 0)


def test_overwriting_saves_a_version_that_brings_the_fingerprints_back(dataset):
    run(dataset)
    report = run(dataset, Width(factor=2))
    assert dataset.first().width == 1482
    agv.checkout(dataset, report.saved_version)
    assert dataset.first().width == 741
    assert counts(run(dataset)) == (0, 3, 0)


@pytest.mark.slow
def test_several_tasks_share_one_decode(dataset, monkeypatch):
    loads = []
    load_image = worker.load_image
    monkeypatch.setattr(worker, "load_image", lambda path: loads.append(path) or load_image(path))
    tasks = [*rating_tasks(dataset), *restoring_tasks(dataset)]
    runner.run_tasks(dataset, tasks, "Testing")
    assert sorted(loads) == dataset.values("filepath")


def test_bad_files_are_reported_and_the_rest_goes_on(dataset, folder):
    (folder / "clean.png").unlink()
    (folder / "hazy.jpg").write_bytes((folder / "hazy.jpg").read_bytes()[:5000])
    report = run(dataset)
    assert counts(report) == (1, 0, 2)
    assert report.skipped[0] == (str(folder / "clean.png"), "the file is missing")
    assert "truncated" in report.skipped[1].reason
    assert "Skipped" in str(report)


def test_a_failure_in_a_batch_costs_one_sample_which_is_retried(dataset):
    report = run(dataset, Width(batch_size=3, fails_at="hazy.jpg"))
    assert dataset.values("width") == [741, None, 512]
    assert "out of luck" in report.skipped[0].reason
    assert counts(run(dataset)) == (1, 2, 0)


def test_a_failure_leaves_the_earlier_value(dataset):
    run(dataset)
    report = run(dataset, Width(factor=2, fails_at="hazy.jpg"))
    assert dataset.values("width") == [1482, 640, 1024]
    assert (report.skipped[0].cause, report.passed) == ("failed", True)
    assert not run(dataset, Width(factor=2, fails_at="hazy.jpg")).passed


def test_many_equal_failures_in_a_row_stop_the_run(dataset, monkeypatch):
    monkeypatch.setattr("agenticvision.engine.results.MOST_EQUAL_FAILURES", 2)
    with pytest.raises(agv.AgenticVisionError, match=r"2 samples in a row.*out of luck"):
        run(dataset, Width(fails_at=""))
    assert agv.runs(dataset)[-1].status == "failed"
    assert agv.versions(dataset) == []


@pytest.mark.parametrize("moment", ["load", "process"])
def test_a_value_that_is_entered_meanwhile_stays(dataset, moment):
    run(dataset)
    task = Width(factor=2)
    original = getattr(task, moment)

    def edit_first(*arguments):
        dataset.skip(2).set_values("width", [7])
        return original(*arguments)

    setattr(task, moment, edit_first)
    report = run(dataset, task)
    assert dataset.values("width") == [1482, 1280, 7]
    assert [(s.cause, s.sample_id) for s in report.skipped] == [("edited", dataset.last().id)]


def test_a_box_that_is_drawn_meanwhile_joins_the_predictions(dataset):
    dataset.add_sample_field("found", fo.EmbeddedDocumentField, embedded_doc_type=fo.Detections)

    class Find(Task):
        key, recipe = "find", {}
        fields = {"found": fo.EmbeddedDocumentField(fo.Detections)}

        def process(self, items):
            if items[0].path.endswith("hazy.jpg"):
                drawn = fo.Detections(detections=[box("drawn")])
                dataset.skip(1).limit(1).set_values("found", [drawn])
            return [{"found": fo.Detections(detections=[box("boat")])}]

    assert counts(run(dataset, Find())) == (3, 0, 0)
    assert dataset.values("found.detections.label") == [["boat"], ["boat", "drawn"], ["boat"]]


def test_an_empty_view_is_refused(dataset):
    with pytest.raises(agv.AgenticVisionError, match="This view has no samples"):
        run(dataset.limit(0))


def test_a_field_of_another_type_is_never_written_over(dataset):
    dataset.set_values("width", ["wide"] * 3)
    with pytest.raises(agv.AgenticVisionError, match="width holds StringField"):
        run(dataset)


def test_videos_are_refused(name):
    videos = fo.Dataset(name)
    videos.add_sample(fo.Sample(filepath="clip.mp4"))
    with pytest.raises(agv.AgenticVisionError, match="works on images"):
        run(videos)


def test_a_record_from_a_later_release_is_refused(dataset):
    dataset.set_values("agv_state", [{"format": 99}] * 3)
    with pytest.raises(agv.AgenticVisionError, match="upgrade AgenticVision"):
        run(dataset)


def test_work_that_cannot_fit_on_the_disk_is_refused_before_it_starts(dataset, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(9, 8, 1))
    with pytest.raises(agv.AgenticVisionError, match="is too full"):
        agv.restore(dataset)
    assert not dataset.has_field("restoration")


def test_progress_and_the_run_are_recorded(dataset):
    heard = []
    with progress.on_progress(lambda share, label: heard.append((share, label))):
        run(dataset)
    assert heard[-1] == (1, "Measuring: 3 of 3, 00:00 left")
    (recorded,) = agv.runs(dataset)
    assert (recorded.recipe, recorded.processed) == ({"width": {"factor": 1}}, 3)
    assert recorded.package_version == agv.__version__


@pytest.mark.slow
def test_a_checkout_in_another_process_is_noticed(dataset):
    agv.commit(dataset, "raw")
    agv.score_quality(dataset)
    run_program(*AGV, "checkout", dataset.name, 1)
    agv.score_quality(dataset)
    dataset.reload()
    assert dataset.first().quality_score > 0


@pytest.mark.slow
def test_a_killed_run_resumes_and_the_sources_are_untouched(name, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(40):
        noisy = photo("coffee") + rng.normal(0, 25, photo("coffee").shape)
        save(tmp_path / f"{number}.png", noisy.clip(0, 255).astype(np.uint8))

    def sources():
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in tmp_path.iterdir()}

    def finished():
        dataset.reload()
        done = dataset.exists("restoration") if dataset.has_field("restoration") else []
        return {sample.id: sample.last_modified_at for sample in done}

    before, dataset = sources(), agv.ingest(tmp_path, name).dataset
    with subprocess.Popen([*AGV, "restore", name]) as process:
        wait_until(finished)
        process.kill()
    survivors = finished()
    assert 0 < len(survivors) < 40
    assert counts(agv.restore(dataset)) == (40 - len(survivors), len(survivors), 0)
    assert survivors.items() <= finished().items()
    assert sources() == before
