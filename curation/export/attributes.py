"""What a label says besides its class and its place."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from agenticvision.storage.database import Document
from agenticvision.storage.shapes import GIVEN_PREFIX, GROUP, TRACK, tool_attributes
from agenticvision.storage.targets import is_crowd

# The names under which formats that have no place for these write them, as CVAT's exports do.
CONFIDENCE = "confidence"
TRACK_ID = "track_id"
GROUP_ID = "group_id"
CROWD = "iscrowd"

_ROTATION = "rotation"  # Readers of COCO and VOC would turn the box by an attribute of this name.


@dataclass(frozen=True)
class Attributes:
    """A label's attributes.

    Attributes:
        track: The number that the object keeps from frame to frame.
        group: A number that the labels of one image share if they belong together.
        others: The tool's own, as values that JSON can hold.
        unwritable: The names of those that no text can hold, such as an embedding.
    """

    confidence: float | None = None
    track: int | None = None
    group: int | None = None
    is_crowd: bool = False
    others: dict[str, Any] = field(default_factory=dict)
    unwritable: frozenset[str] = frozenset()

    @classmethod
    def of(cls, stored: Document, passed_over: Collection[str] = ()) -> "Attributes":
        """Reads a stored label, except for the attributes that are to be `passed_over`."""
        given = {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in tool_attributes(stored).items()
            if name not in passed_over
        }

        # A group that is no number is a tool's own attribute, whatever its name.
        group = stored.get(GROUP)
        if group is not None and not isinstance(group, int):
            given[GROUP] = group
            group = None

        others = {name: value for name, value in given.items() if _is_plain(value)}
        confidence = stored.get("confidence")
        return cls(
            confidence=confidence if _is_plain(confidence) else None,
            track=stored.get(TRACK),
            group=group,
            is_crowd=is_crowd(stored),
            others=others,
            unwritable=frozenset(given.keys() - others.keys()),
        )

    def by_name(self, without: Collection[str] = ()) -> dict[str, Any]:
        """Returns them all, `without` those for which a format has places of its own."""
        ours = {
            CONFIDENCE: self.confidence,
            TRACK_ID: self.track,
            GROUP_ID: self.group,
            CROWD: 1 if self.is_crowd else None,
        }
        stated = {name: value for name, value in ours.items() if value is not None}
        theirs = {
            f"{GIVEN_PREFIX}{name}" if name in (*stated, _ROTATION) else name: value
            for name, value in self.others.items()
        }
        return theirs | {name: value for name, value in stated.items() if name not in without}


def attribute_text(value: Any) -> str:
    """Writes a value for a format that holds only text. A flag is `true` or `false`, as in CVAT."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_plain, value))
    if isinstance(value, dict):
        return all(map(_is_plain, value.values()))
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, str | int)
