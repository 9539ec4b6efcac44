"""Keeps the libraries that we use from reporting home."""

import os
import sys

_SWITCHES = {
    "FIFTYONE_DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGSMITH_TRACING": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
    "NO_ALBUMENTATIONS_UPDATE": "1",
}


def switch_off() -> None:
    """Works through the environment, so that it holds in the App's server and in workers too."""
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)

    # FiftyOne reads the environment once, and the user may have imported it before us.
    if config := getattr(sys.modules.get("fiftyone"), "config", None):
        config.do_not_track = True
