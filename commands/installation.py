"""`agv setup`: the part of an installation that pip cannot do.

FiftyOne is imported only inside functions, since a broken OpenCV keeps it from loading.
"""

import importlib.metadata
import logging
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from agenticvision.commands.exit_codes import ExitCode
from agenticvision.core.errors import UnavailableError
from agenticvision.core.files import write_atomically
from agenticvision.core.weights import HubWeights

logger = logging.getLogger(__name__)

PACKAGE = Path(__file__).resolve().parents[1]
PLUGIN_NAME = "@agenticvision/plugin"

_PUBLISHED_FILES = ("fiftyone.yml", "panels/web/bundle.js")
_STUB_SOURCE = b"from agenticvision.plugin import register\n"


def run_setup(options: Namespace) -> ExitCode:
    repair_opencv()

    from agenticvision.storage.mongodb import ensure_mongodb

    ensure_mongodb()
    print(f"The database is ready, and the plugin is in {install_plugin()}.")

    if options.models:
        for weights in default_models():
            print(f"{weights.name} is in {weights.fetch()}.")
    if options.browser:
        from agenticvision.curation.collect.websites import install_browser_agent

        print(f"browser-use is in {install_browser_agent()}.")
    return ExitCode.OK


def default_models() -> list[HubWeights]:
    from agenticvision.assistant.planning.sentences import MINILM
    from agenticvision.vision.detection.hub import DETR, OWL
    from agenticvision.vision.encoders import SIGLIP
    from agenticvision.vision.segmenter import SAM
    from agenticvision.vision.small.weights import RESNET

    return [SIGLIP, DETR, OWL, SAM, MINILM, RESNET]


def repair_opencv() -> None:
    """Puts the headless OpenCV back if the installed one does not load.

    ultralytics and pyiqa bring a desktop build that overwrites FiftyOne's and needs libGL. The
    check runs in a process of its own, so that this one can import the repaired build afterwards.
    """
    check = subprocess.run([sys.executable, "-c", "import cv2"], capture_output=True)
    if check.returncode == 0:
        return

    logger.warning("OpenCV does not load here; putting the headless build back.")
    headless = f"opencv-python-headless=={importlib.metadata.version('opencv-python-headless')}"
    arguments = ["install", "--quiet", "--force-reinstall", "--no-deps", headless]
    if subprocess.run([sys.executable, "-m", "pip", *arguments]).returncode != 0:
        raise UnavailableError(f"OpenCV is broken; repair it with `pip {' '.join(arguments)}`.")


def install_plugin() -> Path:
    """Writes a stub into FiftyOne's plugins folder, unless a checkout lies there already.

    A link would do too, but the App serves every file of a plugin's folder, `.git` included.
    """
    checkout = _checkout_among_plugins()
    if checkout:
        return checkout

    for path, content in _stale_stub_files().items():
        write_atomically(path, content)
    return _stub_folder()


def plugin_is_current() -> bool:
    return bool(_checkout_among_plugins()) or not _stale_stub_files()


def _checkout_among_plugins() -> Path | None:
    import fiftyone.plugins as fop

    for plugin in fop.list_plugins(enabled="all"):
        folder = Path(plugin.directory)
        if plugin.name == PLUGIN_NAME and (folder / "plugin.py").exists():
            return folder
    return None


def _stub_folder() -> Path:
    import fiftyone as fo

    return Path(fo.config.plugins_dir, PLUGIN_NAME)


def _stale_stub_files() -> dict[Path, bytes]:
    """Returns the files that are missing or out of date, with what they should hold."""
    folder = _stub_folder()
    wanted = {folder / name: (PACKAGE / name).read_bytes() for name in _PUBLISHED_FILES}
    wanted[folder / "__init__.py"] = _STUB_SOURCE
    return {
        path: content
        for path, content in wanted.items()
        if not path.exists() or path.read_bytes() != content
    }
