"""What the guard adds to the time of loading a page of thumbnails.

python -m benchmarks.guard PHOTOS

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
from urllib.parse import parse_qs, urlsplit

import httpx

from agenticvision.server.team import issue_token
from benchmarks.browser import client_of, free_port, load_thumbnails, serving, stage
from benchmarks.common import scratch_dataset, show

ROUNDS, PAGE = 120, 100
BARE = """import os; os.environ["FIFTYONE_SERVER"] = "1"
from agenticvision.server.fiftyone_app import serve
from fiftyone.server.app import app
serve(app, "127.0.0.1:{}")"""


@contextmanager
def bare_server() -> Iterator[str]:
    port = free_port()
    with subprocess.Popen([sys.executable, "-P", "-c", BARE.format(port)]) as server:
        try:
            waiting = httpx.Client(transport=httpx.HTTPTransport(retries=8))
            waiting.get(address := f"http://localhost:{port}/")
            yield address
        finally:
            server.terminate()


async def time_pages(servers: dict[str, tuple[str, str]], name: str) -> dict[str, list[float]]:
    clients = {kind: client_of(*server) for kind, server in servers.items()}
    seconds: dict[str, list[float]] = {kind: [] for kind in clients}
    for page in range(ROUNDS):
        # In a changing order, since the first to ask for a page warms the database for the others.
        for kind, client in random.Random(page).sample(list(clients.items()), len(clients)):
            began = time.perf_counter()
            await load_thumbnails(client, name, PAGE, [stage("Skip", skip=page * PAGE)])
            seconds[kind].append(time.perf_counter() - began)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = sorted(parser.parse_args().photos.resolve().rglob("*.jpg"))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for number, photo in zip(range(ROUNDS * PAGE), cycle(photos)):
            (folder / f"{number}.jpg").symlink_to(photo)
        dataset = stack.enter_context(scratch_dataset(folder.iterdir()))
        dataset.compute_metadata(progress=False)
        link = stack.enter_context(serving())
        servers = {
            "bare": (stack.enter_context(bare_server()), "none"),
            "link": (link, parse_qs(urlsplit(link).query)["token"][0]),
            "tokens": (stack.enter_context(serving("--login", "tokens")), issue_token("user")),
        }
        seconds = asyncio.run(time_pages(servers, dataset.name))
    bare = median(seconds["bare"])
    show(
        {
            kind: {"first": times[0], "median": median(times), "added": median(times) / bare - 1}
            for kind, times in seconds.items()
        }
    )


if __name__ == "__main__":
    main()
