"""Trains the small detector, and tiny ones of transformers, on coloured squares."""

from pathlib import Path

import pytest
import torch
import transformers

import agenticvision as agv
from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.detectors import model_labels, transformers_run
from agenticvision.curation.detectors.clock import Clock
from agenticvision.engine import progress
from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.images import load_image
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.fine_tuning import TunableDetector, require_tunable
from support.tiny_transformers import build_detr, build_owl
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow

SQUARES = [("red", "blue"), ("red",), ("blue",)]


@pytest.fixture
def toys(name, tmp_path):
    splits = ["train"] * 8 + ["val"] * 2 + ["test"] * 2
    return toy_set(name, tmp_path, [(s, *names) for s in splits for names in SQUARES], 64)


def best_of(model, path):
    found = load_detector(model).detect(load_image(path).pixels, 0.05)
    return max(found, key=lambda each: each.confidence)


def test_the_small_model_learns_resumes_and_is_used(toys, monkeypatch):
    monkeypatch.setattr("agenticvision.vision.learning.descent._SECONDS_BETWEEN_CHECKPOINTS", 1e9)
    arguments = {"model": "small", "epochs": 20, "image_size": 64}

    def interrupt(_, text):
        if text.startswith("Exporting"):
            raise KeyboardInterrupt

    with progress.on_progress(interrupt), pytest.raises(KeyboardInterrupt):
        agv.train(toys, **arguments)
    with monkeypatch.context() as patch:
        patch.setattr(torch.optim.AdamW, "step", lambda _: pytest.fail("It trained again."))
        model = agv.train(toys, **arguments).model

    assert (model.kind, model.classes, model.parameters["steps"]) == ("small", ["blue", "red"], 60)
    assert min(model.scores["val_mAP50"], model.scores["test_mAP50"]) > 0.8
    assert Path(model.onnx_8_bit).stat().st_size < Path(model.onnx).stat().st_size / 3

    test = toys.match_tags("test")
    agv.auto_label(test, model="latest")
    assert test.distinct("auto_labels.detections.label") == ["blue", "red"]
    (result,) = agv.evaluate(toys, models=["latest"]).results
    assert result.mAP == pytest.approx(model.scores["test_mAP"], abs=0.02)

    path = test.last().filepath
    quantised, exported = best_of(model.weights, path), best_of(model.onnx, path)
    monkeypatch.setenv("AGV_FULL_PRECISION", "true")
    in_torch = best_of(model.weights, path)
    assert in_torch.box == pytest.approx(exported.box, abs=1e-3)
    assert in_torch.box == pytest.approx(quantised.box, abs=0.08)


def test_unlabelled_images_get_a_models_labels_and_time_is_kept(toys, monkeypatch):
    unlabelled = toys.select(toys.values("id")[:4])
    unlabelled.clear_sample_field("ground_truth")
    truth = Truth(["red"], [(0.1, 0.1, 0.3, 0.3)])
    monkeypatch.setattr(
        model_labels, "_label", lambda run: {e.hash: truth for e in run.examples.unlabelled[:3]}
    )
    monkeypatch.setattr(Clock, "used", lambda clock: 1)

    report = agv.train(toys, model="small", minutes=60, image_size=64)
    assert report.model.parameters["steps"] == 1
    assert "learned from the adapted model's labels on 3 of 4 unlabelled images" in str(report)
    assert len(report.model.images_trained_on()) == 23
    assert "There was time to score on only 1 of the 6 images of val" in str(report)


def test_a_doubtful_detection_is_neither_object_nor_background():
    places = [(0.1, 0.1, 0.2, 0.2), (0.11, 0.1, 0.2, 0.2), (0.5, 0.5, 0.1, 0.1), (0.8,) * 4]
    found = map(FoundObject, ["car"] * 4, [0.8, 0.3, 0.3, 0.06], places)
    assert model_labels.as_truth(list(found), 0.4) == Truth(["car"], places[:1], places[2:3])


def build_d_fine(folder):
    backbone = transformers.RTDetrResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4]
    )
    config = transformers.DFineConfig(
        backbone_config=backbone,
        encoder_in_channels=[8] * 3,
        encoder_hidden_dim=32,
        encoder_ffn_dim=32,
        d_model=32,
        decoder_in_channels=[32] * 3,
        decoder_ffn_dim=32,
        decoder_layers=2,
        depth_mult=0.34,
        num_queries=8,
        num_denoising=4,
        id2label={0: "car", 1: "boat", 2: "person"},
    )
    torch.manual_seed(0)
    transformers.DFineForObjectDetection(config).save_pretrained(folder)
    transformers.RTDetrImageProcessor(size={"height": 64, "width": 64}).save_pretrained(folder)
    return folder


def build_rf_detr(folder):
    backbone = transformers.RfDetrDinov2Config(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        image_size=96,
        patch_size=16,
        num_windows=2,
        out_indices=[1, 2],
    )
    config = transformers.RfDetrConfig(
        backbone_config=backbone,
        d_model=32,
        decoder_ffn_dim=32,
        decoder_layers=2,
        num_queries=8,
        group_detr=2,
        id2label={0: "car", 1: "boat", 2: "person"},
    )
    torch.manual_seed(0)
    transformers.RfDetrForObjectDetection(config).save_pretrained(folder)
    transformers.RfDetrImageProcessor(size={"height": 96, "width": 96}).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("build", [build_detr, build_d_fine, build_rf_detr])
def test_a_detector_of_transformers_is_fine_tuned(toys, tmp_path, monkeypatch, build):
    if build is not build_rf_detr:  # The trial export takes as long as all the rest.
        monkeypatch.setattr(transformers_run, "_timed_export", lambda *_: 0)
    start = build(tmp_path / "start")
    model = agv.train(toys.skip(20), model=start, epochs=1, image_size=64).model
    assert (model.kind, model.classes) == ("transformers", ["blue", "red"])
    assert model.parameters["steps"] == 2 and "test_mAP" in model.scores

    load = transformers.AutoModelForObjectDetection.from_pretrained
    before, after = load(start), load(model.weights)
    assert after.config.id2label == {0: "blue", 1: "red"}
    pairs = zip(before.model.decoder.parameters(), after.model.decoder.parameters(), strict=True)
    assert any(old.shape == new.shape and not old.equal(new) for old, new in pairs)

    pixels = load_image(toys.first().filepath).pixels
    tuned, exported = load_detector(model.weights), load_detector(model.onnx)
    assert tuned.usual_confidence == exported.usual_confidence == model.parameters["confidence"]
    best = [max(each.confidence for each in d.detect(pixels, 0)) for d in (tuned, exported)]
    assert best[0] == pytest.approx(best[1], abs=0.01)


def test_a_class_that_the_checkpoint_has_keeps_its_weights(tmp_path):
    start = build_detr(tmp_path)
    old = transformers.DetrForObjectDetection.from_pretrained(start).class_labels_classifier
    tunable = TunableDetector(str(start), ["Boat", "buoy"], (200, 100), None)
    assert tunable.network.class_labels_classifier.weight[[0, 2]].equal(old.weight[[1, 3]])
    assert tunable.size == (256, 128)


def test_a_prompted_detector_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="fixed list of classes"):
        require_tunable(str(build_owl(tmp_path, "OwlViT")))
