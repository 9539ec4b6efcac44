"""From a video's timeline to its dark frames, in a browser."""

import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.videos import videos_in, write_dusk

pytestmark = pytest.mark.slow


def test_a_stretch_is_seen_played_and_extracted(show, name, tmp_path):
    write_dusk(tmp_path / "videos/dusk.mp4", dark=range(31, 71))
    videos = videos_in(tmp_path / "videos", name)
    agv.tag_degradations(videos, kinds=["low_light"])
    app = show(videos)

    app.page.get_by_test_id("agv-steps").click()
    app.page.get_by_role("menuitem", name="Restore images", exact=True).click()
    expect(app.form).to_contain_text("extract_frames")
    app.button("Cancel").click()

    panel = app.open_panel("quality")
    app.click_mark(app.bar("timeline", 0, 0))
    expect(panel.get_by_test_id("agv-moment")).to_be_visible()
    app.page.wait_for_function("document.querySelector('[data-cy=agv-moment]').currentTime > 2.9")

    app.button("Show as clips").click()
    app.expect_count("1 clip")
    app.button("Extract frames").click()
    app.run_form("added 4 frames")

    frames = fo.load_dataset(f"{name}-frames")
    assert frames.values("timestamp") == [3, 4, 5, 6]
    frames.delete()
