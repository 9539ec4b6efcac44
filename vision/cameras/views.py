"""Tells a camera's usual views from those into which it strayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

from scipy.cluster.hierarchy import DisjointSet

from agenticvision.vision.cameras.aims import Aim

OVERLAP = 0.18
"""If two aims agree so well in some pose, they show one place. Unrelated ones reach 0.15."""

# By how much of the width the picture may be displaced.
_SWAY = 0.04
_NUDGE = 0.07  # If it happens once, and the camera stays so.
_REAIMING = 0.11  # For a camera that its operators never put back exactly.
_SHARE_OF_A_RIGID_AIM = 0.8

# A view's size beside that of the largest, from which it is usual too.
_SHARE_OF_AN_EQUAL = 0.6
_SHARE_OF_THE_FIRST = 0.25
_SHARE_IF_RECURRING = 0.4
_SHARE_OF_A_PRESET = 0.15
_VISITS_OF_A_PRESET = 3
_VISITS_OF_A_RARE_PRESET = 8
_SECONDS_TO_SETTLE = 3 * 24 * 3600

TAKES_OF_A_CAMERA = 3
"""So many clips or images of one place make it a camera's, where nothing else says so."""

Displacements = dict[frozenset[Aim], float]
"""For each pair of aims that overlap."""


@dataclass(frozen=True, eq=False)
class View:
    """One view of a camera. It has several aims if the light or an operator has parted them.

    Attributes:
        aims: The largest first.
        tolerance: By how much of the width a picture may be displaced, and still be of this view.
    """

    aims: list[Aim]
    tolerance: float

    @property
    def size(self) -> int:
        return sum(len(aim.places) for aim in self.aims)

    @property
    def takes(self) -> set[str]:
        return {take for aim in self.aims for take in aim.takes}


def usual_views(aims: Sequence[Aim], may_be_several: bool) -> list[View]:
    """Returns them with the largest first.

    Args:
        aims: Those of one camera's history.
        may_be_several: Whether that history may in truth be of several cameras.
    """
    displacements = {}
    for first, second in combinations(aims, 2):
        alignment = first.aligner.align(second.directions)
        if alignment.agreement >= OVERLAP:
            displacements[frozenset((first, second))] = alignment.displacement

    views = sorted(_views_of(aims, displacements), key=lambda view: -view.size)
    visits = _visits_of(views)

    usual = views[:1]
    for view in views[1:]:
        pairs = (frozenset((aim, other)) for aim in view.aims for u in usual for other in u.aims)
        overlaps = any(pair in displacements for pair in pairs)
        is_other = may_be_several and not overlaps and _is_another_camera(view, usual, visits)
        if is_other or _is_usual(view, views[0], visits, overlaps):
            usual.append(view)
    return usual


def _views_of(aims: Sequence[Aim], displacements: Displacements) -> list[View]:
    """Aims that lie near each other are one view, unless the camera nearly always keeps to one."""
    poses = [View(group, _SWAY) for group in _groups(aims, displacements, _SWAY)]
    lasting = [aim for pose in poses if len(pose.takes) > 1 for aim in pose.aims]

    for group in _groups(lasting, displacements, _REAIMING):
        joined = View(group, _REAIMING)
        parts = [pose for pose in poses if pose.aims[0] in group]
        is_rigid = max(part.size for part in parts) >= _SHARE_OF_A_RIGID_AIM * joined.size
        was_knocked = len(parts) == 2 and len(_groups(group, displacements, _NUDGE)) > 1
        if not (is_rigid or was_knocked):
            poses = [*(pose for pose in poses if pose not in parts), joined]
    return poses


def _groups(aims: Sequence[Aim], displacements: Displacements, reach: float) -> list[list[Aim]]:
    sets = DisjointSet(aims)
    for pair, displacement in displacements.items():
        if displacement <= reach and all(aim in sets for aim in pair):
            sets.merge(*pair)
    return [
        sorted(group, key=lambda aim: (-len(aim.places), aim.places)) for group in sets.subsets()
    ]


@dataclass(frozen=True)
class _Visit:
    """An unbroken stay in one view. `seconds` is 0 if the times are not known."""

    view: View
    seconds: float


def _visits_of(views: Sequence[View]) -> list[_Visit]:
    by_place = {
        place: (view, moment.when)
        for view in views
        for aim in view.aims
        for place, moment in zip(aim.places, aim.moments, strict=True)
    }
    visits = []
    for view, run in groupby((by_place[place] for place in sorted(by_place)), lambda p: p[0]):
        times = [when for _, when in run]
        visits.append(_Visit(view, times[-1].seconds_since(times[0]) or 0))
    return visits


def _is_usual(view: View, largest: View, visits: Sequence[_Visit], overlaps: bool) -> bool:
    """A preset looks elsewhere and comes round again. A knock mostly leaves the view in sight."""
    own = [visit for visit in visits if visit.view is view]
    share = view.size / largest.size

    has_settled = max(visit.seconds for visit in own) >= _SECONDS_TO_SETTLE
    was_first = visits[0].view is view and share >= _SHARE_OF_THE_FIRST
    recurs = len(own) > 1 and share >= _SHARE_IF_RECURRING
    least_visits = _VISITS_OF_A_PRESET if share >= _SHARE_OF_A_PRESET else _VISITS_OF_A_RARE_PRESET
    is_preset = not overlaps and len(own) >= least_visits
    return share >= _SHARE_OF_AN_EQUAL or has_settled or was_first or recurs or is_preset


def _is_another_camera(view: View, usual: Sequence[View], visits: Sequence[_Visit]) -> bool:
    """It is none if it interrupts one view, or shares a clip with one."""
    if any(view.takes & other.takes for other in usual):
        return False
    if len(usual[0].takes) < TAKES_OF_A_CAMERA:
        return True

    places = [place for place, visit in enumerate(visits) if visit.view is view]
    before, after = places[0] - 1, places[-1] + 1
    is_between = len(places) == 1 and before >= 0 and after < len(visits)
    interrupts = is_between and visits[before].view is visits[after].view
    return len(view.takes) >= TAKES_OF_A_CAMERA and not interrupts
