"""Finds the file that Label Studio's address of an image means. Nothing is downloaded."""

import base64
import hashlib
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.vision.images import IMAGE_SUFFIXES

_UPLOAD_FOLDER = re.compile(r"(^|/)upload/(\d+/)?[^/]+$")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_PREFIX_LENGTH = 8


class StudioNames:
    """An upload gets a random prefix and loses its odd characters. The delivery may have either."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery

    def name_for(self, url: str, near: Path) -> str:
        """Returns the name by which the delivery has the image, or else the likeliest one."""
        path = path_in(url)
        name = PurePosixPath(path).name
        digest = hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
        downloaded = f"{digest[:_PREFIX_LENGTH]}__{name}"  # As in Label Studio's own exports.

        is_upload = bool(_UPLOAD_FOLDER.search(path))
        given = name if is_upload else path
        for candidate in (given, downloaded):
            if self._delivery.candidates(candidate, near):
                return candidate
        if not (is_upload or _UPLOAD_PREFIX.match(name)):
            return path

        original = _UPLOAD_PREFIX.sub("", name)
        spellings = self._spellings[original]
        return next(iter(spellings)) if len(spellings) == 1 else original

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        """The images' names, by what Django makes of them when they are uploaded."""
        names = defaultdict(set)
        for image in self._delivery.images:
            cleaned = re.sub(r"[^-\w.]", "", image.name.strip().replace(" ", "_"))
            names[cleaned].add(image.name)
        return names


def is_image_address(value: object) -> bool:
    return isinstance(value, str) and PurePosixPath(path_in(value)).suffix.lower() in IMAGE_SUFFIXES


def path_in(url: str) -> str:
    """Returns the path in an address of an upload, a local file, a bucket or a web server."""
    if url.startswith("data:"):
        return "an image that is embedded in the task"
    if not re.match(r"\w{2,}://|/data/|/storage-data/|/tasks/", url):
        return url.replace("\\", "/")
    try:
        parts = urlsplit(url)
    except ValueError:
        return url

    # A plus in a file's name is no space.
    query = {key: values[0] for key, values in parse_qs(parts.query.replace("+", "%2B")).items()}
    if "fileuri" in query:
        with suppress(ValueError):
            return urlsplit(base64.urlsafe_b64decode(query["fileuri"]).decode()).path
        return query["fileuri"]
    return (query.get("d") or query.get("filepath") or unquote(parts.path)).replace("\\", "/")
