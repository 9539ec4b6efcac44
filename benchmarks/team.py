"""Ten users browse and search at once, on a server that gives each a token.

python -m benchmarks.team PHOTOS --users 10 --minutes 5

Each does something every one to three seconds: turns a page of thumbnails, sets a view of their
own and checks that it is still theirs, opens a panel, or searches by text and looks at the hits.
"""

import argparse
import asyncio
import json
import random
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import agenticvision as agv
from agenticvision.server.team import issue_token
from benchmarks.browser import client_of, graphql, load_thumbnails, serving, stage
from benchmarks.common import scratch_dataset, show

SUBJECTS = ("a boat", "a red bus", "people on a street", "a dog", "traffic at night", "an aircraft")
SET_VIEW = """mutation($view: BSONArray!, $name: String!) {
  setView(subscription: "benchmark", session: null, view: $view, datasetName: $name, form: {})
}"""


class Visitor:
    def __init__(self, link: str, number: int, dataset: str) -> None:
        self.client = client_of(link, issue_token(f"user{number}"))
        self.number, self.dataset, self.luck = number, dataset, random.Random(number)

    async def browse(self) -> None:
        skip = stage("Skip", skip=self.luck.randrange(100))
        await load_thumbnails(self.client, self.dataset, 20, [skip])

    async def set_view(self) -> None:
        own = stage("Limit", limit=self.number + 1)
        await graphql(self.client, SET_VIEW, view=[own], name=self.dataset)
        # A tab that opens is told the server's state.
        listener = {"subscription": f"tab{self.luck.random()}", "events": ["state_update"]}
        async with self.client.stream(
            "POST", "/events", json=listener | {"initializer": {}}
        ) as tab:
            told = await anext(line async for line in tab.aiter_lines() if line.startswith("data:"))
        if json.loads(told.removeprefix("data:"))["state"]["view"][0]["kwargs"] != own["kwargs"]:
            raise RuntimeError("another user's view")

    async def open_panel(self) -> None:
        await self.call(self.luck.choice(["overview.figures", "quality.degradations"]))

    async def search(self) -> None:
        found = await self.call("search.find_hits", k=20, text=self.luck.choice(SUBJECTS))
        await load_thumbnails(self.client, self.dataset, 20, found["added"])

    async def call(self, name: str, **arguments: object) -> Any:
        call = {"operator_uri": "@agenticvision/plugin/panel_call", "dataset_name": self.dataset}
        params = {"params": {"call": name, "arguments": arguments}}
        reply = (await self.client.post("/operators/execute", json=call | params)).json()
        if problem := reply["error"] or reply["result"].get("problem"):
            raise RuntimeError(problem)
        return json.loads(reply["result"]["answer"])


async def crowd(visitors: list[Visitor], seconds: float) -> dict[str, object]:
    times, errors = defaultdict[str, list[float]](list), list[str]()

    async def visit(user: Visitor) -> None:
        while time.monotonic() < end:
            act = user.luck.choice([user.browse, user.set_view, user.open_panel, user.search])
            began = time.monotonic()
            try:
                await act()
            except Exception as error:
                errors.append(f"{act.__name__}: {error!r}")
            times[act.__name__].append(time.monotonic() - began)
            await asyncio.sleep(user.luck.uniform(1, 3))

    end = time.monotonic() + seconds
    await asyncio.gather(*map(visit, visitors))
    servers = psutil.Process().children(recursive=True)
    return {
        "errors": errors,
        "servers_gb": sum(each.memory_full_info().pss for each in servers) / 1e9,
        **{
            name: {"count": len(t), "median": np.median(t), "p95": np.quantile(t, 0.95)}
            for name, t in times.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    with scratch_dataset(sorted(options.photos.resolve().rglob("*.jpg"))) as dataset:
        agv.tag_degradations(dataset)
        agv.build_index(dataset)
        with serving("--login", "tokens") as link:
            visitors = [Visitor(link, n, dataset.name) for n in range(options.users)]
            show(asyncio.run(crowd(visitors, 60 * options.minutes)))


if __name__ == "__main__":
    main()
