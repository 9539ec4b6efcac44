"""The versions panel."""

from datetime import UTC
from functools import partial

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.reporting.charts.chart import Pick
from agenticvision.curation.reporting.label_statistics import label_fields
from agenticvision.curation.versioning import checkout, commit
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import run_concurrently
from agenticvision.storage.database import Document
from agenticvision.storage.history import History
from agenticvision.storage.models import all_models
from agenticvision.storage.views import label_path

_MOST_PICKED = 10_000


def history(request: Request) -> Document:
    past = History(request.dataset)
    versions = [
        vars(each) | {"created_at": each.created_at.replace(tzinfo=UTC)}
        for each in reversed(past.versions())
    ]
    return {"versions": versions, "head": past.head(), "models": all_models()[::-1]}


def difference(request: Request, a: int, b: int | None) -> Document:
    past, field = History(request.dataset), next(iter(label_fields(request.dataset)), None)
    path = label_path(request.dataset, field) if field else "none"
    diff, before, after = run_concurrently(
        partial(past.diff, a, b), *(partial(past.class_counts, each, path) for each in (a, b))
    )
    classes = [[name, before.get(name, 0), after.get(name, 0)] for name in before | after]
    samples = {}
    for change in ("added", "removed", "changed"):
        ids = getattr(diff, change)
        wanted = {"$map": {"input": ids[:_MOST_PICKED], "in": {"$toObjectId": "$$this"}}}
        first = f"the first {_MOST_PICKED:,} " if len(ids) > _MOST_PICKED else ""
        pick = Pick.where(f"{first}{change} since version {a}", {"$in": ["$_id", wanted]})
        is_here = bool(ids) and (change != "removed" or b is not None)
        samples[change] = {"count": len(ids), "pick": pick if is_here else None}
    return {
        "samples": samples,
        "fields": {"added": diff.fields_added, "removed": diff.fields_removed},
        "changed": [
            [name, count]
            for name, count in diff.fields_changed.items()
            if name not in (*diff.fields_added, *diff.fields_removed)
        ],
        "field": field,
        "classes": sorted((c for c in classes if c[1] != c[2]), key=lambda c: -abs(c[1] - c[2])),
    }


def save(request: Request, message: str) -> None:
    if not message.strip():
        raise AgenticVisionError("Say in a few words what this version is.")
    commit(request.dataset, message.strip())


def restore(request: Request, number: int) -> str:
    work = partial(checkout, request.dataset, number)
    return str(BackgroundJob(f"Go back to version {number}", request.dataset.name, work).id)
