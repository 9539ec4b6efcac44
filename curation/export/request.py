"""What an export is asked to write."""

from collections.abc import Sequence
from dataclasses import dataclass

from agenticvision.storage.schema import Media


@dataclass(frozen=True)
class ExportRequest:
    """The arguments of `export` that decide what its files hold. That step describes them."""

    format: str
    media: Media
    field: str
    classes: Sequence[str] | None = None
    include: Sequence[str] = ()
    targets_only: bool = True
    segment: bool = True
