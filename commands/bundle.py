"""`agv bundle`: this installation as a folder, for a server of the same kind with no internet."""

import importlib.metadata
import json
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from agenticvision import __version__
from agenticvision.commands.doctor import default_models
from agenticvision.commands.installation import PACKAGE
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import atomic_path
from agenticvision.core.formats import FORMAT
from agenticvision.storage.mongodb import PREFIX, install_mongodb

_INSTALLER = Path(__file__).with_name("install_offline.sh")


def bundle(dest: Path, extras: list[str]) -> Path:
    if (dest := dest.expanduser().absolute()).exists():
        raise AgenticVisionError(f"{dest} exists, and nothing is overwritten; name a new folder.")
    pinned = _installed_requirements(extras)
    with atomic_path(dest) as folder:
        (wheels := folder / "wheels").mkdir(parents=True)
        _pack_ourselves(wheels)
        _pip("wheel", "--no-deps", "--wheel-dir", str(wheels), *pinned)
        _pack_mongodb(folder / "mongodb")
        for each in default_models():
            snapshot = each.fetch()
            shutil.copytree(
                snapshot, folder / "models" / "hub" / snapshot.relative_to(snapshot.parents[2])
            )
        about = {"format": FORMAT, "version": __version__, "platform": sysconfig.get_platform()}
        about |= {"python": ".".join(platform.python_version_tuple()[:2]), "requirements": pinned}
        (folder / "bundle.json").write_text(json.dumps(about, indent=1))
        shutil.copy(_INSTALLER, folder / "install")
        (folder / "install").chmod(0o755)
    return dest


def _installed_requirements(extras: list[str]) -> list[str]:
    """What we need, in the versions that work here."""
    versions, seen = dict[str, str](), set[tuple[str, str]]()
    todo = [("agenticvision", extra) for extra in ("", *extras)]
    while todo:
        if (entry := todo.pop()) in seen:
            continue
        seen.add(entry)
        try:
            installed = importlib.metadata.distribution(name := entry[0])
        except importlib.metadata.PackageNotFoundError:
            raise AgenticVisionError(
                f"{name} is not installed here, so it cannot be bundled."
            ) from None
        versions[name] = installed.version
        for each in map(Requirement, installed.requires or ()):
            if not each.marker or each.marker.evaluate({"extra": entry[1]}):
                todo += [(canonicalize_name(each.name), extra) for extra in ("", *each.extras)]
    # The desktop OpenCV would overwrite the headless one.
    left_out = ("agenticvision", "opencv-python")
    return [
        f"{name}=={version}" for name, version in sorted(versions.items()) if name not in left_out
    ]


def _pack_ourselves(wheels: Path) -> None:
    if not (PACKAGE / "pyproject.toml").exists():
        raise AgenticVisionError("Run `agv bundle` from a checkout, whose package it builds.")
    with tempfile.TemporaryDirectory() as scratch:  # A build would litter the checkout.
        ignored = shutil.ignore_patterns(
            ".*", "node_modules", "build", "exports", "tests", "*.egg-info"
        )
        source = shutil.copytree(PACKAGE, Path(scratch, "source"), ignore=ignored)
        _pip("wheel", "--no-deps", "--wheel-dir", str(wheels), str(source))


def _pack_mongodb(folder: Path) -> None:
    """conda-forge's build finds its libraries beside itself, wherever it is moved."""
    if (program := install_mongodb().resolve()).is_relative_to(PREFIX.resolve()):
        shutil.copytree(PREFIX, folder, symlinks=True)
    else:
        (folder / "bin").mkdir(parents=True)
        shutil.copy(program, folder / "bin")


def _pip(*words: str) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", *words]).returncode:
        raise AgenticVisionError("pip could not gather the packages; see the lines above.")
