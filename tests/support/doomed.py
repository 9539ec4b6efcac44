"""Runs `agv ARGUMENTS`, and kills itself just before its Nth write: doomed.py N ARGUMENTS."""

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


if __name__ == "__main__":
    monitoring.register(Killer(int(sys.argv.pop(1))))

    from agenticvision.cli import main

    sys.exit(main())
