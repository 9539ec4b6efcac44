"""What transformers, open_clip and ultralytics do unless they are told otherwise."""

import numpy as np
import pytest
import torch
import transformers as hf

from agenticvision.core import devices
from agenticvision.vision.detection.hub import HubDetector, load_from_hub
from agenticvision.vision.detection.ultralytics_setup import import_ultralytics, without_trackers
from agenticvision.vision.detection.yolo import YoloDetector
from agenticvision.vision.encoders import OpenClipEncoder, encoder_identity
from support.models import build_yolo
from support.tiny_transformers import build_detr

pytestmark = pytest.mark.slow

PIXELS = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)


def test_a_detector_that_was_saved_in_half_precision_runs(tmp_path):
    hf.DetrForObjectDetection.from_pretrained(build_detr(tmp_path)).half().save_pretrained(
        tmp_path / "half"
    )
    hf.DetrImageProcessor.from_pretrained(tmp_path).save_pretrained(tmp_path / "half")

    detector = load_from_hub(str(tmp_path / "half"))
    assert detector.detect(PIXELS, 0.0) and detector.usual_confidence == 0.7


def test_a_sigmoid_model_gets_a_lower_threshold():
    backbone = hf.TimmBackboneConfig(backbone="resnet18", out_indices=[4])
    config = hf.ConditionalDetrConfig(
        backbone_config=backbone, d_model=32, encoder_layers=1, decoder_layers=1
    )
    assert HubDetector(hf.ConditionalDetrForObjectDetection(config), None).usual_confidence == 0.4


@pytest.mark.parametrize(("tag", "is_quick"), [("openai", True), ("laion2b_s34b_b79k", False)])
def test_open_clip_weights_get_the_activation_they_were_trained_with(tag, is_quick, monkeypatch):
    monkeypatch.setattr("open_clip.factory.download_pretrained", lambda *_, **__: "weights")
    monkeypatch.setattr("open_clip.factory.load_checkpoint", lambda *_, **__: None)
    model = f"open_clip:ViT-B-32:{tag}"

    assert ("QuickGELU" in str(OpenClipEncoder(model)._network)) == is_quick
    assert ("quickgelu" in encoder_identity(model)) == is_quick


def test_ultralytics_leaves_torchs_threads_alone_and_has_its_text_tokenizer(tmp_path):
    threads = torch.get_num_threads()
    YoloDetector(str(build_yolo(tmp_path / "yolo.pt"))).detect(PIXELS, 0.5)
    assert torch.get_num_threads() == threads

    from ultralytics.nn.text_model import clip

    assert clip.tokenize(["a boat"]).shape == (1, 77)


def test_a_trainer_gets_no_callback_that_reports(tmp_path):
    import_ultralytics()
    from ultralytics.models.yolo.detect import DetectionTrainer

    (tmp_path / "images").mkdir()
    (data := tmp_path / "data.yaml").write_text("train: images\nval: images\nnames: [boat]")
    with without_trackers():
        options = {"model": "yolo11n.yaml", "data": data, "project": tmp_path, "device": "cpu"}
        trainer = DetectionTrainer(overrides=options)

    modules = {call.__module__ for calls in trainer.callbacks.values() for call in calls}
    assert modules == {"ultralytics.utils.callbacks.base"}


def test_a_gpu_whose_kernels_fail_leaves_the_work_to_the_cpu(monkeypatch):
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: torch.device("meta"))
    devices.accelerator_fault.cache_clear()
    try:
        assert devices.torch_device().type == "cpu" and devices.accelerator_fault()
    finally:
        devices.accelerator_fault.cache_clear()
