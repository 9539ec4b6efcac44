"""Real video files, whose frames show their own number."""

from fractions import Fraction

import av
import numpy as np


def numbered(number):
    """The greys of the halves give the two digits; a red corner marks the top right."""
    pixels = np.empty((96, 128, 3), np.uint8)
    pixels[:, :64], pixels[:, 64:] = (30 + 20 * digit for digit in divmod(number, 10))
    pixels[:24, -24:] = (255, 0, 0)
    return pixels


def number_of(pixels):
    tens, ones = (round((np.median(half) - 30) / 20) for half in np.hsplit(pixels[..., 1], 2))
    return 10 * tens + ones


def write_clip(path, frames=None, times=None, codec="libx264", rotation=0, start=0, **tags):
    """Ten frames a second for five seconds, unless told otherwise."""
    frames = frames or [numbered(number) for number in range(len(times or range(50)))]
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "use_metadata_tags+faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", options=options) as file:
        file.metadata.update(tags)
        quality = {"qp": "5", "x265-params": "log-level=none"} if "libx" in codec else {"qmax": "2"}
        stream = file.add_stream(codec, 10, quality | {"g": "8"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.codec_context.time_base = tick = Fraction(1, 1000 if times else 10)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            seconds = start + (times[number] if times else number / 10)
            frame.pts, frame.time_base = round(seconds / tick), tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path
