"""What a new user sees first, in a small window: the sidebar, the room for pictures, the way on."""

from urllib.parse import urlsplit

import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from agenticvision.storage.database import dataset_id
from agenticvision.storage.workspace import WORKSPACE
from support.toy_sets import box, toy_set

pytestmark = pytest.mark.slow


@pytest.fixture
def harbour(name, tmp_path, show):
    """Its name and that of its view have no ASCII letter. Its last image has no split."""
    contents = [("train", "red"), ("train", "red"), ("val", "red"), (None, "red")]
    dataset = toy_set("港口", tmp_path, contents)
    dataset.compute_metadata()
    dataset.save_view("夜1", dataset.limit(1))
    dataset.save_view("昼1", dataset.limit(2))
    yield dataset
    dataset.delete()


def field_in_sidebar(app, path):
    return app.page.get_by_test_id(f"sidebar-field-{path}")


def test_the_grid_has_room_and_new_fields_are_folded_away(show, harbour, name):
    other = fo.Dataset(name, persistent=True)  # Its workspace has the same name, and is older.
    other.save_workspace(WORKSPACE, fo.Space(children=[fo.Panel(type="Samples")]))

    app = show(harbour, bare=False)
    app.page.set_viewport_size({"width": 1280, "height": 720})
    panel = app.page.get_by_test_id("agv-overview")
    expect(panel.get_by_test_id("agv-next-step")).to_contain_text("4 images not checked")
    grid_width = app.page.get_by_test_id("fo-grid").bounding_box()["width"]
    panel_width = panel.bounding_box()["width"]
    assert panel_width >= 380 and grid_width / (grid_width + panel_width) > 0.57

    app.button("Check quality").click()
    app.execute()
    expect(app.form.get_by_test_id("agv-result")).to_be_visible()
    app.button("Done").click()
    expect(panel.get_by_test_id("agv-next-step")).to_contain_text("not checked for duplicates")
    expect(field_in_sidebar(app, "degradations")).to_be_visible()
    expect(app.page.get_by_test_id("sidebar-group-severities-field")).to_be_attached()
    expect(field_in_sidebar(app, "severity_haze")).not_to_be_in_viewport()
    for internal in ("agv_state", "visual_signature", "degradation_levels"):
        expect(app.page.get_by_test_id("sidebar").get_by_text(internal)).to_have_count(0)


def test_a_remedy_opens_on_the_images_with_the_problem(show, harbour):
    harbour.skip(3).clear_sample_field("ground_truth")
    app = show(harbour, bare=False)
    expect(app.page.get_by_test_id("agv-stage-labelled")).to_have_attribute("data-done", "false")

    app.button("Check fitness").click()
    problem = app.page.get_by_test_id("agv-fitness-problem").filter(has_text="Nobody has labelled")
    problem.get_by_role("button", name="Label objects").click()
    expect(app.submit).to_contain_text("1 image")
    app.page.keyboard.press("Escape")

    agv.remove_samples(harbour.skip(3))
    expect(app.page.get_by_text("has changed since the last check")).to_be_visible()
    expect(app.page.get_by_test_id("agv-stage-split")).to_have_attribute("data-done", "true")


def test_views_with_any_name_are_picked_saved_and_linked(show, harbour):
    app = show(harbour)

    def pick(selector):
        app.page.get_by_test_id("saved-views-selection").click()
        app.page.get_by_test_id("saved-views-selection-view").locator(selector).click()

    pick("text=昼1")
    app.expect_count("2 samples")
    app.page.reload()
    app.expect_count("2 samples")
    pick("text=夜1")
    app.expect_count("1 sample")

    pick("[data-cy=saved-views-create-new]")
    app.page.get_by_test_id("saved-views-input-name").fill("Гавань")
    app.page.get_by_test_id("saved-views-btn-save").click()
    expect(app.page.get_by_test_id("saved-views-selection")).to_contain_text("Гавань")
    harbour.reload()
    assert len(harbour.load_saved_view("Гавань")) == 1


def test_the_shown_state_follows_a_hand_edit(show, harbour):
    agv.set_label_state(harbour)
    app = show(harbour)
    sample = harbour.first()
    sample.reload()
    address = urlsplit(app.page.url)._replace(query="")
    route = address._replace(path=f"/dataset/{dataset_id(harbour)}/sample/{sample.id}").geturl()

    def save(labels, seen):
        """As the App's editor saves. It is refused unless it has seen the sample's last date."""
        headers = {"If-Match": seen, "Referer": address.geturl()}
        reply = app.page.request.patch(route, data={"ground_truth": labels}, headers=headers)
        assert reply.ok
        sample.reload()
        return reply.headers["etag"]

    seen = save(None, sample.last_modified_at.isoformat())
    assert sample.ground_truth_state == "unlabelled"
    save(fo.Detections(detections=[box("red")]).to_dict(extended=True), seen)
    assert sample.ground_truth_state == "labelled"
