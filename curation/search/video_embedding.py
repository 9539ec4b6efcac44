"""Embeds the frames at which videos change."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from agenticvision.core.errors import SampleError
from agenticvision.engine.edit import Edit
from agenticvision.engine.threads import in_threads, opencv_on_one_core
from agenticvision.engine.vector_task import VectorTask
from agenticvision.engine.video_task import Stretch, VideoItem, VideoTask
from agenticvision.storage.database import Document
from agenticvision.storage.findings import Finding
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks
from agenticvision.vision.encoders import motion_embedder
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.regions import Region
from agenticvision.vision.scene_changes import WATCHED_SIDE, ChangeWatcher
from agenticvision.vision.siglip.motion import MotionEmbedder


class _Sampled(NamedTuple):
    """A frame that has been looked at. It keeps its pixels only if it is to be embedded."""

    timestamp: float
    pixels: Pixels | None


class EmbedVideoTask(VideoTask):
    """Fills the store of `images`. The store itself is the record of what is done.

    Args:
        images: Embeds pictures.
        model: The name of its model.
        fps: How many frames a second are looked at.
        regions: Where changes do not count.
    """

    key = "embedding"
    reads = CAMERA_READS
    takes_clips = False
    only_reads = True

    def __init__(self, images: VectorTask, model: str, fps: float, regions: IgnoredRegions) -> None:
        self.recipe = images.recipe | {"fps": fps}
        self.fields = {}
        self._images = images
        self._model = model
        self._fps = fps
        self._regions = regions

    def load(self) -> None:
        self._images.load()

    def inputs(self, item: VideoItem) -> Document:
        return {"hash": item.file.hash, "region": self._regions.for_sample(item.stored).as_lists()}

    def is_current(self, item: VideoItem) -> bool:
        return self._images.store.indexed_rate(item.file.hash, self._region_mark(item)) >= self._fps

    def mark_done(self, item: VideoItem) -> None:
        """`finish` has noted it in the store."""

    def scan(self, stretch: Stretch) -> Iterator[Finding]:
        frames = _Changes(stretch, self._fps, self._images.store.timestamps(stretch.inputs["hash"]))
        embedder = motion_embedder(self._model)
        with opencv_on_one_core:
            yield from _by_motion(frames, embedder) if embedder else self._in_batches(frames)
        if frames.error:
            raise frames.error

    def keep(self, item: VideoItem, findings: Sequence[Finding]) -> Sequence[Finding]:
        """The vectors go straight into the store. `finish` needs only how far the frames reach."""
        vectors = {timestamp: values["vector"] for timestamp, values in findings if values}
        self._images.store.add([item.file.hash] * len(vectors), vectors.values(), list(vectors))
        return [Finding(findings[-1].timestamp, {})]

    def finish(self, item: VideoItem, findings: Iterable[Finding], edit: Edit) -> Document:
        """What there is of a cut-off file can still be found."""
        seconds = item.video.duration
        if item.problems:
            seconds_a_frame = 1 / min(self._fps, item.video.frame_rate)
            reached = max((each.timestamp + seconds_a_frame for each in findings), default=0.0)
            seconds = min(reached, seconds)

        self._images.store.finish_video(item.file.hash, self._fps, seconds, self._region_mark(item))
        return {}

    def _region_mark(self, item: VideoItem) -> str:
        region = self._regions.for_sample(item.stored)
        return fingerprint(region.as_lists()) if region else ""

    def _in_batches(self, frames: Iterable[_Sampled]) -> Iterator[Finding]:
        for batch in in_chunks(frames, self._images.batch_size):
            pictures = [pixels for _, pixels in batch if pixels is not None]
            vectors = iter(self._images.embed(pictures) if pictures else ())
            for timestamp, pixels in batch:
                yield Finding(timestamp, None if pixels is None else {"vector": next(vectors)})


def _by_motion(frames: Iterable[_Sampled], embedder: MotionEmbedder) -> Iterator[Finding]:
    """Other threads embed while this one decodes."""

    def finding_of(planned: tuple[float, Callable[[], Floats] | None]) -> Finding:
        timestamp, job = planned
        return Finding(timestamp, {"vector": job()} if job else None)

    jobs = (
        (timestamp, None if pixels is None else embedder.job_for(pixels))
        for timestamp, pixels in frames
    )
    return in_threads(finding_of, jobs, pixels_in=lambda _: 0)


class _Changes:
    """Yields the sampled frames as far as the file decodes, with the pixels of what is new.

    Attributes:
        error: Why they ended early, if they did. It waits until those before it are embedded.
    """

    def __init__(self, stretch: Stretch, fps: float, embedded_times: set[float]) -> None:
        self.error: SampleError | None = None
        self._stretch = stretch
        self._fps = fps
        self._embedded_times = embedded_times

    def __iter__(self) -> Iterator[_Sampled]:
        stretch = self._stretch
        region = Region.of(stretch.inputs["region"])
        watcher = ChangeWatcher()
        frames = stretch.video.frames(
            self._fps, after=stretch.after, side=WATCHED_SIDE, on_key_frames=True
        )
        try:
            for timestamp, pixels in frames:
                has_changed = watcher.keeps(region.blanked(pixels))
                is_new = has_changed and timestamp not in self._embedded_times
                yield _Sampled(timestamp, pixels if is_new else None)
        except SampleError as error:
            self.error = error
