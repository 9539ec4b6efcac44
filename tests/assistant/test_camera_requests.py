import fiftyone as fo
import pytest

import agenticvision as agv

pytestmark = pytest.mark.slow

FAULTS = ["no_signal", "frozen", "blocked", "moved", "corrupt", "glare"]


def test_cameras_are_checked_and_given_regions_by_request(name):
    dataset = fo.Dataset(name)
    dataset.add_sample(fo.Sample("/a.jpg", camera="cam01", camera_fault="frozen"))
    dataset.add_sample(fo.Sample("/b.jpg", camera="cam02"))
    cam01 = agv.Scope(camera="cam01")

    def having(*faults):
        return agv.Scope(values={"camera_fault": list(faults)})

    def region(text, where=cam01):
        return [("ignore_region", {"region": text}, where)]

    wanted = {
        "check my cameras pls": [("check_cameras", {}, None)],
        "any of the cameras frozen or blocked?": [("check_cameras", {}, None)],
        "has cam01 been knocked": [("check_cameras", {}, cam01)],
        "check cam01 for camera faults": [("check_cameras", {}, cam01)],
        "delete the frozen frames": [("remove_samples", {}, having("frozen"))],
        "remove the frames with camera faults": [("remove_samples", {}, having(*FAULTS))],
        "ignore the top 10% of cam01": region("top 10%"),
        "mask out the top and bottom 8 percent of the picture": region("top 8%; bottom 8%", None),
        "ignore the region 0.6,0,0.4,0.3 on cam01": region("0.6,0,0.4,0.3"),
        "clear the ignored region of cam01": region("none"),
        "ignore the car park on cam01": [],
    }
    planned = {
        request: [(s.action, s.params, s.where) for s in agv.plan(request, dataset).steps]
        for request in wanted
    }
    assert planned == wanted

    for request in ("find a white van on any camera", "look for a boat on all the cameras"):
        assert "check_cameras" not in [step.action for step in agv.plan(request, dataset).steps]

    checking, removing = agv.plan("clean up", dataset).steps[:2]
    assert (checking.action, removing.params) == ("check_cameras", {"camera_faults": True})
