"""What each verdict makes of a track's boxes. Nothing here reads or writes a dataset."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from bson import ObjectId

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.track_review.sightings import Sighting
from agenticvision.storage.database import Document
from agenticvision.storage.labels import ACCEPTED, CORRECTED, REJECTED, REVIEW
from agenticvision.storage.moments import Moment
from agenticvision.storage.shapes import KEYFRAME, TRACK
from agenticvision.storage.tracks import stored_instance
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.tracking.filling import box_between
from agenticvision.vision.tracking.voting import vote

Sightings = list[Sighting]
MomentsBetween = Callable[[Moment, Moment], Sequence[Moment]]
"""Gives the frames between two others that a join is to fill."""

_LEAST_OVERLAP = 0.1  # Two boxes on one frame that overlap less are not on one object.
_FILLED_WITH = ("_cls", "label", "confidence", "tags", "instance", TRACK)


def accepted(track: Sightings) -> Sightings:
    """A box that somebody has rejected on its own stays so."""
    is_rejected = _is_rejected(track)
    return [
        sighting.with_tags(ACCEPTED, without=[REJECTED])
        if is_rejected or not sighting.has_tag(REJECTED)
        else sighting
        for sighting in track
    ]


def rejected(track: Sightings) -> Sightings:
    return [sighting.with_tags(REJECTED, without=[ACCEPTED]) for sighting in track]


def cleared(track: Sightings) -> Sightings:
    return [sighting.with_tags(without=[ACCEPTED, REJECTED]) for sighting in track]


def renamed(track: Sightings, label: str) -> Sightings:
    return [sighting.with_values({"label": label}) for sighting in track]


def split_at(track: Sightings, frame: int, new_index: int) -> tuple[Sightings, Sightings]:
    """Cuts a track in two, of which the later begins on `frame` or on its next box.

    The boxes on both sides of the cut become key frames, so that no correction crosses it.

    Raises:
        InvalidInputError: If either part would have no box.
    """
    cut = next((at for at, each in enumerate(track) if each.moment.number >= frame), 0)
    if not cut:
        first, last = track[0].moment.number, track[-1].moment.number
        raise InvalidInputError(
            f"The track runs from frame {first} to {last}, so a cut at frame {frame} would leave "
            "one part empty."
        )

    identity: Document = {TRACK: new_index}
    if track[0].detection.get("instance"):
        identity["instance"] = stored_instance(ObjectId())
    earlier = [*track[: cut - 1], _as_key(track[cut - 1])]
    later = [each.with_values(identity) for each in (_as_key(track[cut]), *track[cut + 1 :])]
    return _voted_again(earlier), _voted_again(later)


def joined(tracks: Sequence[Sightings], between: MomentsBetween) -> Sightings:
    """Makes one track of several, with the number and the class of the first.

    Of two boxes on one frame, the first track's stays, unless somebody has corrected the other.

    Raises:
        InvalidInputError: If two of them are in different places at the same time.
    """
    kept: dict[Moment, tuple[int, Sighting]] = {}
    for part, track in enumerate(tracks):
        _require_one_object({moment: each for moment, (_, each) in kept.items()}, track)
        for sighting in track:
            _, rival = kept.get(sighting.moment, (None, None))
            if rival is None or (sighting.has_tag(CORRECTED) and not rival.has_tag(CORRECTED)):
                kept[sighting.moment] = part, sighting

    first = tracks[0][0].detection
    label, _ = Counter(each.detection.get("label") for each in tracks[0]).most_common(1)[0]
    identity = {"instance": first.get("instance"), TRACK: first.get(TRACK), "label": label}
    with_verdict = _common_verdict(tracks)

    whole: Sightings = []
    last_part = None
    for part, stored in sorted(kept.values(), key=lambda entry: entry[1].moment.seconds):
        sighting = with_verdict(stored.with_values(identity))
        if whole and part != last_part:
            whole[-1] = _as_key(whole[-1])
            sighting = _as_key(sighting)
            whole += _filling(whole[-1], sighting, between)
        whole.append(sighting)
        last_part = part

    is_named_by_reviewer = any(each.has_tag(ACCEPTED) for each in tracks[0])
    return whole if is_named_by_reviewer else _voted_again(whole)


def _require_one_object(kept: dict[Moment, Sighting], track: Sightings) -> None:
    shared = [sighting for sighting in track if sighting.moment in kept]
    agreements = [overlaps([each.box], [kept[each.moment].box]).item() for each in shared]
    if agreements and median(agreements) < _LEAST_OVERLAP:
        first, last = shared[0].moment.number, shared[-1].moment.number
        raise InvalidInputError(
            f"These tracks are in different places on the frames from {first} to {last}, so they "
            "are two objects. If one of them changes its object, split it first."
        )


def _common_verdict(tracks: Sequence[Sightings]) -> Callable[[Sighting], Sighting]:
    """Parts that were judged differently make a track that waits for a new verdict."""
    verdicts = {(_is_rejected(track), _has_any(track, ACCEPTED)) for track in tracks}
    if len(verdicts) > 1:
        return lambda sighting: sighting.with_tags(REVIEW, without=[ACCEPTED, REJECTED])
    if any(_has_any(track, REVIEW) for track in tracks):
        return lambda sighting: sighting.with_tags(REVIEW)
    return lambda sighting: sighting


def _filling(before: Sighting, after: Sighting, between: MomentsBetween) -> Sightings:
    values = {name: before.detection[name] for name in _FILLED_WITH if name in before.detection}
    duration = after.moment.seconds - before.moment.seconds

    filled = []
    for moment in between(before.moment, after.moment):
        box = box_between(
            before.box, after.box, (moment.seconds - before.moment.seconds) / duration
        )
        detection = values | {"_id": ObjectId(), "bounding_box": list(box), KEYFRAME: False}
        placed = box if before.placed else None
        filled.append(Sighting(moment, detection, placed).with_tags(without=[CORRECTED]))
    return filled


def _voted_again(track: Sightings) -> Sightings:
    """A class that a reviewer has accepted is not the model's to change."""
    detections = [
        (each.detection["detected_label"], each.detection["detected_confidence"])
        for each in track
        if each.detection.get("detected_label") and each.detection.get("detected_confidence")
    ]
    if not detections or _has_any(track, ACCEPTED):
        return track
    return [sighting.with_values(vote(detections)._asdict()) for sighting in track]


def _as_key(sighting: Sighting) -> Sighting:
    return sighting if sighting.is_key else sighting.with_values({KEYFRAME: True})


def _is_rejected(track: Sightings) -> bool:
    return all(sighting.has_tag(REJECTED) for sighting in track)


def _has_any(track: Sightings, tag: str) -> bool:
    return any(sighting.has_tag(tag) for sighting in track)
