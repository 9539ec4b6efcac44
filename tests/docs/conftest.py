"""What the manual's examples take for granted: a few folders, a dataset, and the outside world."""

import shutil

import fiftyone as fo
import huggingface_hub.constants
import pytest

import agenticvision as agv
from agenticvision.core.settings import settings
from agenticvision.vision import iqa
from agenticvision.vision.detection.yolo import DEFAULT_YOLO
from agenticvision.vision.images import encode
from support.clips import write_clip
from support.deliveries import write
from support.hubs import serving_hub
from support.models import build_inception, build_yolo
from support.photos import save, spoilt


@pytest.fixture(scope="session")
def example_files(tmp_path_factory):
    """A YOLO delivery of five photos, of which one is unlabelled, and two clips."""
    root = tmp_path_factory.mktemp("examples")
    photos = {
        "train/hazy": spoilt("china", haze=3)[::2, ::2],
        "train/motorcycle": spoilt("motorcycle")[::2, ::2],
        "val/noisy": spoilt("astronaut", noise=3)[:320, 100:420],
        "val/cat": spoilt("chelsea"),
    }
    for number, (name, pixels) in enumerate(photos.items()):
        save(root / "photos/images" / f"{name}.jpg", pixels)
        write(root / "photos/labels" / f"{name}.txt", f"{number % 2} 0.5 0.5 0.6 0.6\n")
    save(root / "photos/images/new/coffee.jpg", spoilt("coffee"))
    write(root / "photos/data.yaml", "names: [person, motorcycle]\n")

    for name in ("harbour", "pier-4"):
        shutil.copytree(root / "photos", root / "data" / name)
    write_clip(root / "footage/pier.mp4", times=[0, 0.5, 1])
    write_clip(root / "footage/night/gate.mp4", times=[0, 0.4, 0.8])
    return root


@pytest.fixture
def workplace(name, example_files, tmp_path, monkeypatch):
    """Makes a copy of those files the home and the working folder, and removes new datasets."""
    folder = shutil.copytree(example_files, tmp_path / "home")
    monkeypatch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)
    monkeypatch.setenv("HOME", str(folder))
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
