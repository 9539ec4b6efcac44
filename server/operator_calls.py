"""Screens calls of operators. Two of FiftyOne's own list any folder, and run any Python."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from starlette.responses import JSONResponse, PlainTextResponse, Response

from agenticvision.core.access import PathPolicy
from agenticvision.server.team import User


@dataclass(frozen=True)
class _OperatorCall:
    """What matters to the guard in a call of an operator."""

    listed_folder: Path | None
    has_code: bool
    is_scheduled: bool

    @classmethod
    def parse(cls, body: bytes) -> Self:
        call = json.loads(body)
        params = call.get("params") or {}
        folder = params.get("path") if "list_files" in call.get("operator_uri", "") else None
        return cls(
            listed_folder=Path(str(folder)) if folder else None,
            has_code="custom_code" in json.dumps(call) or bool(params.get("scenario_subsets_code")),
            is_scheduled=bool(call.get("request_delegation")),
        )


def refusal_of_call(body: bytes, user: User, paths: PathPolicy) -> Response | None:
    """Returns the answer to a call that must not reach FiftyOne, or else None."""
    try:
        call = _OperatorCall.parse(body)
        lists_outside = call.listed_folder and not paths.has(call.listed_folder)
    except (ValueError, AttributeError, TypeError):
        return PlainTextResponse("This is not a call of an operator.", 400)

    if lists_outside:  # In this form, the folder picker shows the reason.
        listing = {"files": [], "error": "This is outside the App's data folders."}
        return JSONResponse({"result": listing})
    if call.has_code and not user.is_admin:
        return PlainTextResponse("Only an administrator can run code.", 403)
    if call.is_scheduled and not user.is_admin:  # A worker is not held to the data folders.
        return PlainTextResponse("Only an administrator can schedule a step.", 403)
    return None
