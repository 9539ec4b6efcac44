"""How `agv` tells a script what happened."""

from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    ERROR = 1
    NOT_PASSED = 2
    """The work ran, but it failed on every sample or did not pass a gate."""
    NEEDS_ANSWER = 3
    """The assistant has a question, or waits for approval."""
    INTERRUPTED = 130
