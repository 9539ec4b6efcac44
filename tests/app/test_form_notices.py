import agenticvision as agv
from agenticvision.operators import ingest_preview
from agenticvision.operators.forms import form_for
from support.deliveries import BLANK
from support.photos import save
from support.toy_sets import toy_set


def test_a_form_counts_the_images_that_its_step_leaves_out(name, tmp_path):
    toys = toy_set(name, tmp_path, [("train", "red")] * 3)
    toys.skip(2).clear_sample_field("ground_truth")

    def notice(**values):
        shown = form_for(agv.export, values, toys, toys).properties.get("left_out")
        return shown and shown.view.label

    assert notice().endswith("1 unfinished image.")
    assert notice(include=["unlabelled"]) is None


def test_the_form_of_ingest_shows_the_cameras_and_times(name, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest_preview, "_SECONDS_TO_WAIT", None)
    save(tmp_path / "pier_20260301_083000.jpg", BLANK)
    values = {"source": str(tmp_path), "pattern": "{camera}_*", "timezone": "+01:00"}
    label = form_for(agv.ingest, values, None, None).properties["captures"].view.label
    assert "1 camera: pier" in label and "07:30:00 UTC" in label
