"""The Cameras panel in the browser."""

from datetime import timedelta

import fiftyone as fo
import numpy as np
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from agenticvision.storage.regions import IgnoredRegions
from support.cameras import MIDNIGHT, card
from support.clips import write_clip

pytestmark = pytest.mark.slow


def test_a_click_opens_the_fault_and_a_region_is_drawn(show, name, tmp_path):
    rng = np.random.default_rng(0)
    scene = [(rng.integers(0, 255, (6, 8, 3), "u1")).repeat(40, 0).repeat(40, 1) for _ in range(30)]
    path = write_clip(tmp_path / "pier.mp4", [*scene, *[card()] * 50])
    dataset = fo.Dataset(name, persistent=True)
    time = MIDNIGHT + timedelta(hours=8)
    dataset.add_sample(fo.Sample(filepath=str(path), camera="pier", captured_at=time))
    agv.check_cameras(dataset)

    app = show(dataset)
    page, panel = app.page, app.open_panel("cameras")
    expect(panel.get_by_test_id("agv-strip")).to_contain_text("1 no signal")

    panel.get_by_role("button", name="Ignore a region").click()
    canvas = page.get_by_test_id("agv-region")
    page.wait_for_function("document.querySelector('[role=dialog] video').videoWidth")
    canvas.hover()  # It waits until the dialog stands still.
    area = canvas.bounding_box()
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] + 9, area["y"] + area["height"] + 9, steps=2)
    page.mouse.up()
    app.button("Save", exact=True).click()
    expect(panel.get_by_role("button", name="Change the ignored region")).to_be_visible()
    dataset.reload()
    assert IgnoredRegions.of(dataset).for_camera("pier").share == pytest.approx(0.25, abs=0.01)

    panel.locator("[data-fault=no_signal]").nth(1).click()
    expect(page.get_by_test_id("modal")).to_contain_text("0:04")
