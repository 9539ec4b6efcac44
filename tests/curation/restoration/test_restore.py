from pathlib import Path

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.restoration import tasks
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.curation.restoration.review_restoration import record_verdict
from agenticvision.curation.restoration.tasks import RestoreTask
from agenticvision.engine import worker
from agenticvision.engine.rendering import as_json
from agenticvision.storage.projects import current_project
from agenticvision.vision.images import load_image
from support.meanwhile import once_after
from support.photos import photo, psnr, save, spoilt

pytestmark = pytest.mark.slow


def test_restore(dataset):
    report = agv.restore(dataset)
    clean, hazy, noisy = dataset
    assert report.processed == 3
    assert (clean.restored_filepath, clean.restoration.outcome) == (None, "clean")
    for sample, original in ((hazy, photo("china")), (noisy, photo("astronaut"))):
        before, after = (load_image(sample[f]).pixels for f in ("filepath", "restored_filepath"))
        assert psnr(after, original) > psnr(before, original) + 3
        assert Path(sample.restored_filepath).suffix == Path(sample.filepath).suffix
        assert sample.restored_quality_score > sample.quality_score
    assert noisy.restored_severity_noise < noisy.severity_noise
    assert noisy.restoration.story.startswith("Found noise")
    assert dataset.match(fo.ViewField("restoration.tool_calls") > 0).count() == 2
    assert dataset.app_config.media_fields == ["filepath", "restored_filepath"]
    assert dataset.app_config.media_fallback


def degraded_count(dataset):
    attention = agv.describe(dataset).attention
    return sum(concern.count for concern in attention if concern.kind == "degraded")


def test_restoring_differently_keeps_the_earlier_files_for_checkout(dataset):
    agv.restore(noisy := dataset.skip(2))
    earlier = noisy.first().restored_filepath
    report = agv.restore(noisy, max_bytes=60_000)
    assert noisy.first().restored_filepath != earlier

    agv.checkout(dataset, report.saved_version)
    assert dataset.last().restored_filepath == earlier and Path(earlier).exists()


def test_runs_for_different_kinds_add_up(dataset):
    agv.restore(dataset, kinds=["noise"], max_bytes=200_000)
    assert dataset.values("restoration.outcome") == ["clean", "left alone", "restored"]
    assert dataset.values("restoration.untreated") == [[], ["haze"], []]
    assert degraded_count(dataset) == 1

    agv.review_restoration(dataset, "accepted")
    noisy = dataset.last().to_dict()
    agv.restore(dataset, kinds=["haze"])
    assert dataset.last().to_dict() == noisy
    assert dataset.values("restoration.outcome") == ["clean", "restored", "restored"]
    assert degraded_count(dataset) == 0

    for kinds in (["noise"], ["haze"], None):
        again = agv.restore(dataset, kinds=kinds)
        assert (again.processed, again.saved_version) == (0, None)


@pytest.fixture
def denoised(name, tmp_path):
    """A hazy and noisy photo, of which only the noise has been treated."""
    save(tmp_path / "both.png", spoilt("astronaut", haze=3, noise=3))
    return agv.restore(agv.ingest(tmp_path, name).dataset, kinds=["noise"]).dataset


def test_a_result_stays_if_a_try_with_a_further_kind_gives_none(denoised, monkeypatch):
    agv.review_restoration(denoised, "accepted")
    path = denoised.first().restored_filepath
    monkeypatch.setattr(tasks, "encode_restored", lambda *_: None)

    agv.restore(denoised, kinds=["haze"])
    trace = denoised.first().restoration
    assert (denoised.first().restored_filepath, trace.review) == (path, "accepted")
    assert (trace.outcome, trace.unresolved, trace.untreated) == ("partly restored", ["haze"], [])
    assert agv.restore(denoised, kinds=["haze"]).processed == 0


def test_an_image_with_two_faults_is_treated_for_both_and_its_verdict_is_on_record(denoised):
    dataset = denoised
    first = dataset.first().restoration
    assert (first.outcome, first.untreated) == ("partly restored", ["haze"])
    assert degraded_count(dataset) == 1

    agv.review_restoration(dataset, "accepted")
    agv.restore(dataset, kinds=["haze"])
    sample = dataset.first()
    assert max(sample.restored_severity_noise, sample.restored_severity_haze) < 2
    assert (sample.restoration.batch, sample.restoration.review) == ("haze+noise", None)
    (earlier,) = sample.restoration.earlier_reviews
    assert (earlier["review"], earlier["steps"]) == ("accepted", first.steps)
    assert degraded_count(dataset) == 0
    assert agv.restore(dataset, kinds=["noise"]).processed == 0


def test_a_verdict_from_the_panel_needs_no_lock_and_outlasts_the_running_step(dataset, monkeypatch):
    agv.restore(noisy := dataset.skip(2))
    sample_id, path = noisy.first().id, noisy.first().restored_filepath

    def accept():
        record_verdict(dataset, sample_id, "accepted")

    once_after(monkeypatch, RestoreTask, "process", accept)
    report = agv.restore(noisy, max_bytes=60_000)
    assert (noisy.first().restoration.review, noisy.first().restored_filepath) == ("accepted", path)
    assert [skipped.sample_id for skipped in report.skipped] == [sample_id]

    versions = agv.versions(dataset)
    record_verdict(dataset, sample_id, "rejected")
    assert noisy.first().restored_filepath is None and agv.versions(dataset) == versions
    assert agv.review_restoration(noisy, "rejected").saved_version is None


