"""The versions panel."""

from dataclasses import asdict
from datetime import UTC
from functools import partial

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.reporting.charts.chart import Pick
from agenticvision.curation.reporting.label_statistics import label_fields
from agenticvision.curation.versioning import checkout, commit
from agenticvision.engine.downloads import download_url
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.diffs import Diff
from agenticvision.storage.history import History
from agenticvision.storage.models import all_models
from agenticvision.storage.views import label_path

_MOST_PICKED = 10_000


def history(request: Request) -> Document:
    """Returns the dataset's versions and the project's models, the newest first."""
    past = History(request.dataset)
    versions = [
        asdict(version) | {"created_at": version.created_at.replace(tzinfo=UTC)}
        for version in reversed(past.versions())
    ]
    models = [
        model.model_dump(mode="json") | {"download_url": download_url(model)}
        for model in reversed(all_models())
    ]
    return {"versions": versions, "head": past.head(), "models": models}


def difference(request: Request, a: int, b: int | None) -> Document:
    """Compares version `a` with version `b`, or with the present."""
    past = History(request.dataset)
    diff = past.diff(a, b)

    field = next(iter(label_fields(request.dataset)), None)
    classes = past.changed_classes(a, b, label_path(request.dataset, field)) if field else []

    came_or_went = {*diff.fields_added, *diff.fields_removed}
    changed_fields = [
        entry for entry in diff.fields_changed.items() if entry[0] not in came_or_went
    ]
    return {
        "samples": _sample_counts(diff, a, b),
        "boxes": _box_counts(diff, a),
        "fields": {"added": diff.fields_added, "removed": diff.fields_removed},
        "changed": [list(entry) for entry in changed_fields],
        "field": field,
        "classes": [list(count) for count in classes],
    }


def save(request: Request, message: str) -> None:
    if not message.strip():
        raise InvalidInputError("Say in a few words what this version is.")
    commit(request.dataset, message.strip())


def restore(request: Request, number: int) -> str:
    """Starts a checkout, and returns the id of its job."""
    work = partial(checkout, request.dataset, number)
    return str(BackgroundJob(f"Go back to version {number}", request.dataset.name, work).id)


def _sample_counts(diff: Diff, a: int, b: int | None) -> Document:
    counts = {}
    for change in ("added", "removed", "changed"):
        ids = getattr(diff, change)
        are_gone = change == "removed" and b is None
        pick = None if are_gone else _pick(ids, f"{change} since version {a}")
        counts[change] = {"count": len(ids), "pick": pick}
    return counts


def _box_counts(diff: Diff, a: int) -> Document:
    counts: Document = {}
    for change, count in diff.boxes.counts.items():
        ids = sorted({box.sample_id for box in getattr(diff.boxes, change)})
        pick = _pick(ids, f"with boxes {change} since version {a}")
        counts[change] = {"count": count, "pick": pick}
    return counts


def _pick(ids: list[str], title: str) -> Pick | None:
    """Returns what a click shows in the grid: these samples, or the first of very many."""
    if not ids:
        return None
    if len(ids) > _MOST_PICKED:
        title = f"the first {_MOST_PICKED:,} {title}"
    wanted = {"$map": {"input": ids[:_MOST_PICKED], "in": {"$toObjectId": "$$this"}}}
    return Pick.where(title, {"$in": ["$_id", wanted]})
