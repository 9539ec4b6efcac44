"""The steps with which an administrator runs a team's App. The App itself offers none of them."""

from agenticvision.engine.registry import load_steps

STEPS = load_steps(
    "agenticvision.server.team:users",
    "agenticvision.server.team:allow",
    "agenticvision.server.team:issue_token",
    "agenticvision.server.team:revoke",
    "agenticvision.server.sharing:share_files",
)
