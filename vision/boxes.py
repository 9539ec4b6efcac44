"""Geometry of bounding boxes."""

Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the image: FiftyOne's convention."""

# What each EXIF orientation asks of a viewer: swap the axes, then mirror x, then mirror y.
_TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def clip(box: Box) -> Box:
    """The part of a box that lies inside the image."""
    left, top, width, height = box
    if min(box) >= 0 and left + width <= 1 and top + height <= 1:
        return box
    x0, x1 = sorted(min(max(x, 0.0), 1.0) for x in (left, left + width))
    y0, y1 = sorted(min(max(y, 0.0), 1.0) for y in (top, top + height))
    return x0, y0, x1 - x0, y1 - y0


def turn_upright(box: Box, orientation: int) -> Box:
    """Moves a box that was drawn on a file's stored pixels onto the upright image."""
    swap, mirror_x, mirror_y = _TURNS[orientation]
    left, top, width, height = (box[1], box[0], box[3], box[2]) if swap else box
    return (
        1 - left - width if mirror_x else left,
        1 - top - height if mirror_y else top,
        width,
        height,
    )
