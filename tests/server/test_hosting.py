import os
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

import agenticvision as agv
from support.browser import browsing, serving
from support.issuer import issuing
from support.processes import free_port

pytestmark = pytest.mark.slow


def test_two_people_sign_in_with_clerk_and_do_not_move_each_others_grid(dataset, tmp_path):
    agv.allow("@example.org")
    with issuing() as issuer, browsing() as app:
        issuer.origin = origin = f"http://localhost:{free_port()}"
        words = dataset.name, "--login", "clerk", "--port", str(urlsplit(origin).port)
        with serving(*words, env=os.environ | {"AGV_CLERK_URL": issuer.url}) as link:
            issuer.browser_token = issuer.token("ann@example.org")
            app.page.goto(link)
            app.button("Clerk sign-in").click()
            expect(app.page.get_by_test_id("agv-stat").first).to_have_text(
                "3samples"
            )  # The workspace.
            assert app.page.evaluate("Boolean(Clerk.session)")

            with httpx.Client(
                base_url=origin, cookies={"__session": issuer.token("bob@example.org")}, timeout=120
            ) as bob:
                stages = [{"_cls": "fiftyone.core.stages.Limit", "kwargs": [["limit", 1]]}]
                query = """mutation($view: BSONArray!, $name: String!) { setView(
                    subscription: "b", session: null, view: $view, datasetName: $name, form: {}
                ) }"""
                assert bob.post(
                    "/graphql",
                    json={"query": query, "variables": {"view": stages, "name": dataset.name}},
                ).json()["data"]
                call = {
                    "operator_uri": "@agenticvision/plugin/panel_call",
                    "dataset_name": dataset.name,
                }
                bob.post(
                    "/operators/execute",
                    json=call
                    | {"params": {"call": "versions.save", "arguments": {"message": "mine"}}},
                )
                not_a_stage = [
                    {
                        "_cls": "subprocess.Popen",
                        "kwargs": [["args", ["touch", str(tmp_path / "ran")]]],
                    }
                ]
                reply = bob.post(
                    "/operators/execute",
                    json=call | {"view": not_a_stage, "params": {"call": "overview.figures"}},
                )
                assert "not a view stage" in reply.text and not (tmp_path / "ran").exists()
            assert agv.versions(dataset)[0].author == "bob@example.org"
            app.page.reload()
            app.expect_count("3 samples")

            app.page.get_by_test_id("agv-jobs").click()
            expect(app.page.get_by_text("Signed in as ann@example.org")).to_be_visible()
            app.page.get_by_role("link", name="Sign out").click()
            app.button("Sign out").click()
            expect(app.button("Clerk sign-in")).to_be_visible()
