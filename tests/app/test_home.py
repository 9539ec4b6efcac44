"""Somebody with only a browser, on a team's server whose database is empty.

The tests share the server and the page, and each makes the data that it needs.
"""

import json
import os
import shutil
import uuid
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect
from pymongo import MongoClient

import agenticvision as agv
from support.browser import browsing, serving
from support.photos import photo, save

pytestmark = pytest.mark.slow

DATABASE = f"home-{uuid.uuid4().hex[:8]}"
PHOTOS = ("coffee", "astronaut", "motorcycle", "china")


@pytest.fixture(scope="module")
def home_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("team")


@pytest.fixture(scope="module")
def site(database, home_folder):
    settings = {"AGV_HOME": str(home_folder), "FIFTYONE_DATABASE_NAME": DATABASE}
    with (
        serving("--login", "tokens", env=os.environ | settings) as link,
        browsing(1280, 720) as app,
    ):
        yield app, link


@pytest.fixture
def app(site, home_folder, monkeypatch):
    """An administrator who has just signed in, and is on the home page."""
    app, link = site
    monkeypatch.setenv("AGV_HOME", str(home_folder))
    app.page.goto("about:blank")
    token = agv.issue_token("ann", admin=True)
    app.page.goto(link)
    app.page.get_by_label("Token").fill(token)
    app.button("Sign in").click()
    expect(app.page.get_by_test_id("agv-welcome")).to_be_visible()
    return app


def batches_of(dataset_name):
    with MongoClient(os.environ["FIFTYONE_DATABASE_URI"]) as client:
        dataset = client[DATABASE].datasets.find_one({"name": dataset_name})
        return client[DATABASE][dataset["sample_collection_name"]].distinct("batch")


def download(app, link):
    with app.page.expect_download() as started:
        link.click()
    return started.value


def labelled_folder(folder):
    for name in PHOTOS:
        save(folder / "images" / f"{name}.jpg", photo(name))
        (folder / "labels").mkdir(exist_ok=True)
        (folder / "labels" / f"{name}.txt").write_text("0 0.5 0.5 0.5 0.25\n")
    (folder / "classes.txt").write_text("boat\n")
    return folder


def test_from_an_empty_database_to_a_downloaded_export_and_backup(app, tmp_path):
    page, form = app.page, app.page.get_by_test_id("agv-upload-form")
    expect(page.get_by_test_id("agv-dataset")).to_have_count(0)
    app.button("New Project").click()
    page.get_by_label("Name").fill(project := '<b>Pier "4"')
    app.button("Save", exact=True).click()
    card = page.get_by_test_id("agv-project").filter(has_text=project)
    expect(card).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)

    app.drop(page.get_by_test_id("agv-upload"), delivery := labelled_folder(tmp_path / "港口"))
    expect(form).to_contain_text("港口4 images")
    page.mouse.click(5, 400)
    page.reload()
    app.choose("Project", project)
    app.button("Add", exact=True).click()
    expect(page.get_by_test_id("agv-notice")).to_contain_text("Read 4 boxes.")
    expect(page.get_by_test_id("agv-overview")).to_be_visible()
    assert batches_of("港口") == ["港口"]

    app.open_operator("Split into train, val and test")
    app.run_form("train")
    app.open_operator("Export")
    app.execute()
    export = download(app, app.form.get_by_role("link", name="Download"))
    app.form.get_by_role("button", name="Done").click()

    assert export.suggested_filename.startswith("港口-")
    with ZipFile(export.path()) as archive:
        names = archive.namelist()
        pictures = {archive.read(name) for name in names if name.endswith(".jpg")}
        lists = [json.loads(archive.read(name)) for name in names if name.endswith(".json")]
    splits = [labels for labels in lists if "annotations" in labels]
    assert pictures == {path.read_bytes() for path in (delivery / "images").iterdir()}
    assert len(splits) > 1 and sum(len(labels["annotations"]) for labels in splits) == 4
    assert {labels["categories"][0]["name"] for labels in splits} == {"boat"}

    page.get_by_test_id("agv-go-home").click()
    expect(card.get_by_test_id("agv-dataset")).to_have_text("港口4 samples")
    again = download(app, page.get_by_test_id("agv-exports").get_by_role("link"))
    assert again.suggested_filename == export.suggested_filename

    card.get_by_role("button", name="Back up").click()
    expect(backup := card.get_by_role("link", name="Backup")).to_be_visible()
    with ZipFile(download(app, backup).path()) as archive:
        assert json.loads(archive.read("backup.json"))["datasets"] == ["港口"]


