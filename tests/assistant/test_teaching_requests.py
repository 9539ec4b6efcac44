import pytest

import agenticvision as agv
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


def test_a_round_of_teaching_can_be_asked_for(name, tmp_path):
    toys = toy_set(name, tmp_path, [("train", "red"), ("val", "red")])
    wanted = {
        "teach again": [("teach", {})],
        "learn from my corrections": [("teach", {})],
        "teach it buses and trucks": [("teach", {"classes": ["bus", "truck"]})],
        "pls teach it cars vans and trucks": [("teach", {"classes": ["car", "van", "truck"]})],
        "learn from it and give me the next batch": [("teach", {})],
        "teach again for 2 minutes": [("teach", {"minutes": 2})],
        "do another round of teaching with 40 images": [("teach", {"count": 40})],
        "teach me French": [],
    }
    planned = {request: agv.plan(request, toys).steps for request in wanted}
    assert {key: [(s.action, s.params) for s in steps] for key, steps in planned.items()} == wanted
