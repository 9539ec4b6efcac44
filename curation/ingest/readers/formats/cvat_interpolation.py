"""Works out a track's shape between two key frames, as CVAT does."""

from xml.etree.ElementTree import Element

from agenticvision.curation.ingest.readers.records import numbers_in
from agenticvision.curation.ingest.readers.shapes import paired

_COORDINATES = (
    *("xtl", "ytl", "xbr", "ybr", "cx", "cy", "rx", "ry"),
    *(
        axis + corner + face
        for axis in "xy"
        for corner in ("tl", "bl", "tr", "br")
        for face in "12"
    ),
)


def between(start: Element, end: Element, share: float) -> Element:
    """Returns the shape that lies this share of the way. It has the attributes of `start`.

    Raises:
        ValueError: If the two have different numbers of points.
    """
    moved = Element(start.tag, start.attrib)
    for name in _COORDINATES:
        if name in start.attrib and name in end.attrib:
            first, last = numbers_in([start.attrib[name], end.attrib[name]])
            moved.set(name, str(first + share * (last - first)))

    first, last = numbers_in([start.get("rotation", "0"), end.get("rotation", "0")])
    if first != last:
        shorter_turn = (last - first + 180) % 360 - 180
        moved.set("rotation", str((first + share * shorter_turn) % 360))
    if "points" in start.attrib:
        moved.set("points", _points_between(start.attrib["points"], end.get("points", ""), share))

    later_joints = {joint.get("label"): joint for joint in end.findall("points")}
    for child in start:
        later = later_joints.get(child.get("label")) if child.tag == "points" else None
        moved.append(child if later is None else between(child, later, share))
    return moved


def _points_between(start: str, end: str, share: float) -> str:
    firsts, lasts = (numbers_in(text.replace(";", ",").split(",")) for text in (start, end))
    if len(firsts) != len(lasts):
        raise ValueError("the key frames around it have different numbers of points")

    values = [first + share * (last - first) for first, last in zip(firsts, lasts, strict=True)]
    return ";".join(f"{x},{y}" for x, y in paired(values))
