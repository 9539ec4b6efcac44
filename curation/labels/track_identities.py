"""Decides which track of the user's own labels each predicted track becomes."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.track_review import verdicts
from agenticvision.curation.track_review.naming import Standing
from agenticvision.curation.track_review.reviewer import revisions_by
from agenticvision.curation.track_review.sightings import Sighting, carried
from agenticvision.curation.track_review.track_field import TrackField, by_sequence
from agenticvision.engine.edit import Edit
from agenticvision.storage.database import Document
from agenticvision.storage.labels import ACCEPTED, boxes_in
from agenticvision.storage.shapes import TRACK
from agenticvision.storage.track_fields import has_tracked_stills
from agenticvision.storage.tracks import Track, stored_instance, track_id
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT_OVERLAP = 0.5

Identities = Mapping[str, Document]
"""By a predicted track's id, the attributes that the copies of its boxes get."""


def ready_tracks(edit: Edit, samples: SampleCollection, source: str, field: str) -> Identities:
    """Readies the view's tracks for being taken, and returns what each is to become.

    Their corrections are carried, and a track is accepted as a whole if any of its boxes is.
    """
    predictions = TrackField(edit.dataset, source)
    if not (predictions.is_in_frames or has_tracked_stills(edit.dataset, source)):
        return {}

    tracks = predictions.tracks_in(samples)
    offered = [t for t in tracks if Standing.of(t) not in (Standing.TAKEN, Standing.REJECTED)]
    for revision in revisions_by(predictions, offered, _made_ready):
        revision.write(edit, predictions)

    own = TrackField(edit.dataset, field)
    identities: dict[str, Document] = {}
    for group in by_sequence(tracks):
        identities |= _identities_of(group, predictions, own)
    return identities


def _made_ready(track: list[Sighting]) -> list[Sighting]:
    track = carried(track)
    return verdicts.accepted(track) if any(each.has_tag(ACCEPTED) for each in track) else track


def _identities_of(tracks: Sequence[Track], predictions: TrackField, own: TrackField) -> Identities:
    """A track keeps its number, unless another object of the same sequence has it."""
    known = {track.id: track for track in own.tracks_beside(tracks[0])}
    predicted = predictions.tracks_beside(tracks[0])

    # The model has told its own tracks apart already.
    copies = {str(_instance_for(track)) for track in predicted}
    others = {key: track for key, track in known.items() if key not in copies}
    partners = _partners(tracks, others, predictions, own.name) if others else {}

    taken_numbers = {track.index for track in known.values()}
    highest = max(track.index or 0 for track in (*known.values(), *predicted, *tracks))
    free_numbers = count(highest + 1)

    identities = {}
    for track in tracks:
        if partner := known.get(str(_instance_for(track))) or partners.get(track.id):
            instance = stored_instance(ObjectId(partner.id)) if _has_instance(partner) else None
            identity = {"instance": instance, TRACK: partner.index, "label": partner.label}
        else:
            is_free = track.index is not None and track.index not in taken_numbers
            number = track.index if is_free else next(free_numbers)
            taken_numbers.add(number)
            identity = {"instance": stored_instance(_instance_for(track)), TRACK: number}
        identities[track.id] = identity
    return identities


def _partners(
    tracks: Sequence[Track], known: Mapping[str, Track], predictions: TrackField, field: str
) -> dict[str, Track]:
    """Finds the tracks that the user has labelled already. Two that only cross are not one."""
    coinciding: Counter[tuple[str | None, str | None]] = Counter()
    for owner, _, frame in predictions.frames_of(tracks, [predictions.name, field]):
        new, old = boxes_in(frame.get(predictions.name)), boxes_in(frame.get(field))
        overlap = overlaps([b["bounding_box"] for b in new], [b["bounding_box"] for b in old])
        rows, columns = (overlap > _SAME_OBJECT_OVERLAP).nonzero()
        coinciding.update(
            (track_id(new[row], owner), track_id(old[column], owner))
            for row, column in zip(rows, columns, strict=True)
        )

    by_id = {track.id: track for track in tracks}
    partners: dict[str, Track] = {}
    for (new_id, old_id), frame_count in coinciding.most_common():
        track, partner = by_id.get(new_id or ""), known.get(old_id or "")
        if track and partner and 2 * frame_count > min(track.box_count, partner.box_count):
            partners.setdefault(track.id, partner)
    return partners


def _instance_for(track: Track) -> ObjectId:
    """It is always the same, so a track that is taken in parts is still one."""
    if _has_instance(track):
        return ObjectId(track.id)
    name = f"{track.field}/{track.id}".encode(errors="replace")
    return ObjectId(hashlib.blake2b(name, digest_size=12).digest())


def _has_instance(track: Track) -> bool:
    return ObjectId.is_valid(track.id)
