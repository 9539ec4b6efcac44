import json
import os
import re
import shutil
import time

import anyio
import fiftyone as fo
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import agenticvision as agv
from agenticvision.commands.app import _origin, open_app
from agenticvision.core.access import allowed_model, allowed_path
from agenticvision.server.guard import Guard
from agenticvision.server.logins import ClerkLogin, LinkLogin, TokenLogin
from agenticvision.server.media import OwnerMedia
from agenticvision.server.pages import PAGES
from support.issuer import issuing

ORIGIN = "http://localhost:5151"


async def inside(scope, receive, send):
    await PlainTextResponse(str(scope["user"]))(scope, receive, send)


def client_for(login, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return TestClient(
        Guard(inside, login, [ORIGIN]), ORIGIN, headers=headers, follow_redirects=False
    )


@pytest.fixture
def data(name, tmp_path, monkeypatch):
    (folder := tmp_path / "data").mkdir()
    monkeypatch.setenv("AGV_DATA_DIRS", str(folder))
    monkeypatch.setenv("AGV_CONFINED", "true")
    return folder


@pytest.fixture
def client(data):
    return client_for(login := LinkLogin(5151), login.token)


@pytest.fixture
def issuer(name, monkeypatch):
    with issuing() as issuer:
        issuer.origin = ORIGIN
        monkeypatch.setenv("AGV_CLERK_URL", issuer.url)
        yield issuer


@pytest.mark.slow
def test_no_route_of_fiftyone_is_open_without_a_session(issuer):
    from fiftyone.server.app import app

    paths = {re.sub(r"\{.*?\}", "x", route.path) or "/" for route in app.routes}
    paths |= {
        "/plugins/a/b.js",
        "/assets/a.js",
        "/datasets/a",
        "//media",
        "/sign-in/../media",
        "/sign-in/",
    }
    assert {"/graphql", "/media", "/events", "/operators/execute"} < paths and not paths & {*PAGES}
    for login in (LinkLogin(5151), TokenLogin(5151), ClerkLogin([ORIGIN])):
        stranger = client_for(login)
        for path in paths:
            for method in ("GET", "POST", "PATCH", "DELETE", "OPTIONS"):
                assert stranger.request(method, ORIGIN + path).status_code == 401, (method, path)


def test_the_link_sets_a_cookie_and_leads_nowhere_else(name):
    browser = client_for(login := LinkLogin(5151))
    assert browser.get("/?token=wröng").status_code == 401
    assert (
        browser.get("/a", headers={"Accept": "text/html"}).headers["location"] == "/sign-in?next=/a"
    )
    reply = browser.get(f"/datasets/a?workspace=b&token={login.token}")
    assert (
        reply.headers["location"] == "/datasets/a?workspace=b"
        and "HttpOnly" in reply.headers["set-cookie"]
    )
    assert browser.get("/fiftyone").status_code == 200
    assert (
        browser.post("/sign-in?next=//example.org", data={"token": login.token}).headers["location"]
        == "/"
    )
    browser.post("/sign-out")
    assert browser.get("/fiftyone").status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org:5151"},
        {"Origin": "http://localhost:8000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.post("/graphql", headers={"Origin": ORIGIN}).status_code == 200
    assert client.post("/graphql", headers=headers).status_code in (403, 421)


def test_media_is_that_of_the_data_folders_and_the_datasets(
    client, data, dataset, folder, tmp_path
):
    (secret := tmp_path / "secret.txt").touch()
    other = shutil.copy(folder / "clean.png", folder / "other.png")
    for link, target in ((data / "out.png", other), (folder / "link.png", secret)):
        link.symlink_to(target)
    dataset.add_sample(fo.Sample(str(folder / "link.png")))
    dataset.set_values("mask", [fo.Segmentation(mask_path=str(tmp_path / "mask.png"))] * 4)
    allowed = [data / "a.html", folder / "clean.png", tmp_path / "mask.png"]
    refused = [
        secret,
        other,
        data / "out.png",
        data / ".env",
        data / ".." / "secret.txt",
        folder / "link.png",
        "a.png",
    ]
    replies = [client.get("/media", params={"filepath": str(path)}) for path in allowed + refused]
    assert [each.status_code for each in replies] == [200] * len(allowed) + [403] * len(refused)
    assert replies[0].headers["content-security-policy"] == "sandbox"
    assert (
        client.get("/media", params={"filepath": [str(allowed[0]), str(secret)]}).status_code == 403
    )
    assert [client.get(f"/plugins/a/{n}").status_code for n in ("b.js", ".env", ".git/a.js")] == [
        200,
        403,
        403,
    ]


def test_pickers_and_steps_reach_only_the_data_folders(client, data, dataset, folder, tmp_path):
    def listing(path):
        call = {"operator_uri": "@voxel51/operators/list_files", "params": {"path": str(path)}}
        return client.post("/operators/execute", json=call).text

    assert "outside" in listing(tmp_path) and "outside" not in listing(data)
    (data / "out").symlink_to(tmp_path)
    steps = [
        lambda p: agv.ingest(p / "photos", dataset),
        lambda p: agv.export(dataset, p / "x"),
        lambda p: agv.report(dataset, p),
    ]
    for step in steps:
        for place in (tmp_path, data / "out", data / ".."):
            with pytest.raises(agv.AgenticVisionError, match="outside the App's data folders"):
                step(place)
    (data / "out").unlink()
    assert agv.export(dataset, "set").path == str(data / "set")
    (data / "set" / "stolen.png").symlink_to(folder / "clean.png")
    assert agv.ingest("set", dataset).skipped[0].reason == "it leads out of the data folders"


def test_only_an_administrator_runs_code(data, dataset, monkeypatch):
    member = client_for(TokenLogin(5151), agv.issue_token("bob"))
    assert (
        member.post("/operators/execute", json={"params": {"type": "custom_code"}}).status_code
        == 403
    )
    monkeypatch.setenv("AGV_ROLE", "member")
    (checkpoint := data / "evil.pt").touch()
    for attempt in (
        lambda: agv.add_mcp_server("a", "touch a"),
        lambda: agv.auto_label(dataset, model=checkpoint),
        lambda: agv.train(dataset, model="https://example.org/a.pt"),
        lambda: agv.build_index(dataset, f"open_clip:ViT-B-32:{checkpoint}"),
        lambda: agv.ingest(data, dataset, format="fiftyone"),
    ):
        with pytest.raises(agv.AgenticVisionError, match="Only an administrator"):
            attempt()


def test_a_token_is_a_users_own_until_it_is_revoked(name, tmp_path):
    ann = client_for(login := TokenLogin(5151), token := agv.issue_token("ann", admin=True))
    agv.allow("@example.org")
    assert (
        ann.get("/").text == "ann (administrator)"
        and client_for(login, " ").get("/").status_code == 401
    )
    assert token not in login._team_file.read_text()
    agv.revoke("ann")
    assert ann.get("/").status_code == 401


def test_clerks_sessions_are_verified(issuer, monkeypatch):
    monkeypatch.setattr("agenticvision.server.logins._SECONDS_BETWEEN_FETCHES", 0)
    login, ann, now = ClerkLogin([ORIGIN]), "Ann@Example.org", int(time.time())

    def status(token):
        return client_for(login).get("/", headers={"Cookie": f"__session={token}"}).status_code

    assert status(issuer.token(ann)) == 403
    agv.allow("@example.org")
    good = issuer.token(ann)
    assert client_for(login, good).get("/").text == "ann@example.org"
    assert {
        status(issuer.token(ann, email_verified=False)),
        status(issuer.token("a@notexample.org")),
    } == {403}
    faults = [
        {"exp": now - 10},
        {"nbf": now + 60},
        {"azp": "https://example.org"},
        {"azp": None},
        {"iss": "x"},
        {"sid": None},
        {"sts": "pending"},
    ]
    forged = [issuer.token(ann, rsa.generate_private_key(65537, 2048)), "a.b.c"]
    forged.append(
        jwt.encode(
            jwt.decode(good, options={"verify_signature": False}),
            None,
            "none",
            jwt.get_unverified_header(good) | {"alg": "none"},
        )
    )
    assert {status(token) for token in forged + [issuer.token(ann, **each) for each in faults]} == {
        401
    }

    issuer.rotate()
    new = issuer.token(ann)
    assert (status(new), status(good)) == (200, 401)
    client_for(login, new).post("/sign-out")
    assert status(new) == 401


@pytest.mark.parametrize(
    "call", [{"request_delegation": True}, {"params": {"scenario_subsets_code": "subsets = {}"}}]
)
def test_only_an_administrator_schedules_a_step_or_saves_code(data, call):
    users = [agv.issue_token("ann", admin=True), agv.issue_token("bob")]
    replies = [client_for(TokenLogin(5151), t).post("/operators/execute", json=call) for t in users]
    assert [each.status_code for each in replies] == [200, 403]


def test_a_member_can_name_a_published_open_clip_model(data, monkeypatch):
    monkeypatch.setenv("AGV_ROLE", "member")
    monkeypatch.chdir(data)
    assert allowed_model("open_clip:ViT-B-32:openai")
    (data / "openai").touch()
    for model in ("open_clip:ViT-B-32:openai", "open_clip:hf-hub:a/b"):
        with pytest.raises(agv.AgenticVisionError, match="Only an administrator"):
            allowed_model(model)


def test_odd_paths_are_judged_as_they_will_be_used(client, data):
    call = {"operator_uri": "list_files", "params": {"path": "~no-such-user/a"}}
    assert "outside" in client.post("/operators/execute", json=call).text
    with pytest.raises(agv.AgenticVisionError, match="does not exist"):
        agv.ingest("~no-such-user/a")
    (data / "a" / "b").mkdir(parents=True)
    (data / "link").symlink_to(data / "a" / "b")
    with pytest.raises(agv.AgenticVisionError, match="outside"):
        allowed_path(data / "link" / ".." / ".." / "photos")


def test_a_data_folders_file_is_served_whatever_names_it(data, dataset):
    dataset.set_values("filepath", paths := [*dataset.values("filepath")[:2], str(data / "a.raw9")])
    (policy := OwnerMedia()).notice(json.dumps([{"url": path} for path in paths]).encode())
    assert all(anyio.run(policy.allows, path) for path in paths)


def test_the_app_refuses_what_it_could_not_serve(tmp_path):
    (tmp_path / f"12{os.pathsep}30").mkdir()
    wrong = [{"url": "https://"}, {"url": "http://["}, {"port": 0}, {"data": [*tmp_path.iterdir()]}]
    for each in wrong:
        with pytest.raises(agv.AgenticVisionError, match=r"--url|--port|data folder"):
            open_app(**{"name": None, "port": 5151, "browser": False, "data": []} | each)
    assert _origin("http://localhost:80") == "http://localhost"


@pytest.mark.parametrize("field", ["filepath", "mask.mask_path"])
def test_an_export_copies_no_outside_file_but_media(data, dataset, tmp_path, field):
    dataset.set_values("mask", [fo.Segmentation(mask_path=p) for p in dataset.values("filepath")])
    assert agv.export(dataset, "whole", "fiftyone").processed == 3
    (note := tmp_path / "note.txt").write_text("private")
    with pytest.raises(agv.AgenticVisionError, match=r"note\.txt is outside"):
        agv.export(dataset.set_field(field, str(note)), "edited", "fiftyone")
    assert not (data / "edited").exists()
