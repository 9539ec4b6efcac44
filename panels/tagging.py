"""Tags the samples that a panel has picked out."""

from functools import partial

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.engine.calls import StepCall, calling
from agenticvision.engine.edit import editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import counted
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.views import sample_ids

_TAGGING = StepCall("tag", "Tag samples", Effect.CHANGES_DATA)


def start_tagging(request: Request, samples: SampleCollection, tag: str) -> str:
    """Returns the id of a job, since it may have to wait for a step that holds the dataset."""
    if not tag.strip():
        raise InvalidInputError("The tag needs a name.")
    return request.start_job(_TAGGING.label, partial(tag_samples, samples, tag.strip()))


def tag_samples(samples: SampleCollection, tag: str) -> str:
    def add_tag(sample: Document) -> None:
        tags = sample.get("tags") or []
        if tag not in tags:
            sample["tags"] = [*tags, tag]

    with calling(_TAGGING), editing(samples) as edit:
        edit.record(tag=tag)
        result = edit.update(sample_ids(samples), ["tags"], add_tag)
    return f"Tagged {counted(len(result.changed) + result.unchanged, 'sample')} as {tag}."
