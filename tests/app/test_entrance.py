"""What the server keeps for a tab that is reloaded."""

import fiftyone as fo
import pytest
from fiftyone.core.state import StateDescription

from agenticvision.server import entrance


@pytest.mark.slow
def test_a_reload_keeps_the_view_unless_the_dataset_is_another(name, monkeypatch):
    state = StateDescription(dataset=fo.Dataset(name))
    monkeypatch.setattr(entrance, "get_state", lambda: state)

    # FiftyOne takes the object out of its cache while it loads it, so a thread may make another.
    fo.Dataset._instances.pop(name)
    entrance._make_ready(name)
    assert state.dataset is not None

    fo.delete_dataset(name)
    fo.Dataset(name, persistent=True)
    entrance._make_ready(name)
    assert state.dataset is None
