"""Keeps FiftyOne from building anything but a view stage out of a request."""

import sys
from typing import Any

from fiftyone.core.stages import ViewStage

from agenticvision.core.errors import InvalidInputError
from agenticvision.storage.database import Document


def build_only_view_stages() -> None:
    """FiftyOne would build any class that a request names, `subprocess.Popen` included."""
    build = ViewStage._from_dict.__func__

    def build_stage(cls: Any, stored: Document) -> Any:
        module_name, _, class_name = str(stored["_cls"]).rpartition(".")
        named = getattr(sys.modules.get(module_name), class_name, None)
        if not (isinstance(named, type) and issubclass(named, ViewStage)):
            raise InvalidInputError(f"{stored['_cls']} is not a view stage")
        return build(cls, stored)

    ViewStage._from_dict = classmethod(build_stage)
