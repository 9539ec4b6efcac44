"""The registry's steps, followed by those that belong to the assistant itself."""

from agenticvision.curation import catalogue
from agenticvision.engine.registry import load_steps

STEPS = load_steps(
    *catalogue.STEPS,
    "agenticvision.assistant.workflows.run:run_workflow",
    "agenticvision.assistant.workflows.files:workflows",
    "agenticvision.assistant.planning.memory:prefer",
    "agenticvision.assistant.mcp.client:mcp_servers",
    "agenticvision.assistant.mcp.client:add_mcp_server",
    "agenticvision.assistant.mcp.client:remove_mcp_server",
    "agenticvision.assistant.mcp.client:call_tool",
)
