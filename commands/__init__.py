"""The parts of the `agv` command that are not steps."""
