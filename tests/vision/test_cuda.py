"""Whatever chooses a device gives on a GPU what it gives on the CPU. These need no database."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from agenticvision.core.devices import torch_device
from agenticvision.core.errors import UnavailableError
from agenticvision.core.weights import HubWeights
from agenticvision.vision import fid, iqa, zero_shot
from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.detection import loading
from agenticvision.vision.detection.hub import DETR, OWL
from agenticvision.vision.detection.open_vocabulary import OpenVocabulary
from agenticvision.vision.encoders import SIGLIP, _load_encoder, load_encoder
from agenticvision.vision.pixels import resize
from agenticvision.vision.restorers.checkpoints import checkpoint_tool
from agenticvision.vision.restorers.toolbox import built_in_tools
from support import models
from support.photos import photo, psnr, spoilt

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU"),
]

NETWORKS = [tool for tool in built_in_tools() if "_net" in tool.name]
SAME_TO_THE_EYE = 45  # dB


@pytest.fixture
def on_both(monkeypatch):
    """Calls a function with AGV_DEVICE=cpu, and then with no device set."""
    monkeypatch.setenv("AGV_FULL_PRECISION", "true")

    def allocations():
        return torch.cuda.memory_stats().get("allocation.all.allocated", 0)

    def call(function):
        monkeypatch.setenv("AGV_DEVICE", "cpu")
        on_cpu = function()

        monkeypatch.delenv("AGV_DEVICE")
        allocations_before = allocations()
        on_gpu = function()
        assert allocations() > allocations_before, "the GPU was not used"
        return on_cpu, on_gpu

    return call


@pytest.fixture(scope="module")
def small_defaults(tmp_path_factory):
    """Puts small checkpoints in place of the default models' downloads."""
    from support.tiny_transformers import build_detr, build_owl, build_siglip

    folders = {
        DETR: build_detr(tmp_path_factory.mktemp("detr")),
        OWL: build_owl(tmp_path_factory.mktemp("owl"), "OwlViT"),
        SIGLIP: build_siglip(tmp_path_factory.mktemp("siglip")),
    }
    forget_models()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HubWeights, "fetch", lambda weights: folders[weights])
        patch.setenv("AGV_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
    forget_models()


def forget_models():
    loading._load_pretrained.cache_clear()
    _load_encoder.cache_clear()
    zero_shot._caption_vector.cache_clear()


def assert_same_objects(on_cpu, on_gpu):
    assert len(on_cpu) == len(on_gpu) > 0
    for expected in on_cpu:
        wanted = pytest.approx((expected.confidence, *expected.box), abs=0.02)
        assert any(
            found.label == expected.label and (found.confidence, *found.box) == wanted
            for found in on_gpu
        )


def assert_same_vectors(on_cpu, on_gpu):
    assert on_gpu.dtype == np.float32
    assert np.sum(on_cpu * on_gpu, axis=1).min() > 0.9999


def test_the_gpu_is_the_default_device():
    assert torch_device().type == "cuda"


def test_a_gpu_that_is_not_there_is_refused():
    with pytest.raises(UnavailableError, match="cuda:99"):
        torch_device("cuda:99")


@pytest.mark.parametrize("size", [(1, 1), (70, 3), (333, 251)])
@pytest.mark.parametrize("tool", NETWORKS, ids=lambda tool: tool.name)
def test_a_restorer_agrees_at_any_size(on_both, tool, size):
    degraded = resize(spoilt("motorcycle", **{tool.kind: 2.5}), *size)
    assert psnr(*on_both(lambda: tool(degraded))) > SAME_TO_THE_EYE


@pytest.mark.parametrize("tool", NETWORKS, ids=lambda tool: tool.name)
def test_a_restorer_agrees_in_tiles_and_strips(on_both, tool):
    size = (1501 // tool.scale, 1103 // tool.scale)
    degraded = resize(spoilt("motorcycle", **{tool.kind: 2.5}), *size)
    assert psnr(*on_both(lambda: tool(degraded))) > SAME_TO_THE_EYE


@pytest.mark.parametrize("channels", [1, 3])
def test_a_users_checkpoint_agrees(on_both, tmp_path, channels):
    path = models.build_upscaler(tmp_path / "upscaler.pth", channels)
    tool = checkpoint_tool("upscaler", "low_resolution", path)
    assert psnr(*on_both(lambda: tool(photo("coffee")[:151, :203]))) > SAME_TO_THE_EYE


def test_detr_agrees(on_both, small_defaults):
    assert_same_objects(*on_both(lambda: load_detector(DETR.name).detect(photo("china"), 0)))


@pytest.mark.parametrize("version", ["OwlViT", "Owlv2"])
def test_owl_agrees(on_both, tmp_path, version):
    from support.tiny_transformers import build_owl

    model = str(build_owl(tmp_path, version))
    prompts = ["buoy", "ferry"]
    assert_same_objects(*on_both(lambda: load_detector(model).detect(photo("china"), 0, prompts)))


def test_the_open_vocabulary_agrees(on_both, small_defaults):
    concepts = [zero_shot.Concept("car", "car"), zero_shot.Concept("ferry", "ferry")]

    def detect():
        zero_shot._caption_vector.cache_clear()
        return OpenVocabulary(concepts, {"car": "car"}).detect(photo("china"), 0.01)

    assert_same_objects(*on_both(detect))


@pytest.mark.parametrize("layout", ["yolo11n.yaml", "yolo11n-seg.yaml", "yolo11n-obb.yaml"])
def test_yolo_agrees(on_both, tmp_path, layout):
    model = str(models.build_yolo(tmp_path / "yolo.pt", layout))
    on_cpu, on_gpu = on_both(lambda: load_detector(model).detect(photo("china"), 0.25))

    # All its boxes are equally likely, so it is chance which of them suppress the others.
    anywhere = (0, 0, 1, 1)
    assert_same_objects([replace(on_cpu[0], box=anywhere)], [replace(on_gpu[0], box=anywhere)])
    assert bool(on_gpu[0].outline) == bool(on_cpu[0].outline)


@pytest.mark.parametrize("library", ["transformers", "open_clip"])
def test_an_encoder_agrees(on_both, small_defaults, tiny_clip, library):
    model = SIGLIP.name if library == "transformers" else tiny_clip
    images = [photo("china"), photo("coffee")]
    assert_same_vectors(*on_both(lambda: load_encoder(model).embed_images(images)))
    assert_same_vectors(*on_both(lambda: load_encoder(model).embed_texts(["a ferry", "rain"])))


def test_a_quality_metric_agrees(on_both):
    def score():
        iqa.load_metric.cache_clear()
        return iqa.score("piqe", spoilt("china", noise=2))

    on_cpu, on_gpu = on_both(score)
    assert on_gpu == pytest.approx(on_cpu, rel=0.02)


def test_fids_features_agree(on_both, tmp_path, monkeypatch):
    monkeypatch.setattr("pyiqa.utils.download_util.DEFAULT_CACHE_DIR", str(tmp_path))
    models.build_inception(tmp_path)

    def features():
        iqa.load_metric.cache_clear()
        return fid.inception_features([photo("china")])

    on_cpu, on_gpu = on_both(features)
    iqa.load_metric.cache_clear()
    assert np.linalg.norm(on_gpu - on_cpu) < 0.01 * np.linalg.norm(on_cpu)
