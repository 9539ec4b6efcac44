"""Small videos and stills with tracks, laid out as `track` writes them."""

import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.fields import Role
from agenticvision.storage.media import metadata_of
from agenticvision.storage.placed_boxes import PLACED
from agenticvision.storage.roles import store_roles
from agenticvision.vision.video import Video
from support.clips import numbered, write_clip
from support.photos import save

LENGTH = 30


def lane(number, frames, label="car", every=4, confidence=0.9, **attributes):
    """One track's boxes by frame. It moves steadily along a lane that its number gives it."""
    instance = fo.Instance(id=str(ObjectId()))
    frames = list(frames)
    return {
        frame: fo.Detection(
            label=label,
            bounding_box=[0.02 * frame, 0.2 * (number % 5), 0.25, 0.18],
            index=number,
            instance=instance,
            keyframe=place % every == 0 or frame == frames[-1],
            confidence=confidence,
            **attributes,
        )
        for place, frame in enumerate(frames)
    }


def on_frame(lanes, frame):
    boxes = [track[frame] for track in lanes if frame in track]
    places = {box.id: list(box.bounding_box) for box in boxes}
    return fo.Detections(detections=boxes, **{PLACED: places})


def tracked_video(path, lanes, field="auto_labels", times=None, **values):
    """A sample whose frame n shows the number n - 1."""
    write_clip(path, [numbered(number) for number in range(len(times or range(LENGTH)))], times)
    sample = fo.Sample(str(path), metadata=metadata_of(Video.open(path)), **values)
    for frame in range(1, sample.metadata.total_frame_count + 1):
        sample.frames[frame][field] = on_frame(lanes, frame)
    return sample


def tracked(name, folder, lanes, kind="video", field="auto_labels", picture=numbered):
    """A dataset of one video, or of its frames as stills."""
    dataset = fo.Dataset(name, persistent=True)
    if kind == "video":
        dataset.add_sample(tracked_video(folder / "street.mp4", lanes, field))
        return dataset

    frames = range(1, LENGTH + 1)
    paths = [save(folder / "street" / f"street_frame_{n:03}.png", picture(n - 1)) for n in frames]
    labels = ({field: on_frame(lanes, frame)} for frame in frames)
    dataset.add_samples([fo.Sample(str(p), **each) for p, each in zip(paths, labels, strict=True)])
    if field == "auto_labels":
        store_roles(dataset, {field: Role.PREDICTIONS})
    return dataset


def frames_of(dataset):
    """Its first video's frames, or its stills, by their number."""
    dataset.reload()
    if dataset.media_type == "video":
        return dict(dataset.first().frames.items())
    return dict(
        enumerate(dataset.sort_by("timestamp" if dataset.has_field("timestamp") else "filepath"), 1)
    )


def tracks_in(dataset, field="auto_labels"):
    """The boxes by their track's number, and then by their frame."""
    tracks = {}
    for number, frame in frames_of(dataset).items():
        if not (frame.has_field(field) and frame[field]):
            continue
        for box in frame[field].detections:
            assert number not in tracks.setdefault(box.index, {}), "two boxes on one frame"
            tracks[box.index][number] = box
    return tracks


def move_box(dataset, number, frame, down, field="auto_labels"):
    """As a user's script would."""
    holder = frames_of(dataset)[frame]
    (box,) = (box for box in holder[field].detections if box.index == number)
    left, top, width, height = box.bounding_box
    box.bounding_box = [left, top + down, width, height]
    holder.save()
