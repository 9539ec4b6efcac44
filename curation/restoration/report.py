"""What restoring achieved: each degradation and each metric, before and after."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.statistics import (
    SeverityCounts,
    current_severities,
    metrics_of,
    original_severity,
)
from agenticvision.engine.reports import Report
from agenticvision.storage.aggregations import group_counts, run_concurrently, value_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD, TRACE_FIELD, restored_field, severity_field
from agenticvision.vision.kinds import PRESENT, Kind

OUTCOME = {
    "$cond": [
        {"$eq": [f"${TRACE_FIELD}.review", "rejected"]},
        "rejected",
        f"${TRACE_FIELD}.outcome",
    ]
}
"""The expression for what became of an image. A person's rejection overrules the agent."""

_BATCHES_SHOWN = 5


@dataclass(frozen=True)
class Change:
    """A figure before and after restoring.

    Attributes:
        before: Its value for the originals.
        after: Its value for the results.
        drop: In per cent of `before`, and negative for a rise. None if `before` is 0.
    """

    before: float
    after: float
    drop: float | None

    @classmethod
    def of(cls, before: float, after: float) -> "Change":
        drop = 100 * (before - after) / abs(before) if before else None
        return cls(before, after, drop)

    @property
    def rise(self) -> float:
        """In per cent of `before`, and 0 if that is 0."""
        return -self.drop if self.drop else 0.0

    def __str__(self) -> str:
        change = "" if self.drop is None else f" ({self.rise:+.0f}%)"
        return f"{round(self.before, 3):.10g} → {round(self.after, 3):.10g}{change}"


@dataclass(frozen=True)
class Batch:
    """The images that had the same degradations to treat.

    Attributes:
        degradations: The kinds that were on their agenda.
        images: How many there are.
        steps: The tools that most of them got, in order.
    """

    degradations: list[str]
    images: int
    steps: list[str]

    def __str__(self) -> str:
        steps = ", then ".join(self.steps) or "left alone"
        return f"{self.images} with {' and '.join(self.degradations)}: mostly {steps}"


@dataclass
class RestorationReport(Report):
    """What `restore` achieved, over all the given samples, also those of an earlier run.

    Attributes:
        outcomes: How many images are clean, restored, partly restored, left alone or rejected.
        degradations: How many images have each kind at medium severity or more.
        metrics: Each score's mean over the images that were restored.
        severities_before: For each kind, how many originals have each severity.
        severities_after: The same, with each result in the place of its original.
        batches: The images by their degradations, the largest batch first.
        tool_calls_per_image: The mean over the images that had something to treat.
    """

    outcomes: dict[str, int] = field(default_factory=dict)
    degradations: dict[Kind, Change] = field(default_factory=dict)
    metrics: dict[str, Change] = field(default_factory=dict)
    severities_before: SeverityCounts = field(default_factory=dict)
    severities_after: SeverityCounts = field(default_factory=dict)
    batches: list[Batch] = field(default_factory=list)
    tool_calls_per_image: float = 0.0

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.outcomes:
            outcomes = ", ".join(f"{count} {name}" for name, count in self.outcomes.items())
            lines.append(f"{outcomes}.")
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
    """Returns the expression for a severity in the result, or in the original if there is none."""
    return {"$ifNull": [f"${restored_field(severity_field(kind))}", original_severity(kind)]}


def paired_metrics(samples: SampleCollection) -> list[str]:
    """Returns the fields of the metrics that are scored for restored files too."""
    return [name for name in metrics_of(samples) if samples.has_field(restored_field(name))]


def report_on(run: Report, samples: SampleCollection) -> RestorationReport:
    """Adds the figures of those samples that the agent has seen to the counts of a run."""
    traced = samples.match({f"{TRACE_FIELD}.outcome": {"$exists": True}})
    metric_fields = paired_metrics(samples)
    rows, before, after, metrics = run_concurrently(
        partial(_count_traces, traced),
        partial(current_severities, traced),
        partial(current_severities, traced, severity_after),
        partial(_metric_changes, traced, metric_fields),
    )

    outcomes = Counter[str]()
    for row in rows:
        outcomes[row["outcome"]] += row["count"]
    batches = _batches(rows)
    treated_images = sum(batch.images for batch in batches)
    tool_calls = sum(row["tool_calls"] for row in rows)

    return RestorationReport(
        **vars(run),
        outcomes=dict(outcomes.most_common()),
        degradations=_degradation_changes(before, after),
        metrics=metrics,
        severities_before=before,
        severities_after=after,
        batches=batches,
        tool_calls_per_image=tool_calls / max(treated_images, 1),
    )


def _count_traces(samples: SampleCollection) -> list[Document]:
    """Returns a row for each combination of outcome, batch and steps."""
    keys = {
        "outcome": OUTCOME,
        "batch": value_of(f"{TRACE_FIELD}.batch"),
        "steps": value_of(f"{TRACE_FIELD}.steps"),
    }
    return group_counts(samples, keys, {"tool_calls": {"$sum": f"${TRACE_FIELD}.tool_calls"}})


def _batches(rows: list[Document]) -> list[Batch]:
    steps_by_batch = defaultdict[str, Counter[tuple[str, ...]]](Counter)
    for row in rows:
        if row["batch"]:
            steps_by_batch[row["batch"]][tuple(row["steps"] or ())] += row["count"]

    batches = []
    for name, step_counts in steps_by_batch.items():
        commonest_steps, _ = step_counts.most_common(1)[0]
        batches.append(Batch(name.split("+"), step_counts.total(), list(commonest_steps)))
    return sorted(batches, key=lambda batch: (-batch.images, batch.degradations))


def _degradation_changes(before: SeverityCounts, after: SeverityCounts) -> dict[Kind, Change]:
    changes = {}
    for kind in before:
        images_before = sum(before[kind][PRESENT:])
        images_after = sum(after.get(kind, [])[PRESENT:])
        if images_before or images_after:
            changes[kind] = Change.of(images_before, images_after)
    return changes


def _metric_changes(samples: SampleCollection, fields: list[str]) -> dict[str, Change]:
    """Each metric's two means are over the same images: those whose result has a value."""
    means: dict[str, Document] = {}
    for name in fields:
        after = f"${restored_field(name)}"
        means[name] = {"$avg": {"$cond": [{"$isNumber": after}, f"${name}", None]}}
        means[restored_field(name)] = {"$avg": after}

    rows = group_counts(samples, {}, means, [{"$match": {RESTORED_FIELD: {"$ne": None}}}])
    if not rows:
        return {}
    return {
        name: Change.of(rows[0][name], rows[0][restored_field(name)])
        for name in fields
        if rows[0][name] is not None
    }
