"""The tools with which the agent treats one degradation at a time."""
