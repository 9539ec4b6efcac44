"""Every step, with those of this layer."""

from typing import Any

from agenticvision.assistant.mcp.client import (
    add_mcp_server,
    call_tool,
    mcp_servers,
    remove_mcp_server,
)
from agenticvision.assistant.planning.memory import prefer
from agenticvision.assistant.workflows.files import workflows
from agenticvision.assistant.workflows.run import run_workflow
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
