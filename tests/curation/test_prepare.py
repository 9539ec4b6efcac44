import pytest

import agenticvision as agv
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.engine.edit import Edit
from support.meanwhile import once_after

pytestmark = pytest.mark.slow


def test_prepare_is_one_edit_that_a_second_run_finishes_and_a_third_leaves(dataset, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    image = dataset.limit(1)
    with monkeypatch.context() as patch:
        once_after(patch, MeasureTask, "process", lambda: image.tag_samples("by hand"))
        patch.setattr(Edit, "commit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            agv.prepare(image)
    assert [version.message for version in agv.versions(dataset)] == ["Before prepare"]

    assert agv.prepare(image).processed == 0
    assert not agv.diff(dataset, 2).changed
    assert (image.first().tags, image.first().restoration.outcome) == (["by hand"], "clean")

    assert agv.prepare(image).saved_version is None
    assert len(agv.versions(dataset)) == 2
    runs = [(run.step, run.status) for run in agv.runs(dataset)]
    assert runs == [("prepare", "interrupted"), ("prepare", "done")]
