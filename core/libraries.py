"""Optional libraries, and what the large ones need of a long-lived process."""

import ctypes
import importlib
import importlib.util
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from agenticvision.core.errors import UnavailableError

_PACKAGE = Path(__file__).resolve().parents[1]


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports an optional library. If it is absent, the error gives the command that brings it."""
    if importlib.util.find_spec(module) is None:
        raise UnavailableError(
            f"This needs {module}, which is not installed. Add the [{extra}] extra with "
            f"`{install_command(extra)}`."
        )
    return importlib.import_module(module)


def missing_package(user: str, error: ImportError, extra: str) -> UnavailableError:
    """Returns the error for a part of an optional library that needs a further package."""
    package = (error.name or "").partition(".")[0]
    cause = f"needs {package}, which" if package else "needs a package that"
    return UnavailableError(
        f"{user} {cause} is missing or does not load. Install the [{extra}] extra again with "
        f"`{install_command(extra)}`."
    )


def install_command(extra: str) -> str:
    """Returns the shell command that adds an extra to the environment that is running."""
    if Path(sys.prefix).resolve() == _PACKAGE / ".venv":
        return shlex.join([str(_PACKAGE / "scripts" / "install"), extra])

    is_checkout = (_PACKAGE / "pyproject.toml").exists()
    source = ["--editable", f"{_PACKAGE}[{extra}]"] if is_checkout else [f"agenticvision[{extra}]"]
    python = shlex.quote(sys.executable)
    return f"{python} -m pip install {shlex.join(source)} && {python} -m agenticvision setup"


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Holds back the tables and bars that transformers prints even when a model loads well."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def release_freed_memory() -> None:
    """Gives freed memory back to the system.

    torch keeps a small record for each image size that it meets, between its large buffers. glibc
    then holds on to all that was freed around them, which is about 15 MB for each size.
    """
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):  # musl has none.
        libc.malloc_trim(0)
