"""Embeds real frames and photos for `benchmarks.vectors`, and measures recall on them alone.

python -m benchmarks.real_vectors real.npz DATA/field/jamcams DATA/labelled/coco_val2017

So few vectors would all be looked up exactly. Here they are packed as one block, and a query
may look up only twice as many as it returns.
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from agenticvision.engine.threads import in_threads
from agenticvision.storage import search_ranking, vector_index
from agenticvision.storage.entry_table import Entries
from agenticvision.storage.id_arrays import id_array
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.vectors import VectorStore
from agenticvision.vision.encoders import SIGLIP, load_encoder, motion_embedder
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.pixels import Floats
from agenticvision.vision.video import Video
from benchmarks.common import show

K = 25
TEXTS = [
    "a white van", "a red bus", "a cyclist", "a pedestrian crossing the road", "a traffic jam",
    "an empty road at night", "a black taxi", "a lorry", "rain on the lens", "a motorcycle",
    "a police car", "headlights in the dark", "a brick wall", "roadworks", "a ferry in fog",
    "a person swimming", "a dog", "a yellow truck", "sunset", "snow on the road",
]  # fmt: skip


def vectors_of_clip(path: Path, fps: float) -> Floats:
    embedder = motion_embedder(SIGLIP.name)
    assert embedder, "The default model has one on a CPU."
    jobs = (embedder.job_for(pixels) for _, pixels in Video.open(path).frames(fps))
    return np.stack(list(in_threads(lambda job: job(), jobs, lambda _: 0)))


def vectors_of_photos(folder: Path) -> list[Floats]:
    """Returns groups of 50, in the order of their names."""
    encoder = load_encoder(SIGLIP.name)
    return [
        encoder.embed_images([load_image(path).pixels for path in paths])
        for paths in in_chunks(sorted(find_images(folder)), 50)
    ]


def as_stored(vectors: Floats) -> Floats:
    return vectors.astype(np.float16).astype(np.float32)


def recall_by_kind(vectors: Floats, queries: dict[str, Floats]) -> dict[str, object]:
    keys = [f"{number:024}" for number in range(len(vectors))]
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(vector_index, "MOST_EXACT_ROWS", 0),
        patch.object(search_ranking, "_FIRST_LOOKED_UP", 0),
        patch.object(search_ranking, "_MOST_LOOKED_UP", K),
    ):
        store = VectorStore(Path(folder, "real.sqlite"))
        store.rows_a_block = len(vectors) + 1  # One block, as in a large store. Row 0 is unused.
        store.add(keys, vectors)
        entries = Entries.of(id_array(keys), store.rows_of(keys))

        def recall(query: Floats) -> float:
            best = np.argsort(-(as_stored(vectors) @ query))[:K]
            found = search_ranking.best_matches(entries, store, query, K)
            return len({int(match.sample_id) for match in found} & set(best)) / K

        return {kind: np.mean(list(map(recall, each))) for kind, each in queries.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--fps", type=float, default=2)
    options = parser.parse_args()

    if not options.target.exists():
        groups = []
        for folder in options.folders:
            groups += [vectors_of_clip(path, options.fps) for path in sorted(folder.rglob("*.mp4"))]
            groups += vectors_of_photos(folder)
        numbers = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        np.savez(options.target, vectors=np.concatenate(groups), groups=numbers)

    vectors = np.load(options.target)["vectors"]
    queries = {"text": load_encoder(SIGLIP.name).embed_texts(TEXTS), "image": vectors[::50]}
    show({"vectors": len(vectors), "recall": recall_by_kind(vectors, queries)})


if __name__ == "__main__":
    main()
