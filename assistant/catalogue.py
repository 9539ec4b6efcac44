"""Every step, with those of this layer."""

from typing import Any

from agenticvision.assistant.mcp_client import (
    add_mcp_server,
    call_tool,
    mcp_servers,
    remove_mcp_server,
)
from agenticvision.assistant.memory import prefer
from agenticvision.assistant.workflows import run_workflow, workflows
from agenticvision.curation import catalogue
from agenticvision.engine.step import Step

STEPS: tuple[Step[..., Any], ...] = (
    *catalogue.STEPS,
    run_workflow,
    workflows,
    prefer,
    mcp_servers,
    add_mcp_server,
    remove_mcp_server,
    call_tool,
)
