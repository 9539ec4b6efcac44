"""Search and versions on a large dataset, against FiftyOne's own.

python -m benchmarks.scale --count 100000
python -m benchmarks.scale --count 1000000 --ours-only

The samples have three boxes each and no files, and the vectors are random: neither affects speed.
"""

import argparse
import resource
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
from benchmarks.common import scratch_dataset, seconds_for, show

QUERIES = ["a ferry in fog", "a red truck", "a swimmer", "a bridge at night", "a buoy", "a bus"]
PIECE = 10_000


def vectors_from(first: int) -> Floats:
    vectors = np.random.default_rng(first).standard_normal((PIECE, 768), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fill(dataset: fo.Dataset, count: int) -> None:
    """Copies one sample's document, since FiftyOne would take an hour to add a million."""
    boxes = [fo.Detection(label="boat", bounding_box=[0.1, 0.2, 0.3, 0.4]) for _ in range(3)]
    dataset.add_sample(fo.Sample("/none.jpg", ground_truth=fo.Detections(detections=boxes)))
    schema.declare_fields(dataset, STATE_SCHEMA)
    samples, store = database.sample_collection(dataset), EmbedTask(SIGLIP.name).store
    model = samples.find_one_and_delete({})
    for first in range(0, count, PIECE):
        hashes = [ObjectId().binary.hex() for _ in range(PIECE)]
        store.add(hashes, vectors_from(first))
        states = {
            key: SampleState(FileRecord(key, "", 1, 640, 480)).to_document() for key in hashes
        }
        samples.insert_many(
            model | {"_id": ObjectId(), "filepath": f"/{key}.jpg", STATE_FIELD: state}
            for key, state in states.items()
        )


def time_queries(search: Callable[[str], fo.DatasetView]) -> dict[str, float]:
    first, *later = (seconds_for(lambda text=text: search(text).values("id")) for text in QUERIES)
    return {"first_seconds": first, "later_seconds": median(later)}


def time_fiftyone_search(dataset: fo.Dataset) -> dict[str, float]:
    name = "siglip-base-patch16-224-torch"
    foz.load_zoo_model(name)
    vectors = np.concatenate([vectors_from(first) for first in range(0, len(dataset), PIECE)])
    fob.compute_similarity(dataset, model=name, embeddings=vectors, brain_key="theirs")
    dataset.clear_cache()  # Its first query then reads the vectors from the disk, as ours does.
    return time_queries(lambda text: dataset.sort_by_similarity(text, k=25, brain_key="theirs"))


def time_versions(dataset: fo.Dataset) -> dict[str, float]:
    seconds = {"clone": seconds_for(dataset.clone, "agv-benchmark-clone")}
    fo.delete_dataset("agv-benchmark-clone")
    seconds["commit"] = seconds_for(agv.commit, dataset, "Before")
    dataset.limit(len(dataset) // 100).tag_samples("edited")
    return seconds | {"diff": seconds_for(agv.diff, dataset, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help=f"a multiple of {PIECE}")
    parser.add_argument("--ours-only", action="store_true")
    options = parser.parse_args()
    with scratch_dataset([]) as dataset:
        fill(dataset, options.count)
        figures: dict[str, object] = {}
        if not options.ours_only:
            figures["seconds"] = time_versions(dataset)
        EmbedTask(SIGLIP.name).load()
        figures["our_search"] = time_queries(lambda text: agv.search(dataset, text))
        figures["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        if not options.ours_only:
            figures["fiftyone_search"] = time_fiftyone_search(dataset)
    show(figures)


if __name__ == "__main__":
    main()
