"""What the user has chosen in the grid outlives all else, and is exactly what a step gets."""

import os
import re
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import fiftyone as fo
import pytest
from fiftyone.core.odm import default_workspace_factory
from playwright.sync_api import expect

import agenticvision as agv
from agenticvision.engine.locks import dataset_lock
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.workspace import WORKSPACE
from support.browser import browsing, serving
from support.photos import photo, save, spoilt
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


class Team:
    """Ann and Bob, each signed in to the same server in a browser of their own."""

    def __init__(self, link, home, tokens, window):
        self.link, self.home, self.tokens = link, home, tokens
        self.windows = {"ann": window, "bob": window.for_another_user()}
        self.errors = []
        window.page.on("pageerror", lambda error: self.errors.append(error.stack or ""))

    def show(self, dataset, user="ann"):
        place = {"path": f"/datasets/{dataset.name}", "query": f"token={self.tokens[user]}"}
        dataset.save_workspace(WORKSPACE, default_workspace_factory(), overwrite=True)
        app = self.windows[user]
        app.visit(urlsplit(self.link)._replace(**place).geturl())
        return app


@pytest.fixture(scope="module")
def team_server(database, tmp_path_factory):
    home = tmp_path_factory.mktemp("team")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGV_HOME", str(home))
        patch.setenv("AGV_DATA_DIRS", str(tmp_path_factory.getbasetemp()))
        tokens = {"ann": agv.issue_token("ann", admin=True), "bob": agv.issue_token("bob")}
        environment = dict(os.environ)
    with serving("--login", "tokens", env=environment) as link, browsing() as window:
        yield Team(link, home, tokens, window)


@pytest.fixture
def team(team_server, name, monkeypatch, request):
    monkeypatch.setenv("AGV_HOME", str(team_server.home))
    yield team_server
    if screenshots := os.environ.get("AGV_TEST_SCREENSHOTS"):
        page = team_server.windows["ann"].page
        page.screenshot(path=Path(screenshots, f"{request.node.name}.png"))
    for window in team_server.windows.values():
        window.page.goto("about:blank")
    assert not [error for error in team_server.errors if "bundle.js" in error]


@pytest.fixture
def toys(team, name, tmp_path):
    """Three images with the tag `train`, and two with `val`."""
    return toy_set(name, tmp_path, [("train", "red")] * 3 + [("val", "blue")] * 2)


def filter_by_tag(app, tag):
    app.page.get_by_test_id("sidebar-field-arrow-enabled-tags").click()
    app.page.get_by_placeholder("filter by sample tag").fill(tag)
    app.page.keyboard.press("Enter")


def expect_shown(app, count):
    app.expect_count(re.compile(rf"^{count} (of \d+ )?sample"))


def tick(app, place):
    app.page.get_by_test_id("looker").nth(place).click(position={"x": 10, "y": 5})


def reloading(app):
    """The App reads its dataset anew after a change of tabs or data, which cleared the filters."""
    return app.page.expect_response(
        lambda response: "DatasetPageQuery" in (response.request.post_data or ""), timeout=90_000
    )


def browse_to(app, operation):
    app.page.keyboard.press("`")
    app.page.get_by_placeholder("Search operations by name").fill(operation)
    app.page.keyboard.press("Enter")


