"""What the guard adds to the time of loading a page of thumbnails.

python -m benchmarks.guard DATA/labelled/coco_val2017

A page is the grid's query for 100 samples, and then their pictures over six connections, as a
browser asks. FiftyOne's bare server and each kind of guarded one take turns, on the same dataset.
No page is asked for twice, and the photos lie outside the data folders, so that the guard must look
every one up in the database.
"""

import argparse
import asyncio
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import httpx

from agenticvision.server.team import issue_token
from benchmarks.browser import client_of, free_port, load_thumbnails, serving, stage
from benchmarks.common import scratch_dataset, show

PAGES = 120
PAGE_SIZE = 100
BARE_SERVER = """import os; os.environ["FIFTYONE_SERVER"] = "1"
from agenticvision.server.fiftyone_app import serve
from fiftyone.server.app import app
serve(app, "127.0.0.1:{}")"""


class Server(NamedTuple):
    link: str
    token: str


@contextmanager
def bare_server() -> Iterator[str]:
    port = free_port()
    with subprocess.Popen([sys.executable, "-P", "-c", BARE_SERVER.format(port)]) as server:
        try:
            address = f"http://localhost:{port}/"
            patient_client = httpx.Client(transport=httpx.HTTPTransport(retries=8))
            patient_client.get(address)
            yield address
        finally:
            server.terminate()


async def time_pages(servers: dict[str, Server], dataset_name: str) -> dict[str, list[float]]:
    clients = {kind: client_of(server.link, server.token) for kind, server in servers.items()}
    seconds: dict[str, list[float]] = {kind: [] for kind in clients}
    for page in range(PAGES):
        view = [stage("Skip", skip=page * PAGE_SIZE)]

        # In a changing order, since the first to ask for a page warms the database for the others.
        for kind in random.Random(page).sample(list(clients), len(clients)):
            start = time.perf_counter()
            await load_thumbnails(clients[kind], dataset_name, PAGE_SIZE, view)
            seconds[kind].append(time.perf_counter() - start)
    return seconds


def start_servers(stack: ExitStack) -> dict[str, Server]:
    bare = stack.enter_context(bare_server())
    with_link = stack.enter_context(serving())
    with_tokens = stack.enter_context(serving("--login", "tokens"))
    return {
        "bare": Server(bare, "none"),
        "link": Server(with_link, parse_qs(urlsplit(with_link).query)["token"][0]),
        "tokens": Server(with_tokens, issue_token("user")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = sorted(parser.parse_args().photos.resolve().rglob("*.jpg"))

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for number, photo in zip(range(PAGES * PAGE_SIZE), cycle(photos)):
            (folder / f"{number}.jpg").symlink_to(photo)
        dataset = stack.enter_context(scratch_dataset(folder.iterdir()))
        dataset.compute_metadata(progress=False)
        seconds = asyncio.run(time_pages(start_servers(stack), dataset.name))

    bare_seconds = median(seconds["bare"])
    for kind, times in seconds.items():
        added = median(times) / bare_seconds - 1
        show({kind: {"first": times[0], "median": median(times), "added": added}})


if __name__ == "__main__":
    main()
