"""A FiftyOne Brain similarity backend that is served from our vector store.

Datasets store the import path of the classes below, so they must never move or be renamed. Their
methods and arguments are named by FiftyOne.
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

from agenticvision.core.errors import InvalidInputError, NotFoundError
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import dataset_of
from agenticvision.storage.id_arrays import Ids
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_ranking import best_matches
from agenticvision.storage.vectors import NOT_EMBEDDED, VectorStore, vector_store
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
        pixels = [np.asarray(image) for image in images]
        return load_encoder(self.config.encoder).embed_images(pixels)

    def embed_prompt(self, text: str) -> Floats:
        return np.asarray(self.embed_prompts([text])[0])

    def embed_prompts(self, texts: Sequence[str]) -> Floats:
        return load_encoder(self.config.encoder).embed_texts(texts)


class StoreSimilarityConfig(SimilarityConfig):
    """All that a dataset stores of its index: which encoder made the vectors."""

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
    """It holds nothing itself, and reads the dataset and the store at each question."""

    @property
    def store(self) -> VectorStore:
        return vector_store(encoder_identity(self.config.encoder))

    @property
    def sample_ids(self) -> Any:
        return self._indexed_ids().astype(str)

    @property
    def total_index_size(self) -> int:
        return len(self._indexed_ids())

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
        """An image has one vector. A video has several, and stands for their mean."""
        entries = entries_of(dataset_of(self.samples), self.store)
        if sample_ids is not None:
            entries = entries.of_samples(sample_ids)
        rows = defaultdict(list)
        entries = entries.embedded
        for sample_id, row in zip(entries.sample_ids.tolist(), entries.rows.tolist(), strict=True):
            rows[sample_id.decode()].append(row)

        wanted = list(rows if sample_ids is None else sample_ids)
        missing = [sample_id for sample_id in wanted if sample_id not in rows]
        if missing and not allow_missing:
            raise NotFoundError(f"The sample {missing[0]} is not indexed; run build_index.")

        store = self.store
        found = [sample_id for sample_id in wanted if sample_id in rows]
        vectors = [store.vectors_at(np.array(rows[sample_id])).mean(axis=0) for sample_id in found]
        return np.array(vectors, np.float32), np.array(found), None

    def _indexed_ids(self) -> Ids:
        entries = entries_of(dataset_of(self.samples), self.store)
        ids = entries.sample_ids[entries.rows != NOT_EMBEDDED]
        is_repeated = np.zeros(len(ids), bool)
        is_repeated[1:] = ids[1:] == ids[:-1]
        return ids[~is_repeated]

    def add_to_index(self, *args: Any, **kwargs: Any) -> None:
        raise InvalidInputError("This index computes its own vectors; run build_index instead.")

    def remove_from_index(self, *args: Any, **kwargs: Any) -> None:
        raise InvalidInputError(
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
        mean_query = np.atleast_2d(query).mean(axis=0)

        distances = self._distances(mean_query, k, reverse)
        nearest = list(distances)[:k]
        if return_dists:
            return nearest, None, [distances[sample_id] for sample_id in nearest]
        return nearest, None

    def _distances(self, query: Floats, k: int | None, reverse: bool) -> dict[str, float]:
        """Returns those of the first `k` samples at least. A video's is that of its best moment."""
        entries = entries_of(self.view, self.store)
        most_matches = k
        while True:
            matches = best_matches(entries, self.store, query, most_matches, reverse)
            distances: dict[str, float] = {}
            for match in matches:
                distances.setdefault(match.sample_id, 1 - match.score)

            if not (k and most_matches) or len(distances) >= k or len(matches) < most_matches:
                return distances
            most_matches *= 8  # Many of the moments were of the same videos.

    @classmethod
    def _from_dict(
        cls, d: Any, samples: SampleCollection, config: StoreSimilarityConfig, brain_key: str
    ) -> "StoreSimilarityIndex":
        return cls(samples, config, brain_key)


def register_zoo_model() -> None:
    """Lets FiftyOne load our default encoder by `ZOO_NAME`."""
    paths = fo.config.model_zoo_manifest_paths or []
    if str(ZOO_MANIFEST) not in paths:
        fo.config.model_zoo_manifest_paths = [*paths, str(ZOO_MANIFEST)]
