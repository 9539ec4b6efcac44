"""pyiqa runs for real here, on checkpoints that are built in place of its published ones."""

import re
import traceback

import fiftyone as fo
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge

import agenticvision as agv
from agenticvision.curation.quality.score_quality import WELL_KNOWN_METRICS, MetricTask, pyiqa_name
from agenticvision.vision import iqa
from agenticvision.vision.fid import Gaussian
from support.models import build_inception
from support.photos import photo, save, spoilt

pytestmark = pytest.mark.slow

LOWER_IS_BETTER = {"PI", "BRISQUE", "ILNIQE", "NIQE", "PIQE"}


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """The folder in which pyiqa looks before it downloads."""
    monkeypatch.setattr("pyiqa.utils.download_util.DEFAULT_CACHE_DIR", str(tmp_path))
    yield tmp_path
    iqa.load_metric.cache_clear()


def fit_brisque(path):
    """BRISQUE's regressor, fitted to score a photo by the level of its noise."""
    from pyiqa.archs import brisque_arch as brisque

    def features(pixels):
        luma = brisque.to_y_channel(torch.tensor(pixels).permute(2, 0, 1)[None] / 255, 255.0)
        scales = (luma, brisque.imresize(luma, scale=0.5, antialiasing=True))
        return brisque.scale_features(
            torch.cat(list(map(brisque.natural_scene_statistics, scales)), -1)
        )

    cases = [(name, level) for name in ("coffee", "chelsea") for level in range(5)]
    rows = torch.cat([features(spoilt(name, noise=level)) for name, level in cases])
    # pyiqa fixes the kernel's width, and adds 153.591 to the sum.
    scores = [20 * level - 153.591 for _, level in cases]
    fitted = KernelRidge(alpha=1e-3, kernel="rbf", gamma=0.05).fit(rows, scores)
    torch.save((torch.tensor(fitted.dual_coef_), rows), path)


def test_metrics_are_offered_by_their_published_names_with_their_direction():
    for name in WELL_KNOWN_METRICS:
        (field,) = MetricTask(pyiqa_name(name)).fields.values()
        assert field.info["better"] == ("lower" if name in LOWER_IS_BETTER else "higher"), name


def test_every_metric_has_a_field_of_its_own():
    names = iqa.metric_names()
    assert len({MetricTask(pyiqa_name(name)).key for name in names}) == len(names)


def test_brisque_scores_photos_and_says_why_it_cannot_score_a_flat_one(dataset, folder, weights):
    fit_brisque(weights / "brisque_svm_weights.pth")
    flat = save(folder / "flat.png", np.zeros((64, 64, 3), np.uint8))
    dataset.add_sample(fo.Sample(filepath=str(flat)))
    report = agv.score_quality(dataset, metrics=["brisque"])
    clean, _, noisy, missing = dataset.values("quality_brisque")
    assert clean < noisy
    assert missing is None
    assert dataset.last().quality_score == 0
    ((path, reason),) = report.skipped
    assert (path, reason.split()[0]) == (str(flat), "quality_brisque")


def test_a_very_large_photo_is_scaled_down_first(monkeypatch):
    monkeypatch.setattr(iqa, "load_metric", lambda _: lambda batch: max(batch.shape))
    assert iqa.score("any", np.zeros((4000, 6000, 3), np.uint8)) == iqa.MAX_SIDE


@given(st.integers(0, 99), st.integers(2, 6))
def test_the_frechet_distance_agrees_with_pyiqas(seed, features):
    from pyiqa.archs.fid_arch import frechet_distance

    a, b = np.random.default_rng(seed).gamma(2, size=(2, 30, features))
    expected = frechet_distance(a.mean(0), np.cov(a.T), b.mean(0), np.cov(b.T))
    ours = Gaussian.fit([a[:7], a[7:]]).frechet_distance(Gaussian.fit([b]))
    assert ours == pytest.approx(expected, rel=1e-5)


def test_fid_between_views(name, tmp_path, weights):
    build_inception(weights)
    for scene in ("coffee", "china", "chelsea"):
        for split, pixels in [
            ("train", photo(scene)),
            ("val", photo(scene)[:, 8:]),
            ("test", spoilt(scene, haze=4)),
        ]:
            save(tmp_path / "set" / split / f"{scene}.jpg", pixels)
    dataset = agv.ingest(tmp_path / "set", name).dataset
    train = dataset.match_tags("train")
    alike, hazy = agv.fid(train, dataset.match_tags("val")), agv.fid(train, "test")
    assert hazy.counts == [3, 3]
    assert agv.fid(train, train).fid < alike.fid < hazy.fid / 10
    with pytest.raises(agv.AgenticVisionError, match="at least two"):
        agv.fid(train.limit(1), "test")


@pytest.mark.parametrize("name", WELL_KNOWN_METRICS)
def test_an_offered_metric_lacks_at_most_its_weights(name, weights, monkeypatch):
    def offline(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr("socket.socket.connect", offline)
    monkeypatch.setattr("socket.getaddrinfo", offline)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    try:
        assert iqa.load_metric(pyiqa_name(name)).metric_name == pyiqa_name(name)
    except agv.WeightsUnavailableError as error:
        causes = traceback.format_exception(error)
        assert re.search("unreachable|offline|couldn't connect", "".join(causes))


def test_a_missing_package_is_not_taken_for_missing_weights(weights, monkeypatch):
    monkeypatch.setattr("pyiqa.create_metric", lambda *_, **__: __import__("absent.part"))
    with pytest.raises(agv.UnavailableError, match=r"^The metric liqe needs absent, .*\[iqa\]"):
        iqa.load_metric("liqe")
