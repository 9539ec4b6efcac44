import pytest

import agenticvision as agv
from support.clips import write_clip
from support.video_tasks import videos_of

pytestmark = pytest.mark.slow


def test_tracking_can_be_asked_for(name, tmp_path):
    videos = videos_of(name, [write_clip(tmp_path / "road.mp4", times=[0, 1])])
    wanted = {
        "track the cars and buses at 10 fps": {"classes": ["car", "bus"], "fps": 10},
        "trak the boats": {"classes": ["boat"]},
        "follow each pedestrian from frame to frame": {"classes": ["pedestrian"]},
        "track people in the videos": {"classes": ["person"]},
        "pls run object tracking": {},
        "track everything, 2 frames a second": {"fps": 2},
        "i need tracks for the ships with confidence 0.5": {"classes": ["ship"], "confidence": 0.5},
        "link the vans across frames": {"classes": ["van"]},
    }
    planned = {request: agv.plan(request, videos).steps for request in wanted}
    assert {key: [(s.action, s.params) for s in steps] for key, steps in planned.items()} == {
        request: [("track", params)] for request, params in wanted.items()
    }
