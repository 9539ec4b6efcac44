"""`agv setup`: what pip cannot do."""

import importlib.metadata
import logging
import subprocess
import sys
from pathlib import Path

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import write_atomically

logger = logging.getLogger(__name__)

PACKAGE = Path(__file__).resolve().parents[1]
_PUBLISHED = ("fiftyone.yml", "panels/web/bundle.js")
_STUB = "from agenticvision.plugin import register\n"


def repair_opencv() -> None:
    """ultralytics and pyiqa bring a desktop OpenCV that overwrites FiftyOne's and needs libGL.

    This runs before anything imports cv2, and checks in a process of its own.
    """
    if not subprocess.run([sys.executable, "-c", "import cv2"], capture_output=True).returncode:
        return
    logger.warning("OpenCV does not load here; putting the headless build back.")
    headless = f"opencv-python-headless=={importlib.metadata.version('opencv-python-headless')}"
    arguments = ["install", "--quiet", "--force-reinstall", "--no-deps", headless]
    if subprocess.run([sys.executable, "-m", "pip", *arguments]).returncode:
        raise AgenticVisionError(f"OpenCV is broken; repair it with `pip {' '.join(arguments)}`.")


def install_plugin() -> Path:
    """Writes a stub into FiftyOne's plugins folder, unless a checkout lies there already.

    A link would do too, but the App serves every file of a plugin's folder, `.git` included.
    """
    folder, stale = _plugin_folder()
    for name, content in stale.items():
        write_atomically(folder / name, content)
    return folder


def plugin_is_current() -> bool:
    return not _plugin_folder()[1]


def _plugin_folder() -> tuple[Path, dict[str, bytes]]:
    """With the files that it lacks."""
    import fiftyone as fo
    import fiftyone.plugins as fop

    stub = Path(fo.config.plugins_dir, "@agenticvision", "plugin")
    for plugin in fop.list_plugins(enabled="all"):
        if plugin.name == "@agenticvision/plugin" and Path(plugin.directory, "plugin.py").exists():
            return Path(plugin.directory), {}
    files = {name: (PACKAGE / name).read_bytes() for name in _PUBLISHED} | {
        "__init__.py": _STUB.encode()
    }
    return stub, {
        k: v for k, v in files.items() if not (stub / k).exists() or (stub / k).read_bytes() != v
    }
