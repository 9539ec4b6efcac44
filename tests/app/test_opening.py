"""What a dataset opens with, however it is reached."""

import fiftyone as fo
import pytest
from playwright.sync_api import expect

import agenticvision as agv

pytestmark = pytest.mark.slow


def test_a_link_and_the_picker_lead_to_our_workspace(dataset, show):
    other = dataset.limit(2).clone(f"{dataset.name}-b", persistent=True)
    app = show(dataset, bare=False)
    expect(overview := app.page.get_by_test_id("agv-overview")).to_be_visible()

    app.page.get_by_test_id("selector-dataset").fill(other.name)
    app.page.get_by_test_id(f"selector-result-{other.name}").click()
    app.expect_count("2 samples")
    expect(overview).to_be_visible()

    # Another dataset takes the name of the one that is open.
    app.page.goto("about:blank")
    fo.delete_dataset(name := other.name)
    show(successor := dataset.limit(1).clone(name, persistent=True), bare=False)
    app.expect_count("1 sample")
    expect(overview).to_be_visible()
    successor.delete()


def test_an_emptied_dataset_offers_the_drop_zone_and_its_versions(dataset, show):
    app = show(dataset)
    agv.remove_samples(dataset.limit(3))

    page = app.page.get_by_test_id("agv-empty-dataset")
    expect(page).to_contain_text("Drop files or folders here")
    expect(app.page.get_by_text("import fiftyone")).to_be_hidden()
    expect(app.page.get_by_test_id("agv-steps")).to_be_enabled()
    app.page.get_by_test_id("agv-jobs").click()
    expect(app.page.get_by_role("link", name="Sign out")).to_be_visible()
    app.page.keyboard.press("Escape")

    version = page.get_by_test_id("agv-version").filter(has_text="3 samples")
    version.get_by_role("button", name="Restore").click()
    app.page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    app.expect_count("3 samples")
