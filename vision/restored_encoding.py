"""Encodes a restored image so that a dataset does not swell, and within a cap if there is one."""

from agenticvision.vision.images import LoadedImage, encode
from agenticvision.vision.pixels import Pixels, long_side, rescale

USUAL_GROWTH = 3
"""A lossy source's restored file gives up some quality to stay within this many times its size."""

LOSSLESS_FORMATS = ("BMP", "GIF", "PNG", "TIFF")
_GOOD_QUALITIES = (92, 86, 78, 70)
_POOR_QUALITIES = (60, 50)  # Lower, and the result would count as degraded again.
_SMALLEST_SIDE = 64
_MAX_SHRINK_FACTOR = 0.95  # Each round of shrinking takes at least a twentieth off.


def encode_restored(
    pixels: Pixels, source: LoadedImage, max_bytes: int | None
) -> tuple[bytes, str] | None:
    """Returns the file's bytes and suffix, or None if it cannot be kept within `max_bytes`.

    Quality is given up first. The image shrinks only as a last resort.
    """
    cap = max_bytes or float("inf")
    if source.format in LOSSLESS_FORMATS:
        png = encode(pixels, ".png")
        if len(png) <= cap:
            return png, ".png"
        target_bytes = cap
    else:
        target_bytes = min(cap, USUAL_GROWTH * source.size_bytes)

    jpeg = _best_jpeg_within(pixels, _GOOD_QUALITIES, target_bytes)
    if len(jpeg) > cap:
        jpeg = _best_jpeg_within(pixels, _POOR_QUALITIES, cap)

    factor = 1.0
    while len(jpeg) > cap:
        factor *= min((cap / len(jpeg)) ** 0.5, _MAX_SHRINK_FACTOR)
        if factor * long_side(pixels) < _SMALLEST_SIDE:
            return None
        jpeg = encode(rescale(pixels, factor), ".jpg", _POOR_QUALITIES[0])
    return jpeg, ".jpg"


def _best_jpeg_within(pixels: Pixels, qualities: tuple[int, ...], max_bytes: float) -> bytes:
    """Encodes at the first of `qualities` that fits, or else at the last."""
    for quality in qualities:
        jpeg = encode(pixels, ".jpg", quality)
        if len(jpeg) <= max_bytes:
            break
    return jpeg
