"""A visit keeps to robots.txt, pauses, and follows redirects. Every host here is on loopback."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address

import numpy as np
import platformdirs
import pytest

from agenticvision.curation.collect import site_rules
from agenticvision.curation.collect.site_rules import RefusedError, SiteRules, may_reach
from agenticvision.curation.collect.site_visit import Visit
from agenticvision.curation.collect.source import SourceError
from agenticvision.curation.collect.websites import Site
from agenticvision.vision.images import encode
from support.chat_server import completion, scripted
from support.processes import serving_http

BROWSER_USE = platformdirs.user_cache_path("agenticvision") / "browser-use"


class Host:
    """Its `files` are bytes, a page, a status, or `Redirect`s. It notes what it is asked for."""

    def __init__(self):
        self.files = {}
        self.asked = []
        self.times = []
        self.agents = set()


class Redirect(str):
    pass


@contextmanager
def hosting(name):
    host = Host()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.asked.append(self.path)
            host.times.append(time.monotonic())
            host.agents.add(self.headers["User-Agent"])

            file = host.files.get(self.path, 404)
            is_redirect = isinstance(file, Redirect)
            self.send_response(302 if is_redirect else file if isinstance(file, int) else 200)
            if is_redirect:
                self.send_header("Location", file)
            is_page = isinstance(file, str)
            self.send_header("Content-Type", "text/html" if is_page else "binary/octet-stream")
            self.end_headers()
            if not isinstance(file, int):
                self.wfile.write(file.encode() if is_page else file)

        def log_message(self, *_):
            pass

    with serving_http(Handler) as url:
        host.url = url.replace("127.0.0.1", name)
        yield host


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(site_rules, "PAUSE_SECONDS", 0.01)
    with hosting("localhost") as host:
        yield host


@pytest.fixture
def store():
    """The site's other domain."""
    with hosting("127.0.0.1") as host:
        yield host


def photo(shade, side=120):
    return encode(np.full((side, side, 3), shade, np.uint8), ".png")


def saved_in(folder):
    return {path.read_bytes() for path in folder.iterdir()}


def reasons_of(problems):
    return {problem.path.rpartition("/")[2]: problem.reason for problem in problems}


def test_each_hop_of_a_photo_is_checked(site, store, tmp_path):
    store.files = {"/robots.txt": Redirect("/rules"), "/a": photo(1), "/private/b": photo(2)}
    store.files["/rules"] = "\ufeffUser-agent: AgenticVision\r\nDisallow: /private/\r\n"
    site.files = {
        "/moved": Redirect(f"{store.url}/a"),
        "/forbidden": Redirect(f"{store.url}/public/../private/b"),
        "/circle": Redirect("/circle"),
        "/local": Redirect(f"file://{tmp_path}/a.png"),
        "/icon": photo(3, side=16),
        "/gone": 410,
    }
    visit = Visit(site.url, tmp_path, count=10)
    visit.save_photos([site.url + path for path in site.files], site.url)

    assert saved_in(tmp_path) == {photo(1)}
    assert store.asked == ["/robots.txt", "/rules", "/a"]
    assert reasons_of(visit.problems.values()) == {
        "forbidden": "the site's robots.txt forbids it",
        "circle": "it redirects more than 10 times",
        "local": "it is not a web address",
        "gone": "the server answered 410",
    }


@pytest.mark.parametrize(
    ("robots", "refusal"),
    [
        ("User-agent: *\nDisallow: /", "forbids it"),
        ("User-agent: *\nDisallow: /*?page=", "forbids it"),
        ("User-agent: *\nCrawl-delay: 3600", "3,600 s between requests"),
        (503, "robots.txt cannot be had: the server answered 503"),
    ],
)
def test_a_site_that_does_not_want_us(site, robots, refusal):
    site.files["/robots.txt"] = robots
    with pytest.raises(RefusedError, match=refusal):
        SiteRules(site.url).require_allowed(f"{site.url}/photos?page=1")
    assert site.asked == ["/robots.txt"]


@pytest.mark.parametrize(("robots", "pause"), [(404, 1), ("User-agent: *\nCrawl-delay: 30", 30)])
def test_requests_that_come_at_once_get_turns(site, monkeypatch, robots, pause):
    monkeypatch.setattr(site_rules, "PAUSE_SECONDS", 1)
    monkeypatch.setattr(site_rules, "time", type("Clock", (), {"monotonic": lambda: 100.0}))
    site.files["/robots.txt"] = robots
    rules = SiteRules(site.url)
    waits = [rules.admit_page(f"{site.url}/{page}", is_redirected=False) for page in range(3)]
    assert waits == [pause, 2 * pause, 3 * pause]


