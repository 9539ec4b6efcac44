"""The dialog of a step: its form, the start of its job, and its result."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.catalogue import STEPS
from agenticvision.core.access import allowed_path, data_folders, is_administrator
from agenticvision.core.errors import AccessError, InvalidInputError, unknown_name
from agenticvision.core.settings import settings
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.cleaning.remove_duplicates import remove_duplicates
from agenticvision.engine.cards import Card
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.registry import AnyStep
from agenticvision.operators.buttons import button_for
from agenticvision.operators.duplicates import must_compare
from agenticvision.operators.forms import (
    Values,
    arguments_for,
    form_for,
    has_preview,
    parameters_in,
)
from agenticvision.operators.running import can_schedule, run_on_target, schedule
from agenticvision.operators.targets import Target, TargetKind, samples_of, target_of
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.jobs import card_of_job
from agenticvision.storage.views import label_path

_MOST_ENTRIES = 500
_MOST_SUGGESTIONS = 1000


@dataclass(frozen=True)
class Opening:
    """What is fixed when a form opens.

    Attributes:
        subject: "samples", "dataset", or None for a step that needs neither.
        targets: What it can work on. It is empty unless the subject is "samples".
        suggestions: For fields that take a list, the values that the dataset already has.
        folders: Those that a path must lie in. It is empty if any will do.
    """

    label: str
    summary: str
    subject: str | None
    targets: list[Target]
    suggestions: dict[str, list[str]]
    folders: list[Path]
    has_preview: bool
    edits_dataset: bool
    can_schedule: bool


@dataclass(frozen=True)
class Form:
    """The fields as FiftyOne describes them, and the text of the button."""

    fields: Document
    button: str


@dataclass(frozen=True)
class Started:
    """The answer to a form.

    Attributes:
        job: The id of its job; None if nothing was started.
        changed: The target as it is now, if that is no longer what the form showed.
        prepares: Whether the job only prepares, and the form is to open again after it.
    """

    job: str | None = None
    changed: Target | None = None
    prepares: bool = False


@dataclass(frozen=True)
class FolderEntry:
    name: str
    path: Path
    is_folder: bool


@dataclass(frozen=True)
class Folder:
    """`path` is None for the list of the data folders."""

    path: Path | None
    entries: list[FolderEntry]


def opening(request: Request, step: str, kinds: list[TargetKind]) -> Opening:
    chosen = _step_named(step)
    offered = kinds if chosen.subject == "samples" else []
    if offered:  # No form opens for video that the step cannot take.
        chosen.require_fit(samples_of(offered[0], request.context))
    return Opening(
        label=chosen.label,
        summary=chosen.summary,
        subject=None if chosen.creates else chosen.subject,
        targets=[target_of(kind, samples_of(kind, request.context)) for kind in offered],
        suggestions=_suggestions(chosen, request.dataset),
        folders=data_folders() if settings().confined else [],
        has_preview=has_preview(chosen),
        edits_dataset=chosen.effects.edits_dataset,
        can_schedule=can_schedule(chosen) and is_administrator() and request.dataset is not None,
    )


def form(request: Request, step: str, values: Values, kind: TargetKind) -> Form:
    chosen = _step_named(step)
    samples = _samples_for(chosen, kind, request)
    fields = form_for(chosen, values, request.dataset, samples).to_json()["properties"]
    if _compares_first(chosen, samples, values):
        return Form(fields, "Compare {}")
    return Form(fields, button_for(chosen))


def start(
    request: Request,
    step: str,
    values: Values,
    kind: TargetKind,
    mark: str | None = None,
    is_scheduled: bool = False,
) -> Started:
    """`mark` is that of the target which the form showed."""
    chosen = _step_named(step)
    checked = dict(chosen.check(parameters_in(chosen, values)))

    samples = _samples_for(chosen, kind, request)
    if samples is not None:
        chosen.require_fit(samples, checked)
        target = target_of(kind, samples)
        if target.mark != mark:
            return Started(changed=target)
        if not target.count:
            raise InvalidInputError("There are no samples to work on.")

    if _compares_first(chosen, samples, values):
        comparing = partial(find_duplicates, samples)
        return Started(request.start_job(find_duplicates.label, comparing), prepares=True)
    if is_scheduled:
        subject = request.dataset if samples is None else samples
        return Started(schedule(chosen, values, subject, mark))

    arguments = arguments_for(chosen, values, request.dataset, samples)
    work = partial(run_on_target, chosen, arguments, mark)
    return Started(BackgroundJob(chosen.label, request.context.dataset_name, work).id)


def card(_: Request, job_id: str) -> Card | None:
    stored = card_of_job(job_id)
    return Card(**stored) if stored else None


def folder(_: Request, path: str) -> Folder:
    """Lists a folder, or else the data folders if the path is none that can be listed."""
    try:
        place = allowed_path(Path(path)) if path else None
        children = sorted(place.iterdir()) if place else None
    except (AccessError, OSError):
        children = None
    if children is None:
        roots = data_folders() if settings().confined else [Path.home(), Path.cwd()]
        return Folder(None, [FolderEntry(str(root), root, True) for root in dict.fromkeys(roots)])

    shown = [child for child in children if not child.name.startswith(".")]
    entries = [FolderEntry(child.name, child, child.is_dir()) for child in shown]
    entries.sort(key=lambda entry: not entry.is_folder)
    return Folder(place, entries[:_MOST_ENTRIES])


def _step_named(name: str) -> AnyStep:
    offered = {step.name: step for step in STEPS if step.in_app}
    if name not in offered:
        raise unknown_name("step", name, offered)
    return offered[name]


def _samples_for(step: AnyStep, kind: TargetKind, request: Request) -> SampleCollection | None:
    return samples_of(kind, request.context) if step.subject == "samples" else None


def _compares_first(step: AnyStep, samples: SampleCollection | None, values: Values) -> bool:
    return step is remove_duplicates and samples is not None and must_compare(samples, values)


def _suggestions(step: AnyStep, dataset: fo.Dataset | None) -> dict[str, list[str]]:
    if dataset is None:
        return {}

    paths = {"tags": "tags"}
    if "ground_truth" in dataset.get_field_schema(embedded_doc_type=fo.Detections):
        paths["classes"] = label_path(dataset, "ground_truth")
    names = [parameter.name for parameter in step.parameters if parameter.name in paths]
    return {name: dataset.distinct(paths[name])[:_MOST_SUGGESTIONS] for name in names}
