import pytest

from support.traffic import ColourDetector


@pytest.fixture
def detector(monkeypatch):
    """Stands in for the default model, which is not what these tests are about."""
    detector = ColourDetector()
    monkeypatch.setattr("agenticvision.curation.labels.tasks.load_detector", lambda name: detector)
    return detector
