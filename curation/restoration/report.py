"""What restoring achieved: each degradation and each metric, before and after."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bson import ObjectId

from agenticvision.curation import database
from agenticvision.curation.database import Document
from agenticvision.curation.reports import Report
from agenticvision.curation.restoration.traces import TRACE_FIELD
from agenticvision.curation.schema import RESTORED_FIELD
from agenticvision.vision.kinds import KINDS, PRESENT

_BATCHES_SHOWN = 5


@dataclass(frozen=True)
class Change:
    """`drop` is in per cent of `before`, and negative for a rise. None if `before` is 0."""

    before: float
    after: float
    drop: float | None

    @classmethod
    def of(cls, before: float, after: float) -> "Change":
        return cls(before, after, 100 * (before - after) / abs(before) if before else None)

    def __str__(self) -> str:
        change = "" if self.drop is None else f" ({0 - self.drop:+.0f}%)"
        return f"{round(self.before, 3):.10g} → {round(self.after, 3):.10g}{change}"


@dataclass(frozen=True)
class Batch:
    """Images with the same degradations. `steps` are those that most of them got."""

    degradations: list[str]
    images: int
    steps: list[str]

    def __str__(self) -> str:
        steps = ", then ".join(self.steps) or "left alone"
        return f"{self.images} with {' and '.join(self.degradations)}: mostly {steps}"


@dataclass
class RestorationReport(Report):
    """Its figures cover all the samples that were given, also those restored by an earlier run.

    Attributes:
        outcomes: How many images are clean, restored, partly restored or left alone.
        degradations: How many images have each kind at medium severity or more.
        metrics: Each score's mean over the images that were restored.
        batches: The largest first.
        tool_calls_per_image: Over the images that had something to treat.
    """

    outcomes: dict[str, int] = field(default_factory=dict)
    degradations: dict[str, Change] = field(default_factory=dict)
    metrics: dict[str, Change] = field(default_factory=dict)
    batches: list[Batch] = field(default_factory=list)
    tool_calls_per_image: float = 0.0

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.outcomes:
            lines.append(", ".join(f"{n} {name}" for name, n in self.outcomes.items()) + ".")
        if not self.batches:
            return lines
        return [
            *lines,
            *(f"Batch of {batch}." for batch in self.batches[:_BATCHES_SHOWN]),
            *(f"Images with {kind}: {change}" for kind, change in self.degradations.items()),
            *(f"Mean {name} where restored: {change}" for name, change in self.metrics.items()),
            "The agent's own perceiver judged the degradations and quality_score, so they flatter "
            "it. `evaluate` tells whether restoring helps a detector.",
        ]


def report_on(run: Report, ids: Sequence[ObjectId]) -> RestorationReport:
    schema = run.dataset.get_field_schema()
    scores = [n for n in schema if n.startswith("quality_") and f"restored_{n}" in schema]
    paired = [*scores, *(f"severity_{kind}" for kind in KINDS)]
    traced = [f"{TRACE_FIELD}.{name}" for name in ("outcome", "batch", "steps", "tool_calls")]
    names = [RESTORED_FIELD, *traced, *paired, *(f"restored_{name}" for name in paired)]
    totals = _Totals(scores)
    for sample in database.read_samples(run.dataset, ids, names):
        if sample.get(TRACE_FIELD):
            totals.add(sample)
    batches = [
        Batch(name.split("+"), steps.total(), list(steps.most_common(1)[0][0]))
        for name, steps in totals.steps.items()
    ]
    return RestorationReport(
        **vars(run),
        outcomes=dict(totals.outcomes.most_common()),
        degradations={
            kind: Change.of(totals.before[kind], totals.after[kind])
            for kind in KINDS
            if totals.before[kind] or totals.after[kind]
        },
        metrics={
            name: Change.of(totals.before[name] / count, totals.after[name] / count)
            for name, count in totals.scored.items()
        },
        batches=sorted(batches, key=lambda batch: -batch.images),
        tool_calls_per_image=totals.tool_calls / max(sum(batch.images for batch in batches), 1),
    )


class _Totals:
    def __init__(self, scores: Iterable[str]) -> None:
        self.scores, self.tool_calls = list(scores), 0
        self.outcomes: Counter[str] = Counter()
        self.scored: Counter[str] = Counter()
        self.before: dict[str, float] = defaultdict(int)
        self.after: dict[str, float] = defaultdict(int)
        self.steps: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)

    def add(self, sample: Document) -> None:
        trace, prefix = sample[TRACE_FIELD], "restored_" if sample.get(RESTORED_FIELD) else ""
        self.outcomes[trace["outcome"]] += 1
        self.tool_calls += trace["tool_calls"]
        if trace.get("batch"):
            self.steps[trace["batch"]][tuple(trace["steps"])] += 1
        for kind in KINDS:
            self.before[kind] += (sample.get(f"severity_{kind}") or 0) >= PRESENT
            self.after[kind] += (sample.get(f"{prefix}severity_{kind}") or 0) >= PRESENT
        for name in self.scores:
            before, after = sample.get(name), sample.get(f"restored_{name}")
            if before is not None and after is not None:
                self.scored[name] += 1
                self.before[name] += before
                self.after[name] += after
