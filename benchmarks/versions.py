"""What versions cost, in room and in time.

    python -m benchmarks.versions --count 200000

It makes a dataset with seven boxes to a sample and no files, and saves ten versions with one label
edited before each. It uses only the public API and FiftyOne's collections, so that it also runs
with an earlier release on `PYTHONPATH`. Give it an empty database: `clean_up` reads every dataset.
"""

import argparse
import os
import random
import tempfile
from datetime import UTC, datetime
from statistics import median

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.odm import get_db_conn

import agenticvision as agv
from benchmarks.common import peak_gigabytes, seconds_for, show
from benchmarks.large_datasets import Document, labelled_sample, multiply, samples_of

EDITS = 10


def fill(dataset: fo.Dataset, count: int, rng: random.Random) -> None:
    def own_path(number: int) -> Document:
        return {"filepath": f"/footage/{number // 1000}/{number}.jpg"}

    dataset.add_sample(labelled_sample("/none.jpg"))
    multiply(dataset, count, rng, own_path)


def rename_one_box_in(dataset: fo.Dataset, ids: list[ObjectId], label: str) -> None:
    values = {"ground_truth.detections.0.label": label, "last_modified_at": datetime.now(UTC)}
    samples_of(dataset).update_many({"_id": {"$in": ids}}, {"$set": values})


def bytes_in(prefix: str) -> int:
    """Returns the size of the documents in the collections whose names start so."""
    database = get_db_conn()
    names = [name for name in database.list_collection_names() if name.startswith(prefix)]
    return sum(database.command("collStats", name)["size"] for name in names)


def measure_single_edits(dataset: fo.Dataset, ids: list[ObjectId], rng: random.Random) -> Document:
    dataset_bytes = bytes_in(samples_of(dataset).name)
    empty_bytes = bytes_in("agv.")
    first_commit = seconds_for(agv.commit, dataset, "As delivered")
    first_bytes = bytes_in("agv.")
    first_dry_run = seconds_for(agv.clean_up)

    commits = []
    for edit in range(EDITS):
        rename_one_box_in(dataset, [rng.choice(ids)], f"edit {edit}")
        commits.append(seconds_for(agv.commit, dataset, f"Edit {edit}"))

    return {
        "dataset_mb": dataset_bytes / 1e6,
        "first_version_percent": 100 * (first_bytes - empty_bytes) / dataset_bytes,
        "ten_versions_percent": 100 * (bytes_in("agv.") - first_bytes) / dataset_bytes,
        "first_commit_seconds": first_commit,
        "commit_seconds": median(commits),
        "dry_run_seconds_with_1_version": first_dry_run,
        "dry_run_seconds_with_11_versions": seconds_for(agv.clean_up),
        "diff_of_versions_seconds": seconds_for(agv.diff, dataset, 1, 1 + EDITS),
        "diff_with_present_seconds": seconds_for(agv.diff, dataset, 1),
        "checkout_seconds": seconds_for(agv.checkout, dataset, 1),
    }


def measure_change(dataset: fo.Dataset) -> Document:
    """Saves what has changed since version 1, compares it, and goes back."""
    bytes_before = bytes_in("agv.")
    commit_seconds = seconds_for(agv.commit, dataset, "Changed")
    added_bytes = bytes_in("agv.") - bytes_before
    return {
        "version_percent": 100 * added_bytes / bytes_in(samples_of(dataset).name),
        "commit_seconds": commit_seconds,
        "diff_with_present_seconds": seconds_for(agv.diff, dataset, 1),
        "checkout_seconds": seconds_for(agv.checkout, dataset, 1),
    }


def measure(dataset: fo.Dataset, count: int) -> Document:
    rng = random.Random(0)
    fill(dataset, count, rng)
    ids = [sample["_id"] for sample in samples_of(dataset).find({}, ["_id"])]
    figures: Document = {"samples": count}
    figures["one_label_edits"] = measure_single_edits(dataset, ids, rng)

    rename_one_box_in(dataset, rng.sample(ids, count // 100), "reviewed")
    figures["one_sample_in_100_edited"] = measure_change(dataset)

    dataset.add_sample_field("score", fo.FloatField)
    samples_of(dataset).update_many({}, [{"$set": {"score": {"$rand": {}}}}])
    figures["every_sample_scored"] = measure_change(dataset)

    figures["peak_gb"] = peak_gigabytes()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200_000, help="how many samples")
    options = parser.parse_args()
    fo.config.show_progress_bars = False

    with tempfile.TemporaryDirectory() as home:
        os.environ["AGV_HOME"] = home
        dataset = fo.Dataset()
        try:
            figures = measure(dataset, options.count)
        finally:
            dataset.delete()
            with_no_samples = fo.Dataset()
            agv.commit(with_no_samples, "Clears the versions of the deleted dataset")
            with_no_samples.delete()

    show(figures)


if __name__ == "__main__":
    main()
