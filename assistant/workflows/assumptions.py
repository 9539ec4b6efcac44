"""The values that a plan assumes for a step, and that a workflow works out anew on each run."""

from itertools import chain, count
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.phrasebook import Trait, entry_of, has_trait
from agenticvision.assistant.plans import Params, PlanStep
from agenticvision.core.access import allowed_path
from agenticvision.core.settings import settings
from agenticvision.curation.export.card import CARD_NAME
from agenticvision.curation.vendors.guide import GUIDE_NAME
from agenticvision.engine.downloads import exports_folder
from agenticvision.storage.database import dataset_of
from agenticvision.storage.names import file_stem

_DATASET = "$dataset"


def assumed_values(step: PlanStep, samples: SampleCollection | None) -> Params:
    """Returns what the phrasebook assumes for a step, where a request leaves it out."""
    entry = entry_of(step.action)
    stem = "dataset" if samples is None else file_stem(dataset_of(samples))

    values = {
        name: value.replace(_DATASET, stem) if isinstance(value, str) else value
        for name, value in entry.assumes.items()
    }
    if samples is not None and dataset_of(samples).media_type == "video":
        values |= entry.assumes_on_video
    if entry.new_dataset and entry.new_dataset not in step.params:
        values[entry.new_dataset] = "frames" if samples is None else _unused_name(samples)
    if entry.new_folder and entry.new_folder not in step.params:
        values[entry.new_folder] = str(_unused_folder(stem))
    return values


def without_assumptions(step: PlanStep) -> PlanStep:
    """Returns a step for a workflow, less the paths and versions that held for one run only."""
    params = {
        name: value
        for name, value in step.params.items()
        if not (step.is_assumed(name) and _is_for_one_run(step, name))
    }
    return step.model_copy(update={"params": params, "assumed": {}, "why": ""})


def with_assumptions(step: PlanStep, samples: SampleCollection | None) -> PlanStep:
    """Returns a workflow's step with the values that it leaves to each run."""
    return step.model_copy(update={"params": assumed_values(step, samples) | step.params})


def with_free_folder(step: PlanStep) -> PlanStep:
    """Nothing is overwritten, so once "out" holds an export, the next run writes to "out-2"."""
    name = entry_of(step.action).new_folder
    if name is None or name not in step.params:
        return step
    folder = Path(step.params[name])
    if not any((allowed_path(folder) / mark).is_file() for mark in (CARD_NAME, GUIDE_NAME)):
        return step  # If it holds anything else, the step refuses it.
    beside = _numbered(allowed_path(folder).resolve())
    return step.model_copy(update={"params": step.params | {name: str(beside)}})


def _is_for_one_run(step: PlanStep, name: str) -> bool:
    entry = entry_of(step.action)
    names_the_dataset = _DATASET in str(entry.assumes.get(name))
    return name == entry.new_folder or names_the_dataset or has_trait(step.action, Trait.GOES_BACK)


def _unused_name(samples: SampleCollection) -> str:
    """Frames never go into a dataset that has not been named. A workflow keeps to this one."""
    first = f"{dataset_of(samples).name}-frames"
    names = chain([first], (f"{first}-{number}" for number in count(2)))
    return next(name for name in names if not fo.dataset_exists(name))


def _unused_folder(name: str) -> Path:
    """In the App, it lies where the home page offers it for download."""
    return _numbered((exports_folder() if settings().confined else Path("exports")) / name)


def _numbered(first: Path) -> Path:
    """Returns the first of "out", "out-2", "out-3" and so on that does not exist."""
    folder = first
    numbers = count(2)
    while allowed_path(folder).exists():
        folder = first.with_name(f"{first.name}-{next(numbers)}")
    return folder
