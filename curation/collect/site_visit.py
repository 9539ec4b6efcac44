"""Our side of a visit to a site: what the browser may open, and the photos that it has found."""

import os
import time
from io import BytesIO
from pathlib import Path

from PIL import Image

from agenticvision.core.errors import Cause
from agenticvision.core.files import content_hash, write_atomically
from agenticvision.curation.collect.site_rules import RefusedError, SiteRules, read_at_most
from agenticvision.engine.progress import report_status
from agenticvision.engine.reports import Skipped, counted

_LONGEST_VISIT_SECONDS = 1800
_LEAST_WIDTH = 100  # A narrower image is an icon.
_LARGEST_PHOTO_BYTES = 100_000_000
# Many photos will turn out not to show the query, so more are saved than were asked for.
_SAVED_PER_WANTED = 10


class Visit:
    """Saves a site's photos in `folder`, until it has enough to pick `count` from.

    Attributes:
        problems: The pages and photos that could not be had, by their addresses.
    """

    def __init__(self, start_url: str, folder: Path, count: int) -> None:
        self.rules = SiteRules(start_url)
        self.problems: dict[str, Skipped] = {}
        self._folder = folder
        self._photos_to_go = _SAVED_PER_WANTED * count
        self._deadline = time.monotonic() + _LONGEST_VISIT_SECONDS
        self._tried_photos: set[str] = set()

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def report_progress(self) -> None:
        report_status(f"Browsing: {counted(len(os.listdir(self._folder)), 'file')} so far")

    def seconds_before(self, url: str, is_page: bool, is_redirected: bool) -> float | None:
        """Returns how long a request of the browser's must wait, or None if it is refused."""
        try:
            if is_page:
                return self.rules.admit_page(url, is_redirected)
            return self.rules.admit_part(url)
        except RefusedError as error:
            if is_page:
                self._note(url, error)
            return None

    def save_photos(self, urls: list[str], page_url: str) -> str:
        """Returns what to tell the agent."""
        for url in urls:
            if self._photos_to_go <= 0 or not self.has_time:
                break
            if url in self._tried_photos:
                continue

            self._tried_photos.add(url)
            self.report_progress()
            try:
                self._save_photo(url, page_url)
            except RefusedError as error:
                self._note(url, error)

        advice = " That is enough." if self._photos_to_go <= 0 else ""
        return f"{len(os.listdir(self._folder))} files are saved so far.{advice}"

    def _save_photo(self, url: str, page_url: str) -> None:
        name = content_hash(url.encode())[:16]
        if any(self._folder.glob(f"{name}.*")):
            return

        with self.rules.get(url, page_url) as reply:
            if not reply.ok:
                raise RefusedError(f"the server answered {reply.status_code}")
            content = read_at_most(reply, _LARGEST_PHOTO_BYTES)
        if len(content) == _LARGEST_PHOTO_BYTES:
            raise RefusedError(f"it is larger than {_LARGEST_PHOTO_BYTES / 1e6:.0f} MB")

        if suffix := _suffix_if_photo(content):
            write_atomically(self._folder / f"{name}{suffix}", content)
            self._photos_to_go -= 1

    def _note(self, url: str, error: RefusedError) -> None:
        self.problems[url] = Skipped(url, str(error), Cause.INACCESSIBLE)


def _suffix_if_photo(content: bytes) -> str | None:
    """Goes by the bytes, since stores of files often state no type."""
    try:
        with Image.open(BytesIO(content)) as image:
            suffix = ".jpg" if image.format in ("JPEG", "MPO") else f".{image.format}".lower()
            return suffix if image.width >= _LEAST_WIDTH else None
    except (OSError, ValueError, Image.DecompressionBombError):  # A drawing, or a page.
        return None
