"""What a sample remembers of the deliveries that have labelled it.

That tells a repeat from a correction, a correction from another vendor's work, and labels that are
still as they came from those that somebody has edited.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from agenticvision.core.files import content_hash
from agenticvision.storage.conflicts import SENDER
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BATCH_FIELD
from agenticvision.storage.labels import BOX_ID, tags_of
from agenticvision.storage.sample_state import STATE_FIELD, SampleState, fingerprint

_RECORDS_KEY = "deliveries"
_DIGEST_LENGTH = 8
_DECIMALS = 7
_BOOKKEEPING = frozenset(
    {"_id", "id", "_cls", "_sample_id", "_dataset_id", "created_at", "last_modified_at", BOX_ID}
)
_MATCH_VERDICTS = ("tp", "fp", "fn")
_TAGS_OF_STEPS = ("review",)


class Sender(NamedTuple):
    """Where one image's labels come from.

    Attributes:
        place: The fingerprint of the path of the file that holds them.
        batch: The name of their delivery.
        is_named: Whether the user gave that name.
        is_alone: Whether the name is of this delivery alone, and not of several in one call.
        has_image: Whether they came with the sample's own file.
        has_moved: Whether that file has moved there.
    """

    place: str
    batch: str
    is_named: bool
    is_alone: bool = True
    has_image: bool = True
    has_moved: bool = False

    @staticmethod
    def place_of(path: Path) -> str:
        return fingerprint(str(path))


class Stamp(NamedTuple):
    """One label as it was delivered: its class, and a digest of all the rest."""

    digest: str
    name: str

    @classmethod
    def of(cls, label: Document) -> "Stamp":
        return cls(digest_of(content_of(label)), label.get("label") or "")


@dataclass
class Receipt:
    """What last came from one place.

    Attributes:
        place: As in `Sender`. None for labels that were read before places were recorded.
        batch: The delivery's name. Receipts of the same name are of the same vendor.
        mark: The fingerprint of what was delivered.
        has_unread_shapes: Whether some of it could not be read.
        replaced_marks: Those of what came from there earlier.
    """

    place: str | None
    batch: str
    mark: str
    has_unread_shapes: bool = False
    replaced_marks: list[str] = field(default_factory=list)

    def is_called(self, batch: str) -> bool:
        """Whether it came under this name, which may have been numbered to keep it apart."""
        return bool(re.fullmatch(rf"{re.escape(batch)}( \(\d+\))?", self.batch))


@dataclass
class DeliveryRecord:
    """The deliveries of one sample's labels in one field.

    Attributes:
        owner: The batch whose labels the field was given. None if no delivery filled it.
        stamps: Those labels as they came. None if that is not known.
        waiting: The same for each batch whose labels are in conflict with them, oldest first.
    """

    receipts: list[Receipt] = field(default_factory=list)
    owner: str | None = None
    stamps: list[Stamp] | None = None
    waiting: dict[str, list[Stamp]] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Document, name: str, mark_key: str) -> "DeliveryRecord":
        """Format 1 kept only a mark, under `mark_key`."""
        stored = ((sample.get(STATE_FIELD) or {}).get(_RECORDS_KEY) or {}).get(name)
        if stored:
            return cls(
                [Receipt(**receipt) for receipt in stored["receipts"]],
                stored["owner"],
                None if stored["stamps"] is None else _unpacked(stored["stamps"]),
                {batch: _unpacked(stamps) for batch, stamps in stored["waiting"]},
            )

        mark = SampleState.of(sample).done.get(mark_key)
        batch = str(sample.get(BATCH_FIELD) or "")
        return cls([Receipt(None, batch, mark)], batch) if mark else cls()

    def store(self, state: Document, name: str) -> None:
        """Writes it into the value of a sample's `agv_state`."""
        state.setdefault(_RECORDS_KEY, {})[name] = {
            "receipts": [asdict(receipt) for receipt in self.receipts],
            "owner": self.owner,
            "stamps": None if self.stamps is None else _packed(self.stamps),
            # These are pairs, since a batch may have a name that a database key may not.
            "waiting": [[batch, _packed(stamps)] for batch, stamps in self.waiting.items()],
        }

    def is_news(self, sender: Sender, mark: str) -> bool:
        """Whether these labels have not been dealt with, from this sender or as a copy."""
        if receipt := self._receipt_of(sender, mark):
            return receipt.mark != mark
        return all(receipt.mark != mark for receipt in self.receipts)

    def was_replaced(self, sender: Sender, mark: str) -> bool:
        """Whether these labels came from this sender before, and others have come since."""
        receipt = self._receipt_of(sender, mark)
        return receipt is not None and mark in receipt.replaced_marks

    def sign_for(self, sender: Sender, mark: str, has_unread_shapes: bool = False) -> Receipt:
        """Notes what has come. The receipt names the batch that it belongs to."""
        receipt = self._receipt_of(sender, mark)
        replaced = []
        if receipt is None:
            names_vendor = sender.is_named and sender.is_alone
            batch = sender.batch if names_vendor else self._unused_name(sender.batch)
        else:
            batch = receipt.batch
            replaced = [each for each in (*receipt.replaced_marks, receipt.mark) if each != mark]
            self.receipts.remove(receipt)

        self.receipts.append(Receipt(sender.place, batch, mark, has_unread_shapes, replaced))
        return self.receipts[-1]

    def last_receipt(self, batch: str) -> Receipt:
        return next(receipt for receipt in reversed(self.receipts) if receipt.batch == batch)

    def follow_move(self, sender: Sender, mark: str) -> bool:
        """Notes the new place of labels that have moved unchanged. Returns whether they have."""
        receipt = self._receipt_of(sender, mark)
        if receipt is None or receipt.place is None or receipt.mark != mark:
            return False
        receipt.place = sender.place
        return True

    def _receipt_of(self, sender: Sender, mark: str) -> Receipt | None:
        """Another name that the user gives stands for another vendor, even in the same place."""
        for receipt in reversed(self.receipts):
            is_there = receipt.place == sender.place or (not receipt.place and sender.has_image)
            if is_there and (receipt.is_called(sender.batch) or not sender.is_named):
                return receipt

        for receipt in self.receipts if sender.has_moved else ():
            if receipt.mark == mark or receipt.is_called(sender.batch):
                return receipt
        return None

    def _unused_name(self, batch: str) -> str:
        """Two vendors' folders may both be called "export"."""
        used = {receipt.batch for receipt in self.receipts}
        names = (f"{batch} ({number})" if number > 1 else batch for number in count(1))
        return next(name for name in names if name not in used)


