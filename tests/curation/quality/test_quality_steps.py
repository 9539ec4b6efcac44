import json

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.engine import worker
from support.photos import save


def test_tags(dataset):
    agv.tag_degradations(dataset)
    assert dataset.values("degradations.classifications.label") == [[], ["haze"], ["noise"]]
    assert all(isinstance(dataset.first()[f"severity_{kind}"], int) for kind in agv.KINDS)


def test_tagging_some_kinds_and_then_more(dataset):
    agv.tag_degradations(dataset, kinds="haze")
    assert not dataset.has_field("severity_noise")
    agv.tag_degradations(dataset, kinds=["noise"])
    assert dataset.values("degradations.classifications.label") == [[], ["haze"], ["noise"]]


def test_new_thresholds_need_no_pixels_and_later_steps_keep_them(dataset, monkeypatch):
    agv.score_quality(dataset)
    scores = dataset.values("quality_score")
    with monkeypatch.context() as without_pixels:
        without_pixels.delattr(worker, "load_image")
        agv.tag_degradations(dataset, min_long_side=600)
        agv.tag_degradations(dataset, thresholds=["haze=3.9"])
    agv.restore(dataset, kinds=["haze"])
    tags = dataset.values("degradations.classifications.label")
    assert tags == [[], [], ["noise", "low_resolution"]]
    assert dataset.values("quality_score") != scores
    assert dataset.exists("restored_filepath").count() == 0


def test_the_clean_photo_scores_highest(dataset):
    agv.score_quality(dataset)
    clean, *degraded = dataset.values("quality_score")
    assert 0 < max(degraded) < clean <= 100


@pytest.mark.parametrize(
    ("step", "arguments", "message"),
    [
        (agv.tag_degradations, {"kinds": ["hazy"]}, "did you mean haze"),
        (agv.score_quality, {"metrics": ["brisk"]}, "Unknown metric 'brisk'; did you mean brisque"),
        (agv.score_quality, {"metrics": ["psnr"]}, "Unknown metric 'psnr'"),
        (agv.tag_degradations, {"thresholds": {"hazy": 2}}, "did you mean haze"),
        (agv.tag_degradations, {"thresholds": {"haze": 9}}, "less than 4"),
        (agv.tag_degradations, {"perceiver": "vlm"}, "set AGV_LLM_URL"),
        (agv.score_quality, {"metrics": ["fid"]}, "use the step `fid`"),
        (agv.restore, {"accept": 9}, "accept=9"),
    ],
)
def test_bad_parameters_are_refused_before_anything_is_written(dataset, step, arguments, message):
    schema = list(dataset.get_field_schema())
    with pytest.raises(agv.AgenticVisionError, match=message):
        step(dataset, **arguments)
    assert list(dataset.get_field_schema()) == schema


@pytest.mark.slow
def test_a_pyiqa_metric_is_scored_before_and_after_restoring(dataset):
    agv.score_quality(dataset, metrics=["PIQE"])
    assert dataset.get_field("quality_piqe").info["better"] == "lower"
    agv.restore(dataset)
    noisy = dataset.last()
    assert noisy.restored_quality_piqe < noisy.quality_piqe


def test_a_metric_without_its_weights_gives_one_sentence(dataset, monkeypatch):
    def offline(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr("pyiqa.utils.download_util.download_url_to_file", offline)
    with pytest.raises(
        agv.WeightsUnavailableError, match=r"^The weights of the metric cnniqa .*\.$"
    ):
        agv.score_quality(dataset, metrics=["cnniqa"])
    assert not dataset.has_field("quality_score")


def test_blank_and_tiny_images_never_give_nan(name, tmp_path):
    for number, shape in enumerate([(1, 1, 3), (5, 400, 3), (200, 200, 3)]):
        save(tmp_path / f"{number}.png", np.zeros(shape, np.uint8))
    dataset = agv.ingest(tmp_path, name).dataset
    agv.score_quality(dataset, metrics=["piqe"])
    assert agv.restore(dataset).processed == 3
    assert dataset.values("quality_score") == [0, 0, 0]
    assert dataset.values("is_blank") == [True] * 3
    assert dataset.exists("restored_filepath").count() == 0
    assert "NaN" not in json.dumps([sample.to_dict() for sample in dataset])


def test_tagging_leaves_a_score_of_the_users_own_alone(dataset):
    dataset.set_values("quality_score", [1.0, 2.0, 3.0])
    agv.tag_degradations(dataset)
    assert dataset.values("quality_score") == [1.0, 2.0, 3.0]


def test_going_back_undoes_a_remembered_threshold(dataset):
    report = agv.tag_degradations(dataset, thresholds={"haze": 3.9})
    assert agv.tag_degradations(dataset, thresholds={"haze": 3.9}).saved_version is None

    agv.checkout(dataset, report.saved_version)
    agv.tag_degradations(dataset)
    assert dataset.values("degradations.classifications.label")[1] == ["haze"]


def test_tagging_fills_the_score_and_says_what_it_found(dataset):
    report = agv.tag_degradations(dataset)
    assert report.degradations == {"noise": 1, "haze": 1}
    assert report.summary()[0].endswith("found noise in 1 image, haze in 1 image.")

    clean, *degraded = dataset.values("quality_score")
    assert clean > max(degraded)
    assert agv.score_quality(dataset).processed == 0


def test_tagging_leaves_a_score_of_the_users_own(dataset):
    dataset.set_values("quality_score", [1.0, 2.0, 3.0])
    agv.tag_degradations(dataset)
    assert dataset.values("quality_score") == [1, 2, 3]
