"""Entries that wait in a file, since millions of boxes would not fit in memory."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

from agenticvision.storage.database import Document


class Spool:
    """A list of JSON objects that is filled first and read afterwards.

    Args:
        folder: Where its nameless file lies, so that it takes room from the same disk.
        resources: What closes the file in the end.
    """

    def __init__(self, folder: Path, resources: ExitStack) -> None:
        self._file = resources.enter_context(TemporaryFile("w+", dir=folder))  # noqa: SIM115

    def append(self, entry: Document) -> None:
        self._file.write(f"{json.dumps(entry)}\n")

    def __iter__(self) -> Iterator[Document]:
        self._file.seek(0)
        return map(json.loads, self._file)
