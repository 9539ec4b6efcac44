"""Counts what sources hold, without adding any of it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agenticvision.core.errors import SampleError
from agenticvision.core.files import store_by_content
from agenticvision.curation.ingest.archives import names_in
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.report import IngestPreview, VideoPreview
from agenticvision.curation.ingest.videos import Sampling, open_videos
from agenticvision.engine.reports import Skipped
from agenticvision.storage.projects import current_project
from agenticvision.vision.images import IMAGE_SUFFIXES, encode
from agenticvision.vision.pdf import page_count
from agenticvision.vision.pixels import shrink_to
from agenticvision.vision.video import VIDEO_SUFFIXES, Video

_VIDEOS_WITH_PICTURES = 3
_PICTURES_PER_VIDEO = 4
_PICTURE_SIDE = 320
_PICTURE_QUALITY = 85
_COUNTED_ONLY_UNPACKED = {*VIDEO_SUFFIXES, ".pdf"}


def preview(sources: Sequence[Path], sampling: Sampling, pictures: bool) -> IngestPreview:
    skipped: list[Skipped] = []
    deliveries = [Delivery(source) for source in sources]
    image_count = sum(len(delivery.images) for delivery in deliveries)
    video_paths = [path for delivery in deliveries for path in delivery.videos]
    documents = [path for delivery in deliveries for path in delivery.documents]
    archives = [path for delivery in deliveries for path in delivery.with_suffix(".zip")]

    uncounted_archives = []
    for archive in archives:
        suffixes = [name.suffix.lower() for name in names_in(archive, skipped)]
        image_count += sum(suffix in IMAGE_SUFFIXES for suffix in suffixes)
        if _COUNTED_ONLY_UNPACKED.intersection(suffixes):
            uncounted_archives.append(str(archive))
    if not uncounted_archives:  # Otherwise a rate may be meant for a video that is still packed.
        sampling.check(video_paths)

    videos = [
        _preview_video(video, sampling, with_pictures=pictures and number < _VIDEOS_WITH_PICTURES)
        for number, video in enumerate(open_videos(video_paths, skipped))
    ]
    pages = _count_pages(documents, skipped)
    total = image_count + pages + sum(video.frames for video in videos)
    return IngestPreview(total, image_count, pages, videos, uncounted_archives, skipped)


def _count_pages(documents: Iterable[Path], skipped: list[Skipped]) -> int:
    pages = 0
    for path in documents:
        try:
            pages += page_count(path)
        except SampleError as error:
            skipped.append(Skipped.of(path, error))
    return pages


def _preview_video(video: Video, sampling: Sampling, with_pictures: bool) -> VideoPreview:
    fps = sampling.rate_of(video.path)
    pictures = _save_pictures(video, fps) if with_pictures else []
    return VideoPreview(str(video.path), video.duration, fps, video.frame_count(fps), pictures)


def _save_pictures(video: Video, fps: float) -> list[str]:
    """They go among the project's media, which the App may show, until `clean_up` takes them."""
    paths = []
    with suppress(SampleError):  # `ingest` will report it.
        for _, pixels in islice(video.frames(fps), _PICTURES_PER_VIDEO):
            data = encode(shrink_to(pixels, _PICTURE_SIDE), ".jpg", _PICTURE_QUALITY)
            paths.append(str(store_by_content(current_project().previews, data, ".jpg")))
    return paths
