"""Counts what sources hold, and reads their cameras and times, without adding any of it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agenticvision.core.errors import SampleError
from agenticvision.core.files import store_by_content
from agenticvision.curation.ingest.archives import names_in, unpacked_tables
from agenticvision.curation.ingest.capture.captures import CaptureOptions, Captures, Listing
from agenticvision.curation.ingest.capture.manifest import is_manifest
from agenticvision.curation.ingest.capture.record import Reading
from agenticvision.curation.ingest.held_captures import header_of
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.report import IngestPreview, VideoPreview
from agenticvision.curation.ingest.sources import listing_of, readable_manifests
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
_IMAGES_WITH_EXIF = 100  # Opening every file would take nearly as long as adding it.
_COUNTED_ONLY_UNPACKED = {*VIDEO_SUFFIXES, ".pdf"}


def preview(
    sources: Sequence[Path], sampling: Sampling, options: CaptureOptions, pictures: bool
) -> IngestPreview:
    skipped: list[Skipped] = []
    deliveries = [Delivery(source) for source in sources]
    images = [path for delivery in deliveries for path in delivery.images]
    video_paths = [path for delivery in deliveries for path in delivery.videos]
    documents = [path for delivery in deliveries for path in delivery.documents]
    archives = [path for delivery in deliveries for path in delivery.with_suffix(".zip")]

    listings = [listing_of(delivery, options, skipped) for delivery in deliveries]
    packed = [_listing_of_archive(archive, options, skipped) for archive in archives]
    packed_paths = [path for listing in packed for path in listing.paths]
    uncounted_archives = [str(listing.archive) for listing in packed if _has_uncounted(listing)]
    if not uncounted_archives:  # Otherwise a rate may be meant for a video that is still packed.
        sampling.check(video_paths)

    captures = Captures(options, [*listings, *packed])
    for number, path in enumerate([*images, *packed_paths, *documents]):
        has_header = number < min(len(images), _IMAGES_WITH_EXIF)
        captures.of(path, header_of(path) if has_header else Reading())

    opened = sampling.reaching(open_videos(video_paths, skipped), skipped)
    videos = [
        _preview_video(video, sampling, captures, pictures and number < _VIDEOS_WITH_PICTURES)
        for number, video in enumerate(opened)
    ]
    pages = _count_pages(documents, skipped)
    image_count = len(images) + sum(path.suffix.lower() in IMAGE_SUFFIXES for path in packed_paths)
    total = image_count + pages + sum(video.frames for video in videos)

    skipped += captures.skipped
    found = captures.tally.summary()
    return IngestPreview(total, image_count, pages, videos, uncounted_archives, skipped, found)


def _listing_of_archive(archive: Path, options: CaptureOptions, skipped: list[Skipped]) -> Listing:
    """Its files are given paths below the archive's own, which lead nowhere."""
    names = names_in(archive, skipped)
    media_suffixes = {*IMAGE_SUFFIXES, *_COUNTED_ONLY_UNPACKED}
    paths = [archive / name for name in names if name.suffix.lower() in media_suffixes]

    if options.manifest:
        return Listing(archive, paths, archive)
    with unpacked_tables(archive) as tables:
        manifests = readable_manifests(filter(is_manifest, tables), skipped)
    return Listing(archive, paths, archive, manifests)


def _has_uncounted(listing: Listing) -> bool:
    return any(path.suffix.lower() in _COUNTED_ONLY_UNPACKED for path in listing.paths)


def _count_pages(documents: Iterable[Path], skipped: list[Skipped]) -> int:
    pages = 0
    for path in documents:
        try:
            pages += page_count(path)
        except SampleError as error:
            skipped.append(Skipped.of(path, error))
    return pages


def _preview_video(
    video: Video, sampling: Sampling, captures: Captures, with_pictures: bool
) -> VideoPreview:
    capture = captures.of(video.path, Reading(video.camera, video.recorded_at), video.duration)
    return VideoPreview(
        path=str(video.path),
        seconds=min(sampling.span.end, video.duration) - sampling.span.start,
        fps=sampling.rate_of(video.path),
        frames=sampling.frame_count(video),
        pictures=_save_pictures(video, sampling) if with_pictures else [],
        camera=capture.camera,
        captured_at=capture.start,
    )


def _save_pictures(video: Video, sampling: Sampling) -> list[str]:
    """They go among the project's media, which the App may show, until `clean_up` takes them."""
    span = sampling.span
    frames = video.frames(sampling.rate_of(video.path), start=span.start, end=span.end)

    paths = []
    with suppress(SampleError):  # `ingest` will report it.
        for _, pixels in islice(frames, _PICTURES_PER_VIDEO):
            data = encode(shrink_to(pixels, _PICTURE_SIDE), ".jpg", _PICTURE_QUALITY)
            paths.append(str(store_by_content(current_project().previews, data, ".jpg")))
    return paths
