"""The compare panel, in the sample view."""

from bson import ObjectId

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.restoration.review_restoration import Review, review_restoration
from agenticvision.panels.request import Request
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, RESTORED_FIELD, TRACE_FIELD
from agenticvision.vision.kinds import KINDS, Severity


def comparison(request: Request, sample_id: str) -> Document:
    sample = database.sample_collection(request.dataset).find_one(ObjectId(sample_id))
    if sample is None:
        raise AgenticVisionError("This sample is no longer in the dataset.")
    trace = sample.get(TRACE_FIELD) or {}
    result = trace.get("set_aside") or sample
    pairs = {
        kind: [sample.get(f"severity_{kind}"), result.get(f"restored_severity_{kind}")]
        for kind in KINDS
    }
    return {
        "original": sample.get(PREVIEW_FIELD) or sample["filepath"],
        "restored": result.get(RESTORED_FIELD),
        "outcome": trace.get("outcome"),
        "review": trace.get("review"),
        "story": (trace.get("story") or "").splitlines(),
        "score": [sample.get("quality_score"), result.get("restored_quality_score")],
        "severities": {
            kind: [Severity(each).label for each in pair if each is not None]
            for kind, pair in pairs.items()
            if max(each or 0 for each in pair) > Severity.LOW
        },
        "tree": attempts_after((), trace.get("attempts") or [], trace.get("steps") or []),
    }


def attempts_after(
    done: tuple[str, ...], attempts: list[Document], steps: list[str]
) -> list[Document]:
    """A branch of the agent's search. What it built on and then gave up is "rolled back"."""
    nodes, opened = [], set()
    for attempt in reversed([each for each in attempts if tuple(each["after"]) == done]):
        path = (*done, attempt["tool"])
        is_last_try = path not in opened
        opened.add(path)
        verdict = attempt["verdict"]
        if is_last_try and list(path) == steps[: len(path)]:
            verdict = "kept" if verdict == "accepted" else "kept, as the best seen"
        elif verdict == "accepted":
            verdict = "rolled back"
        severity = None if attempt["severity"] is None else Severity(attempt["severity"]).label
        children = attempts_after(path, attempts, steps) if is_last_try else []
        nodes.append(attempt | {"verdict": verdict, "severity": severity, "children": children})
    return nodes[::-1]


def judge(request: Request, sample_id: str, verdict: Review) -> None:
    review_restoration(request.dataset.select(sample_id), verdict)