def test_a_filtered_export_outlasts_a_colleagues_job_and_a_refusal(team, toys):
    ann, bob = team.show(toys), team.show(toys, "bob")
    filter_by_tag(ann, "train")
    expect_shown(ann, 3)
    ann.open_operator("Export")
    expect(ann.form.get_by_test_id("agv-target")).to_contain_text("3 images (filtered by tags)")
    folder = ann.form.get_by_label("Folder")
    suggested = folder.input_value()

    filter_by_tag(bob, "val")
    expect_shown(bob, 2)
    bob.open_operator("Score quality")
    expect(bob.submit).to_have_text("Score 2 images")
    with reloading(ann):
        bob.run_form("2 processed")
    expect(bob.page.get_by_test_id("sidebar").get_by_text("quality_score")).to_be_attached()
    expect_shown(bob, 2)
    expect_shown(ann, 3)

    ann.form.get_by_label("Classes").fill("red")
    folder.fill(str(team.home / "elsewhere"))
    folder.press("Enter")
    expect(ann.form.get_by_test_id("agv-problem")).to_contain_text(str(team.home / "data"))
    expect(folder).to_have_value(str(team.home / "elsewhere"))
    expect(ann.form.get_by_role("button", name="red")).to_be_visible()
    expect(ann.submit).to_have_text("Export 3 images")

    bob.open_operator("Tag samples")
    bob.form.get_by_role("combobox", name="Tags").fill("train")
    bob.run_form("2 processed")
    folder.fill(suggested)
    ann.execute()
    expect(ann.form.get_by_test_id("agv-question")).to_contain_text("5 images now, not 3 images")
    assert not Path(suggested).exists()

    agv.untag(toys.match_tags("val"), ["train"])
    ann.execute()
    expect(ann.submit).to_have_text("Export 3 images")
    ann.execute()
    with ann.page.expect_download() as download:
        ann.form.get_by_role("link", name="Download").click(timeout=90_000)
    names = zipfile.ZipFile(download.value.path()).namelist()
    images = sorted(Path(name).name for name in names if name.endswith(".png"))
    assert images == ["0.png", "1.png", "2.png"]
    expect_shown(ann, 3)


def test_picks_outlive_their_panel_and_steps_get_exactly_them(team, name, tmp_path):
    faults = [{"haze": 2}, {"haze": 4}, {"noise": 3}, {}]
    for number, fault in enumerate(faults):
        save(tmp_path / "photos" / f"{number}.png", spoilt("china", **fault))
    dataset = agv.ingest(tmp_path / "photos", name).dataset
    agv.tag_degradations(dataset, kinds=["haze", "noise"])
    dataset.limit(2).set_values("severity_haze", [2, 4])
    dataset.skip(2).set_values("severity_haze", [0, 0])
    dataset.set_values("severity_noise", [0, 0, 3, 0])
    dataset.set_values("quality_score", [10.0, 20.0, 30.0, 90.0])
    dataset.skip(1).tag_samples("later")

    app = team.show(dataset)
    page, panel = app.page, app.open_panel("quality")
    names = app.chart("severities").locator(".ytick text")
    names.filter(has_text="haze").click()
    expect_shown(app, 2)
    names.filter(has_text="noise").click(modifiers=["Shift"])
    expect(page.get_by_test_id("agv-pick")).to_have_text("haze or noise")
    expect_shown(app, 3)

    with reloading(app):
        page.get_by_test_id("panel-tab-agv_quality").locator("button").click()
    expect(panel).to_have_count(0)
    app.open_operator("Restore images")
    expect(app.submit).to_have_text("Restore 3 images")
    page.keyboard.press("Escape")
    page.get_by_test_id("agv-pick").locator("svg").click()
    expect_shown(app, 4)

    with reloading(app):
        threshold = app.open_panel("quality").get_by_test_id("agv-threshold")
    threshold.get_by_role("slider").press("End")
    expect(threshold.get_by_role("button", name="Tag 3")).to_be_visible()
    filter_by_tag(app, "later")
    with reloading(app):
        threshold.get_by_role("button", name="Tag 2").click()
    assert dataset.match_tags("low_quality").values("quality_score") == [20, 30]
    expect_shown(app, 2)

    app.open_sample(0)
    page.get_by_test_id("panel-tab-agv_compare").click()
    app.button("Restore this image").click()
    expect(app.submit).to_have_text("Restore 1 image")
    app.run_form("1 processed")
    dataset.reload()
    assert [Path(path).name for path in dataset.exists("restoration").values("filepath")] == [
        "1.png"
    ]

    app.button("Reject (R)").click()
    expect(app.button("Reject (R)")).to_have_attribute("aria-pressed", "true")
    with reloading(app):
        page.keyboard.press("Escape")
    expect_shown(app, 2)


