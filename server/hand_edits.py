"""Keeps the sidebar's `<field>_state` up with the labels that people edit in the App."""

import re
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

import fiftyone as fo
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agenticvision.storage.database import id_of_dataset
from agenticvision.storage.label_state_display import follow_hand_edits
from agenticvision.storage.leases import live_leases

# FiftyOne's routes for tagging, for its label editor, and for operators such as "Delete labels".
_EDITING_ROUTE = re.compile(r"/tag|/dataset/[^/]+/sample/.+|/operators/execute")
_DATASET_PAGE = re.compile(r"/datasets/(?P<name>[^/]+)/?")


def following_hand_edits(app: ASGIApp) -> ASGIApp:
    """The states are updated before the answer goes out, since the App then counts them anew."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        is_edit = scope["type"] == "http" and _EDITING_ROUTE.fullmatch(scope["path"])
        dataset_name = _open_dataset(scope) if is_edit else None
        if dataset_name is None:
            return await app(scope, receive, send)

        started_at = datetime.now(UTC)

        async def send_when_followed(message: Message) -> None:
            if message["type"] == "http.response.start":
                await run_in_threadpool(_follow, dataset_name, started_at)
            await send(message)

        return await app(scope, receive, send_when_followed)

    return serve


def _open_dataset(scope: Scope) -> str | None:
    """Each route names its dataset in another way, but all are called from that dataset's page."""
    page = _DATASET_PAGE.fullmatch(urlsplit(Headers(scope=scope).get("referer", "")).path)
    return unquote(page["name"]) if page else None


def _follow(dataset_name: str, since: datetime) -> None:
    """A step that is at work would take our write for somebody's edit."""
    key = id_of_dataset(dataset_name)
    if key and not live_leases(key):
        follow_hand_edits(fo.load_dataset(dataset_name), since)
