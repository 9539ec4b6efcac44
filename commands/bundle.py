"""`agv bundle`: this installation as a folder, for a server of the same kind with no internet."""

import importlib.metadata
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from argparse import Namespace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from agenticvision import __version__
from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.installation import PACKAGE, default_models
from agenticvision.core.errors import ConflictError, NotFoundError, UnavailableError
from agenticvision.core.files import atomic_path
from agenticvision.core.formats import FORMAT
from agenticvision.core.settings import settings
from agenticvision.storage.mongodb import PREFIX, install_mongodb

_INSTALLER = Path(__file__).with_name("install_offline.sh")
_NOT_BUILT_FROM = (".*", "node_modules", "build", "exports", "tests", "*.egg-info")
# Ours is built from the checkout, and the desktop OpenCV would overwrite the headless one.
_NOT_DOWNLOADED = ("agenticvision", "opencv-python")


def run_bundle(options: Namespace) -> ExitCode:
    print(f"Copy {bundle(options.folder, options.extras)} to the server, and run its ./install.")
    return ExitCode.OK


def bundle(dest: Path, extras: list[str]) -> Path:
    """Packs the wheels, MongoDB and the default models into a new folder, and returns it."""
    dest = dest.expanduser().absolute()
    if dest.exists():
        raise ConflictError(f"{dest} exists, and nothing is overwritten; name a new folder.")
    requirements = _installed_requirements(extras)

    with atomic_path(dest) as folder:
        wheels = folder / "wheels"
        wheels.mkdir(parents=True)
        _build_own_wheel(wheels)
        _build_wheels(wheels, *requirements)
        _pack_mongodb(folder / "mongodb")
        _pack_models(folder / "models" / "hub")
        _write_installer(folder, requirements)
    return dest


def _installed_requirements(extras: list[str]) -> list[str]:
    """Returns every package that we need, pinned to the version that works here."""
    versions = {}
    visited = set()
    pending = [("agenticvision", extra) for extra in ("", *extras)]
    while pending:
        name, extra = pending.pop()
        if (name, extra) in visited:
            continue
        visited.add((name, extra))

        distribution = _installed(name)
        versions[name] = distribution.version
        for requirement in map(Requirement, distribution.requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
                needed = canonicalize_name(requirement.name)
                pending += [(needed, its_extra) for its_extra in ("", *requirement.extras)]

    return [f"{name}=={versions[name]}" for name in sorted(versions) if name not in _NOT_DOWNLOADED]


def _installed(name: str) -> importlib.metadata.Distribution:
    try:
        return importlib.metadata.distribution(name)
    except importlib.metadata.PackageNotFoundError:
        raise NotFoundError(f"{name} is not installed here, so it cannot be bundled.") from None


def _build_own_wheel(wheels: Path) -> None:
    if not (PACKAGE / "pyproject.toml").exists():
        raise UnavailableError("Run `agv bundle` from a checkout, whose package it builds.")

    with tempfile.TemporaryDirectory() as scratch:  # A build would litter the checkout.
        source = Path(scratch, "source")
        shutil.copytree(PACKAGE, source, ignore=shutil.ignore_patterns(*_NOT_BUILT_FROM))
        _build_wheels(wheels, str(source))


def _build_wheels(wheels: Path, *requirements: str) -> None:
    arguments = ["--quiet", "wheel", "--no-deps", "--wheel-dir", str(wheels), *requirements]
    if any(requirement.endswith("+cpu") for requirement in requirements):  # PyPI has no such torch.
        arguments += ["--extra-index-url", settings().torch_index]

    if subprocess.run([sys.executable, "-m", "pip", *arguments]).returncode != 0:
        raise UnavailableError("pip could not gather the packages; see the lines above.")


def _pack_mongodb(folder: Path) -> None:
    """conda-forge's build finds its libraries beside itself, wherever it is moved."""
    program = install_mongodb().resolve()
    if program.is_relative_to(PREFIX.resolve()):
        shutil.copytree(PREFIX, folder, symlinks=True)
    else:
        (folder / "bin").mkdir(parents=True)
        shutil.copy(program, folder / "bin")


def _pack_models(folder: Path) -> None:
    for weights in default_models():
        snapshot = weights.fetch()
        hub_cache = snapshot.parents[2]
        shutil.copytree(snapshot, folder / snapshot.relative_to(hub_cache))


def _write_installer(folder: Path, requirements: list[str]) -> None:
    contents = {
        "format": FORMAT,
        "version": __version__,
        "platform": sysconfig.get_platform(),
        "python": sysconfig.get_python_version(),
        "requirements": requirements,
    }
    (folder / "bundle.json").write_text(json.dumps(contents, indent=1))

    installer = folder / "install"
    shutil.copy(_INSTALLER, installer)
    installer.chmod(0o755)
