"""FiftyOne puts tracebacks into its replies, and its App shows them. They belong in the log."""

import json
import logging
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.types import Message, Send

logger = logging.getLogger(__name__)

_TRACEBACK = "Traceback (most recent call last)"
_APOLOGY = "Something went wrong; the server's log has the details."


def without_tracebacks(send: Send) -> Send:
    """Holds back each reply that is one JSON document, until it has been looked through."""
    held: list[Message] = []

    async def send_checked(message: Message) -> None:
        if not (held or _starts_document(message)):
            return await send(message)

        held.append(message)
        if message["type"] == "http.response.start" or message.get("more_body"):
            return None

        start, *pieces = held
        body = _cleaned(b"".join(piece.get("body", b"") for piece in pieces))
        MutableHeaders(scope=start)["content-length"] = str(len(body))
        await send(start)
        return await send({"type": "http.response.body", "body": body})

    return send_checked


def _starts_document(message: Message) -> bool:
    """Streams state no length. Files, which may be of any size, say that they accept ranges."""
    if message["type"] != "http.response.start":
        return False
    headers = MutableHeaders(scope=message)
    is_json = "json" in headers.get("content-type", "json")  # Some routes do not state a type.
    return is_json and "content-length" in headers and "accept-ranges" not in headers


def _cleaned(body: bytes) -> bytes:
    if _TRACEBACK.encode() not in body:
        return body
    try:
        reply = json.loads(body)
    except ValueError:
        return body

    tracebacks = _take_tracebacks(reply) if isinstance(reply, dict) else []
    for traceback in tracebacks:
        logger.error("A request has failed:\n%s", traceback)
    return json.dumps(reply).encode() if tracebacks else body


def _take_tracebacks(reply: dict[str, Any]) -> list[str]:
    """Looks only where FiftyOne puts them, since a sample may hold any text under any name."""
    tracebacks = []
    for key in ("stack", "error"):  # Those of a route, and of an operator.
        if _TRACEBACK in str(reply.get(key)):
            tracebacks.append(reply[key])
            reply[key] = _APOLOGY

    errors = reply.get("errors")
    if not isinstance(errors, list):
        return tracebacks
    for number, error in enumerate(errors):
        if _TRACEBACK in str(error):  # That of a plugin which does not load.
            tracebacks.append(error)
            errors[number] = _APOLOGY
    return tracebacks