def test_a_new_threshold_redoes_only_the_images_that_it_concerns(dataset):
    agv.restore(dataset)
    agv.tag_degradations(dataset, thresholds={"haze": 3.9})
    assert agv.restore(dataset).processed == 1


def test_a_deleted_result_is_made_again(dataset):
    agv.restore(dataset)
    Path(dataset.last().restored_filepath).unlink()
    assert agv.restore(dataset).processed == 1
    assert Path(dataset.last().restored_filepath).exists()


def test_the_report_gives_each_drop_and_says_who_judged(dataset):
    agv.restore(dataset.limit(2))
    report = agv.restore(dataset)
    assert report.outcomes == {"restored": 2, "clean": 1}
    assert as_json(report)["degradations"]["haze"] == {"before": 1, "after": 0, "drop": 100}
    restored = dataset.exists("restored_filepath")
    before, after = restored.mean(["quality_score", "restored_quality_score"])
    assert report.metrics["quality_score"].drop == pytest.approx(100 * (before - after) / before)
    assert "noise 1 → 0 (100% fewer)" in str(report)
    assert "own perceiver" in str(report)


def test_a_view_that_restoring_empties_is_still_reported(dataset):
    agv.restore(dataset.limit(1))
    assert agv.restore(dataset.exists("restoration", False)).outcomes == {"restored": 2}


def test_images_with_the_same_faults_are_taken_together(name, tmp_path, monkeypatch):
    for number in range(4):
        fault = {("haze", "noise")[number % 2]: 3 + number / 10}
        save(tmp_path / f"{number}.png", spoilt("coffee", **fault))
    taken, process = [], RestoreTask.process
    monkeypatch.setattr(
        RestoreTask, "process", lambda s, items: taken.extend(items) or process(s, items)
    )
    report = agv.restore(agv.ingest(tmp_path, name).dataset)
    assert [Path(item.path).stem for item in taken] == ["0", "2", "1", "3"]
    assert [(b.degradations, b.images) for b in report.batches] == [(["haze"], 2), (["noise"], 2)]


def test_a_tagged_clean_image_is_not_read_again(dataset, monkeypatch):
    agv.tag_degradations(dataset)
    loads = []
    monkeypatch.setattr(worker, "load_image", lambda path: loads.append(path) or load_image(path))
    agv.restore(dataset)
    assert sorted(loads) == dataset.values("filepath")[1:]  # Threads read them in any order.


def test_learning_does_not_make_finished_images_due(dataset):
    agv.restore(dataset)
    assert sum(tool.wins for tool in agv.tools()) >= 2
    assert agv.restore(dataset).processed == 0


@pytest.mark.parametrize("cap", [60_000, 12_000])
def test_no_file_is_larger_than_max_bytes(dataset, cap):
    agv.restore(dataset, max_bytes=cap)
    restored = dataset.exists("restored_filepath")
    assert len(restored) == 2
    for sample in restored:
        before, after = (load_image(sample[f]) for f in ("filepath", "restored_filepath"))
        assert after.size_bytes <= cap
        assert after.width / after.height == pytest.approx(before.width / before.height, rel=0.01)


def test_a_cap_that_ruins_the_result_leaves_the_image_alone(dataset):
    agv.restore(dataset, max_bytes=1000)
    assert dataset.exists("restored_filepath").count() == 0
    assert "1000 bytes" in dataset.last().restoration.story


def test_small_jpegs_do_not_swell(name, tmp_path):
    blocky = save(tmp_path / "blocky.jpg", photo("motorcycle"), quality=12)
    dataset = agv.ingest(tmp_path, name).dataset
    agv.restore(dataset)
    assert Path(dataset.first().restored_filepath).stat().st_size < 4 * blocky.stat().st_size


def test_a_new_metric_is_scored_without_restoring_again(dataset, monkeypatch):
    agv.restore(dataset)
    agv.score_quality(dataset, metrics=["piqe"])
    monkeypatch.setattr(RestoreTask, "process", None)
    report = agv.restore(dataset)
    assert (report.skipped, "quality_piqe" in report.metrics) == ([], True)


def test_a_rejected_result_is_set_aside_and_teaches_the_agent(dataset):
    def wins():
        return sum(record.wins for record in Memory(current_project()).recall().moves.values())

    agv.restore(noisy := dataset.skip(2))
    path, score = noisy.values(["restored_filepath", "restored_quality_score"])
    before = wins()
    agv.review_restoration(noisy, "rejected")
    report = agv.restore(noisy)
    assert report.outcomes == {"rejected": 1} and report.degradations["noise"].drop == 0
    assert noisy.values("restored_filepath") == [None] and wins() == 0

    agv.review_restoration(noisy, "accepted")
    assert noisy.values(["restored_filepath", "restored_quality_score"]) == (path, score)
    assert wins() > before > 0 and agv.restore(noisy).processed == 0
