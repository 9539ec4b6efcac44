"""Works out why Pillow could not decode an image: damage, memory, or a format that it lacks."""

import io
import re
from dataclasses import dataclass

from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from agenticvision.core.errors import Cause, first_line
from agenticvision.vision.read_failures import (
    OUT_OF_MEMORY,
    ReadFailure,
    has_memory_to_decode,
    is_out_of_memory,
)

_PREFIX_BYTES = 16  # What Pillow's plugins recognise a file by.
_LARGEST_WEBP = 16_383**2  # Its decoder takes the memory for the pixels before it tells their size.

# How Pillow's plugins and libheif say that they lack a codec or a feature, or stop at a limit.
_UNSUPPORTED_WORDS = re.compile(
    r"unsupported|not (yet )?supported|not available|not installed|not implemented|cannot handle"
    r"|no (codec|decoder|decoding plugin)|security limit|too (large|much memory)",
    re.IGNORECASE,
)
# JPEG XL, bare and boxed, and the brands of HEIF for which there may be no plugin.
_OTHER_IMAGE_SIGNATURES = re.compile(
    rb"\xff\x0a|\0\0\0\x0cJXL |....ftyp(avc|avi|hei|hev|j2k|jpe|jpg|mif|msf|vvi)", re.DOTALL
)

_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_HUFFMAN_JPEG_MARKERS = frozenset({0xC0, 0xC1, 0xC2})


@dataclass
class _Trial:
    """A second try at decoding a file, which converts nothing.

    Attributes:
        image: The opened file, if its header could be read.
        error: What stopped the try. None if the pixels were decoded.
    """

    image: Image.Image | None = None
    error: Exception | None = None


def diagnose(data: bytes, error: Exception) -> ReadFailure:
    """Describes why loading the image in `data` raised `error`."""
    if is_out_of_memory(error):
        return OUT_OF_MEMORY

    trial = _try_again(data)
    if trial.error is None or _is_fault_of_the_system(trial.error):
        return ReadFailure(f"the image could not be loaded ({first_line(error)})", Cause.FAILED)
    if is_out_of_memory(trial.error) or not has_memory_to_decode(_pixel_count(data, trial)):
        return OUT_OF_MEMORY

    if _may_be_unsupported(data, trial):
        reason = f"this kind of image cannot be decoded ({first_line(trial.error)})"
        return ReadFailure(reason, Cause.UNUSABLE)
    if isinstance(error, UnidentifiedImageError):
        return ReadFailure("the file is not an image, or its header is damaged", Cause.DAMAGED)
    return ReadFailure(f"the file is damaged ({first_line(error)})", Cause.DAMAGED)


def _is_fault_of_the_system(error: Exception) -> bool:
    """The bytes are in memory, so an error with a number concerns Pillow's own files."""
    is_system_error = isinstance(error, OSError) and error.errno is not None
    return is_system_error or isinstance(error, ImportError)


def _try_again(data: bytes) -> _Trial:
    trial = _Trial()
    try:
        trial.image = _open(data)
        trial.image.load()
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        trial.error = error
    return trial


def _open(data: bytes) -> Image.Image:
    """Opens an image as Pillow does, but lets out the plugin's reason, which Pillow swallows."""
    try:
        return Image.open(io.BytesIO(data))
    except UnidentifiedImageError:
        for open_format, accepts in Image.OPEN.values():
            answer = accepts is not None and accepts(data[:_PREFIX_BYTES])
            if isinstance(answer, str):  # The plugin knows the format, and lacks its library.
                raise OSError(answer) from None
            if answer:
                return open_format(io.BytesIO(data), "")
        raise UnidentifiedImageError("no decoder knows its format") from None


def _pixel_count(data: bytes, trial: _Trial) -> int:
    if trial.image is not None:
        return trial.image.width * trial.image.height
    is_webp = data[8:12] == b"WEBP"
    return _LARGEST_WEBP if is_webp else 0


def _may_be_unsupported(data: bytes, trial: _Trial) -> bool:
    """Returns whether another program might well read the file."""
    if isinstance(trial.error, UnidentifiedImageError):
        return bool(_OTHER_IMAGE_SIGNATURES.match(data))
    if _UNSUPPORTED_WORDS.search(str(trial.error)):
        return True
    if data.startswith(tuple(TiffImagePlugin.PREFIXES)):
        # TIFF has more layouts and compressions than any one library reads, and libtiff gives
        # one error code for those and for damage.
        return not _is_cut_off_tiff(data, trial)
    if trial.image is not None and trial.image.format in ("JPEG", "MPO"):
        return _has_rare_jpeg_coding(data)
    return False


def _is_cut_off_tiff(data: bytes, trial: _Trial) -> bool:
    if not isinstance(trial.image, TiffImagePlugin.TiffImageFile):
        # Most writers put the directory of tags last.
        return "Missing dimensions" in str(trial.error)

    tags = trial.image.tag_v2
    offsets = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags.get(TiffImagePlugin.TILEOFFSETS)
    sizes = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags.get(TiffImagePlugin.TILEBYTECOUNTS)
    pieces = zip(offsets or (), sizes or (), strict=False)
    return any(offset + size > len(data) for offset, size in pieces)


def _has_rare_jpeg_coding(data: bytes) -> bool:
    """Returns whether a JPEG is arithmetic, lossless or hierarchical.

    Pillow calls those broken where it cannot decode them.
    """
    position = 2
    while data[position : position + 1] == b"\xff" and position + 4 <= len(data):
        marker = data[position + 1]
        if marker in _JPEG_FRAME_MARKERS:
            return marker not in _HUFFMAN_JPEG_MARKERS
        segment_length = int.from_bytes(data[position + 2 : position + 4])
        position += 2 + segment_length
    return False
