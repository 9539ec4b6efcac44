"""Ten users browse and search at once, on a server that gives each a token.

python -m benchmarks.team DATA/labelled/coco_val2017 --users 10 --minutes 5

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


class User:
    """One signed-in browser."""

    def __init__(self, link: str, number: int, dataset: str) -> None:
        self.client = client_of(link, issue_token(f"user{number}"))
        self.number = number
        self.dataset = dataset
        self.rng = random.Random(number)

    async def browse(self) -> None:
        skip = stage("Skip", skip=self.rng.randrange(100))
        await load_thumbnails(self.client, self.dataset, 20, [skip])

    async def set_view(self) -> None:
        own_stage = stage("Limit", limit=self.number + 1)
        await graphql(self.client, SET_VIEW, view=[own_stage], name=self.dataset)

        state = await self.state_for_new_tab()
        if state["view"][0]["kwargs"] != own_stage["kwargs"]:
            raise RuntimeError("The server shows another user's view.")

    async def open_panel(self) -> None:
        await self.call_panel(self.rng.choice(["overview.figures", "quality.degradations"]))

    async def search(self) -> None:
        stages = await self.call_panel("search.find_hits", k=20, text=self.rng.choice(SUBJECTS))
        await load_thumbnails(self.client, self.dataset, 20, stages)

    async def state_for_new_tab(self) -> Any:
        listener = {
            "subscription": f"tab{self.rng.random()}",
            "events": ["state_update"],
            "initializer": {},
        }
        async with self.client.stream("POST", "/events", json=listener) as events:
            async for line in events.aiter_lines():
                if line.startswith("data:"):
                    return json.loads(line.removeprefix("data:"))["state"]
        raise RuntimeError("The server sent no state.")

    async def call_panel(self, name: str, **arguments: object) -> Any:
        request = {
            "operator_uri": "@agenticvision/plugin/panel_call",
            "dataset_name": self.dataset,
            "params": {"call": name, "arguments": arguments},
        }
        response = await self.client.post("/operators/execute", json=request)
        reply = response.json()
        problem = reply["error"] or reply["result"].get("problem")
        if problem:
            raise RuntimeError(problem)
        return json.loads(reply["result"]["answer"])


async def work_together(users: list[User], seconds: float) -> dict[str, object]:
    end = time.monotonic() + seconds
    seconds_by_action: dict[str, list[float]] = defaultdict(list)
    errors: list[str] = []

    async def work(user: User) -> None:
        while time.monotonic() < end:
            action = user.rng.choice([user.browse, user.set_view, user.open_panel, user.search])
            start = time.monotonic()
            try:
                await action()
            except Exception as error:
                errors.append(f"{action.__name__}: {error!r}")
            seconds_by_action[action.__name__].append(time.monotonic() - start)
            await asyncio.sleep(user.rng.uniform(1, 3))

    await asyncio.gather(*map(work, users))

    servers = psutil.Process().children(recursive=True)
    figures: dict[str, object] = {
        "errors": errors,
        "servers_gb": sum(server.memory_full_info().pss for server in servers) / 1e9,
    }
    for name, times in seconds_by_action.items():
        median, slow = np.quantile(times, [0.5, 0.95])
        figures[name] = {"count": len(times), "median": median, "p95": slow}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    photos = sorted(options.photos.resolve().rglob("*.jpg"))

    with scratch_dataset(photos) as dataset:
        agv.tag_degradations(dataset)
        agv.build_index(dataset)
        with serving("--login", "tokens") as link:
            users = [User(link, number, dataset.name) for number in range(options.users)]
            show(asyncio.run(work_together(users, 60 * options.minutes)))


if __name__ == "__main__":
    main()
