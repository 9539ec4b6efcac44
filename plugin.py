"""Registers the operators and panels with FiftyOne."""

from fiftyone.plugins.context import PluginContext

from agenticvision.assistant.catalogue import STEPS
from agenticvision.curation.similarity import register_zoo_model
from agenticvision.operators.step_operator import operator_for
from agenticvision.panels.operator import PanelCall
from agenticvision.storage.app_identity import keep_dataset_identity

OPERATORS = (*(operator_for(step) for step in STEPS if step.in_app), PanelCall)

# These are registered by panels/web/index.js. The manifest must list them too.
BROWSER_OPERATORS = ("go_home", "list_steps", "watch_job")
PANELS = (
    "agv_assistant",
    "agv_overview",
    "agv_quality",
    "agv_cameras",
    "agv_restoration",
    "agv_compare",
    "agv_labels",
    "agv_teach",
    "agv_versions",
    "agv_projects",
    "agv_search",
    "agv_upload",
)


def register(plugin: PluginContext) -> None:
    register_zoo_model()
    keep_dataset_identity()
    for operator in OPERATORS:
        plugin.register(operator)
