"""The samples that a form works on. They are fixed when it opens, and checked before it runs."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import fiftyone.operators as foo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError, unknown_name
from agenticvision.engine.reports import counted
from agenticvision.storage.views import (
    boxes_field,
    count_samples,
    is_generated,
    is_whole,
    noun_of,
    sample_ids,
    whole_samples,
)

TargetKind = Literal["labels", "selected", "view", "dataset"]


@dataclass(frozen=True)
class Target:
    """What a form can work on, as it is now.

    Attributes:
        count: How many samples the step will get. Patches count as the images that they are in.
        amount: The same in words, such as "5 images".
        mark: Differs as soon as other samples would be worked on.
    """

    kind: TargetKind
    count: int
    amount: str
    mark: str


def samples_of(kind: TargetKind, ctx: foo.ExecutionContext) -> SampleCollection:
    """Unlike FiftyOne's `target_view`, this gives the whole dataset only when asked for it."""
    match kind:
        case "labels":
            return ctx.view.select_labels(ctx.selected_labels)
        case "selected":
            return ctx.view.select(ctx.selected)
        case "view":
            return ctx.view
        case "dataset":
            return ctx.dataset
    raise unknown_name("target", str(kind), ["labels", "selected", "view", "dataset"])


def target_of(kind: TargetKind, samples: SampleCollection) -> Target:
    count, mark = _count_and_mark(samples)
    return Target(kind, count, counted(count, noun_of(samples)), mark)


def require_unchanged(samples: SampleCollection, mark: str) -> None:
    """For a step that has had to wait. One that was given the whole dataset takes it as it is."""
    if not is_whole(samples) and _count_and_mark(samples)[1] != mark:
        raise ConflictError(
            "The samples that you chose changed while this step waited for its turn, "
            "so it has done nothing."
        )


def _count_and_mark(samples: SampleCollection) -> tuple[int, str]:
    if is_whole(samples):
        count = count_samples(samples)
        return count, f"all {count}"
    if boxes_field(samples):
        samples = whole_samples(samples)

    # Clips and frames can get new ids when their view is built again. Their videos keep theirs.
    ids = sorted(sample_id.binary for sample_id in sample_ids(whole_samples(samples)))
    count = count_samples(samples) if is_generated(samples) else len(ids)
    return count, f"{count} {hashlib.sha256(b''.join(ids)).hexdigest()}"
