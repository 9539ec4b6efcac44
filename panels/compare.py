"""The compare panel, in the sample view."""

from dataclasses import dataclass

from bson import ObjectId

from agenticvision.core.errors import NotFoundError
from agenticvision.curation.restoration.review_restoration import Review, record_verdict
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, RESTORED_FIELD, SCORE_FIELD, TRACE_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.vision.kinds import KINDS, Severity


@dataclass(frozen=True)
class AttemptNode:
    """One call of a tool in the agent's search, with the calls that built on its result."""

    tool: str
    kind: str
    severity: str | None
    verdict: str
    children: list["AttemptNode"]


@dataclass(frozen=True)
class Comparison:
    """An image and its restored copy.

    Attributes:
        score: The quality score before and after.
        severities: The same for each degradation that either image shows.
    """

    original: str
    restored: str | None
    outcome: str | None
    review: str | None
    story: list[str]
    score: tuple[float | None, float | None]
    severities: dict[str, list[str]]
    tree: list[AttemptNode]


def comparison(request: Request, sample_id: str) -> Comparison:
    sample = next(read_samples(request.dataset, [ObjectId(sample_id)], None), None)
    if sample is None:
        raise NotFoundError("This sample is no longer in the dataset.")

    trace = sample.get(TRACE_FIELD) or {}
    result = trace.get("set_aside") or sample  # A rejected result is kept in the trace.
    return Comparison(
        original=sample.get(PREVIEW_FIELD) or sample["filepath"],
        restored=result.get(RESTORED_FIELD),
        outcome=trace.get("outcome"),
        review=trace.get("review"),
        story=(trace.get("story") or "").splitlines(),
        score=(sample.get(SCORE_FIELD), result.get(f"restored_{SCORE_FIELD}")),
        severities=_severities(sample, result),
        tree=attempts_after([], trace.get("attempts") or [], trace.get("steps") or []),
    )


def judge(request: Request, sample_id: str, verdict: Review) -> None:
    record_verdict(request.dataset, sample_id, verdict)


def attempts_after(
    applied: list[str], attempts: list[Document], kept_tools: list[str]
) -> list[AttemptNode]:
    """Returns the branch of the agent's search that starts from the tools `applied`."""
    siblings = [attempt for attempt in attempts if list(attempt["after"]) == applied]
    last_tries = {attempt["tool"]: attempt for attempt in siblings}

    nodes = []
    for attempt in siblings:
        path = [*applied, attempt["tool"]]
        is_last_try = attempt is last_tries[attempt["tool"]]
        is_kept = is_last_try and path == kept_tools[: len(path)]
        severity = attempt["severity"]
        node = AttemptNode(
            tool=attempt["tool"],
            kind=attempt["kind"],
            severity=None if severity is None else Severity(severity).label,
            verdict=_final_verdict(attempt["verdict"], is_kept),
            children=attempts_after(path, attempts, kept_tools) if is_last_try else [],
        )
        nodes.append(node)
    return nodes


def _final_verdict(first_verdict: str, is_kept: bool) -> str:
    if first_verdict == "accepted":
        return "kept" if is_kept else "rolled back"
    return "kept, as the best seen" if is_kept else first_verdict


def _severities(sample: Document, result: Document) -> dict[str, list[str]]:
    severities: dict[str, list[str]] = {}
    for kind in KINDS:
        pair = (sample.get(f"severity_{kind}"), result.get(f"restored_severity_{kind}"))
        rated = [Severity(level) for level in pair if level is not None]
        if any(severity > Severity.LOW for severity in rated):
            severities[kind] = [severity.label for severity in rated]
    return severities
