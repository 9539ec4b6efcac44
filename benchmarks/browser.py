"""The App in a real server and browser."""

import asyncio
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import httpx
from playwright.sync_api import Page, sync_playwright

_CONNECTIONS = 6
_PAGE = """query($dataset: String!, $view: BSONArray!, $count: Int) {
  samples(dataset: $dataset, view: $view, first: $count, filter: {}) {
    ... on SampleItemStrConnection { edges { node { ... on ImageSample { sample urls { url } } } } }
  }
}"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(*arguments: str) -> Iterator[str]:
    """Yields the link that `agv app` prints."""
    command = [sys.executable, "-m", "agenticvision", "app", *arguments]
    command += ["--no-browser", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield _first_link(server.stdout or ())
        finally:
            server.terminate()
            server.communicate()


def _first_link(lines: Iterable[str]) -> str:
    for line in lines:
        link = re.search(r"http\S+[^\s.]", line)
        if link:
            return link[0]
    raise RuntimeError("The server ended before it printed its link.")


@contextmanager
def browsing() -> Iterator[Page]:
    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-cy")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.set_default_timeout(120_000)

        # The App asks for fonts and news, which would add the internet's delays.
        elsewhere = re.compile(r"^https?://(?!localhost)")
        page.route(elsewhere, lambda route: route.abort())
        yield page
        browser.close()


def client_of(link: str, token: str) -> httpx.AsyncClient:
    """Returns a client that opens as many connections as a browser, and raises on any failure."""

    async def check(reply: httpx.Response) -> None:
        reply.raise_for_status()

    return httpx.AsyncClient(
        base_url=urljoin(link, "/"),
        headers={"Authorization": f"Bearer {token}"},
        limits=httpx.Limits(max_connections=_CONNECTIONS),
        timeout=600,
        event_hooks={"response": [check]},
    )


async def graphql(client: httpx.AsyncClient, query: str, **variables: object) -> Any:
    response = await client.post("/graphql", json={"query": query, "variables": variables})
    reply = response.json()
    if reply.get("errors"):
        raise RuntimeError(reply["errors"][0]["message"])
    return reply["data"]


def stage(name: str, **values: object) -> dict[str, Any]:
    """Returns a view stage as the App sends it."""
    pairs = [[key, value] for key, value in values.items()]
    return {"_cls": f"fiftyone.core.stages.{name}", "kwargs": pairs}


async def load_thumbnails(
    client: httpx.AsyncClient, dataset: str, count: int, view: Sequence[object] = ()
) -> None:
    """Makes the requests with which the grid shows a page."""
    page = await graphql(client, _PAGE, dataset=dataset, view=view, count=count)
    paths = iter([edge["node"]["urls"][0]["url"] for edge in page["samples"]["edges"]])

    async def fetch_the_rest() -> None:
        for path in paths:
            await client.get("/media", params={"filepath": path})

    await asyncio.gather(*(fetch_the_rest() for _ in range(_CONNECTIONS)))
