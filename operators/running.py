"""Runs a filled-in form's step, here or on a worker."""

from pathlib import Path
from typing import Any

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import allowed_path, require_administrator
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.identity import author
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.registry import AnyStep
from agenticvision.operators.forms import Values, parameters_in
from agenticvision.operators.targets import require_unchanged
from agenticvision.storage.schedule import PLUGIN
from agenticvision.storage.views import is_whole

TARGET_MARK = "target_mark"
"""Among a scheduled step's parameters, the mark that its samples had when it was scheduled."""


def run_on_target(step: AnyStep, arguments: dict[str, Any], mark: str | None) -> object:
    """A step may wait long for its turn, and the one before it may change what a filter shows."""
    samples = arguments.get("samples")
    waits = step.effects.edits_dataset or Effect.READS_WHOLE_STATE in step.effects
    if samples is None or mark is None or is_whole(samples) or not waits:
        return step(**arguments)

    with dataset_lock(samples, step.label):
        require_unchanged(samples, mark)
        if not step.opens_edit:
            return step(**arguments)
    return step(**arguments)  # It takes the lock itself, for only a part of its work.


def can_schedule(step: AnyStep) -> bool:
    return step.effects.edits_dataset and bool(fo.config.allow_legacy_orchestrators)


def schedule(step: AnyStep, values: Values, subject: SampleCollection, mark: str | None) -> str:
    """Queues the step for a worker, and returns the id that its job will have."""
    require_administrator("schedule a step")  # A worker is not held to the data folders.
    if not can_schedule(step):
        raise InvalidInputError(f"{step.label} cannot be scheduled here.")

    params = parameters_in(step, values)
    params[TARGET_MARK] = mark
    for parameter in step.parameters:
        if parameter.type is Path and parameter.name in params:
            path = allowed_path(Path(params[parameter.name]))
            params[parameter.name] = {"absolute_path": str(path)}
    if step.creates and values.get("dataset"):
        params["dataset"] = values["dataset"]

    context = {"view": subject.view(), "author": author(), "request_delegation": True}
    queued = foo.execute_operator(f"{PLUGIN}/{step.name}", context, params=params)
    return str(queued.result["id"])
