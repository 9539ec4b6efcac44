"""Says what a step's result means, where its own report only counts samples."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import action_of
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import PlanStep
from agenticvision.assistant.selection.wording import in_words_for
from agenticvision.curation.quality.score_quality import score_quality
from agenticvision.curation.quality.statistics import has_kind, judgements_of, rated_kinds
from agenticvision.curation.quality.stretches import count_stretches, stretches_in_words
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.search.hits import Hit, hits_of
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.rendering import as_text
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.storage.aggregations import FINITE, group_counts
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.views import count_samples, image_view, noun_of, read_view
from agenticvision.vision.kinds import Kind

_LARGE_FILES_NAMED = 3
_CLIPS_NAMED = 5


def result_in_words(step: PlanStep, outcome: object, samples: SampleCollection) -> str:
    """Says what a step has returned. `samples` are those that it worked on."""
    if isinstance(outcome, fo.DatasetView) and has_trait(step.action, Trait.SEARCHES):
        return _hits_in_words(step, outcome)
    if isinstance(outcome, fo.DatasetView):
        return f"Found {counted(count_samples(outcome), 'sample')}."

    findings = findings_of(step, samples)
    is_only_a_tally = type(outcome) is Report and not outcome.skipped
    if findings and is_only_a_tally:
        return "\n".join(findings)
    reported = as_text(outcome)
    return "\n".join([reported, *(line for line in findings if line not in reported)])


def findings_of(step: PlanStep, samples: SampleCollection) -> list[str]:
    """Returns sentences on what the user wanted to know. Most steps' reports need none."""
    describe_result = _FINDINGS.get(action_of(step))
    return describe_result(step, samples) if describe_result else []


def size_verdict(samples: SampleCollection, max_bytes: int) -> str:
    """Says whether every image, or its restored copy, is within the limit."""
    too_large = []
    for sample in read_view(image_view(samples), ["filepath", RESTORED_FIELD]):
        path = Path(sample.get(RESTORED_FIELD) or sample["filepath"])
        if path.exists() and path.stat().st_size > max_bytes:
            too_large.append(path.name)

    if not too_large:
        return f"Checked: every file is within {max_bytes:,} bytes."
    files = f"{counted(len(too_large), 'file')} over {max_bytes:,} bytes"
    return f"Checked: {files}, left as they were: {some_of(too_large, _LARGE_FILES_NAMED)}."


def count_by_degradations(samples: SampleCollection) -> Counter[tuple[Kind, ...]]:
    """Counts the images that have each combination of degradations."""
    kinds = rated_kinds(samples)
    counts = Counter[tuple[Kind, ...]]()
    for row in group_counts(samples, {kind: has_kind(kind) for kind in kinds}):
        combination = tuple(kind for kind in kinds if row[kind])
        counts[combination] = row["count"]
    return counts


def _hits_in_words(step: PlanStep, view: SampleCollection) -> str:
    """A clip has no picture in a reply, so the first few are named."""
    hits = hits_of(view)
    clips = [hit for hit in hits if hit.start is not None]

    sentences = [hits.notice] if hits.notice else []
    if not hits.found_nothing:
        sentences.insert(0, f"Found {counted(len(hits), 'clip' if clips else 'sample')}.")
    if step.where:
        sentences.append(f"I searched the {in_words_for(step.where, view).removeprefix('the ')}.")
    return "\n".join([" ".join(sentences), *map(_clip_in_words, clips[:_CLIPS_NAMED])])


def _clip_in_words(hit: Hit) -> str:
    place = f"{Path(hit.filepath).name} from {hit.start:.1f} to {hit.end:.1f} s"
    parts = [hit.origin, hit.track_name, place, f"score {hit.score:.2f}"]
    return f"- {', '.join(filter(None, parts))}"


def _degradations_found(step: PlanStep, samples: SampleCollection) -> list[str]:
    """A degradation that was asked about is named even if no image has it."""
    asked_kinds = step.params.get("kinds")
    by_combination = count_by_degradations(samples)

    parts = []
    for kind in rated_kinds(samples):
        total = sum(count for kinds, count in by_combination.items() if kind in kinds)
        is_named = kind in asked_kinds if asked_kinds else total > 0
        if is_named:
            parts.append(f"{total:,} with {kind.replace('_', ' ')}")

    shown = counted(count_samples(samples), noun_of(samples))
    totals = f"Of {shown}: {', '.join(parts) or 'none is degraded'}"
    if samples.media_type != "video":
        return [f"{totals}."]

    stretches = count_stretches(samples)
    asked = {kind: total for kind, total in stretches.items() if kind in (asked_kinds or [kind])}
    return [f"{totals} for half of the time or more.", *stretches_in_words(asked)]


def _mean_scores(_: PlanStep, samples: SampleCollection) -> list[str]:
    sentences = []
    for metric in judgements_of(samples):
        mean = {"mean": {"$avg": f"${metric.field}"}}
        only_scored = [{"$match": {metric.field: FINITE}}]
        for row in group_counts(samples, {}, mean, only_scored):
            sentences.append(f"The mean {metric.name} is {row['mean']:.3g}.")
    return sentences


_FINDINGS: dict[AnyStep, Callable[[PlanStep, SampleCollection], list[str]]] = {
    tag_degradations: _degradations_found,
    score_quality: _mean_scores,
}
