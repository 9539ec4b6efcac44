"""Works out what a preview or an answer needs, without writing to the dataset."""

from collections.abc import Iterator
from contextlib import contextmanager

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.assistant.selection.video_parts import same_parts
from agenticvision.engine.rehearsal import scratch_copy
from agenticvision.storage.views import whole_samples


class ReadingContext(PlanContext):
    """Where a scope goes by degradations, scores or duplicates, it finds those on a copy."""

    def subject_of(self, step: PlanStep) -> SampleCollection:
        if step.where is None or not needs_measuring(step):
            return self.view_of(step)

        with on_a_copy(self) as copy:
            chosen = same_parts(copy.subject_of(step), self.samples)
        return Scope(boxes=step.where.boxes).of(chosen)


def needs_measuring(step: PlanStep) -> bool:
    """Whether its scope goes by something that must first be worked out from the pixels."""
    where = step.where or Scope()
    return where.needs_rating or where.needs_scores or where.needs_comparing


@contextmanager
def on_a_copy(context: PlanContext) -> Iterator[PlanContext]:
    """Yields the same context on a scratch copy, on which steps may write."""
    with scratch_copy(whole_samples(context.samples)) as scratch:
        found = None if context.found is None else same_parts(context.found, scratch)
        is_of_videos = context.samples.media_type == "video"
        yield PlanContext(same_parts(context.samples, scratch) if is_of_videos else scratch, found)
