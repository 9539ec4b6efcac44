"""Holds FiftyOne's exporters and mask readers to the files that this process may read.

Checking a view's paths beforehand would not do: a member can edit them meanwhile, or make a view
whose paths differ each time that it is read.
"""

import functools
from collections.abc import Callable
from typing import Any

import eta.core.utils
import fiftyone.core.labels
import fiftyone.utils.image

from agenticvision.core.access import may_read
from agenticvision.core.errors import AccessError


@functools.cache
def guard_fiftyone_files() -> None:
    """Wraps, once, the functions through which FiftyOne copies, links and decodes files."""
    eta.core.utils.copy_file = _guarded(eta.core.utils.copy_file)
    eta.core.utils.symlink_file = _guarded(eta.core.utils.symlink_file)
    fiftyone.utils.image.read = _guarded(fiftyone.utils.image.read)
    # Labels reach `read` through a lazy module, which keeps the function that it first found.
    fiftyone.core.labels._read_mask = _guarded(fiftyone.core.labels._read_mask)


def _guarded(use_file: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(use_file)
    def use_if_allowed(path: str, *args: Any, **kwargs: Any) -> Any:
        if not may_read(path):
            raise AccessError(f"{path} is outside the App's data folders, and was not ingested.")
        return use_file(path, *args, **kwargs)

    return use_if_allowed
