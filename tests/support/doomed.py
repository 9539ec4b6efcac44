"""Calls functions in processes that die. A fork server spares each the import of the package."""

import multiprocessing
import os
import signal
import sys

from pymongo import monitoring

WRITES = {"insert", "update", "delete", "findAndModify", "drop", "dropIndexes"}


class Killer(monitoring.CommandListener):
    def __init__(self, writes_left):
        self.writes_left = writes_left

    def started(self, event):
        if event.command_name in WRITES or "$out" in str(event.command.get("pipeline")):
            self.writes_left -= 1
            if not self.writes_left:
                os.kill(os.getpid(), signal.SIGKILL)

    def succeeded(self, event):
        pass

    failed = succeeded


def in_new_process(function, *arguments):
    """Calls a function in a process that has this one's environment, and returns the exit code."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["agenticvision.sdk"])
    process = context.Process(target=_call, args=(dict(os.environ), function, arguments))
    process.start()
    process.join()
    return process.exitcode


def killed_before_write(write, step_name, *arguments):
    """Calls a step of the SDK in a new process. Returns False if it ended before that write."""
    exit_code = in_new_process(_call_until_killed, write, step_name, arguments)
    assert exit_code in (0, -signal.SIGKILL)
    return bool(exit_code)


def command_killed_before_write(write, arguments):
    """Like `killed_before_write`, for the arguments of `agv`."""
    exit_code = in_new_process(_run_until_killed, write, arguments)
    assert exit_code in (0, -signal.SIGKILL)
    return bool(exit_code)


def die_while_writing(path):
    from agenticvision.core.files import atomic_path

    with atomic_path(path) as partial:
        partial.mkdir()
        (partial / "half.jpg").write_bytes(b"half")
        os.kill(os.getpid(), signal.SIGKILL)


def _call(environment, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def _call_until_killed(write, step_name, arguments):
    import agenticvision as agv

    monitoring.register(Killer(write))
    getattr(agv, step_name)(*arguments)


def _run_until_killed(write, arguments):
    from agenticvision.cli import main

    monitoring.register(Killer(write))
    sys.exit(main(arguments))
