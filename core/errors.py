"""The errors that users are meant to read."""

import difflib
import errno
import logging
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Self

logger = logging.getLogger(__name__)

_NAMES_SHOWN = 12
_FULL_DISK_WORDS = re.compile("No space left on device|Disk quota exceeded|or disk is full")


class AgenticVisionError(Exception):
    """An expected failure. The message gives the cause and, where there is one, the remedy."""


class InvalidInputError(AgenticVisionError):
    """An argument, a setting or a file is not what the step can work with."""


class NotFoundError(AgenticVisionError):
    """A dataset, field, class, version, file or other thing that was named does not exist."""


class ConflictError(AgenticVisionError):
    """The request is sound, but a name is taken or other work is in its way."""


class AccessError(AgenticVisionError):
    """The signed-in user may not do this, or may not reach this path."""


class StorageError(AgenticVisionError):
    """The database, the disk or something that was stored cannot be used."""


class DiskFullError(StorageError):
    """A disk has filled up while it was written to. What was finished is kept."""

    @classmethod
    def at(cls, folder: object | None) -> Self:
        disk = f"The disk that holds {folder}" if folder else "The disk"
        return cls(f"{disk} is full. What was finished is kept; make room, and try again.")


class UnavailableError(AgenticVisionError):
    """A library, a device or a service that the step needs cannot be had."""


class WeightsUnavailableError(UnavailableError):
    """A model's weights could not be found, downloaded or verified."""


class StepFailedError(AgenticVisionError):
    """A step could not go on. What it had finished is kept."""


class CancelledError(AgenticVisionError):
    """Somebody has stopped the work. What was finished is kept."""


class Cause(StrEnum):
    """Why a file or a sample was skipped."""

    MISSING = "missing"
    """The file is not where its path says."""
    DAMAGED = "damaged"
    """The file was read, and is empty, cut off or not what its name says."""
    INACCESSIBLE = "inaccessible"
    """The file may be sound, but the disk, the network or a permission kept it from being read."""
    TOO_LARGE = "too_large"
    """It is past a stated limit."""
    UNUSABLE = "unusable"
    """It can be read, but it or its labels do not suit the step."""
    EDITED = "edited"
    """Somebody edited the sample while the step ran, and their edit was kept."""
    FAILED = "failed"
    """The work on it failed, for instance for lack of memory. The file may be sound."""


class SampleError(AgenticVisionError):
    """Something is wrong with one file. Steps report it and go on with the rest."""

    def __init__(self, reason: str, cause: Cause = Cause.UNUSABLE) -> None:
        super().__init__(reason)
        self.cause = cause


class UnreadableImageError(SampleError):
    """An image is missing, or cannot be decoded."""


class UnreadableVideoError(SampleError):
    """A video is missing or cut off, or cannot be decoded."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> NotFoundError:
    """Returns the error for a name that is not among `known`, with the likeliest intended ones."""
    names = sorted(known)
    if not names:
        return NotFoundError(f"Unknown {what} {name!r}; there are none yet.")

    by_lower_case = {known_name.lower(): known_name for known_name in names}
    close_matches = difflib.get_close_matches(name.lower(), by_lower_case)
    if close_matches:
        suggestions = " or ".join(by_lower_case[match] for match in close_matches)
        return NotFoundError(f"Unknown {what} {name!r}; did you mean {suggestions}?")

    choices = ", ".join(names[:_NAMES_SHOWN])
    more = ", …" if len(names) > _NAMES_SHOWN else ""
    return NotFoundError(f"Unknown {what} {name!r}; choose from {choices}{more}.")


def first_line(error: BaseException) -> str:
    """Cuts a library's error down, to fit inside a sentence of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__


def causes_of(error: BaseException) -> list[BaseException]:
    """Returns an error, and then those that led to it."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes


def says_disk_is_full(error: BaseException) -> bool:
    """Whether an error or one of its causes says so, in any library's words."""
    for cause in causes_of(error):
        if isinstance(cause, OSError) and cause.errno:
            if cause.errno in (errno.ENOSPC, errno.EDQUOT):
                return True
        elif not isinstance(cause, AgenticVisionError) and _FULL_DISK_WORDS.search(str(cause)):
            return True
    return False


def as_sentence(error: BaseException) -> str:
    """Words any error for people. The traceback of an unexpected one goes to the log."""
    if isinstance(error, AgenticVisionError):
        return str(error)
    if says_disk_is_full(error):  # The log may be on the same disk.
        return str(DiskFullError.at(getattr(error, "filename", None)))

    logger.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this."
    if isinstance(error, OSError) and error.strerror:
        where = f" for {error.filename}" if error.filename else ""
        return f"The system reports “{error.strerror}”{where}; the log has the details."
    # A library's own message may hold a query, a pattern or a mere key.
    return "Something went wrong unexpectedly; the log has the details."
