"""Keeps ultralytics from reporting home, from writing where it likes, and from slowing torch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
from PIL import Image

from agenticvision.core.libraries import import_extra
from agenticvision.core.settings import settings


def downloads_folder() -> Path:
    return settings().cache / "ultralytics"


@cache
def import_ultralytics() -> Any:
    """Imports it without its reporting, its pip installs and its changes to other libraries."""
    import torch

    os.environ.setdefault("YOLO_AUTOINSTALL", "false")
    pillows_open = Image.open
    opencv_threads = cv2.getNumThreads()

    # Taking itself for offline, it asks no server whether it is, or for news. It still downloads.
    # Its limit of one thread, which our child processes would inherit, is undone here too.
    with mock.patch.dict(os.environ, YOLO_OFFLINE="true"):
        ultralytics = import_extra("ultralytics", "yolo")
        from ultralytics.utils import events, torch_utils

    events.events.enabled = False
    ultralytics.utils.WEIGHTS_DIR = downloads_folder()  # Its default lies in the git checkout.
    torch_utils.NUM_THREADS = torch.get_num_threads()  # It sets torch's to this on every call.
    Image.open = pillows_open
    cv2.setNumThreads(opencv_threads)
    return ultralytics


@contextmanager
def without_trackers() -> Iterator[None]:
    """Within it, no training reports to ultralytics' platform, MLflow, Comet or their kin.

    Each of them starts by itself if it finds its package or its key, and may upload the weights.
    """
    with mock.patch.object(import_ultralytics().utils.callbacks, "add_integration_callbacks"):
        yield


@contextmanager
def downloading_to_the_cache() -> Iterator[None]:
    """YOLOE would otherwise download its text encoder into the working directory."""
    import_ultralytics()
    from ultralytics.utils import downloads

    download = downloads.attempt_download_asset

    def download_to_cache(file: str | Path, **options: Any) -> str:
        return str(download(downloads_folder() / file, **options))

    with mock.patch.object(downloads, "attempt_download_asset", download_to_cache):
        yield
