"""Corrects what an importer brings besides lists of labels, such as notes and frames' labels.

Such a value has no place to wait. Where somebody has edited it, or another source gave it, it stays
as it is, and the report says so.
"""

from collections.abc import Mapping

from agenticvision.curation.ingest.delivery_record import (
    DeliveryRecord,
    Sender,
    Stamp,
    digest_of,
    state_in,
)
from agenticvision.storage.database import Document

MARK_KEY = "imported"
"""In a sample's record, the fingerprint of all that was last imported for it."""

_RECORD_NAME = "_imported"  # No field can have this name.


def record_of(sample: Document) -> DeliveryRecord:
    return DeliveryRecord.of(sample, _RECORD_NAME, MARK_KEY)


def store(sample: Document, record: DeliveryRecord) -> None:
    record.store(state_in(sample), _RECORD_NAME)


def record_first(sample: Document, sender: Sender, mark: str, values: Document) -> None:
    """Notes on a new sample that it came with these values."""
    record = DeliveryRecord()
    record.owner = record.sign_for(sender, mark).batch
    record.stamps = [Stamp(digest_of(value), name) for name, value in values.items()]
    store(sample, record)
    state_in(sample)["done"][MARK_KEY] = mark


def choose(
    sample: Document, sender: Sender, mark: str, pairs: Mapping[str, tuple[object, object]]
) -> tuple[list[str], list[str]]:
    """Returns the names whose delivered value is to be taken, and those whose value differs.

    Args:
        sample: Its record of imports is brought up to date.
        sender: Where the values come from.
        mark: The fingerprint of all that is delivered.
        pairs: The present and the delivered value, by name.
    """
    record = record_of(sample)
    batch = record.sign_for(sender, mark).batch
    record.owner = record.owner or batch
    is_own = batch == record.owner
    earlier = {stamp.name: stamp.digest for stamp in record.stamps or ()}

    taken = []
    differing = []
    for name, (present, delivered) in pairs.items():
        digest = digest_of(delivered)
        is_known = is_own and digest == earlier.get(name)
        if is_known or digest == digest_of(present):
            continue
        if present is None or (is_own and digest_of(present) == earlier.get(name)):
            taken.append(name)
        else:
            differing.append(name)

    if is_own:
        record.stamps = [Stamp(digest_of(value), name) for name, (_, value) in pairs.items()]
    store(sample, record)
    state_in(sample)["done"][MARK_KEY] = mark
    return taken, differing
