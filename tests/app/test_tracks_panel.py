"""A video's tracks are reviewed from the keyboard alone."""

import pytest
from playwright.sync_api import expect

from support.tracked import lane, move_box, tracked, tracks_in

pytestmark = pytest.mark.slow


def test_each_verdict_has_a_key(show, name, tmp_path):
    lanes = [
        lane(1, range(1, 8)),
        lane(2, range(2, 30), "van"),
        lane(3, range(3, 12), confidence=0.3, tags=["review"]),
        lane(6, range(10, 20)),
    ]
    dataset = tracked(name, tmp_path, lanes)
    move_box(dataset, 1, frame=5, down=0.08)
    app = show(dataset)
    panel = app.open_panel("tracks")
    cards = panel.get_by_test_id("agv-track")
    chosen = cards.and_(panel.locator("[aria-current=true]"))

    def press(*keys):
        for key in keys:
            app.page.keyboard.press(key)

    def expect_cards(*texts):
        expect(cards).to_contain_text(list(texts))
        expect(cards).to_have_count(len(texts))
        expect(panel).to_have_attribute("aria-busy", "false")

    expect(cards.nth(1).get_by_test_id("agv-track-crop")).to_have_count(8)
    expect(app.button("Carry your corrections (C)")).to_be_visible()
    press("j", "ArrowDown", "ArrowDown", "j")
    expect_cards("frames 1 to 19", "van 2", "car 3")

    press("a", "s")
    expect(app.button("Cancel (Esc)")).to_be_visible()
    press("ArrowRight", "ArrowDown")
    expect(chosen.get_by_test_id("agv-track-crop")).not_to_have_count(8)
    expect(chosen.get_by_test_id("agv-track-crop").first).to_be_visible()
    cut = int(chosen.get_by_test_id("agv-track-crop").nth(1).get_attribute("data-frame"))
    press("s")
    expect_cards("accepted", f"frames 2 to {cut - 1}", "car 3", f"frames {cut} to 29")

    press("n")
    app.page.keyboard.type("fire engine")
    press("Enter", "a", "u", "r")
    expect_cards("accepted", "fire engine 2", "rejected", "no verdict")

    app.button("Apply 2 accepted").click()
    expect_cards("applied", "applied", "rejected", "no verdict")
    truth = tracks_in(dataset, "ground_truth")
    assert {n: (len(t), t[2].label) for n, t in truth.items()} == {
        1: (19, "car"),
        2: (cut - 2, "fire engine"),
    }
    assert truth[1][3].bounding_box[1] == pytest.approx(0.24)
