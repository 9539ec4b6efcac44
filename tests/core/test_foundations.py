import sys

import pytest

from agenticvision.core.devices import torch_device
from agenticvision.core.errors import AgenticVisionError, WeightsUnavailableError, unknown_name
from agenticvision.core.files import store_by_content
from agenticvision.core.libraries import import_extra
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, identify
from support.processes import run


@pytest.mark.slow
def test_importing_the_package_and_its_steps_does_not_load_torch(tmp_path):
    script = "import sys, agenticvision as agv; agv.restore; print('torch' in sys.modules)"
    assert run(sys.executable, "-c", script, cwd=tmp_path).strip() == "False"


def test_stored_content_never_replaces_other_content(tmp_path):
    first, second = (store_by_content(tmp_path, data, ".bin") for data in (b"a", b"b"))
    assert store_by_content(tmp_path, b"a", ".bin") == first
    assert (first.read_bytes(), second.read_bytes()) == (b"a", b"b")
    assert not list(tmp_path.rglob("*.partial"))


def test_an_unknown_name_suggests_the_nearest():
    assert "did you mean brisque?" in str(unknown_name("metric", "BRISK", ["brisque", "niqe"]))
    assert "choose from brisque, niqe" in str(unknown_name("metric", "zz", ["niqe", "brisque"]))


def test_a_bad_setting_names_its_variable(monkeypatch):
    monkeypatch.setenv("AGV_AUTOMATIC_VERSIONS", "many")
    with pytest.raises(AgenticVisionError, match="AGV_AUTOMATIC_VERSIONS must be a whole number"):
        settings()


def test_a_bad_device_names_its_variable(monkeypatch):
    monkeypatch.setenv("AGV_DEVICE", "abacus")
    with pytest.raises(AgenticVisionError, match="AGV_DEVICE=abacus"):
        torch_device()


def test_a_missing_extra_is_named():
    with pytest.raises(AgenticVisionError, match=r"\[iqa\] extra"):
        import_extra("not_installed_anywhere", "iqa")


def test_a_local_model_is_identified_by_its_content(tmp_path):
    checkpoint = tmp_path / "best.pt"
    checkpoint.write_bytes(b"first")
    before = identify(str(checkpoint))
    checkpoint.write_bytes(b"retrained")
    assert identify(str(checkpoint)) != before
    assert identify("some/hub-name") == "some/hub-name"


def test_unreachable_weights_give_one_sentence(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(WeightsUnavailableError) as error:
        HubWeights("nobody/nothing", "0" * 40, "", "MIT").fetch()
    assert str(error.value).startswith("The weights of nobody/nothing cannot be had")
    assert "\n" not in str(error.value)


def test_damaged_weights_are_refused(tmp_path, monkeypatch):
    snapshot = tmp_path / "models--some--model" / "snapshots" / ("1" * 40)
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").write_bytes(b"cut off")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(WeightsUnavailableError, match="damaged"):
        HubWeights("some/model", "1" * 40, "0" * 64, "MIT").fetch()
