"""What a person sees of the server's refusals and failures."""

import fiftyone as fo
import pytest
from starlette.responses import JSONResponse
from starlette.testclient import TestClient

import agenticvision as agv
from agenticvision.server.guard import Guard
from agenticvision.server.logins import TokenLogin
from agenticvision.server.tracebacks import without_tracebacks

ORIGIN = "http://localhost:5151"


def browser_with(token):
    guard = Guard(JSONResponse({"raw": True}), TokenLogin(5151), [ORIGIN])
    cookies = {"agv_session_5151": token}
    return TestClient(guard, ORIGIN, headers={"Accept": "text/html"}, cookies=cookies)


def test_a_new_token_keeps_an_administrators_role(name):
    old = agv.issue_token("ann", admin=True)
    agv.issue_token("ann")

    assert [str(user) for user in agv.users()] == ["ann (administrator)"]
    assert "your token was replaced" in browser_with(old).get("/").text
    agv.allow("ann")
    assert [str(user) for user in agv.users()] == ["ann"]


@pytest.mark.parametrize(
    "address", ["/graphql", "/fiftyone", "/plugins", "/media?filepath=/a", "/download?path=/<b>"]
)
def test_a_typed_address_gives_a_page(name, address):
    reply = browser_with(agv.issue_token("ann")).get(address)

    assert reply.is_client_error and "Go to the home page" in reply.text


def test_signing_in_leads_back_to_a_dataset_of_any_name(name):
    address = "/datasets/%E6%B8%AF%3F%23%25%2F?workspace=a"
    reply = browser_with("").get(
        f"{address}&token={agv.issue_token('ann')}", follow_redirects=False
    )

    assert reply.headers["location"] == address


@pytest.mark.slow
def test_fiftyones_tracebacks_go_to_the_log(name, caplog):
    from fiftyone.server.app import app

    async def checked_app(scope, receive, send):
        await app(scope, receive, without_tracebacks(send))

    fo.Dataset(name)
    mutation = 'mutation { setDataset(subscription: "a", session: null, name: "gone") }'
    operator = {"operator_uri": "@voxel51/operators/delete_sample_field", "dataset_name": name}
    failing = {
        "/aggregate": {},
        "/graphql": {"query": mutation},
        "/operators/execute": operator | {"params": {"field_name": "id", "field_names": ["id"]}},
    }
    for route, call in failing.items():
        caplog.clear()
        reply = TestClient(checked_app).post(route, json=call)

        assert reply.json() and ".py" not in reply.text, route
        assert "Traceback" in caplog.text, route
