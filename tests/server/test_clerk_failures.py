"""A session that cannot be checked, or is refused, is explained by its true cause."""

import time
from http.server import BaseHTTPRequestHandler

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import agenticvision as agv
from agenticvision.server.guard import Guard
from agenticvision.server.logins import ClerkLogin
from support.issuer import Issuer, issuing
from support.processes import serving_http

ORIGIN = "http://localhost:5151"
ANN = "ann@example.org"


@pytest.fixture
def issuer(name, monkeypatch):
    monkeypatch.setattr("agenticvision.server.logins._SECONDS_BETWEEN_FETCHES", 0)
    agv.allow(ANN)
    with issuing() as issuer:
        issuer.origin = ORIGIN
        monkeypatch.setenv("AGV_CLERK_URL", issuer.url)
        yield issuer


def client_with(token):
    guard = Guard(PlainTextResponse("In."), ClerkLogin([ORIGIN]), [ORIGIN])
    return TestClient(guard, ORIGIN, headers={"Cookie": f"__session={token}"})


@pytest.mark.parametrize("answer", ["<h1>Log in to the proxy</h1>", "[]", '{"keys": []}'])
def test_an_answer_without_keys_is_logged_once_and_outlasted(issuer, monkeypatch, caplog, answer):
    client = client_with(issuer.token(ANN))
    with monkeypatch.context() as outage:
        outage.setattr(issuer, "content", lambda path: answer)
        replies = [client.get("/fiftyone"), client.get("/", headers={"Accept": "text/html"})]

    for reply in replies:
        assert reply.status_code == 503
        assert "cannot fetch Clerk" in reply.text and "--url" not in reply.text
    assert caplog.text.count(f"cannot be fetched from {issuer.url}/.well-known/jwks.json") == 1
    assert client.get("/fiftyone").text == "In."


def test_the_log_has_the_servers_status(issuer, monkeypatch, caplog):
    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(502)

    with serving_http(Failing) as url:
        monkeypatch.setenv("AGV_CLERK_URL", url)
        client = client_with(issuer.token(ANN))
        assert client.get("/fiftyone").status_code == 503
        assert client.post("/sign-out").status_code == 200
    assert "502" in caplog.text


def test_only_a_wrong_address_is_blamed_on_the_url(issuer):
    stranger = Issuer()
    stranger.url, stranger.origin = issuer.url, ORIGIN
    tokens = {
        "--url": issuer.token(ANN, azp="https://vision.example.org"),
        "clock": issuer.token(ANN, nbf=int(time.time()) + 600),
        "AGV_CLERK_KEY": stranger.token(ANN),
    }
    for cause, token in tokens.items():
        reply = client_with(token).get("/fiftyone")
        assert reply.status_code == 401
        assert [named for named in tokens if named in reply.text] == [cause]
