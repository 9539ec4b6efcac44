"""Embeds a dataset's images, objects or videos with one model."""

from collections.abc import Container, Iterator, Sequence
from itertools import islice
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import allowed_model
from agenticvision.core.errors import SampleError
from agenticvision.curation.similarity import StoreSimilarityConfig
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.task import Item
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage import database, schema
from agenticvision.storage.database import Document
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.media import metadata_of, record_of
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState
from agenticvision.storage.samples import read_samples, write_samples
from agenticvision.storage.search_entries import object_key
from agenticvision.storage.vectors import model_slug
from agenticvision.storage.views import require_samples
from agenticvision.vision.boxes import picture_of
from agenticvision.vision.encoders import SIGLIP, absolute_name, encoder_identity, load_encoder
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.scene_changes import ChangeWatcher
from agenticvision.vision.video import Frame, Video

DEFAULT_FPS = 1.0


def index_keys(dataset: fo.Dataset) -> list[str]:
    """The brain keys of our indexes, oldest first."""
    keys = dataset.list_brain_runs(method=StoreSimilarityConfig.method)
    return sorted(keys, key=lambda key: dataset.get_brain_info(key).timestamp)


class EmbedTask(VectorTask):
    def __init__(self, model: str) -> None:
        self.model, identity = absolute_name(model), encoder_identity(model)
        self.brain_key = f"agv_{model_slug(identity)}"
        super().__init__(identity)

    @classmethod
    def for_dataset(cls, dataset: fo.Dataset, model: str | Path | None = None) -> "EmbedTask":
        if model:
            allowed_model(str(model))
        elif keys := index_keys(dataset):
            model = dataset.get_brain_info(keys[-1]).config.encoder
        return cls(str(model or SIGLIP.name))

    def load(self) -> None:
        load_encoder(self.model)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return load_encoder(self.model).embed_images(images)

    def run(
        self, samples: SampleCollection, objects: str | None = None, fps: float = DEFAULT_FPS
    ) -> Report:
        if samples.media_type == "video":
            return embed_videos(samples, self, fps)
        task = EmbedObjectsTask(self.model, objects) if objects else self
        return run_tasks(samples, [task], "Indexing")

    def register_index(self, dataset: fo.Dataset) -> None:
        """Makes the vectors known to FiftyOne's own search, as the dataset's newest index."""
        if index_keys(dataset)[-1:] == [self.brain_key] and dataset.load_brain_results(
            self.brain_key
        ):
            return
        backend = StoreSimilarityConfig(self.model).build()
        backend.register_run(dataset, self.brain_key)
        backend.save_run_results(
            dataset, self.brain_key, backend.initialize(dataset, self.brain_key)
        )


class EmbedObjectsTask(EmbedTask):
    batch_size = 1

    def __init__(self, model: str, field: str, only: Container[ObjectId] | None = None) -> None:
        super().__init__(model)
        self.field, self.reads, self.only = field, (field,), only

    def is_current(self, item: Item) -> bool:
        return not self._unembedded(item)

    def process(self, items: Sequence[Item]) -> list[Document]:
        for item in items:
            boxes = iter(self._unembedded(item).items())
            while some := dict(islice(boxes, EmbedTask.batch_size)):
                crops = [picture_of(box, item.pixels) for box in some.values()]
                self.store.add(list(some), self.embed(crops))
        return [{} for _ in items]

    def _unembedded(self, item: Item) -> Document:
        wanted = (
            b for b in boxes_in(item[self.field]) if self.only is None or b["_id"] in self.only
        )
        boxes = (tuple(each["bounding_box"]) for each in wanted)
        by_key = {object_key(item.file.hash, box): box for box in boxes}
        known = self.store.known(list(by_key))
        return {key: box for key, box in by_key.items() if key not in known}


def embed_videos(samples: SampleCollection, task: EmbedTask, fps: float) -> Report:
    dataset = database.dataset_of(samples)
    require_samples(samples)
    schema.declare_fields(dataset, STATE_SCHEMA)
    report, ids = Report(dataset), samples.values("_id")
    stored = read_samples(dataset, ids, ["filepath", "metadata", STATE_FIELD])
    with (
        record_run("build_index", {task.key: task.recipe | {"fps": fps}}, report),
        progress_bar("Indexing", len(ids), "video") as advance,
    ):
        for sample in stored:
            try:
                key = _confirmed_hash(dataset, sample)
                if task.store.indexed_rate(key) >= fps:
                    report.unchanged += 1
                else:
                    _embed_video(Video.open(sample["filepath"]), key, task, fps)
                    report.processed += 1
            except SampleError as error:
                report.skipped.append(Skipped(sample["filepath"], str(error)))
            advance()
    return report


def _confirmed_hash(dataset: fo.Dataset, sample: Document) -> str:
    state, update = SampleState.of(sample), {}
    state.file = state.file and state.file.confirmed(sample["filepath"])
    if state.file is None:
        video = Video.open(sample["filepath"])
        state.file = record_of(video)
        if sample.get(STATE_FIELD) or not sample.get("metadata"):
            update["metadata"] = metadata_of(video).to_dict()
    if update := update | state.as_update(sample):
        write_samples(dataset, {sample["_id"]: update})
    return state.file.hash


def _embed_video(video: Video, key: str, task: EmbedTask, fps: float) -> None:
    """A killed run keeps its vectors, and the next one only decodes up to them."""
    known, watcher, problems, reached = task.store.timestamps(key), ChangeWatcher(), [], 0.0

    def new_frames() -> Iterator[Frame]:
        nonlocal reached
        try:
            for frame in video.frames(fps):
                reached = frame.timestamp + 1 / min(fps, video.frame_rate)
                if watcher.keeps(frame.pixels) and frame.timestamp not in known:
                    yield frame
        except SampleError as error:
            problems.append(error)

    frames = new_frames()
    while some := list(islice(frames, task.batch_size)):
        timestamps, images = zip(*some, strict=True)
        task.store.add([key] * len(some), task.embed(images), timestamps)
    task.store.finish_video(key, fps, min(reached, video.duration))
    if problems:  # What there is of a cut-off file can still be found.
        raise problems[0]
