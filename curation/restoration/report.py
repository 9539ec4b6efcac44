"""What restoring achieved: each degradation and each metric, before and after."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.statistics import by_severity, metrics_of, rated_kinds
from agenticvision.engine.reports import Report
from agenticvision.storage.aggregations import group_counts, run_concurrently, value_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD, TRACE_FIELD
from agenticvision.vision.kinds import PRESENT, Kind

OUTCOME = {
    "$cond": [
        {"$eq": [f"${TRACE_FIELD}.review", "rejected"]},
        "rejected",
        f"${TRACE_FIELD}.outcome",
    ]
}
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
        outcomes: How many images are clean, restored, partly restored, left alone or rejected.
        degradations: How many images have each kind at medium severity or more.
        metrics: Each score's mean over the images that were restored.
        severities_before: For each kind, how many images have each severity; likewise after.
        batches: The largest first.
        tool_calls_per_image: Over the images that had something to treat.
    """

    outcomes: dict[str, int] = field(default_factory=dict)
    degradations: dict[Kind, Change] = field(default_factory=dict)
    metrics: dict[str, Change] = field(default_factory=dict)
    severities_before: dict[Kind, list[int]] = field(default_factory=dict)
    severities_after: dict[Kind, list[int]] = field(default_factory=dict)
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


def severity_after(kind: Kind) -> Document:
    """Of the pixels that `media="restored"` gives: the original's, where it was left alone."""
    return {"$ifNull": [f"$restored_severity_{kind}", f"$severity_{kind}"]}


def traced(samples: SampleCollection) -> SampleCollection:
    return samples.match({f"{TRACE_FIELD}.outcome": {"$exists": True}})


def paired_metrics(samples: SampleCollection) -> list[str]:
    return [name for name in metrics_of(samples) if samples.has_field(f"restored_{name}")]


def report_on(run: Report, samples: SampleCollection) -> RestorationReport:
    samples, kinds = traced(samples), rated_kinds(samples)
    keys: Document = {name: value_of(f"{TRACE_FIELD}.{name}") for name in ("batch", "steps")}
    keys |= {kind: f"$severity_{kind}" for kind in kinds}
    keys |= {f"restored_{kind}": f"$restored_severity_{kind}" for kind in kinds}
    calls = {"calls": {"$sum": f"${TRACE_FIELD}.tool_calls"}}
    rows, metrics = run_concurrently(
        partial(group_counts, samples, keys | {"outcome": OUTCOME}, calls),
        partial(_metric_changes, samples),
    )
    results = [
        row | {k: row[f"restored_{k}"] for k in kinds if row.get(f"restored_{k}") is not None}
        for row in rows
    ]
    before, after = by_severity(rows, kinds), by_severity(results, kinds)
    outcomes, steps = Counter[str](), defaultdict[str, Counter[tuple[str, ...]]](Counter)
    for row in rows:
        outcomes[row["outcome"]] += row["count"]
        if row["batch"]:
            steps[row["batch"]][tuple(row["steps"] or ())] += row["count"]
    batches = [Batch(k.split("+"), n.total(), [*n.most_common(1)[0][0]]) for k, n in steps.items()]
    present = {k: (sum(before[k][PRESENT:]), sum(after.get(k, [])[PRESENT:])) for k in before}
    return RestorationReport(
        **vars(run),
        outcomes=dict(outcomes.most_common()),
        degradations={kind: Change.of(*pair) for kind, pair in present.items() if any(pair)},
        metrics=metrics,
        severities_before=before,
        severities_after=after,
        batches=sorted(batches, key=lambda batch: (-batch.images, batch.degradations)),
        tool_calls_per_image=sum(r["calls"] for r in rows) / max(sum(b.images for b in batches), 1),
    )


def _metric_changes(samples: SampleCollection) -> dict[str, Change]:
    """Each over the images whose result has it."""
    names, means = paired_metrics(samples), dict[str, Document]()
    for name in names:
        before, after = f"${name}", f"$restored_{name}"
        means[name] = {"$avg": {"$cond": [{"$isNumber": after}, before, None]}}
        means[after[1:]] = {"$avg": after}
    rows = group_counts(samples, {}, means, [{"$match": {RESTORED_FIELD: {"$ne": None}}}])
    return {
        name: Change.of(row[name], row[f"restored_{name}"])
        for row in rows
        for name in names
        if row[name] is not None
    }
