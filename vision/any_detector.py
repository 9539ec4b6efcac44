"""Loads any detector: a pretrained one, or one that we trained."""

from functools import lru_cache
from pathlib import Path

from agenticvision.core.devices import torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import identify
from agenticvision.vision.detection.found import Detector
from agenticvision.vision.detection.hub import HubDetector, load_from_hub
from agenticvision.vision.detection.loading import load_pretrained
from agenticvision.vision.learning.calibrated import CalibratedDetector, calibration_of
from agenticvision.vision.learning.detectors import OnnxDetector, is_our_onnx
from agenticvision.vision.learning.files import (
    DESCRIPTION_FILE,
    METADATA_KEY,
    ONNX_8_BIT,
    Description,
    load_weights,
)


def load_detector(model: str) -> Detector:
    """Loads a detector. If `teach` has calibrated it, its confidences are chances."""
    detector = load_uncalibrated(model)
    calibration = calibration_of(model)
    return CalibratedDetector(detector, calibration) if calibration else detector


def load_uncalibrated(model: str) -> Detector:
    """Loads what `load_pretrained` does, or the weights or an ONNX file that `train` made."""
    path = Path(model).expanduser()
    is_ours = (
        path.suffix == ".safetensors"
        or (path / DESCRIPTION_FILE).is_file()
        or (path.suffix == ".onnx" and is_our_onnx(path))
    )
    if not is_ours:
        return load_pretrained(model)
    return _load_ours(path, identify(model), str(torch_device()), settings().full_precision)


@lru_cache(maxsize=3)
def _load_ours(path: Path, identity: str, device: str, full_precision: bool) -> Detector:
    """Loads a model once. The other arguments only make the cache notice a change."""
    if path.is_dir():
        return _load_fine_tuned(path)
    return OnnxDetector(path) if path.suffix == ".onnx" else _load_weights(path)


def _load_fine_tuned(folder: Path) -> Detector:
    description = Description.read({METADATA_KEY: (folder / DESCRIPTION_FILE).read_text()}, folder)
    detector = load_from_hub(str(folder))
    assert isinstance(detector, HubDetector), "no other kind is fine-tuned"
    detector.usual_confidence = description.usual_confidence
    detector.sure_from = description.sure_from
    return detector


def _load_weights(path: Path) -> Detector:
    """On a CPU, a small model runs as the 8-bit file beside its weights."""
    from agenticvision.vision.adapted.extraction import load_extractor
    from agenticvision.vision.adapted.model import AdaptedModel
    from agenticvision.vision.small.detector import SmallDetector

    weights, description = load_weights(path)
    if description.kind == "adapted":
        model = AdaptedModel.of(weights, description)
        model.is_light = load_extractor().is_light
        return model

    device = torch_device()
    quantised = path.with_name(ONNX_8_BIT)
    if device.type == "cpu" and quantised.exists() and not settings().full_precision:
        return OnnxDetector(quantised)
    return SmallDetector(weights, description, device)