def test_a_damaged_file_makes_no_dataset_and_a_batch_is_named_after_its_file(app, folder, tmp_path):
    page, zone = app.page, app.page.get_by_test_id("agv-upload")
    (tmp_path / "broken.jpg").write_text("no picture")
    zone.locator("input[multiple]").set_input_files(tmp_path / "broken.jpg")
    app.button("Add", exact=True).click()
    expect(zone).to_contain_text("The dataset broken was not created.")
    app.button("Discard").click()

    app.drop(
        page.get_by_role("heading", name="Projects"),
        shutil.copy(folder / "hazy.jpg", tmp_path / "train.jpg"),
    )
    zone.get_by_role("combobox").first.fill(name := "100% <i>'a'/?")
    page.keyboard.press("Enter")
    app.expect_count("1 sample")
    assert batches_of(name) == ["train.jpg"]

    page.go_back()
    expect(page.get_by_test_id("agv-dataset").filter(has_text=name)).to_be_visible()
    expect(page.get_by_test_id("agv-dataset").filter(has_text="broken")).to_have_count(0)


def test_an_upload_shows_its_cameras_and_times_as_a_pattern_and_a_zone_are_typed(app, tmp_path):
    page, found = app.page, app.page.get_by_test_id("agv-upload-captures")
    save(tmp_path / "mast" / "261_20260701_083000.jpg", photo("coffee"))
    app.drop(page.get_by_test_id("agv-upload"), tmp_path / "mast")
    expect(found).to_contain_text("261_20260701_083000.jpg: no camera, 2026-07-01 08:30:00 UTC")

    page.get_by_label("Pattern of the paths").fill("{camera}_*")
    page.get_by_label("Time zone").fill("London")
    expect(found).to_contain_text("261_20260701_083000.jpg: 261, 2026-07-01 07:30:00 UTC")
    app.button("Add", exact=True).click()
    expect(page.get_by_test_id("agv-notice")).to_contain_text("Taken at 2026-07-01 07:30:00 UTC")


def test_a_request_on_the_home_page_reaches_the_assistant(app, home_folder, folder):
    page, welcome = app.page, app.page.get_by_test_id("agv-welcome")
    shutil.copytree(folder, source := home_folder / "data" / "quay")
    welcome.get_by_role("combobox").fill("asked for")
    welcome.get_by_role("textbox").fill(request := f"Ingest {source}")
    page.keyboard.press("Enter")

    assistant = page.get_by_test_id("agv-assistant")
    expect(assistant).to_contain_text(request)
    expect(approve := app.button("Approve", exact=True)).to_be_visible()
    approve.click()
    app.expect_count("3 samples")


def test_a_revoked_user_is_told_so(app):
    agv.revoke("ann")
    expect(app.page.get_by_role("status")).to_contain_text("Your access was revoked")


def test_signing_out_reaches_the_other_tabs(app, site):
    other_tab = app.page.context.new_page()
    other_tab.goto(f"{site[1]}graphql")
    expect(other_tab.get_by_role("status")).to_have_text("There is no such page.")

    other_tab.goto(f"{site[1]}sign-out")
    other_tab.get_by_role("button", name="Sign out").click()
    expect(other_tab.get_by_role("status")).to_have_text("You are signed out.")
    other_tab.close()
    expect(app.page.get_by_role("status")).to_have_text("You are signed out.")
