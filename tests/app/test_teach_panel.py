"""A round of teaching in the browser, with the real networks."""

import re

import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.browser import SLOW
from support.photos import save, spoilt
from support.toy_sets import box

pytestmark = pytest.mark.slow


@pytest.fixture
def photos(show, name, tmp_path):
    """Two photos of things that DETR knows, and four more."""
    agv.define_class("tram")
    dataset = fo.Dataset(name, persistent=True)
    for photo in ("astronaut", "motorcycle", "coffee", "chelsea", "rocket", "china"):
        dataset.add_sample(fo.Sample(filepath=str(save(tmp_path / f"{photo}.jpg", spoilt(photo)))))
    return dataset


def sample_of(dataset, photo):
    dataset.reload()
    return dataset.match(fo.ViewField("filepath").ends_with(f"{photo}.jpg")).first()


def draw_in_editor(page, label):
    """Draws a box near the left edge, and closes the editor once that has saved it."""
    canvas = page.get_by_test_id("lighter-sample-renderer-canvas")
    expect(canvas).to_be_visible()
    page.get_by_test_id("detection-mode").click()

    area = canvas.bounding_box()
    x, y = area["x"] + 20, area["y"] + area["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y + 80, steps=3)
    page.mouse.up()

    def saves_it(response):
        return response.request.method == "PATCH" and label in response.request.post_data

    with page.expect_response(saves_it, timeout=SLOW):
        page.get_by_role("radio", name=label).click()
    page.mouse.click(10, y)
    expect(page.get_by_test_id("modal")).to_have_count(0)


def test_a_batch_is_corrected_by_keys_and_taught(show, photos):
    agv.teach(photos, ["person", "motorcycle"], count=6)
    app = show(photos)
    page, panel = app.page, app.open_panel("teach")
    done, chosen = panel.get_by_test_id("agv-done"), panel.get_by_test_id("agv-chosen")
    expect(done).to_have_text("0 of 6 done")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        expect(panel).to_have_attribute("aria-busy", "false")

    def turn_to(photo):
        panel.get_by_role("button", name=f"{photo}.jpg").click()
        expect(panel.get_by_alt_text(f"{photo}.jpg")).to_be_visible()

    # A doubtful box holds the image back, and so does a rejection until the image is done.
    turn_to("astronaut")
    press("d")
    expect(panel.get_by_test_id("agv-advice")).to_contain_text("doubtful box")
    press("r")
    assert sample_of(photos, "astronaut").ground_truth_state == "partly_labelled"
    press("3")  # The classes that are taught come first, and then the ontology's.
    panel.get_by_role("button", name="tram, kept").click()
    expect(chosen).to_contain_text("tram")
    press("1", "a", "d")
    expect(done).to_have_text("1 of 6 done")
    assert {each.label for each in sample_of(photos, "astronaut").ground_truth.detections} == {
        "person"
    }

    # FiftyOne's editor has the boxes and the classes, and what is drawn there comes back.
    turn_to("motorcycle")
    count = panel.get_by_test_id("agv-box").count()
    press("e")
    draw_in_editor(page, "tram")
    expect(panel.get_by_test_id("agv-box")).to_have_count(count + 1)
    assert sample_of(photos, "motorcycle").ground_truth_state == "partly_labelled"
    press("d")
    expect(done).to_have_text("2 of 6 done")

    for photo in ("coffee", "chelsea", "rocket"):
        sample = sample_of(photos, photo)
        sample.ground_truth = fo.Detections(detections=[box("person")])
        sample.save()

    app.button("Teach again").click()
    expect(panel.get_by_test_id("agv-notes")).to_contain_text(
        re.compile(r"Model \d+ has an mAP"), timeout=4 * SLOW
    )
    expect(done).to_have_text("0 of 1 done")
    assert app.traces("teaching")[0]["x"] == [5]

    model = agv.models()[-1]
    assert model.classes == ["person", "motorcycle", "tram"] and len(model.images_trained_on()) == 4
