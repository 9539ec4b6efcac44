"""Runs the restoration agent over a dataset."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Literal

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.agent.agent import Agent, Policy
from agenticvision.agent.scheduling import LanguageModelScheduler
from agenticvision.core.llm import LanguageModel
from agenticvision.core.settings import settings
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scored_metrics
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.experience_store import Lessons, Memory
from agenticvision.curation.restoration.report import RestorationReport, report_on
from agenticvision.curation.restoration.tasks import RestoredMetricTask, RestoreTask
from agenticvision.curation.restoration.tool_registry import Toolbox
from agenticvision.curation.restoration.traces import lessons_in
from agenticvision.engine.effects import Effect
from agenticvision.engine.media_fields import offer_media
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Task
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import TRACE_FIELD
from agenticvision.storage.projects import current_project
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import has_samples, image_view, sample_ids
from agenticvision.vision.kinds import KINDS, Kind, Severity
from agenticvision.vision.perceiver.rating import rate

SchedulerName = Literal["experience", "llm"]


@step("Restore images", effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME)
def restore(
    samples: SampleCollection,
    kinds: Annotated[
        list[Kind] | None, Field(description="The degradations to treat; all eight by default")
    ] = None,
    max_bytes: Annotated[
        int | None, Field(ge=1000, description="The largest that a restored file may be")
    ] = None,
    accept: Annotated[
        int, Field(ge=0, le=3, description="The worst severity that counts as resolved")
    ] = 1,
    scheduler: Annotated[
        SchedulerName | None,
        Field(description="What orders the subtasks; a language model if one is set up"),
    ] = None,
) -> RestorationReport:
    """Has the agent restore degraded images, into new files. Clean images are left alone.

    It scores and tags first where needed. It writes `restored_filepath`, the trace `restoration`,
    and the result's `restored_severity_<kind>` and `restored_quality_*`.

    Runs with different `kinds` add up. An image that shows none of them keeps its result and
    verdict, and one that does is restored for the earlier kinds and these together. Faults that
    nobody has asked to treat are listed in `restoration.untreated`.

    Args:
        samples: The images to restore. Their own files are never changed.

    Returns:
        Each degradation and each metric, before and after, over all of these samples.

    Raises:
        WeightsUnavailableError: If a tool's weights cannot be had.

    Example:
        report = agv.restore(dataset, kinds=["noise", "haze"])
        print(report.outcomes)
    """
    dataset = dataset_of(samples)
    images = image_view(samples)
    ids = sample_ids(images)  # They are fixed now, since tagging may change what the view holds.

    rating = rating_tasks(dataset)
    restoring = restoring_tasks(dataset, kinds or KINDS, max_bytes, Severity(accept), scheduler)

    # All are tagged before any is restored, so that they can be taken in batches by their tags.
    run_tasks(images, rating, "Tagging degradations", ids)
    run = run_tasks(images, [*rating, *restoring], "Restoring", ids)

    finish_restoring(run, ids)
    return report_on(run, select_ids(dataset, ids))


def ensure_restored(images: SampleCollection) -> None:
    """Restores those that never were, and leaves the others as the user had them restored."""
    never_restored = images.exists(TRACE_FIELD, False) if images.has_field(TRACE_FIELD) else images
    if has_samples(never_restored):
        restore(never_restored)


def restoring_tasks(
    dataset: fo.Dataset,
    kinds: Sequence[Kind] = KINDS,
    max_bytes: int | None = None,
    accept: Severity = Severity.LOW,
    scheduler: SchedulerName | None = None,
) -> list[Task]:
    """Returns the tasks of `restore`, which must follow `rating_tasks`."""
    rating = Rating.of(dataset)
    project = current_project()
    experience = Memory(project).recall()

    asks_model = scheduler == "llm" or (scheduler is None and settings().llm_model)
    agent = Agent(
        rate=partial(rate, calibration=rating.calibration),
        tools=Toolbox(project).all(),
        experience=experience,
        policy=Policy(accept=accept),
        scheduler=LanguageModelScheduler(LanguageModel(), experience) if asks_model else None,
    )
    metric_tasks = [RestoredMetricTask(name) for name in scored_metrics(dataset)]
    return [RestoreTask(agent, rating, project, kinds, max_bytes), *metric_tasks]


def finish_restoring(run: Report, ids: Sequence[ObjectId]) -> None:
    """Lets the App show the results, and has the agent learn from them.

    It learns only now, so that a killed run resumes with the same experience.
    """
    offer_media(run.dataset)
    if run.processed:
        Memory(current_project()).learn(_lessons_by_image(run, ids))


def _lessons_by_image(run: Report, ids: Sequence[ObjectId]) -> Iterator[tuple[str, Lessons]]:
    for sample, file in finished_samples(run, ids, [TRACE_FIELD]):
        trace = sample.get(TRACE_FIELD)
        if trace and trace["attempts"]:
            yield file.hash, lessons_in(trace)
