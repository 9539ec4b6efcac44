import sys

import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.processes import CHECKOUT

pytestmark = pytest.mark.slow


def test_request_previews_deny_edit_approve_and_result(dataset, show):
    # The first plan embeds all examples, which is slow beside a browser. The App shares the cache.
    agv.plan("Preprocess the images")
    app = show(dataset)
    panel, page = app.open_panel("assistant"), app.page
    expect(panel.get_by_test_id("agv-planner")).to_contain_text("built-in")
    panel.get_by_role("textbox").fill("Preprocess the images")
    page.keyboard.press("Enter")
    expect(panel.get_by_test_id("agv-approval")).to_be_visible()
    steps = panel.get_by_test_id("agv-step")
    expect(steps).to_contain_text(["Score the quality", "Tag the degr", "with haze", "with noise"])
    page.wait_for_function(
        "document.querySelector('[data-cy=agv-preview] [alt=After]')?.naturalWidth"
    )
    app.button("Deny").click()
    expect(steps.nth(3)).to_have_attribute("data-status", "waiting")

    page.reload()
    expect(page.get_by_test_id("looker").first).to_be_visible()
    app.open_panel("assistant")
    page.get_by_placeholder("Or type a change").fill("keep them under 300 KB")
    page.keyboard.press("Enter")
    expect(panel.get_by_test_id("agv-sentence")).to_contain_text("with no file over 300 KB")
    app.button("Approve", exact=True).click()
    expect(panel.get_by_test_id("agv-answer")).to_contain_text("Ran 3 steps, and left out 1.")
    assert [trace["x"] for trace in app.traces("drops")] == [[1], [0]]
    dataset.reload()
    assert [bool(path) for path in dataset.values("restored_filepath")] == [False, False, True]

    app.button("Save as a workflow").click()
    page.get_by_label("Name").fill("quiet")
    app.button("Save", exact=True).click()
    app.button("Tools").click()
    tools = page.get_by_test_id("agv-tool")
    expect(tools).to_contain_text(["quietPreprocess the images"])
    app.button("Add a server").click()
    page.get_by_label("Name").fill("tides")
    for command, says in (
        ("no-such-program", "No such file"),
        (f"{sys.executable} {CHECKOUT}/tests/support/tide_server.py", "tide_height, dawdle"),
    ):
        page.get_by_label("Address or command").fill(command)
        app.button("Connect and save").click()
        expect(page.get_by_role("dialog")).to_contain_text(says)
    tools.first.get_by_role("button", name="Edit").click()
    page.get_by_label("Name").fill("sea")
    app.button("Connect and save").click()
    expect(tools).to_contain_text(["sea", "quiet"])
    tools.first.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog").last).to_contain_text("Delete the server sea?")
    page.get_by_role("dialog").last.get_by_role("button", name="Delete").click()
    expect(tools).to_have_count(1)
    assert not agv.mcp_servers()


def test_projects(dataset, show):
    app = show(dataset)
    panel, page = app.open_panel("projects"), app.page
    app.button("New Project").click()
    page.get_by_label("Name").fill("<b>Pier")
    page.get_by_label("Tags").fill("sea, night")
    app.button("Save", exact=True).click()
    card = panel.get_by_test_id("agv-project").filter(has_text="<b>Pier")
    card.get_by_role("button", name="Add a dataset").click()
    page.get_by_role("combobox", name="Dataset").fill(dataset.name)
    page.get_by_role("option", name=dataset.name).click()
    app.button("Add", exact=True).click()
    expect(card).to_contain_text("#sea #night3 images · 0 models")
    card.get_by_role("button", name="Edit").click()
    page.get_by_label("Name").fill("default")
    app.button("Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("There is a project called default already")
    app.button("Cancel").click()
    card.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(card).to_have_count(0)
    expect(panel.get_by_test_id("agv-project")).to_contain_text([dataset.name])
