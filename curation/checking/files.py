"""Finds the images whose file is missing or damaged."""

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.checking.problems import Problem
from agenticvision.engine.reports import Skipped, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.storage.selections import select_ids


def broken_files(images: SampleCollection) -> tuple[list[Problem], list[Skipped]]:
    """Returns the problem if there is one, and why each of its files cannot be read."""
    skipped = run_tasks(images, [], "Reading images").skipped
    ids = sorted({ObjectId(entry.sample_id) for entry in skipped})
    if not ids:
        return [], []

    problem = Problem(
        kind="broken_files",
        count=len(ids),
        text=f"Could not read {counted(len(ids), 'image')}.",
        view=select_ids(images, ids),
        remedy="remove_broken",
        advice="Bring the files back, or run remove_broken.",
    )
    return [problem], skipped
