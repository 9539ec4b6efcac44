"""What restoring achieved: each degradation and each metric, before and after."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.statistics import (
    SeverityCounts,
    current_severities,
    judgements_of,
    metrics_of,
    original_severity,
)
from agenticvision.engine.reports import Report, counted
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
_TREATMENTS_SHOWN = 3
_FIGURES = 3  # Significant ones.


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

    def __str__(self) -> str:
        """It gives no percentage, which says nothing of a figure that began near zero."""
        return f"{_in_figures(self.before)} → {_in_figures(self.after)}"


@dataclass(frozen=True)
class Batch:
    """The images that had the same degradations to treat.

    Attributes:
        degradations: The kinds that were on their agenda.
        images: How many there are.
        steps: The tools that most of the restored ones got, in order.
        treatments: How many got each sequence of tools, were left alone or were rejected, the
            commonest first.
    """

    degradations: list[str]
    images: int
    steps: list[str]
    treatments: dict[str, int]

    @property
    def treatments_in_words(self) -> str:
        """Such as "2 by dehaze net; 2 left alone". It accounts for every image."""
        treatments = list(self.treatments.items())
        parts = [f"{count:,} {name}" for name, count in treatments[:_TREATMENTS_SHOWN]]
        if other_count := sum(count for _, count in treatments[_TREATMENTS_SHOWN:]):
            parts.append(f"{other_count:,} otherwise")
        return "; ".join(parts)

    def __str__(self) -> str:
        kinds = _words(" and ".join(self.degradations))
        return f"{counted(self.images, 'image')} with {kinds}: {self.treatments_in_words}"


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
        if not self.outcomes:
            return super().summary()

        outcomes = ", ".join(f"{count:,} {name}" for name, count in self.outcomes.items())
        headline = f"of {counted(sum(self.outcomes.values()), 'image')}, {outcomes}."
        if not self.batches:
            return self.led_by(headline)

        return [
            *self.led_by(headline, *self._change_lines()),
            *(f"{batch}." for batch in self.batches[:_BATCHES_SHOWN]),
            "The agent judged the degradations and the quality score with its own perceiver, so "
            "they flatter it. Evaluate a detector to learn whether restoring helps it.",
        ]

    def _change_lines(self) -> list[str]:
        """Measures such as brightness are left out, since they are neither good nor bad."""
        counts = [
            f"{_words(kind)} {change}" + (f" ({change.drop:.0f}% fewer)" if _fell(change) else "")
            for kind, change in self.degradations.items()
        ]
        means = [
            f"{metric.name} {self.metrics[metric.field]}"
            for metric in judgements_of(self.dataset)
            if metric.field in self.metrics
        ]

        lines = []
        if counts:
            lines.append(f"Degraded images: {', '.join(counts)}.")
        if means:
            lines.append(f"Mean quality of the restored images: {', '.join(means)}.")
        return lines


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
    rows_by_batch = defaultdict(list)
    for row in rows:
        if row["batch"]:
            rows_by_batch[row["batch"]].append(row)

    batches = [_batch(name, batch_rows) for name, batch_rows in rows_by_batch.items()]
    return sorted(batches, key=lambda batch: (-batch.images, batch.degradations))


def _batch(name: str, rows: list[Document]) -> Batch:
    treatments = Counter[str]()
    kept_steps = Counter[tuple[str, ...]]()
    for row in sorted(rows, key=lambda row: (not row["steps"], row["steps"] or [])):
        if row["outcome"] == "rejected":
            treatments["rejected"] += row["count"]
        elif row["steps"]:
            treatments[f"by {_words(', then '.join(row['steps']))}"] += row["count"]
            kept_steps[tuple(row["steps"])] += row["count"]
        else:
            treatments["left alone"] += row["count"]

    commonest_steps = max(kept_steps, key=kept_steps.__getitem__, default=())
    return Batch(
        degradations=name.split("+"),
        images=treatments.total(),
        steps=list(commonest_steps),
        treatments=dict(treatments.most_common()),
    )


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


def _fell(change: Change) -> bool:
    return change.after < change.before


def _in_figures(value: float) -> str:
    """Keeps a small value's significant figures, and every digit of a large one."""
    if abs(value) >= 10**_FIGURES:
        return f"{value:,.0f}"
    return np.format_float_positional(float(value), _FIGURES, fractional=False, trim="-")


def _words(name: str) -> str:
    return name.replace("_", " ")
