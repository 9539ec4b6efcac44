"""Counts what sources hold, without adding any of it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agenticvision.core.errors import SampleError
from agenticvision.core.files import store_by_content
from agenticvision.core.settings import settings
from agenticvision.curation.ingest.archives import names_in
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.report import IngestPreview, VideoPreview
from agenticvision.curation.ingest.videos import Sampling, open_videos
from agenticvision.engine.reports import Skipped
from agenticvision.vision.images import IMAGE_SUFFIXES, encode
from agenticvision.vision.pdf import page_count
from agenticvision.vision.pixels import shrink_to
from agenticvision.vision.video import VIDEO_SUFFIXES, Video

_PICTURES, _PICTURE_SIDE, _VIDEOS_PICTURED = 4, 320, 3
_COUNTED_UNPACKED = {*VIDEO_SUFFIXES, ".pdf"}


def preview(sources: Sequence[Path], sampling: Sampling, pictures: bool) -> IngestPreview:
    skipped: list[Skipped] = []
    deliveries = [Delivery(source) for source in sources]
    packed = {
        str(path): [name.suffix.lower() for name in names_in(path, skipped)]
        for delivery in deliveries
        for path in delivery.with_suffix(".zip")
    }
    archives = [path for path, suffixes in packed.items() if {*suffixes} & _COUNTED_UNPACKED]
    paths = [path for delivery in deliveries for path in delivery.videos]
    if not archives:
        sampling.check(paths)
    videos = [
        _of_video(video, sampling.rate_of(video.path), pictures and number < _VIDEOS_PICTURED)
        for number, video in enumerate(open_videos(paths, skipped))
    ]
    images, pages = sum(len(delivery.images) for delivery in deliveries), 0
    images += sum(suffix in IMAGE_SUFFIXES for suffixes in packed.values() for suffix in suffixes)
    for path in (path for delivery in deliveries for path in delivery.documents):
        try:
            pages += page_count(path)
        except SampleError as error:
            skipped.append(Skipped(str(path), str(error)))
    total = images + pages + sum(video.frames for video in videos)
    return IngestPreview(total, images, pages, videos, archives, skipped)


def _of_video(video: Video, fps: float, with_pictures: bool) -> VideoPreview:
    pictures = []
    with suppress(SampleError):  # Ingesting will report it.
        for _, pixels in islice(video.frames(fps), _PICTURES if with_pictures else 0):
            data = encode(shrink_to(pixels, _PICTURE_SIDE), ".jpg", 85)
            pictures.append(str(store_by_content(settings().cache / "previews", data, ".jpg")))
    return VideoPreview(str(video.path), video.duration, fps, video.frame_count(fps), pictures)