@pytest.mark.parametrize(
    ("address", "from_public_site", "from_private_site"),
    [
        ("1.2.3.4", True, True),
        ("10.0.0.7", False, True),
        ("::ffff:127.0.0.1", False, True),
        ("169.254.1.1", False, False),
    ],
)
def test_which_addresses_may_be_reached(address, from_public_site, from_private_site):
    """Nothing is sent to any of them."""
    verdicts = [may_reach(ip_address(address), is_private) for is_private in (False, True)]
    assert verdicts == [from_public_site, from_private_site]


def test_a_public_site_does_not_lead_to_this_machine(site, store, tmp_path, monkeypatch):
    seen_as = {"localhost": "1.2.3.4", "127.0.0.1": "127.0.0.1"}  # Only the rules see it so.
    monkeypatch.setattr(site_rules, "_addresses_of", lambda host: [ip_address(seen_as[host])])
    site.files["/moved"] = Redirect(f"{store.url}/a")
    visit = Visit(site.url, tmp_path, count=1)

    visit.save_photos([f"{site.url}/moved", f"{store.url}/b"], site.url)
    assert visit.seconds_before(f"{store.url}/c", is_page=True, is_redirected=True) is None
    assert visit.seconds_before(f"{store.url}/d.js", is_page=False, is_redirected=False) is None
    assert store.asked == []
    assert set(reasons_of(visit.problems.values()).values()) == {"it leads into a private network"}


@pytest.mark.slow
@pytest.mark.skipif(not BROWSER_USE.exists(), reason="needs `agv setup --browser`")
def test_the_browser_keeps_to_the_rules(site, store, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "agenticvision.curation.collect.websites._python", lambda: BROWSER_USE / "bin" / "python"
    )
    site.files = {
        "/robots.txt": "User-agent: *\nDisallow: /private\nCrawl-delay: 0.5",
        "/": Redirect("/photos"),
        "/photos": (
            f'<img src="/moved"><img src="{store.url}/b"><img src="/private/c">'
            '<img src="/icon" width="16"><script src="/private/count.js"></script>'
            '<img src="/far" loading="lazy" style="margin-top: 9000px">'
        ),
        "/moved": Redirect(f"{store.url}/a"),
        "/far": photo(3),
        "/detour": Redirect("/private/page"),
        "/all.zip": Redirect(f"{store.url}/all.zip"),
    }
    store.files = {"/a": photo(1), "/b": photo(2), "/all.zip": b"An archive."}
    actions = [
        {"save_images": {}},
        {"navigate": {"url": f"{site.url}/private/tab", "new_tab": True}},
        {"navigate": {"url": f"{site.url}/detour"}},
        {"navigate": {"url": f"{store.url}/elsewhere"}},
        {"navigate": {"url": f"{site.url}/all.zip"}},
        {"wait": {"seconds": 2}},
        {"done": {"text": "Saved.", "success": True}},
    ]

    def decide(*_):
        thoughts = ("thinking", "evaluation_previous_goal", "memory", "next_goal")
        return completion(json.dumps(dict.fromkeys(thoughts, "") | {"action": [actions.pop(0)]}))

    with scripted(decide) as url:
        monkeypatch.setenv("AGV_LLM_URL", url)
        monkeypatch.setenv("AGV_LLM_MODEL", "scripted")
        fetched = Site(f"{site.url}/").fetch(None, tmp_path, "boats", 10)
        asked, times = site.asked.copy(), site.times.copy()
        with pytest.raises(SourceError, match=r"not visited, because the site's robots\.txt"):
            Site(f"{site.url}/private").fetch(None, tmp_path, "boats", 10)

    assert saved_in(tmp_path) == {photo(1), photo(2), photo(3), b"An archive."}
    assert set(reasons_of(fetched.problems)) == {"c", "tab", "page", "elsewhere"}
    assert not [path for path in asked + store.asked if path.startswith(("/private", "/else"))]
    assert asked.count("/far") == 1 and "/icon" not in asked
    assert all("AgenticVision" in agent for agent in site.agents | store.agents)
    # A busy machine delays single requests, and so can only lengthen the whole.
    assert times[-1] - times[0] >= 0.5 * (len(times) - 1)