def test_ticked_samples_are_tagged_and_deleted_by_steps(team, toys):
    toys.limit(1).tag_samples("tench, Tinca tinca")
    app = team.show(toys)
    browse_to(app, "Delete selected samples")
    expect(app.submit).to_have_text("Remove 0 images")
    expect(app.submit).to_be_disabled()
    app.button("Cancel").click()

    tick(app, 1)
    tick(app, 2)
    with reloading(app):
        app.open_panel("versions")
    browse_to(app, "AgenticVision: Tag samples")
    expect(app.submit).to_have_text("Tag 2 images")
    tags = app.form.get_by_label("Tags")
    tags.fill('cargo ship, sailboat, "ship, large"')
    tags.press("Enter")
    tags.fill("f(a, b)\N{FULLWIDTH COMMA}tench, Tinca tinca")
    with reloading(app):
        app.run_form("2 processed")
    added = ["cargo ship", "sailboat", "ship, large", "f(a, b)", "tench, Tinca tinca"]
    assert toys.values("tags")[1:4] == [["train", *added], ["train", *added], ["val"]]

    browse_to(app, "Delete selected samples")
    expect(app.submit).to_have_text("Remove 2 images")
    expect(app.form.get_by_role("radio")).to_have_count(0)
    app.page.keyboard.press("Enter")
    expect(app.form.get_by_test_id("agv-result")).to_contain_text("removed 2 samples")
    app.button("Done").click()
    expect(app.page.get_by_test_id("looker")).to_have_count(3)
    expect_shown(app, 3)
    app.open_operator("Describe")
    expect(app.form.get_by_test_id("agv-target")).to_have_text("The whole dataset: 3 images")

    agv.checkout(toys, agv.versions(toys)[-1].number)
    expect(app.page.get_by_test_id("looker")).to_have_count(5)
    expect_shown(app, 5)


def test_the_grid_follows_what_others_add_and_delete(team, toys, name, tmp_path):
    agv.create_project(name)
    agv.add_to_project(toys, name)
    app = team.show(toys)
    filter_by_tag(app, "val")
    expect_shown(app, 2)

    toys.delete_samples(toys.last())
    expect(app.page.get_by_test_id("looker")).to_have_count(1)

    scan = save(tmp_path / "more" / "scan.tiff", photo("coffee"))
    with app.page.expect_response(
        re.compile(r"/media\?filepath=.*preview"), timeout=90_000
    ) as shown:
        agv.ingest(scan, toys, tags=["val"])
    assert shown.value.ok
    expect_shown(app, 2)

    agv.delete_project(name, with_datasets=True)
    expect(app.page.get_by_test_id("agv-home")).to_be_visible()
    expect(app.page.get_by_test_id("looker")).to_have_count(0)


def test_a_waiting_step_can_be_hidden_and_cancelled_and_so_can_a_scheduled_one(team, toys):
    app = team.show(toys)
    page, newest_job = app.page, app.page.get_by_test_id("agv-job").first
    with use_project_of(toys), dataset_lock(toys, "Long work"):
        app.open_operator("Find scenes")
        app.execute()
        expect(app.form).to_contain_text("Waiting for Long work")
        expect(app.button("Done")).to_have_count(0)
        app.button("Cancel the step").click()
        expect(app.form.get_by_test_id("agv-result")).to_contain_text("Cancelled")
        app.button("Done").click()

        app.open_operator("Score quality")
        app.execute()
        app.button("Hide").click()
        expect(app.form).to_have_count(0)
    page.get_by_test_id("agv-jobs").click()
    newest_job.get_by_role("button", name="Open").click(timeout=90_000)
    expect(app.form.get_by_test_id("agv-result")).to_contain_text("5 processed")
    expect(app.form.get_by_role("alert")).to_have_count(0)
    app.button("Done").click()

    app.open_operator("Find duplicates")
    app.button("Schedule").click()
    app.button("Hide").click()
    page.get_by_test_id("agv-jobs").click()
    expect(newest_job).to_contain_text(
        re.compile("Find duplicates.*scheduled.*ann.*No worker is running")
    )
    newest_job.get_by_role("button", name="Cancel").click()
    expect(newest_job).to_contain_text("Cancelled before it began")
    assert not fo.load_dataset(toys.name, reload=True).has_field("duplicate_of")
