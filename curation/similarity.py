"""A FiftyOne Brain similarity backend that is served from our vector store.

It keeps no list of its own: each query asks the dataset which files it holds. So it is right
after samples are added or deleted, after a clone and after `checkout`.

Datasets store the import path of the classes below, so they must never move or be renamed.
"""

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
from agenticvision.curation.database import dataset_of
from agenticvision.curation.fingerprints import HASH_PATH, STATE_FIELD
from agenticvision.curation.vectors import VectorStore, vector_store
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
        return np.array(list(indexed(dataset_of(self.samples), self.store)))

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
        samples = dataset_of(self.samples)
        if sample_ids is not None:
            samples = samples.select(sample_ids, ordered=True)
        hashes = indexed(samples, self.store)
        if not allow_missing and (
            missing := set(() if sample_ids is None else sample_ids) - hashes.keys()
        ):
            raise AgenticVisionError(f"The sample {min(missing)} is not indexed; run build_index.")
        return self.store.get(list(hashes.values())), np.array(list(hashes)), None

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
        hits = nearest(self.view, self.store, np.atleast_2d(query).mean(axis=0), k, reverse)
        distances = [1 - similarity for similarity in hits.values()]
        return (list(hits), None, distances) if return_dists else (list(hits), None)

    @classmethod
    def _from_dict(
        cls, d: Any, samples: SampleCollection, config: StoreSimilarityConfig, brain_key: str
    ) -> "StoreSimilarityIndex":
        return cls(samples, config, brain_key)


def indexed(samples: SampleCollection, store: VectorStore) -> dict[str, str]:
    """The content hash of each sample that has a vector, by the sample's id."""
    dataset = dataset_of(samples)
    if not dataset.has_sample_field(STATE_FIELD):
        return {}
    if not samples.has_sample_field(STATE_FIELD):
        samples = dataset.select(samples.values("id"), ordered=True)
    ids, hashes = samples.values(["id", HASH_PATH], _allow_missing=True)
    known = store.known([key for key in hashes if key])
    return {sample_id: key for sample_id, key in zip(ids, hashes, strict=True) if key in known}


def nearest(
    samples: SampleCollection,
    store: VectorStore,
    query: Floats,
    k: int | None,
    reverse: bool = False,
) -> dict[str, float]:
    """The cosine similarity of the best `k` samples, by id, best first."""
    hashes = indexed(samples, store)
    ids = list(hashes)
    scores = store.similarities(list(hashes.values()), query / np.linalg.norm(query))
    order = np.argsort(scores if reverse else -scores, kind="stable")[:k]
    return {ids[row]: float(scores[row]) for row in order}


def register_zoo_model() -> None:
    paths = fo.config.model_zoo_manifest_paths or []
    if str(ZOO_MANIFEST) not in paths:
        fo.config.model_zoo_manifest_paths = [*paths, str(ZOO_MANIFEST)]
