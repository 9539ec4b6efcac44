"""Finds what hides a part of a camera's view: something at the lens, or a glaring light."""

import cv2
import numpy as np

from agenticvision.vision.cameras.aims import Aim
from agenticvision.vision.cameras.edges import Edges, Mask, largest_patch
from agenticvision.vision.cameras.glimpses import Glimpse, in_cells
from agenticvision.vision.pixels import Floats

DARK = 50
"""The grey level under which a picture, or a part of it, may simply be unlit."""

_LEAST_COVER = 0.22  # Of the picture.
_LEAST_SHARE_OF_EDGES = 0.12  # Of those that last. A cover over an empty sky hides nothing.
_SHOWS_THROUGH = 0.25  # Agreement with the usual edges, as in fog and behind raindrops.
_FADED = 0.3  # Of the usual detail.
_NO_DETAIL = 0.12  # Grey levels.
_EVEN_COLOUR = 10  # Grey levels between neighbouring cells.
_OTHER_LIGHT = 30  # Grey levels between two pictures, on average.

_BURNT = 240
_HALO = 0.3  # Of the way from the picture's usual brightness to burnt.
_SHARE_OFTEN_BRIGHT = 0.3
_LEAST_GLARE = 0.08  # Of the picture.
_LEAST_GLARE_BY_NIGHT = 0.2  # Headlights stay below it.
_GLARE_WITHOUT_A_HALO = 0.5
_BRIGHTEST_NIGHT = 75


def covered_share(glimpse: Glimpse, edges: Edges, aim: Aim) -> float:
    """Returns how much of the picture one cover hides, or 0 if there is none that matters.

    A cover has no detail, or else one colour. Vehicles have windows and wheels, and are none.
    """
    # Fog and dusk take detail from everywhere, so it is measured against the clearest part.
    detail = (edges.strength + 0.05) / (aim.usual_strength + 0.05)
    clearest = min(float(np.quantile(cv2.blur(detail, (3, 3))[edges.is_heeded], 0.85)), 1)
    is_faded = (detail < _FADED * clearest) | (edges.strength < _NO_DETAIL * clearest)
    is_faded = cv2.morphologyEx(is_faded.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((2, 2))) > 0

    shared = in_cells((aim.directions * edges.directions).sum(axis=2))
    own = in_cells(np.square(edges.directions).sum(axis=2))
    shared_near, own_near, usual_near = (cv2.blur(v, (5, 5)) for v in (shared, own, aim.lasting))
    is_strange = shared_near < 0.2 * np.sqrt((own_near * usual_near).clip(0))
    steps = cv2.morphologyEx(glimpse.colours.copy(), cv2.MORPH_GRADIENT, np.ones((2, 2)))
    is_even = steps.max(axis=2) < _EVEN_COLOUR

    shares = [0.0]
    for candidate in (is_faded, is_even & is_strange):
        patch = largest_patch(candidate & edges.is_heeded)
        share = patch.sum() / edges.is_heeded.sum()
        hidden_edges = aim.lasting[patch].sum() / aim.lasting.sum()
        if share < _LEAST_COVER or hidden_edges < _LEAST_SHARE_OF_EDGES:
            continue
        if not (_shows_through(patch, shared, own, aim) or _is_unlit(patch, glimpse, edges, aim)):
            shares.append(float(share))
    return max(shares)


def has_no_detail(edges: Edges, aim: Aim) -> bool:
    """Whether even its clearest part has far less detail than is usual."""
    clearest, usual = (
        np.quantile(strength[edges.is_heeded], 0.85)
        for strength in (edges.strength, aim.usual_strength)
    )
    return bool(clearest < _FADED / 2 * usual)


def has_glare(glimpse: Glimpse, edges: Edges, aim: Aim) -> bool:
    """Whether a patch is burnt that seldom is, and fades out as a light does and no lorry."""
    brightness = in_cells(glimpse.grey)
    is_burnt = brightness >= _BURNT
    patch = largest_patch(is_burnt & edges.is_heeded)
    is_new = patch & (aim.share_bright < _SHARE_OFTEN_BRIGHT)
    share = is_new.sum() / edges.is_heeded.sum()
    if share < _LEAST_GLARE:
        return False
    if share >= _GLARE_WITHOUT_A_HALO:
        return True

    ambient = np.median(brightness[~is_burnt])
    near, further = (cv2.dilate(patch.astype(np.uint8), np.ones((n, n))) > 0 for n in (3, 5))
    ring = further & ~near & edges.is_heeded
    has_halo = ring.any() and np.median(brightness[ring]) >= ambient + _HALO * (_BURNT - ambient)
    return bool(has_halo and (share >= _LEAST_GLARE_BY_NIGHT or ambient >= _BRIGHTEST_NIGHT))


def _shows_through(patch: Mask, shared: Floats, own: Floats, aim: Aim) -> bool:
    inner = cv2.erode(patch.astype(np.uint8), np.ones((3, 3))) > 0
    at_most = np.sqrt(own[inner].sum() * aim.lasting[inner].sum())
    return bool(shared[inner].sum() > _SHOWS_THROUGH * at_most) or not inner.any()


def _is_unlit(patch: Mask, glimpse: Glimpse, edges: Edges, aim: Aim) -> bool:
    """Whether the patch is dark, and is so whenever the rest of the picture is in this light."""
    rest = edges.is_heeded & ~patch
    if np.median(glimpse.colours[patch]) >= DARK or not rest.any():
        return False

    distances = np.abs(aim.colours[:, rest] - glimpse.colours[rest]).mean(axis=(1, 2))
    is_lit = aim.strengths[:, patch].mean(axis=1) >= 2 * _FADED * aim.usual_strength[patch].mean()
    # A few, so that one picture at dusk does not speak for the night.
    nearest_lit = np.sort(distances[is_lit])[:3]
    return bool(nearest_lit.size and nearest_lit.mean() > _OTHER_LIGHT)
