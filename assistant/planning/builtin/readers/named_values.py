"""Reads the values that several steps share: a field, a format, a detector and a seed."""

import re

from agenticvision.assistant.planning.builtin.lexicon import NAME, any_of
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.vision.detection.hub import DETR, OWL
from agenticvision.vision.detection.yolo import DEFAULT_YOLO

SEED = r"seed\D{0,6}§"
_FORMAT_ALIASES = {"pascal": "voc", "ultralytics": "yolo", "tfrecord": "tf_detection"}
_VARIANTS = {
    "yolo_obb": "obb|oriented",
    "yolo_pose": "pose|keypoints",
    "yolo_segments": "seg|polygons",
    "voc_devkit": "devkit",
    "cvat_video": "cvat.+(?:video|tracks)",
    "mot": "^mot",
}
_HUB_DETECTOR = r"(?<![\w./~-])[\w-]+/[\w-]*(?:detr|d-?fine|yolos)[\w-]*(?![\w/-]|\.\w)"
_DETECTOR_ALIASES = {"yolo": DEFAULT_YOLO, "detr": DETR.name, "owl": OWL.name, "owlvit": OWL.name}


def field_in(words: Words) -> str | None:
    return words.first(rf"\bfield (?:called |named )?{NAME}", r"\b([a-z]+_\w+)(?: field)?")


def media_in(words: Words) -> str | None:
    return "restored" if words.take(r"\b(?:restored|enhanced) \w+") else None


def format_in(words: Words) -> str | None:
    name = words.first(any_of("formats"))
    if not name:
        return None
    name = name.lower()
    for variant, pattern in _VARIANTS.items():
        if re.search(pattern, name):
            return variant
    first_word = name.split(" ")[0].removesuffix("s")
    return _FORMAT_ALIASES.get(first_word) or re.sub(r"v?\d+$", "", name)


def detector_in(words: Words) -> str | None:
    trained = words.first(
        r"\bmodel (?:number )?(\d+)\b",
        r"\b(latest|newest|last|our|my)(?: trained)? (?:model|detector)",
    )
    if trained:
        return trained if trained.isdecimal() else "latest"

    if on_the_hub := words.first(_HUB_DETECTOR):
        return on_the_hub

    name = words.first(r"[\w./~-]+\.(?:pt|onnx|yaml)\b", any_of("detectors"))
    if not name or name.endswith((".pt", ".onnx", ".yaml")):
        return name
    return _full_detector_name(name.lower())


def _full_detector_name(name: str) -> str:
    name = re.sub(r"^yolov(1[1-9]|2\d)", r"yolo\1", name)  # From YOLO11 on, there is no "v".
    if alias := _DETECTOR_ALIASES.get(name.replace("-", "")):
        return alias
    if not name.startswith(("yolo", "rt")):
        return name
    default_size = "n" if name[-1].isdigit() else ""
    return f"{name}{default_size}.pt"
