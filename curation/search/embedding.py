"""Embeds a dataset's images, objects or videos with one model."""

from collections.abc import Container, Sequence
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import allowed_model
from agenticvision.curation.search.video_embedding import EmbedVideoTask
from agenticvision.curation.similarity import StoreSimilarityConfig
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.task import Item
from agenticvision.engine.vector_task import VectorTask
from agenticvision.engine.video_runner import run_video_task
from agenticvision.storage.database import Document
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.regions import IgnoredRegions
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.search_entries import entries_of, object_key
from agenticvision.storage.vector_index import pack_block, unpacked_blocks
from agenticvision.storage.vectors import model_slug
from agenticvision.vision.boxes import picture_of
from agenticvision.vision.encoders import SIGLIP, absolute_name, encoder_identity, load_encoder
from agenticvision.vision.pixels import Floats, Pixels

DEFAULT_FPS = 1.0


def index_keys(dataset: fo.Dataset) -> list[str]:
    """Returns the brain keys of our indexes, oldest first."""
    keys = dataset.list_brain_runs(method=StoreSimilarityConfig.method)
    return sorted(keys, key=lambda key: dataset.get_brain_info(key).timestamp)


class EmbedTask(VectorTask):
    """Embeds whole images with a model that also embeds text."""

    def __init__(self, model: str) -> None:
        identity = encoder_identity(model)
        super().__init__(identity)
        self.model = absolute_name(model)
        self.brain_key = f"agv_{model_slug(identity)}"

    @classmethod
    def for_dataset(cls, dataset: fo.Dataset, model: str | Path | None = None) -> "EmbedTask":
        """Without `model`, it takes that of the dataset's newest index, or else SigLIP."""
        if model:
            allowed_model(str(model))
            return cls(str(model))
        if keys := index_keys(dataset):
            return cls(dataset.get_brain_info(keys[-1]).config.encoder)
        return cls(SIGLIP.name)

    def load(self) -> None:
        load_encoder(self.model)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return load_encoder(self.model).embed_images(images)

    def run(
        self, samples: SampleCollection, objects: str | None = None, fps: float = DEFAULT_FPS
    ) -> Report:
        """Embeds what is new among the images, the boxes in their field `objects`, or videos."""
        if samples.media_type == "video":
            of_videos = EmbedVideoTask(self, self.model, fps, IgnoredRegions.of(samples))
            report = run_video_task(samples, of_videos, "Indexing")
        else:
            task = EmbedObjectsTask(self.model, objects) if objects else self
            report = run_tasks(samples, [task], "Indexing")

        self.ready_for_queries(report.dataset, objects)
        return report

    def ready_for_queries(self, dataset: fo.Dataset, objects: str | None = None) -> None:
        """Does now what the first query of a large dataset would otherwise wait for."""
        blocks = unpacked_blocks(self.store)
        with progress_bar("Packing vectors", len(blocks), "block") as advance:
            for number in blocks:
                pack_block(self.store, number)
                advance()
        entries_of(dataset, self.store, objects)

    def register_index(self, dataset: fo.Dataset) -> None:
        """Makes the vectors known to FiftyOne's own search, as the dataset's newest index."""
        is_newest = index_keys(dataset)[-1:] == [self.brain_key]
        # A kill between the two writes below leaves a run without results.
        if is_newest and dataset.load_brain_results(self.brain_key):
            return

        backend = StoreSimilarityConfig(self.model).build()
        backend.register_run(dataset, self.brain_key)
        index = backend.initialize(dataset, self.brain_key)
        backend.save_run_results(dataset, self.brain_key, index)


class EmbedObjectsTask(EmbedTask):
    """Embeds the boxes of one field: all of them, or `only` those with these ids."""

    batch_size = 1  # One image may have many boxes, and those are batched.

    def __init__(self, model: str, field: str, only: Container[ObjectId] | None = None) -> None:
        super().__init__(model)
        self.reads = (field,)
        self._field = field
        self._only = only

    def is_current(self, item: Item) -> bool:
        return not self._boxes_to_embed(item)

    def process(self, items: Sequence[Item]) -> list[Document]:
        for item in items:
            boxes = self._boxes_to_embed(item)
            for keys in in_chunks(boxes, EmbedTask.batch_size):
                crops = [picture_of(boxes[key], item.pixels) for key in keys]
                self.store.add(keys, self.embed(crops))
        return [{} for _ in items]

    def _boxes_to_embed(self, item: Item) -> Document:
        """Returns the boxes that have no vector yet, by the key that it will have."""
        boxes = {}
        for detection in boxes_in(item[self._field]):
            if self._only is None or detection["_id"] in self._only:
                box = tuple(detection["bounding_box"])
                boxes[object_key(item.file.hash, box)] = box

        known = self.store.known(list(boxes))
        return {key: box for key, box in boxes.items() if key not in known}
