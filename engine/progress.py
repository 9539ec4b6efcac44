"""Progress, shown as a bar in the terminal unless someone else, such as the App, is listening."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import fiftyone as fo
from tqdm.auto import tqdm

Listener = Callable[[float, str], None]
"""Takes the share that is done, from 0 to 1, and a line of text. It may raise, to cancel."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def on_progress(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report_status(text: str) -> None:
    """For a wait, of which no share is known."""
    if listener := _listener.get():
        listener(0, text)


@contextmanager
def progress_bar(label: str, total: int, unit: str = "image") -> Iterator[Callable[..., object]]:
    """Yields a function to call after each item. Given 0, it only lets a listener cancel."""
    listener = _listener.get()
    if listener is None or not total:
        hidden = not (total and fo.config.show_progress_bars)
        with tqdm(desc=label, total=total, unit=unit, disable=hidden, mininterval=0.5) as bar:
            yield bar.update
        return
    start, done, last_told = time.monotonic(), 0, 0.0

    def advance(count: int = 1) -> None:
        nonlocal done, last_told
        done, now = done + count, time.monotonic()
        if done == total or now - last_told > _SECONDS_BETWEEN_UPDATES:
            last_told = now
            seconds = (now - start) * max(total - done, 0) / max(done, 1)
            left = f", {tqdm.format_interval(seconds)} left" if done else ""
            listener(min(done / total, 1), f"{label}: {done} of {total}{left}")

    listener(0, f"{label}: 0 of {total}")
    yield advance
