"""Tells a damaged file from a sound one that could not be read just now.

Samples whose files are damaged get removed, and decoders report a lack of memory or a failing disk
in the same words as damage. So a file counts as damaged only once those are ruled out.
"""

import errno
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agenticvision.core.errors import Cause

# Generous bounds on what a decoder allocates. The fixed part is mostly its threads' stacks.
_DECODER_BYTES = 512 * 2**20
_DECODER_BYTES_PER_PIXEL = 16
_READ_CHUNK_BYTES = 2**20

_MEMORY_WORDS = re.compile(
    r"out of memory|memory allocation|allocate memory|insufficient memory|bad_alloc"
    r"|decoder error -9$",  # Pillow's code for it, which its TIFF reader does not put into words.
    re.IGNORECASE,
)


class ReadFailure(NamedTuple):
    """Why a file was not read, in the order in which `SampleError` takes it."""

    reason: str
    cause: Cause


OUT_OF_MEMORY = ReadFailure("there is not enough memory for it", Cause.FAILED)


def is_out_of_memory(error: BaseException) -> bool:
    """Returns whether an error says that memory ran out, in any library's words."""
    if isinstance(error, MemoryError):
        return True
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno == errno.ENOMEM
    return bool(_MEMORY_WORDS.search(str(error)))


def has_memory_to_decode(pixel_count: int) -> bool:
    """Returns whether a decoder could now have all the memory that so many pixels may need."""
    try:
        # The pages are reserved and never touched, so this costs next to nothing.
        np.empty(_DECODER_BYTES + _DECODER_BYTES_PER_PIXEL * pixel_count, np.uint8)
    except MemoryError:
        return False
    return True


def system_failure(error: OSError | MemoryError, path: str | Path | None = None) -> ReadFailure:
    """Describes an error that the operating system gave for the file at `path`."""
    if isinstance(error, MemoryError) or is_out_of_memory(error):
        return OUT_OF_MEMORY
    if not isinstance(error, FileNotFoundError):
        return ReadFailure(f"the file cannot be read ({error.strerror})", Cause.INACCESSIBLE)

    if path is not None and Path(path).is_symlink():
        target_folder = Path(path).resolve().parent
        if not target_folder.is_dir():  # Its disk may only be unmounted.
            reason = f"the file is a link into {target_folder}, which is missing"
            return ReadFailure(reason, Cause.INACCESSIBLE)
    return ReadFailure("the file is missing", Cause.MISSING)


def suspected_damage(path: Path, reason: str, pixel_count: int = 0) -> ReadFailure:
    """Describes a file as damaged, unless the disk or a lack of memory explains the failure.

    This is for decoders that read the file themselves, and may take a failed read for its end.
    """
    try:
        with path.open("rb") as file:
            while file.read(_READ_CHUNK_BYTES):
                pass
    except (OSError, MemoryError) as error:
        return system_failure(error, path)

    if not has_memory_to_decode(pixel_count):
        return OUT_OF_MEMORY
    return ReadFailure(reason, Cause.DAMAGED)
