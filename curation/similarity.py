"""A FiftyOne Brain similarity backend that is served from our vector store.

Datasets store the import path of the classes below, so they must never move or be renamed.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fiftyone as fo
import numpy as np
from fiftyone.brain.similarity import Similarity, SimilarityConfig, SimilarityIndex
from fiftyone.core.collections import SampleCollection
from fiftyone.core.models import EmbeddingsMixin, Model, ModelConfig, PromptMixin

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import dataset_of
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_ranking import best_matches
from agenticvision.storage.vectors import VectorStore, vector_store
from agenticvision.vision.encoders import SIGLIP, encoder_identity, load_encoder
from agenticvision.vision.pixels import Floats

ZOO_MANIFEST = Path(__file__).with_name("zoo.json")
ZOO_NAME = "agenticvision-siglip"
"""FiftyOne's panel embeds an uploaded picture with the zoo model that the index names."""


class EncoderModelConfig(ModelConfig):
    def __init__(self, d: dict[str, Any]) -> None:
        self.encoder = d.get("encoder", SIGLIP.name)


class EncoderModel(Model, EmbeddingsMixin, PromptMixin):
    """One of our encoders, as FiftyOne's model interface."""

    media_type = "image"
    ragged_batches = False
    transforms = None
    preprocess = False
    has_embeddings = True
    can_embed_prompts = True

    def __init__(self, config: EncoderModelConfig) -> None:
        self.config = config

    def embed(self, image: Any) -> Floats:
        return np.asarray(self.embed_all([image])[0])

    def embed_all(self, images: Any) -> Floats:
        return load_encoder(self.config.encoder).embed_images([np.asarray(i) for i in images])

    def embed_prompt(self, text: str) -> Floats:
        return np.asarray(self.embed_prompts([text])[0])

    def embed_prompts(self, texts: Sequence[str]) -> Floats:
        return load_encoder(self.config.encoder).embed_texts(texts)


class StoreSimilarityConfig(SimilarityConfig):
    method = "agenticvision"
    max_k = None
    supports_least_similarity = True
    supported_aggregations = ("mean",)

    def __init__(self, encoder: str = SIGLIP.name, format: int = FORMAT, **kwargs: Any) -> None:
        require_readable(format, "This search index")
        model = ZOO_NAME if encoder == SIGLIP.name else None
        super().__init__(**kwargs | {"model": model, "supports_prompts": True})
        self.encoder = encoder
        self.format = format


class StoreSimilarity(Similarity):
    def initialize(self, samples: SampleCollection, brain_key: str) -> "StoreSimilarityIndex":
        return StoreSimilarityIndex(samples, self.config, brain_key, backend=self)

    def cleanup(self, samples: SampleCollection, brain_key: str) -> None:
        """The vectors stay: other datasets and versions share them."""


class StoreSimilarityIndex(SimilarityIndex):
    @property
    def store(self) -> VectorStore:
        return vector_store(encoder_identity(self.config.encoder))

    @property
    def sample_ids(self) -> Any:
        return np.array(list(self._rows_by_sample()))

    @property
    def total_index_size(self) -> int:
        return len(self.sample_ids)

    def attributes(self) -> list[str]:
        return ["cls"]

    def get_model(self) -> EncoderModel:
        return EncoderModel(EncoderModelConfig({"encoder": self.config.encoder}))

    def get_embeddings(
        self,
        sample_ids: Sequence[str] | None = None,
        label_ids: None = None,
        allow_missing: bool = True,
        warn_missing: bool = False,
    ) -> tuple[Floats, Any, None]:
        rows = self._rows_by_sample()
        wanted = list(rows) if sample_ids is None else [key for key in sample_ids if key in rows]
        if not allow_missing and (
            missing := {*(() if sample_ids is None else sample_ids)} - {*wanted}
        ):
            raise AgenticVisionError(f"The sample {min(missing)} is not indexed; run build_index.")
        vectors = [self.store.vectors_at(np.array(rows[key])).mean(axis=0) for key in wanted]
        return np.array(vectors, np.float32), np.array(wanted), None

    def _rows_by_sample(self) -> dict[str, list[int]]:
        """A video has several, and stands for their mean."""
        entries = entries_of(dataset_of(self.samples), self.store).embedded
        rows = defaultdict(list)
        for key, row in zip(entries.sample_ids.tolist(), entries.rows.tolist(), strict=True):
            rows[key.decode()].append(row)
        return rows

    def add_to_index(self, *args: Any, **kwargs: Any) -> None:
        raise AgenticVisionError("This index computes its own vectors; run build_index instead.")

    def remove_from_index(self, *args: Any, **kwargs: Any) -> None:
        raise AgenticVisionError(
            "This index follows its dataset; search a view to leave samples out."
        )

    def cleanup(self) -> None:
        """The vectors stay: other datasets and versions share them."""

    def _kneighbors(
        self,
        query: Any = None,
        k: int | None = None,
        reverse: bool = False,
        aggregation: str | None = None,
        return_dists: bool = False,
    ) -> tuple[Any, ...]:
        if not isinstance(query, np.ndarray):
            query = self.get_embeddings(query, allow_missing=False)[0]
        entries, mean = entries_of(self.view, self.store), np.atleast_2d(query).mean(axis=0)
        is_video = self.view.media_type == "video"  # Each is as near as its best moment.
        matches = best_matches(entries, self.store, mean, None if is_video else k, reverse)
        nearest = {match.sample_id: 1 - match.score for match in reversed(matches)}
        hits = list(dict.fromkeys(match.sample_id for match in matches))[:k]
        distances = [nearest[key] for key in hits]
        return (list(hits), None, distances) if return_dists else (list(hits), None)

    @classmethod
    def _from_dict(
        cls, d: Any, samples: SampleCollection, config: StoreSimilarityConfig, brain_key: str
    ) -> "StoreSimilarityIndex":
        return cls(samples, config, brain_key)


def register_zoo_model() -> None:
    paths = fo.config.model_zoo_manifest_paths or []
    if str(ZOO_MANIFEST) not in paths:
        fo.config.model_zoo_manifest_paths = [*paths, str(ZOO_MANIFEST)]
