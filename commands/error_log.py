"""Keeps the tracebacks of unexpected errors out of the terminal, in a file to report them with."""

import logging
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from agenticvision.core import errors


class _ErrorLog(logging.Handler):
    """Its file is made on the first error. It is a temporary one, as AGV_HOME may be the fault."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self._path: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._write(record)
        except OSError as error:
            print(f"agv: The log cannot be written ({error.strerror}).", file=sys.stderr)

    def _write(self, record: logging.LogRecord) -> None:
        if self._path is None:
            with tempfile.NamedTemporaryFile(prefix="agv-", suffix=".log", delete=False) as file:
                self._path = file.name

        with open(self._path, "a", encoding="utf-8", errors="backslashreplace") as log:
            print(self.format(record), file=log)
        print(f"agv: An error was written to the log {self._path}", file=sys.stderr)


@contextmanager
def logging_errors_to_file() -> Iterator[None]:
    handler = _ErrorLog()
    errors.logger.addHandler(handler)
    errors.logger.propagate = False
    try:
        yield
    finally:
        errors.logger.propagate = True
        errors.logger.removeHandler(handler)
