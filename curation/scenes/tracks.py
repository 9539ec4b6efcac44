"""Which stills show the same tracked object."""

from collections import defaultdict
from collections.abc import Iterator

import fiftyone as fo

from agenticvision.curation.scenes.frames import Footage, Frame
from agenticvision.storage.database import Document
from agenticvision.storage.samples import read_samples
from agenticvision.storage.targets import targets_in
from agenticvision.storage.track_fields import track_fields
from agenticvision.storage.track_pictures import glimpse_of
from agenticvision.storage.tracks import PLACE_FIELDS, order_of, sequence_of, track_id
from agenticvision.vision.tracking.varied_frames import Glimpse


def read_tracks(dataset: fo.Dataset, footage: Footage) -> list[list[Glimpse]]:
    """Returns the tracks of the labels and of the predictions, in order. A frame is its row.

    Rejected boxes, crowds and places to ignore are no objects.
    """
    fields = track_fields(dataset)
    if not fields:
        return []

    row_of = {frame.id: row for row, frame in enumerate(footage.frames)}
    orders = {}
    tracks: dict[tuple[str, str], dict[int, Glimpse]] = defaultdict(dict)
    for still in read_samples(dataset, row_of, [*PLACE_FIELDS, *fields]):
        row = row_of[still["_id"]]
        for key, box in _tracked_boxes(still, footage.frames[row], fields):
            orders[row] = order_of(still)
            tracks[key][row] = glimpse_of(row, box)
    return [
        [track[row] for row in sorted(track, key=orders.__getitem__)] for track in tracks.values()
    ]


def _tracked_boxes(
    still: Document, frame: Frame, fields: list[str]
) -> Iterator[tuple[tuple[str, str], Document]]:
    """A series goes on in the folder of another split, and several may share a folder."""
    sequence = frame.place.series if frame.place else sequence_of(still)
    for field in fields:
        for box in targets_in(still.get(field)):
            if key := track_id(box, sequence):
                yield (field, key), box
