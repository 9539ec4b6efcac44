"""Decides what a tab shows when it connects: the home page, or a dataset in our workspace.

FiftyOne keeps one state for all tabs, and sends it as the first event on `/events`. Left alone, a
tab at `/` would be taken to whichever dataset was open last.
"""

import json
from collections.abc import AsyncIterator
from typing import Any

import anyio
import fiftyone as fo
from bson import json_util
from fiftyone.core.state import StateDescription
from fiftyone.server.events import get_state
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from agenticvision.server.bodies import receive_again
from agenticvision.storage.database import dataset_id
from agenticvision.storage.workspace import WORKSPACE, workspace_of

EVENTS_ROUTE = "/events"


async def connect_tab(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Answers a request for `EVENTS_ROUTE`, or passes it on to FiftyOne's `app`."""
    body = await Request(scope, receive).body()
    subscription = _subscription_of_tab(body)
    if subscription is None:
        return await app(scope, receive_again(body, receive), send)

    wanted = subscription["initializer"]
    if not await anyio.to_thread.run_sync(fo.dataset_exists, wanted.get("dataset") or ""):
        return await EventSourceResponse(_events_of_home())(scope, receive, send)

    await anyio.to_thread.run_sync(_make_ready, wanted["dataset"])
    if not wanted["workspace"] and not _is_open(wanted["dataset"]):
        wanted["workspace"] = WORKSPACE.lower()
    return await app(scope, receive_again(json.dumps(subscription).encode(), receive), send)


def _subscription_of_tab(body: bytes) -> dict[str, Any] | None:
    """Returns None for what no tab has sent. A Python session sends a whole state of its own."""
    try:
        subscription = json.loads(body)
        is_from_tab = "workspace" in subscription["initializer"]
    except (ValueError, KeyError, TypeError):
        return None
    return subscription if is_from_tab else None


async def _events_of_home() -> AsyncIterator[ServerSentEvent]:
    """The home page has no dataset, and does not follow the other tabs."""
    state = StateDescription().serialize()
    yield ServerSentEvent(json_util.dumps({"state": state}), event="state_update")
    await anyio.sleep_forever()


def _is_open(dataset_name: str) -> bool:
    """If it is, the tab was reloaded, and keeps its panels as the user has arranged them."""
    dataset = get_state().dataset
    return dataset is not None and dataset.name == dataset_name


def _make_ready(dataset_name: str) -> None:
    dataset = fo.load_dataset(dataset_name, reload=True)
    workspace_of(dataset)

    # FiftyOne goes by the name, and would keep to a deleted dataset whose name another has now.
    # Two threads that load a dataset at once get two objects, so only the ids can tell.
    state = get_state()
    if _is_open(dataset_name) and dataset_id(state.dataset) != dataset_id(dataset):
        state.dataset = None
