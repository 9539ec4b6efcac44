"""What the manual's examples take for granted: a few folders, a dataset, and the outside world."""

import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import fiftyone as fo
import huggingface_hub.constants
import pytest

import agenticvision as agv
from agenticvision.core.files import content_hash
from agenticvision.core.settings import settings
from agenticvision.vision import iqa
from agenticvision.vision.detection.detr.quantised import QuantisedDetr
from agenticvision.vision.detection.yolo import DEFAULT_YOLO
from agenticvision.vision.images import encode
from support.clips import write_clip
from support.deliveries import write
from support.hubs import serving_hub
from support.models import build_inception, build_yolo
from support.photos import save, spoilt
from support.processes import CHECKOUT


@pytest.fixture(scope="session")
def example_files(tmp_path_factory):
    """A YOLO delivery of four photos, of which one is unlabelled; two clips; an MCP server."""
    root = tmp_path_factory.mktemp("examples")
    photos = {
        "train/hazy": spoilt("china", haze=3)[::2, ::2],
        "train/motorcycle": spoilt("motorcycle")[::2, ::2],
        "val/noisy": spoilt("astronaut", noise=3)[:320, 100:420],
    }
    for number, (name, pixels) in enumerate(photos.items()):
        save(root / "photos/images" / f"{name}.jpg", pixels)
        write(root / "photos/labels" / f"{name}.txt", f"{number % 2} 0.5 0.5 0.6 0.6\n")
    save(root / "photos/images/val/coffee.jpg", spoilt("coffee"))
    write(root / "photos/data.yaml", "names: [person, motorcycle]\n")

    for name in ("harbour", "pier-4"):
        shutil.copytree(root / "photos", root / "data" / name)
    write_clip(root / "footage/pier.mp4", times=[0, 0.5, 1])
    write_clip(root / "footage/night/gate.mp4", times=[0, 0.4, 0.8])
    write_clip(root / "recordings/pier/2026-03-01/083000.mp4", times=[0, 0.3, 0.6])
    shutil.copy(CHECKOUT / "tests/support/tide_server.py", root)
    return root


@pytest.fixture(scope="module")
def remembered_detections():
    """Many examples label the same photos, so the real DETR looks at each of them only once."""
    detect = QuantisedDetr.detect
    found_by_photo = {}

    def detect_once(detector, pixels, confidence, prompts=()):
        key = content_hash(pixels.tobytes())
        if key not in found_by_photo:
            found_by_photo[key] = detect(detector, pixels, confidence=0)
        return [found for found in found_by_photo[key] if found.confidence > confidence]

    with patch.object(QuantisedDetr, "detect", detect_once):
        yield


@pytest.fixture
def workplace(name, example_files, remembered_detections, tmp_path, monkeypatch):
    """Makes a copy of those files the home and the working folder, and removes new datasets."""
    folder = shutil.copytree(example_files, tmp_path / "home")
    monkeypatch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(folder)

    earlier_datasets = set(fo.list_datasets())
    yield folder
    for dataset_name in set(fo.list_datasets()) - earlier_datasets:
        fo.delete_dataset(dataset_name)


@pytest.fixture
def harbour(workplace):
    return agv.ingest("~/data/harbour", "harbour").dataset


@pytest.fixture(scope="session")
def hazy_street():
    return encode(spoilt("motorcycle", haze=3), ".jpg")


@pytest.fixture
def hubs(hazy_street, monkeypatch):
    """Stands in for Hugging Face's and Kaggle's datasets."""
    with serving_hub() as hub:
        hub.sets = {"someone/hazy-traffic": {"street.jpg": hazy_street}}
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("AGV_KAGGLE_URL", hub.url)
        monkeypatch.setenv("KAGGLE_API_TOKEN", "key")
        yield hub


@pytest.fixture
def quick_training(monkeypatch):
    """Supplies the default checkpoint, and cuts each training short."""
    checkpoint = settings().cache / "ultralytics" / DEFAULT_YOLO
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    build_yolo(checkpoint)
    train = agv.train

    def train_briefly(samples, **arguments):
        return train(samples, **arguments | {"epochs": 1, "image_size": 64})

    monkeypatch.setattr(agv, "train", train_briefly)
    yield
    checkpoint.unlink()


@pytest.fixture
def fid_weights(tmp_path, monkeypatch):
    build_inception(tmp_path)
    monkeypatch.setattr("pyiqa.utils.download_util.DEFAULT_CACHE_DIR", str(tmp_path))
    yield
    iqa.load_metric.cache_clear()
