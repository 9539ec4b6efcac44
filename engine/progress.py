"""Progress, shown as a bar in the terminal unless someone else, such as the App, is listening."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import fiftyone as fo
from tqdm.auto import tqdm

Listener = Callable[[float, str], None]
"""Takes the share that is done, from 0 to 1, and a line of text. It may raise, to cancel."""

_SECONDS_BETWEEN_UPDATES = 0.25


@dataclass
class _Audience:
    """A listener, and what it was last told."""

    listener: Listener
    share: float = 0.0
    text: str = "Working…"

    def tell(self, share: float, text: str) -> None:
        self.share = share
        self.text = text
        self.listener(share, text)


_audience: ContextVar[_Audience | None] = ContextVar("audience", default=None)


@contextmanager
def on_progress(listener: Listener) -> Iterator[None]:
    """Within it, progress goes to `listener` and not to the terminal."""
    token = _audience.set(_Audience(listener))
    try:
        yield
    finally:
        _audience.reset(token)


def report_status(text: str) -> None:
    """Tells the listener of a wait, of which no share is known."""
    if audience := _audience.get():
        audience.tell(0, text)


def check_cancelled() -> None:
    """Gives the listener a chance to cancel, by telling it the same again."""
    if audience := _audience.get():
        audience.listener(audience.share, audience.text)


@contextmanager
def progress_bar(label: str, total: int, unit: str = "image") -> Iterator[Callable[..., object]]:
    """Yields a function to call after each item, or with a number of them."""
    audience = _audience.get()
    if audience and total:
        yield _Counter(audience, label, total).advance
        return

    hidden = not (total and fo.config.show_progress_bars)
    with tqdm(desc=label, total=total, unit=unit, disable=hidden, mininterval=0.5) as bar:
        yield bar.update


class _Counter:
    def __init__(self, audience: _Audience, label: str, total: int) -> None:
        self._audience = audience
        self._label = label
        self._total = total
        self._done = 0
        self._started_at = time.monotonic()
        self._told_at = 0.0
        audience.tell(0, f"{label}: 0 of {total}")

    def advance(self, count: int = 1) -> None:
        """Given 0, it only lets the listener cancel."""
        self._done += count
        now = time.monotonic()
        if self._done != self._total and now - self._told_at <= _SECONDS_BETWEEN_UPDATES:
            return

        self._told_at = now
        text = f"{self._label}: {self._done} of {self._total}"
        if self._done:
            seconds_each = (now - self._started_at) / self._done
            seconds_left = seconds_each * max(self._total - self._done, 0)
            text += f", {tqdm.format_interval(seconds_left)} left"
        self._audience.tell(min(self._done / self._total, 1), text)