def mark_key_of(name: str) -> str:
    """Names the entry of a sample's record that fingerprints the labels delivered to a field."""
    return f"delivery:{name}"


def state_in(sample: Document) -> Document:
    """Returns the sample's `agv_state` to be altered in place, and gives it one if need be."""
    if not sample.get(STATE_FIELD):
        sample[STATE_FIELD] = SampleState().to_document()
    state: Document = sample[STATE_FIELD]
    state.setdefault("done", {})
    return state


def content_of(label: Document) -> Document:
    """Returns what a label says besides its class, less what evaluations and steps have added."""
    evaluations = [key for key, value in label.items() if value in _MATCH_VERDICTS]
    added = {key + ending for key in evaluations for ending in ("", "_id", "_iou")}

    content = {key: value for key, value in label.items() if key not in ("label", SENDER, *added)}
    content["tags"] = [tag for tag in tags_of(label) if tag not in _TAGS_OF_STEPS]
    return {key: value for key, value in content.items() if _counts(key, value)}


def digest_of(value: object) -> str:
    """Is the same for a value as it is read, as it is stored, and after its folder has moved."""
    return fingerprint(_plain(value))[:_DIGEST_LENGTH]


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items() if _counts(key, item)}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, int | float):
        return round(float(value), _DECIMALS)
    if isinstance(value, bytes):
        return content_hash(value)
    if isinstance(value, str) and os.path.isabs(value):
        return os.path.basename(value)
    return str(value)


def _counts(key: str, value: object) -> bool:
    """FiftyOne adds and drops empty values as it saves."""
    is_empty = value is None or (isinstance(value, list | dict) and not value)
    return not is_empty and key not in _BOOKKEEPING


def _packed(stamps: Iterable[Stamp]) -> list[str]:
    return [stamp.digest + stamp.name for stamp in stamps]


def _unpacked(texts: Iterable[str]) -> list[Stamp]:
    return [Stamp(text[:_DIGEST_LENGTH], text[_DIGEST_LENGTH:]) for text in texts]
