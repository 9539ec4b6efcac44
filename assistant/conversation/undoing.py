"""Takes back what a request did beyond the versions of its dataset.

A checkout brings back the samples, the schema and the renames that the ontology was taught. The
record of runs has the rest: saved views, classes that were defined, evaluations and indexes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import fiftyone as fo

from agenticvision.assistant.actions import arguments_of
from agenticvision.assistant.conversation.turns import Turn
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import PlanStep
from agenticvision.curation.ontology.ontology import ObjectClass, Ontology
from agenticvision.curation.ontology.steps import define_class, remove_class
from agenticvision.curation.restoration.unlearning import unlearn_since_leaving
from agenticvision.curation.search.embedding import index_keys
from agenticvision.curation.versioning import checkout
from agenticvision.engine.edit import editing
from agenticvision.engine.way_back import save_way_back, spare_edits
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.evaluations import drop_evaluation_record
from agenticvision.storage.merging import merged
from agenticvision.storage.runs import Run, run_records, save_run
from agenticvision.storage.saved_views import put_back_saved_view
from agenticvision.storage.undo_stack import (
    ONTOLOGY_KEY,
    SAVED_VIEWS_KEY,
    Change,
    changes_in_force,
    undone_by,
    was_running,
)


def changes_undone_by(step: PlanStep, dataset: fo.Dataset) -> list[Change]:
    """Returns none unless the step is an undo, or names the version before the last change."""
    if not has_trait(step.action, Trait.GOES_BACK):
        return []
    changes = undone_by(changes_in_force(dataset), arguments_of(step)["number"])
    return changes if step.is_assumed("number") or len(changes) == 1 else []


def begin_pause(turn: Turn) -> None:
    """Notes what the request has made of the dataset so far, as one of its steps begins to wait."""
    if turn.undo and turn.paused_at is None:
        turn.paused_at = save_way_back(turn.samples.load(), f"the next step of {turn.title}")


def end_pause(turn: Turn) -> None:
    """What was edited while a step waited is no part of the request, so an undo spares it."""
    if turn.undo is None or turn.paused_at is None:
        return
    dataset = dataset_of(turn.samples.load())
    turn.undo = spare_edits(dataset, turn.undo, turn.paused_at, turn.title)
    turn.paused_at = None

    # If the request ends here, no later run will record the new way back.
    for change in changes_in_force(dataset)[-1:]:
        record = change.records[-1]
        if record.purpose and record.purpose.request_id == turn.id:
            save_run(dataset, replace(record, way_back=turn.undo))


def edits_ontology(step: PlanStep) -> bool:
    return step.action in (define_class.name, remove_class.name)


@contextmanager
def noting_classes(step: PlanStep, dataset: fo.Dataset) -> Iterator[None]:
    """Records a step that changes only the ontology among the dataset's runs, for an undo."""
    if not edits_ontology(step):
        yield
        return

    before = _stored(Ontology.load())
    yield
    with editing(dataset, step.action) as edit:
        edit.record(**{ONTOLOGY_KEY: {"before": before, "after": _stored(Ontology.load())}})
        edit.begin()


def take_back(dataset: fo.Dataset, run_ids: list[str]) -> None:
    """Follows the checkout that undid these runs. Doing it twice does no harm."""
    records = run_records(dataset)
    runs = [record.run for record in records if str(record.id) in run_ids]
    for run in reversed(runs):
        for view in reversed(run.recipe.get(SAVED_VIEWS_KEY, [])):
            put_back_saved_view(dataset, view)
        if ONTOLOGY_KEY in run.recipe:
            _put_back_classes(**run.recipe[ONTOLOGY_KEY])
        _drop_records_of(run, dataset)

    undo = next(record.run for record in reversed(records) if record.run.step == checkout.name)
    if undo.saved_version:
        unlearn_since_leaving(dataset, undo.saved_version)


def _stored(ontology: Ontology) -> Document:
    return ontology.model_dump(mode="json", include={"classes", "defined_aliases"})


def _put_back_classes(before: Document, after: Document) -> None:
    """What somebody has defined since stays."""
    with Ontology.edit() as ontology:
        states = (after, _stored(ontology), before)
        by_name = [{known["name"]: known for known in state["classes"]} for state in states]
        ontology.classes = [ObjectClass(**known) for known in merged(*by_name).values()]
        ontology.defined_aliases = merged(*(state["defined_aliases"] for state in states))


def _drop_records_of(run: Run, dataset: fo.Dataset) -> None:
    """Deletes the indexes that a run registered, and its evaluations whose fields are gone."""
    for key in index_keys(dataset):
        if was_running(run, dataset.get_brain_info(key).timestamp):
            dataset.delete_brain_run(key)
    for key in dataset.list_evaluations():
        is_its_own = was_running(run, dataset.get_evaluation_info(key).timestamp)
        if is_its_own and not dataset.has_field(f"{key}_labels"):
            drop_evaluation_record(dataset, key)
