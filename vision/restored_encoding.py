"""Encodes a restored image so that a dataset does not swell, and within a cap if there is one."""

from agenticvision.vision.images import LoadedImage, encode
from agenticvision.vision.pixels import Pixels, long_side, rescale

USUAL_GROWTH = 3
"""A lossy source's restored file gives up some quality to stay within this many times its size."""

LOSSLESS_FORMATS = ("BMP", "GIF", "PNG", "TIFF")
_GOOD_QUALITIES = (92, 86, 78, 70)
_POOR_QUALITIES = (60, 50)  # Lower, and the result would count as degraded again.
_SMALLEST_SIDE = 64


def encode_restored(
    pixels: Pixels, source: LoadedImage, max_bytes: int | None
) -> tuple[bytes, str] | None:
    """The file's bytes and suffix. It shrinks only as a last resort; None if even that fails."""
    cap = max_bytes or float("inf")
    lossless = source.format in LOSSLESS_FORMATS
    if lossless and len(data := encode(pixels, ".png")) <= cap:
        return data, ".png"
    aim = cap if lossless else min(cap, USUAL_GROWTH * source.size_bytes)
    for quality in _GOOD_QUALITIES:
        if len(data := encode(pixels, ".jpg", quality)) <= aim:
            break
    for quality in _POOR_QUALITIES:
        if len(data) > cap:
            data = encode(pixels, ".jpg", quality)
    factor = 1.0
    while len(data) > cap:
        factor *= min((cap / len(data)) ** 0.5, 0.95)
        if factor * long_side(pixels) < _SMALLEST_SIDE:
            return None
        data = encode(rescale(pixels, factor), ".jpg", _POOR_QUALITIES[0])
    return data, ".jpg"
