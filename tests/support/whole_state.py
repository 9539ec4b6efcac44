"""All that there is to a dataset and its project, for telling that nothing has changed."""

import agenticvision as agv
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.storage.projects import current_project

# Timestamps, and what we note of a file, such as its hash and size.
BOOKKEEPING = {"last_modified_at", "created_at", "agv_state", "metadata"}


def whole_state(dataset):
    dataset.reload()
    schema = dataset.get_field_schema(flat=True)
    return {
        "samples": {sample.id: _values_of(sample) for sample in dataset},
        "schema": {path: str(schema[path]) for path in schema if not path.startswith("agv_state")},
        "info": dict(dataset.info),
        "classes": dict(dataset.classes),
        "app": dataset.app_config.to_dict(),
        "views": {name: str(dataset.load_saved_view(name)) for name in dataset.list_saved_views()},
        "evaluations": dataset.list_evaluations(),
        "indexes": dataset.list_brain_runs(),
        "ontology": agv.ontology(),
        "experience": Memory(current_project()).recall().moves,
    }


def _values_of(sample):
    stored = sample.to_dict()
    return {key: stored[key] for key in stored.keys() - BOOKKEEPING if stored[key] is not None}
