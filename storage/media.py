"""Stores the images that steps make, and describes videos."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

import fiftyone as fo

from agenticvision.core.files import file_hash, store_by_content
from agenticvision.storage.database import Document, sample_collection
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, FileRecord, SampleState, file_status
from agenticvision.vision.images import LoadedImage, encode
from agenticvision.vision.pixels import Pixels, shrink_to
from agenticvision.vision.video import Video

ORIGIN_KEY = "origin"
"""In a sample's record, the fingerprint of the file that it was made of, and of where or how."""
ORIGIN_PATH = f"{STATE_FIELD}.done.{ORIGIN_KEY}"
CONTENT_KEY = "imported_file"
"""In the record of a sample whose file was never decoded, that file's size and hash."""

_PREVIEW_LONG_SIDE = 4096


class StoredImage(NamedTuple):
    """A new image file, with what its sample should record of it."""

    path: Path
    state: SampleState
    metadata: fo.ImageMetadata


def save_preview(image: LoadedImage) -> str:
    """Saves a JPEG that stands in for a file which browsers cannot show, and returns its path."""
    data = encode(shrink_to(image.pixels, _PREVIEW_LONG_SIDE), ".jpg")
    return str(store_by_content(current_project().previews, data, ".jpg"))


def store_image(
    pixels: Pixels, folder: Path, format: Literal["jpeg", "png"], origin: str
) -> StoredImage:
    """Saves a frame, a page or a generated image under its hash."""
    suffix = ".png" if format == "png" else ".jpg"
    data = encode(pixels, suffix)
    path = store_by_content(folder, data, suffix)

    height, width = pixels.shape[:2]
    record = FileRecord(path.stem, file_status(str(path)), len(data), width, height)
    state = SampleState(record, {ORIGIN_KEY: origin})
    return StoredImage(path, state, record.metadata(f"image/{format}"))


def origins_in(dataset: fo.Dataset) -> set[str]:
    """Returns the origin of every sample that `store_image` made, so that none is made twice."""
    samples = sample_collection(dataset).find({ORIGIN_PATH: {"$exists": True}}, [ORIGIN_PATH])
    return {sample[STATE_FIELD]["done"][ORIGIN_KEY] for sample in samples}


def lost_images(dataset: fo.Dataset) -> dict[str, Document]:
    """Returns the samples that `store_image` made and whose file is gone, by their origin."""
    paths = [ORIGIN_PATH, "filepath"]
    samples = sample_collection(dataset).find({ORIGIN_PATH: {"$exists": True}}, paths)
    return {
        sample[STATE_FIELD]["done"][ORIGIN_KEY]: sample
        for sample in samples
        if not os.path.lexists(sample["filepath"])
    }


def record_of(video: Video) -> FileRecord:
    status = file_status(str(video.path))  # Taken first: a write meanwhile then shows next time.
    size_bytes = video.path.stat().st_size
    return FileRecord(file_hash(video.path), status, size_bytes, video.width, video.height)


def metadata_of(video: Video) -> fo.VideoMetadata:
    """FiftyOne's own would need ffprobe."""
    is_webm = video.plays_in_browsers and video.codec != "h264"
    return fo.VideoMetadata(
        size_bytes=video.path.stat().st_size,
        mime_type="video/webm" if is_webm else "video/mp4",
        frame_width=video.width,
        frame_height=video.height,
        frame_rate=video.frame_rate,
        total_frame_count=max(round(video.duration * video.frame_rate), 1),
        duration=video.duration,
        encoding_str=video.codec,
    )
