"""Learns what a camera usually shows, and names what is wrong with each of its pictures."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from agenticvision.vision.cameras.aims import SAME_AIM, Aim, find_aims
from agenticvision.vision.cameras.covers import covered_share, has_glare, has_no_detail
from agenticvision.vision.cameras.damage import Symptoms, is_plain_screen, is_undecoded
from agenticvision.vision.cameras.durations import lasting_faults
from agenticvision.vision.cameras.edges import Edges
from agenticvision.vision.cameras.faults import Fault
from agenticvision.vision.cameras.moments import Moment
from agenticvision.vision.cameras.nights import Nights, looks_like_night
from agenticvision.vision.cameras.stillness import Change, change_between, frozen_among
from agenticvision.vision.cameras.views import OVERLAP, TAKES_OF_A_CAMERA, View, usual_views

_FEWEST_PICTURES = 4
_SHARE_OF_A_FIXED_CAMERA = 0.6  # Of its pictures, that show a usual view.
_STEADY = 0.45  # How well they agree with it, typically. A dashcam's lanes and bonnet give less.

_AT_REST = 0.4  # How well two pictures agree that are moments apart, even in dense traffic.
_SECONDS_OF_EVEN_LIGHT = 30
_SHARE_OF_A_MOVING_CAMERA = 0.25  # Of such pairs, that agree less.
_UNLIT = 0.3  # Grey levels of detail. With less, edges are mere noise.

_SURELY_IN_PLACE = 0.45
_GLIMPSED = 0.13  # Some of the view is in its place, as behind raindrops or dense traffic.
_CLEARLY_BETTER = 1.4  # Times the agreement without any displacement.
_MOSTLY_COVERED = 0.45

_GRAIN_OF_STATIC = 12  # Grey levels between neighbouring pixels.
_MOST_CONTRAST_OF_STATIC = 20  # Between cells.


class Camera:
    """One camera, as its history shows it.

    Args:
        history: Some of its pictures, in order, from its first to its last. Faulty ones do no harm.
        may_be_several: Whether they are merely from one folder.

    Attributes:
        is_fixed: Whether it has a usual picture. A dashcam and a pile of photos have none.
    """

    def __init__(self, history: Sequence[Moment], may_be_several: bool = False) -> None:
        history = [moment for moment in history if not _fault_by_itself(moment)]
        edges = list(map(Edges.of, history))
        self._may_be_several = may_be_several
        self._usual_symptoms = Symptoms.usual_in(history) if history else None

        views = usual_views(find_aims(history, edges), may_be_several)
        self._views = [view for view in views if _is_steady(view)]
        usual_places = {place for view in self._views for aim in view.aims for place in aim.places}
        usual = [history[place] for place in sorted(usual_places)]

        # Pictures that may be of the night speak neither for a fixed camera nor against one.
        strays = [moment for place, moment in enumerate(history) if place not in usual_places]
        dark = [moment for moment in strays if looks_like_night(moment.glimpse)]
        least_count = _SHARE_OF_A_FIXED_CAMERA * (len(history) - len(dark))
        has_usual_view = len(usual) >= max(least_count, _FEWEST_PICTURES)
        self.is_fixed = has_usual_view and not _is_restless(history, edges)
        self._nights = Nights(usual, dark)
        self._usual_takes = {moment.when.take for moment in usual}

    def judge(self, moments: Iterable[Moment]) -> list[Fault | None]:
        """Takes pictures in their order, and holds only two of them at a time."""
        faults = []
        changes = []
        times = []
        last_changed: Moment | None = None
        for moment in moments:
            change = Change.NEW
            if last_changed and self._can_freeze(last_changed, moment):
                change = change_between(last_changed, moment)
            if change is not Change.NONE:
                last_changed = moment

            faults.append(self._fault_of(moment))
            changes.append(change)
            times.append(moment.when)

        for place, is_frozen in enumerate(frozen_among(changes)):
            if is_frozen and not faults[place]:
                faults[place] = Fault.FROZEN
        return lasting_faults(faults, times)

    def _can_freeze(self, earlier: Moment, later: Moment) -> bool:
        """Two copies of a photo, or of one moment, are mere duplicates."""
        if earlier.when.take == later.when.take:
            return True
        seconds = later.when.seconds_since(earlier.when)
        if seconds is None or self._may_be_several:
            return self.is_fixed and seconds != 0
        return seconds > 0

    def _fault_of(self, moment: Moment) -> Fault | None:
        if fault := _fault_by_itself(moment):
            return fault

        is_footage = self.is_fixed or moment.when.offset is not None
        if is_footage and _is_static(moment):
            return Fault.NO_SIGNAL
        if is_footage and self._usual_symptoms and Symptoms.of(moment).exceed(self._usual_symptoms):
            return Fault.CORRUPT

        if not self._is_of_a_fixed_camera(moment):
            return None
        edges = Edges.of(moment)
        return self._fault_of_the_view(moment, edges) if edges.is_heeded.any() else None

    def _is_of_a_fixed_camera(self, moment: Moment) -> bool:
        """In a folder with a clip or two of each place, one that is like no other is no stray."""
        if not self.is_fixed:
            return False
        is_known = not self._may_be_several or len(self._views[0].takes) >= TAKES_OF_A_CAMERA
        return is_known or moment.when.take in self._usual_takes

    def _fault_of_the_view(self, moment: Moment, edges: Edges) -> Fault | None:
        view, aim = self._nearest(edges)
        agreement = aim.agreement(edges)
        # An aim that is all from one clip would take that clip's fault for usual.
        known = aim if len(aim.takes) > 1 else view.aims[0]
        if has_glare(moment.glimpse, edges, known):
            return Fault.GLARE

        excess = self._displacement(edges, agreement) if agreement < _SURELY_IN_PLACE else None
        if excess is not None and excess > 0:
            return Fault.MOVED
        if excess is not None and agreement < _GLIMPSED:
            return None  # It is aimed a little differently, so no cover could be told.

        covered = covered_share(moment.glimpse, edges, known)
        if agreement >= SAME_AIM:
            return Fault.BLOCKED if covered else None
        if self._nights.hold(moment):
            return None
        if is_plain_screen(moment.glimpse):
            return Fault.NO_SIGNAL
        if has_no_detail(edges, known) or covered >= _MOSTLY_COVERED:
            return Fault.BLOCKED
        if agreement >= _GLIMPSED:
            return Fault.BLOCKED if covered else None
        return Fault.MOVED

    def _nearest(self, edges: Edges) -> tuple[View, Aim]:
        """If nothing agrees, it is the main view."""
        pairs = [(view, aim) for view in self._views for aim in view.aims]
        view, aim = max(pairs, key=lambda pair: pair[1].agreement(edges))
        return (view, aim) if aim.agreement(edges) >= _GLIMPSED else pairs[0]

    def _displacement(self, edges: Edges, agreement: float) -> float | None:
        """Returns by how much it is further from a usual view than that allows, if it shows one.

        None if no pose fits clearly better than its own, which gave `agreement`.
        """
        least = max(OVERLAP, _CLEARLY_BETTER * agreement)
        excesses = [
            alignment.displacement - view.tolerance
            for view in self._views
            for aim in view.aims
            if (alignment := aim.aligner.align(edges.directions)).agreement >= least
        ]
        return min(excesses, default=None)


def _fault_by_itself(moment: Moment) -> Fault | None:
    """Returns a fault that shows without any usual picture."""
    if moment.glimpse.is_card:
        return Fault.NO_SIGNAL
    return Fault.CORRUPT if is_undecoded(moment.glimpse) else None


def _is_static(moment: Moment) -> bool:
    middle = slice(3, -3)
    is_even = moment.glimpse.colours[middle].std(axis=(0, 1)).max() <= _MOST_CONTRAST_OF_STATIC
    return bool(is_even and np.quantile(moment.glimpse.grain[middle], 0.2) >= _GRAIN_OF_STATIC)


def _is_restless(history: Sequence[Moment], edges: Sequence[Edges]) -> bool:
    """Whether it often shows something else seconds later, as a dashcam does between its stops."""
    changes = [
        np.vdot(edges[place].directions, edges[place + 1].directions) < _AT_REST
        for place, (earlier, later) in enumerate(pairwise(history))
        if 0 < (later.when.seconds_since(earlier.when) or 0) <= _SECONDS_OF_EVEN_LIGHT
        and not (looks_like_night(later.glimpse) and np.median(edges[place].strength) < _UNLIT)
    ]
    return bool(sum(changes) >= max(_SHARE_OF_A_MOVING_CAMERA * len(changes), _FEWEST_PICTURES))


def _is_steady(view: View) -> bool:
    agreements = [aim.agreement(edges) for aim in view.aims for edges in aim.edges]
    return bool(np.median(agreements) >= _STEADY)
