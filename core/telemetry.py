"""Keeps the libraries that we use from reporting home."""

import os
import sys
from contextlib import AbstractContextManager

_SWITCHES = {
    "FIFTYONE_DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "NO_ALBUMENTATIONS_UPDATE": "1",
}
# A trace holds requests and results. People set these for other programs, and any one of them would
# send ours too. The oldest two would make LangChain raise an error if they were left alone.
_TRACING_SWITCHES = (
    "LANGSMITH_TRACING_V2",
    "LANGCHAIN_TRACING_V2",
    "LANGSMITH_TRACING",
    "LANGCHAIN_TRACING",
    "LANGCHAIN_HANDLER",
)


def switch_off() -> None:
    """Works through the environment, so that it holds in the App's server and in workers too."""
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
    os.environ.update(dict.fromkeys(_TRACING_SWITCHES, "false"))

    # FiftyOne reads the environment once, and the user may have imported it before us.
    if config := getattr(sys.modules.get("fiftyone"), "config", None):
        config.do_not_track = True


def untraced() -> AbstractContextManager[None]:
    """Within it, LangSmith traces nothing, even if the calling program has switched it on."""
    from langsmith import tracing_context

    return tracing_context(enabled=False)
