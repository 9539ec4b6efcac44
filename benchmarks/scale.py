"""Search on a large dataset, against FiftyOne's own.

python -m benchmarks.scale --count 100000
python -m benchmarks.scale --count 1000000 --ours-only

The samples have three boxes each and no files, and the vectors are random: neither affects speed.
"""

import argparse
from collections.abc import Callable
from statistics import median

import fiftyone as fo
import fiftyone.brain as fob
import fiftyone.zoo as foz
import numpy as np
from bson import ObjectId

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.storage import database, schema
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, FileRecord, SampleState
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.pixels import Floats
from benchmarks.common import peak_gigabytes, scratch_dataset, seconds_for, show

QUERIES = ["a ferry in fog", "a red truck", "a swimmer", "a bridge at night", "a buoy", "a bus"]
CHUNK_SIZE = 10_000
DIMENSIONS = 768


def random_vectors(seed: int) -> Floats:
    vectors = np.random.default_rng(seed).standard_normal((CHUNK_SIZE, DIMENSIONS), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fill(dataset: fo.Dataset, count: int) -> None:
    """Copies one sample's document, since FiftyOne would take an hour to add a million."""
    boxes = [fo.Detection(label="boat", bounding_box=[0.1, 0.2, 0.3, 0.4]) for _ in range(3)]
    dataset.add_sample(fo.Sample("/none.jpg", ground_truth=fo.Detections(detections=boxes)))
    schema.declare_fields(dataset, STATE_SCHEMA)
    collection = database.sample_collection(dataset)
    template = collection.find_one_and_delete({})

    store = EmbedTask(SIGLIP.name).store
    for first in range(0, count, CHUNK_SIZE):
        hashes = [ObjectId().binary.hex() for _ in range(CHUNK_SIZE)]
        store.add(hashes, random_vectors(seed=first))
        collection.insert_many(template | own_fields(file_hash) for file_hash in hashes)


def own_fields(file_hash: str) -> database.Document:
    state = SampleState(FileRecord(file_hash, "", 1, 640, 480))
    return {"_id": ObjectId(), "filepath": f"/{file_hash}.jpg", STATE_FIELD: state.to_document()}


def time_queries(search: Callable[[str], fo.DatasetView]) -> dict[str, float]:
    def find_ids(text: str) -> list[str]:
        return search(text).values("id")

    first, *later = (seconds_for(find_ids, text) for text in QUERIES)
    return {"first_seconds": first, "later_seconds": median(later)}


def time_fiftyone_search(dataset: fo.Dataset) -> dict[str, float]:
    model_name = "siglip-base-patch16-224-torch"
    foz.load_zoo_model(model_name)
    chunks = [random_vectors(seed=first) for first in range(0, len(dataset), CHUNK_SIZE)]
    vectors = np.concatenate(chunks)
    fob.compute_similarity(dataset, model=model_name, embeddings=vectors, brain_key="theirs")

    dataset.clear_cache()  # Its first query then reads the vectors from the disk, as ours does.
    return time_queries(lambda text: dataset.sort_by_similarity(text, k=25, brain_key="theirs"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help=f"a multiple of {CHUNK_SIZE}")
    parser.add_argument("--ours-only", action="store_true")
    options = parser.parse_args()

    figures: dict[str, object] = {}
    with scratch_dataset([]) as dataset:
        fill(dataset, options.count)
        EmbedTask(SIGLIP.name).load()
        figures["our_search"] = time_queries(lambda text: agv.search(dataset, text))
        figures["peak_gb"] = peak_gigabytes()
        if not options.ours_only:
            figures["fiftyone_search"] = time_fiftyone_search(dataset)
    show(figures)


if __name__ == "__main__":
    main()
