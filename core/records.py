"""Small JSON files of ours that several processes may edit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable


class _Versioned(BaseModel):
    format: int = FORMAT


class Record(_Versioned):
    """A missing file reads as a record with its defaults."""

    @classmethod
    def read(cls, path: Path) -> Self:
        data = path.read_text("utf-8-sig") if path.exists() else "{}"
        try:
            require_readable(_Versioned.model_validate_json(data).format, str(path))
            return cls.model_validate_json(data)
        except ValidationError as error:
            raise AgenticVisionError(f"{path} is damaged ({problem_in(error)}).") from None

    @classmethod
    @contextmanager
    def editing(cls, path: Path) -> Iterator[Self]:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            yield (record := cls.read(path))
            write_atomically(path, record.model_dump_json(indent=2).encode())


def problem_in(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: " * bool(place) + first["msg"].removeprefix("Value error, ")
