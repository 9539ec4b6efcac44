from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnxruntime
import pytest
import torch

import agenticvision as agv
from agenticvision.core.errors import ConflictError
from agenticvision.engine import progress
from agenticvision.vision.detection.ultralytics_setup import import_ultralytics
from support.meanwhile import before_writing
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow

# Four layers learn coloured squares as well as YOLO11's hundreds do, in a fraction of the time.
TINY_YOLO = """
nc: 2
backbone:
  - [-1, 1, Conv, [8, 3, 2]]
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [32, 3, 1]]
head:
  - [[3], 1, Detect, [nc]]
"""
# Without them, it would warm up and gather gradients for longer than the test runs.
EAGER = {"batch": 8, "nbs": 8, "warmup_epochs": 0, "optimizer": "AdamW", "lr0": 0.01, "val": False}
PLAIN = {"mosaic": 0, "hsv_h": 0, "hsv_s": 0, "hsv_v": 0, "scale": 0.1}


@pytest.fixture
def quick(tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY_YOLO)
    return {"model": tmp_path / "tiny.yaml", "image_size": 64, "device": "cpu"}


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [(None, "red", "blue"), (None, "red"), (None, "blue")] * 16, 64)


@pytest.fixture
def one_thread(monkeypatch):
    """So short a training from scratch turns on rounding, which differs with the threads."""
    import_ultralytics()
    monkeypatch.setattr("ultralytics.utils.torch_utils.NUM_THREADS", 1)
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def test_a_model_learns_and_is_used_and_compared(toys, quick, one_thread):
    poor = agv.train(toys, epochs=1, **quick).model
    good = agv.train(toys, epochs=30, eight_bit=True, options=EAGER | PLAIN, **quick).model
    assert agv.models() == [poor, good] and (poor.number, good.number) == (1, 2)
    assert good.scores["test_mAP50"] > 0.8 and good.scores["val_mAP50_8_bit"] > 0.6
    assert good.classes == ["blue", "red"] and good.parameters["epochs"] == 30
    assert good.data_version in [version.number for version in agv.versions(toys)]
    assert onnxruntime.InferenceSession(good.onnx).get_inputs()[0].shape == [1, 3, 64, 64]
    assert Path(good.onnx_8_bit).stat().st_size < Path(good.onnx).stat().st_size / 2

    held_out = toys.match_tags("test")
    for model in (2, good.onnx):
        agv.auto_label(held_out, model=model)
        assert held_out.distinct("auto_labels.detections.label") == ["blue", "red"]

    toys.match_tags("train").limit(2).tag_samples("test")
    comparison = agv.evaluate(toys, models=[1, "latest"])
    before, after = comparison.results
    assert after.mAP > before.mAP + 0.4 and after.images == before.images == len(held_out) - 2
    assert "Left out 2 images" in str(comparison) and "model 2 against model 1: +" in str(
        comparison
    )


def test_an_interrupted_search_goes_on(toys, quick):
    told = []

    def listen(share, text, stop_at=None):
        told.append(text)
        if stop_at and text.startswith(stop_at):
            raise KeyboardInterrupt

    with (
        progress.on_progress(lambda *news: listen(*news, "Training (trial 2): 3 of 3")),
        pytest.raises(KeyboardInterrupt),
    ):
        agv.train(toys, epochs=3, trials=2, **quick)
    told.clear()
    with progress.on_progress(listen):
        model = agv.train(toys, epochs=3, trials=2, **quick).model
    assert {text.split(":")[0] for text in told} == {"Training (trial 2)"}
    assert told[-1].startswith("Training (trial 2): 1 of 1")
    assert len(model.trials) == 2 and model.parameters["lr0"] in [t["lr0"] for t in model.trials]
    assert agv.train(toys, epochs=3, trials=2, **quick).model == model


def test_an_earlier_version_is_trained_on(toys, quick):
    agv.split(toys, by=[])
    version = agv.commit(toys, "two colours").number
    agv.standardize_labels(toys, {"blue": "red"})
    model = agv.train(toys, epochs=1, version=version, **quick).model
    assert (model.data_version, model.classes) == (version, ["blue", "red"])


def test_clear_errors(toys, quick):
    toys.tag_samples("train")
    for arguments, message in [
        ({}, "val split has no boxes"),
        ({"options": {"bacth": 4}}, "did you mean batch"),
        ({"device": "abacus"}, "device=abacus is unusable"),
        ({"model": 7}, "no model 7"),
        ({"model": "yolo11n-cls.yaml"}, "give one that detects"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=message):
            agv.train(toys, **quick | arguments)
    assert not agv.models() and not agv.versions(toys)


def test_other_steps_run_during_training_and_do_not_reach_it(toys, quick):
    agv.split(toys, by=[])
    renamed = []

    def rename_in_another_thread(_, text):
        if text.startswith("Training") and not renamed:
            with ThreadPoolExecutor(1) as thread:
                renaming = thread.submit(agv.standardize_labels, toys, {"blue": "red"})
                renamed.append(renaming.result(timeout=60))

    with progress.on_progress(rename_in_another_thread):
        model = agv.train(toys, epochs=1, **quick).model
    assert (model.data_version, model.classes) == (renamed[0].saved_version, ["blue", "red"])
    assert {run.step: run.status for run in agv.runs(toys)}["train"] == "done"


def test_a_half_renamed_dataset_is_refused(toys, quick):
    with (
        pytest.raises(ZeroDivisionError),
        before_writing("ground_truth", lambda: 1 / 0),
    ):
        agv.standardize_labels(toys, {"blue": "red", "red": "blue"})
    with pytest.raises(ConflictError, match="stopped halfway"):
        agv.train(toys, epochs=1, **quick)
