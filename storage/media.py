"""JPEG stand-ins for the files that a browser cannot show."""

from pathlib import Path
from typing import Literal

import fiftyone as fo

from agenticvision.core.files import file_hash, store_by_content
from agenticvision.storage import database
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, FileRecord, SampleState, file_status
from agenticvision.vision.images import LoadedImage, encode
from agenticvision.vision.pixels import Pixels, shrink_to
from agenticvision.vision.video import Video

_LONG_SIDE = 4096


def save_preview(image: LoadedImage) -> str:
    data = encode(shrink_to(image.pixels, _LONG_SIDE), ".jpg")
    return str(store_by_content(current_project().previews, data, ".jpg"))


ORIGIN_KEY = "origin"
"""In a sample's record: the video, PDF or image that it was made of, and where or how."""


def store_image(
    pixels: Pixels, folder: Path, format: Literal["jpeg", "png"], origin: str
) -> tuple[Path, SampleState, fo.ImageMetadata]:
    suffix, (height, width) = ".png" if format == "png" else ".jpg", pixels.shape[:2]
    path = store_by_content(folder, data := encode(pixels, suffix), suffix)
    record = FileRecord(path.stem, file_status(str(path)), len(data), width, height)
    return path, SampleState(record, {ORIGIN_KEY: origin}), record.metadata(f"image/{format}")


def origins_in(dataset: fo.Dataset) -> set[str]:
    found = database.sample_collection(dataset).find(
        {f"{STATE_FIELD}.done.{ORIGIN_KEY}": {"$exists": True}}, [f"{STATE_FIELD}.done"]
    )
    return {sample[STATE_FIELD]["done"][ORIGIN_KEY] for sample in found}


def record_of(video: Video) -> FileRecord:
    status, size = file_status(str(video.path)), video.path.stat().st_size
    return FileRecord(file_hash(video.path), status, size, video.width, video.height)


def metadata_of(video: Video) -> fo.VideoMetadata:
    """FiftyOne's own needs ffprobe."""
    return fo.VideoMetadata(
        size_bytes=video.path.stat().st_size,
        mime_type="video/webm"
        if video.plays_in_browsers and video.codec != "h264"
        else "video/mp4",
        frame_width=video.width,
        frame_height=video.height,
        frame_rate=video.frame_rate,
        total_frame_count=max(round(video.duration * video.frame_rate), 1),
        duration=video.duration,
        encoding_str=video.codec,
    )
