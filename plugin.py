"""Registers the operators and panels with FiftyOne."""

from typing import Any

from agenticvision.assistant.catalogue import STEPS
from agenticvision.curation.similarity import register_zoo_model
from agenticvision.operators.step_operator import operator_for
from agenticvision.panels.operator import PanelCall

OPERATORS = (*(operator_for(step) for step in STEPS if step.in_app), PanelCall)


def register(plugin: Any) -> None:
    register_zoo_model()
    for operator in OPERATORS:
        plugin.register(operator)
