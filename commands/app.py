"""`agv app` and `agv start`."""

import os
import signal
import sys
import threading
import webbrowser
from pathlib import Path

import fiftyone as fo

from agenticvision.commands.demo import DEMO_DATASET, make_demo
from agenticvision.commands.installation import install_plugin
from agenticvision.curation.database import load_dataset
from agenticvision.curation.mongodb import ensure_mongodb
from agenticvision.curation.steps.ingest import ingest
from agenticvision.curation.steps.prepare import prepare


def start(folder: Path | None, name: str | None) -> str:
    """Takes a folder, or else the demo, through the main job. Returns the dataset's name."""
    report = ingest(folder, name) if folder else ingest(make_demo(), name or DEMO_DATASET)
    print(report)
    if len(report.dataset):
        print(prepare(report.dataset))
    return str(report.dataset.name)


def open_app(name: str | None, port: int, browser: bool) -> None:
    """Serves the App on this machine only, until it is interrupted."""
    ensure_mongodb()
    install_plugin()
    os.environ.setdefault("FIFTYONE_ALLOW_LEGACY_ORCHESTRATORS", "true")  # Offers "Schedule".
    dataset = load_dataset(name) if name else None
    session = fo.Session(dataset, port=port, address="localhost", remote=True, auto=False)
    url = f"http://localhost:{session.server_port}"
    print(f"The App is at {url}. Press Ctrl+C to stop it.", flush=True)
    if browser:
        webbrowser.open(url)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Event().wait()
