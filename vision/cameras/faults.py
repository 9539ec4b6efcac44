"""What can be wrong with a camera."""

from enum import StrEnum, auto


class Fault(StrEnum):
    """The values are stored, in `camera_fault`."""

    NO_SIGNAL = auto()
    """A card, a placeholder, colour bars or static stands in for the picture."""
    FROZEN = auto()
    """The picture no longer changes, though its clock may run on."""
    BLOCKED = auto()
    """Something at the lens hides much of the view."""
    MOVED = auto()
    """The camera is shifted, turned or zoomed away from its usual views."""
    CORRUPT = auto()
    """The stream was damaged, and decodes to smears, blocks or green."""
    GLARE = auto()
    """A light burns much of the picture to white."""
