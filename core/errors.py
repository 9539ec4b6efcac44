"""The errors that users are meant to read."""

import difflib
import logging
from collections.abc import Iterable


class AgenticVisionError(Exception):
    """An expected failure. The message gives the cause and, where there is one, the remedy."""


class SampleError(AgenticVisionError):
    """Something is wrong with one file. Steps report it and go on with the rest."""


class UnreadableImageError(SampleError):
    """A file is missing, or cannot be decoded."""


class UnreadableVideoError(SampleError):
    """A video is missing or cut off, or cannot be decoded."""


class WeightsUnavailableError(AgenticVisionError):
    """A model's weights could not be found, downloaded or verified."""


class CancelledError(AgenticVisionError):
    """Somebody has stopped the work. What was finished is kept."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> AgenticVisionError:
    """The error for a name that is not among `known`, with the likeliest intended ones."""
    names = sorted(known)
    by_lower = {each.lower(): each for each in names}
    if nearest := [by_lower[each] for each in difflib.get_close_matches(name.lower(), by_lower)]:
        return AgenticVisionError(f"Unknown {what} {name!r}; did you mean {' or '.join(nearest)}?")
    if not names:
        return AgenticVisionError(f"Unknown {what} {name!r}; there are none yet.")
    more = ", …" if len(names) > 12 else ""
    return AgenticVisionError(
        f"Unknown {what} {name!r}; choose from {', '.join(names[:12])}{more}."
    )


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside a sentence of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__


def as_sentence(error: BaseException) -> str:
    """For a page. The traceback of an unexpected error goes to the log."""
    if isinstance(error, AgenticVisionError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Something went wrong ({first_line(error)[:200]}); the server's log has the details."
