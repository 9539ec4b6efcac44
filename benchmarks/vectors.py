"""`agv.search` on two million vectors: its speed, its memory, and its recall of the exact top.

python -m benchmarks.vectors fill real.npz [--videos]
python -m benchmarks.vectors query real.npz

Give both the same, empty AGV_HOME and database. `benchmarks.real_vectors` makes real.npz. Each
vector is a real one plus a random mix of three differences between frames of the same clip, or
between photos of the same group. They come in runs of one clip, as they would from a camera.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import fiftyone as fo
import numpy as np
from bson import ObjectId

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.storage import database, schema
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, FileRecord, SampleState
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_moments import moments
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.pixels import Floats
from benchmarks.common import peak_gigabytes, seconds_for, show
from benchmarks.real_vectors import TEXTS, K, as_stored

DATASET = "two-million-vectors"
RUN_LENGTH = 1000
FRAME_RATE = 25
CAMERAS = 10
DIFFERENCES = 3
LIKES = 20


def runs(real: Path, count: int) -> Iterator[Floats]:
    stored = np.load(real)
    vectors, numbers = stored["vectors"], stored["groups"]
    groups = [vectors[numbers == number] for number in np.unique(numbers)]
    rng = np.random.default_rng(0)
    for _ in range(count // RUN_LENGTH):
        group = groups[rng.integers(len(groups))]
        places = np.arange(RUN_LENGTH)
        shares = np.zeros((RUN_LENGTH, len(group)), np.float32)
        shares[places, places * len(group) // RUN_LENGTH] = 1
        for _ in range(DIFFERENCES):
            weights = rng.normal(0, 0.3, RUN_LENGTH)
            shares[places, rng.integers(len(group), size=RUN_LENGTH)] += weights
            shares[places, rng.integers(len(group), size=RUN_LENGTH)] -= weights
        mixed = shares @ group
        yield as_stored(mixed / np.linalg.norm(mixed, axis=1, keepdims=True))


def sample_id(number: int) -> str:
    return f"{number + 1:024x}"


def fill(real: Path, count: int, are_videos: bool) -> dict[str, object]:
    """Copies one sample's document, since FiftyOne would take hours to add so many."""
    dataset = fo.Dataset(DATASET, persistent=True)
    metadata = fo.VideoMetadata(frame_rate=FRAME_RATE) if are_videos else None
    suffix = "mp4" if are_videos else "jpg"
    dataset.add_sample(fo.Sample(f"/none.{suffix}", metadata=metadata, camera="cam0"))
    schema.declare_fields(dataset, STATE_SCHEMA)
    samples = database.sample_collection(dataset)
    template = samples.find_one_and_delete({})
    state = SampleState(FileRecord("", "", 1, 640, 480)).to_document()

    def sample(number: int, file_hash: str, camera: int) -> database.Document:
        return template | {
            "_id": ObjectId(sample_id(number)),
            "filepath": f"/{number:08}.{suffix}",
            "camera": f"cam{camera}",
            STATE_FIELD: state | {"file": state["file"] | {"hash": file_hash}},
        }

    task = EmbedTask(SIGLIP.name)
    queries = [*load_encoder(SIGLIP.name).embed_texts(TEXTS)]
    scores = np.zeros((len(TEXTS) + LIKES, count), np.float32)
    for number, vectors in enumerate(runs(real, count)):
        first = number * RUN_LENGTH
        hashes = [f"{ObjectId()!s:0>32}" for _ in range(1 if are_videos else RUN_LENGTH)]
        if are_videos:
            task.store.add(hashes * RUN_LENGTH, vectors, list(range(RUN_LENGTH)))
            task.store.finish_video(hashes[0], 1, RUN_LENGTH)
        else:
            task.store.add(hashes, vectors)
        numbered = enumerate(hashes, number if are_videos else first)
        samples.insert_many(sample(*each, number % CAMERAS) for each in numbered)

        if number < LIKES:
            like = vectors.mean(axis=0) if are_videos else vectors[0]
            queries.append(like / np.linalg.norm(like))
        else:
            scores[:, first : first + RUN_LENGTH] = queries @ vectors.T
    scores[:, : LIKES * RUN_LENGTH] = queries @ np.concatenate([*runs(real, LIKES * RUN_LENGTH)]).T

    seconds = seconds_for(task.ready_for_queries, dataset)
    task.register_index(dataset)
    np.save(real.with_suffix(".best.npy"), [exact_best(each, dataset, task) for each in scores])
    return {"vectors": count, "seconds_to_pack_and_list": seconds}


def exact_best(scores: Floats, dataset: fo.Dataset, task: EmbedTask) -> list[int]:
    """Returns the best images, or the best frames of the best moments, by their places."""
    if dataset.media_type == "image":
        return np.argpartition(-scores, K)[:K].tolist()
    found = moments(scores, entries_of(dataset, task.store).sample_ids)
    return [next(found).best for _ in range(K)]


def recall(hits: fo.DatasetView, best: list[int]) -> float:
    if hits.media_type == "image":
        return len({*hits.values("id")} & {*map(sample_id, best)}) / K
    clips = list(zip(*hits.values(["sample_id", "start", "end"]), strict=True))
    frames = [divmod(place, RUN_LENGTH) for place in best]
    hit_count = sum(
        any(found == sample_id(video) and start <= second < end for found, start, end in clips)
        for video, second in frames
    )
    return hit_count / len(frames)


def query(real: Path) -> dict[str, object]:
    dataset = fo.load_dataset(DATASET)
    best = np.load(real.with_suffix(".best.npy")).tolist()
    apart = 1 if dataset.media_type == "video" else RUN_LENGTH
    searches: list[dict[str, Any]] = [{"text": text} for text in TEXTS]
    searches += [{"like": sample_id(number * apart)} for number in range(LIKES)]

    seconds = []
    processor_seconds = []
    recalls = []
    for search, exact in zip(searches, best, strict=True):
        started_at = time.perf_counter()
        used_before = time.process_time()
        hits = agv.search(dataset, k=K, **search)
        hits.values("id")
        seconds.append(time.perf_counter() - started_at)
        processor_seconds.append(time.process_time() - used_before)
        recalls.append(recall(hits, exact))

    one_camera = dataset.match(fo.ViewField("camera") == "cam3")
    filtered = [seconds_for(agv.search, one_camera, text) for text in TEXTS[:4]]
    dataset.limit(1).tag_samples(str(ObjectId()))
    return {
        "first_seconds": seconds[0],
        "later_seconds": {
            "text": median(seconds[1 : len(TEXTS)]),
            "image": median(seconds[-LIKES:]),
        },
        "processor_seconds": {
            "first": processor_seconds[0],
            "later": median(processor_seconds[1 : len(TEXTS)]),
        },
        "slowest_later_seconds": max(seconds[1:]),
        "recall": {"text": np.mean(recalls[: len(TEXTS)]), "image": np.mean(recalls[-LIKES:])},
        "lowest_recall": min(recalls),
        "one_camera_seconds": {"first": filtered[0], "later": median(filtered[1:])},
        "seconds_after_an_edit": seconds_for(agv.search, dataset, TEXTS[0]),
        "peak_gb": peak_gigabytes(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["fill", "query"])
    parser.add_argument("real", type=Path)
    parser.add_argument("--count", type=int, default=2_000_000)
    parser.add_argument("--videos", action="store_true", help="each run is one video")
    options = parser.parse_args()
    is_filling = options.action == "fill"
    show(fill(options.real, options.count, options.videos) if is_filling else query(options.real))


if __name__ == "__main__":
    main()
