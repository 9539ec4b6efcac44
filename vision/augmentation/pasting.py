"""Pastes objects of one image into another."""

from dataclasses import replace

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field
from shapely import Geometry
from shapely.affinity import scale, translate

from agenticvision.vision.augmentation.compositing import overlaid, placed, scaled, window_around
from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.picture import picture_mask
from agenticvision.vision.augmentation.regions import POLYGONS, mask_of, parts_of
from agenticvision.vision.augmentation.scene import Scene, SceneObject
from agenticvision.vision.pixels import Pixels, quick_shrink_to

_FEATHER = 2  # Pixels around a pasted object, in which it fades into its new ground.
_DONORS_TRIED = 3  # For each object that is asked for.
_MOSTLY = 0.8
_LEAST_FILLED = 0.4  # Of its box. A thinner outline would count as an object that is mostly hidden.

# Two frames show the same ground, in like light, where they differ by no more grey levels.
_SAME_GROUND = 16
_LEAST_SAME_IN_VIEW = 0.7
_LEAST_SAME_AROUND_OBJECT = 0.9
_VIEW_SIDE = 256
_LEAST_GROUND_WIDTH = 8  # Pixels.

_PLACES_TRIED = 30
_MAX_VERTICAL_SPREAD = 0.15  # Of the height. The last tries stray this far from an object's row.


class CopyPaste(OwnOperation):
    """Pastes up to `count` objects, never onto a bar, a caption or another object.

    An object comes from another frame of the same fixed view, along its outline, and goes where it
    was in that frame. So its place, size and light are real. `classes` limits what is pasted.

    With `anywhere`, any object of any image goes to a free place at about the height that it had.
    With `segment`, a model outlines an object that has only a box.
    """

    mixes_images = True
    needs_picture = True

    count: int = Field(default=3, ge=1, le=100)
    classes: tuple[str, ...] = ()
    anywhere: bool = False
    segment: bool = True

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        draw_donor = source.partner if self.anywhere else source.neighbour
        paste = self._paste_anywhere if self.anywhere else self._paste_in_place

        pasted = 0
        for _ in range(_DONORS_TRIED * self.count):
            donor = draw_donor(self.classes)
            result = paste(scene, donor, source) if donor else None
            if result:
                scene = result
                pasted += 1
            if pasted == self.count:
                break
        return scene

    def _paste_in_place(self, scene: Scene, donor: Scene, source: RandomSource) -> Scene | None:
        if not _is_same_view(scene, donor):
            return None

        for thing in self._offered_by(donor, source.rng):
            area = thing.area
            others = [other.area for other in donor.objects if other is not thing and other.area]
            is_whole = not any(other.intersects(area) for other in others)
            if not (is_whole and _is_free(area, scene) and _is_same_ground(area, scene, donor)):
                continue
            if cut_out := self._outline_of(thing, donor, source):  # Last, since it may be slow.
                return _pasted(scene, donor, cut_out)
        return None

    def _paste_anywhere(self, scene: Scene, donor: Scene, source: RandomSource) -> Scene | None:
        resized = _at_height(donor, scene.size[1])
        factors = np.divide(resized.size, donor.size)

        for thing in self._offered_by(donor, source.rng)[:1]:
            outline = self._outline_of(thing, donor, source) or thing.area
            cut_out = scale(outline, *factors, origin=(0, 0))
            if shift := _shift_to_free_ground(cut_out, scene, source.rng):
                moved = placed(resized, shift, scene.size)
                return _pasted(scene, moved, translate(cut_out, *shift))
        return None

    def _outline_of(
        self, thing: SceneObject, donor: Scene, source: RandomSource
    ) -> Geometry | None:
        if thing.has_outline:
            return _own_outline(thing)

        outline = source.outline(donor, thing) if self.segment else None
        if outline is None:
            return None
        inside = shapely.MultiPolygon(parts_of(outline.intersection(thing.area), POLYGONS))
        return inside if inside.area >= _LEAST_FILLED * shapely.area(thing.area) else None

    def _offered_by(self, donor: Scene, rng: Generator) -> list[SceneObject]:
        """Returns the donor's objects of the wanted classes, in a random order."""
        wanted = [thing for thing in donor.objects if thing.area and self._is_wanted(thing.name)]
        return [wanted[index] for index in rng.permutation(len(wanted))]

    def _is_wanted(self, name: str | None) -> bool:
        if not name:
            return False
        return not self.classes or name in self.classes


def _own_outline(thing: SceneObject) -> Geometry | None:
    """An object's area is its outline stretched over its box. In a loose box that is too much.

    Its label is cut from that area, so the outline itself will do only if the two largely agree.
    """
    area = thing.area
    shapes = [mark.shape for mark in thing.marks[1:] if mark.shape is not None and mark.shape.area]
    if area is None or not shapes or shapes[0].envelope.area >= _MOSTLY * area.envelope.area:
        return area

    shared = shapes[0].intersection(area).area
    return shapes[0] if shared >= max(_MOSTLY * shapes[0].area, _LEAST_FILLED * area.area) else None


def _pasted(scene: Scene, donor: Scene, cut_out: Geometry) -> Scene:
    parts = tuple(replace(part, is_pasted=True) for part in donor.parts)
    return overlaid(scene, replace(donor, parts=parts), cut_out, _FEATHER)


def _is_free(cut_out: Geometry, scene: Scene) -> bool:
    """Whether a box lies on the picture, and clear of every other."""
    place = cut_out.envelope.buffer(_FEATHER, join_style="mitre")
    if not scene.frame.covers(cut_out) or any(
        area.envelope.intersects(place) for area in scene.areas
    ):
        return False
    return bool(picture_mask(scene)[window_around(place, scene)].all())


def _is_same_view(scene: Scene, donor: Scene) -> bool:
    """A scene may also be a clip from a moving camera, or span a day and a night."""
    if scene.size != donor.size:
        return False

    is_picture = picture_mask(scene)
    is_same = _agreement(*(quick_shrink_to(each.pixels, _VIEW_SIDE) for each in (scene, donor)))
    size = is_same.shape[::-1]
    counts = cv2.resize(is_picture.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
    return bool(counts.any() and is_same[counts].mean() >= _LEAST_SAME_IN_VIEW)


def _is_same_ground(cut_out: Geometry, scene: Scene, donor: Scene) -> bool:
    """Whether both frames look alike around the object, as they do not if a shadow has moved."""
    width = max(cut_out.envelope.area**0.5 / 2, _LEAST_GROUND_WIDTH)
    surroundings = cut_out.envelope.buffer(width, join_style="mitre")
    boxes = shapely.union_all([area.envelope for area in (*scene.areas, *donor.areas)])

    window = window_around(surroundings, scene)
    is_ground = mask_of(surroundings.difference(boxes), *window) & picture_mask(scene)[window]
    is_same = _agreement(scene.pixels[window], donor.pixels[window])
    return bool(is_ground.any() and is_same[is_ground].mean() >= _LEAST_SAME_AROUND_OBJECT)


def _agreement(first: Pixels, second: Pixels) -> NDArray[np.bool_]:
    """Returns where two images are alike, but for noise."""
    difference = cv2.absdiff(cv2.blur(first, (3, 3)), cv2.blur(second, (3, 3)))
    return np.asarray(difference.max(axis=2) <= _SAME_GROUND)


def _at_height(scene: Scene, height: int) -> Scene:
    old_width, old_height = scene.size
    factor = height / old_height
    return scaled(scene, max(round(old_width * factor), 1), height)


def _shift_to_free_ground(
    cut_out: Geometry, scene: Scene, rng: Generator
) -> tuple[int, int] | None:
    """Tries random places, each further from the object's own height. Returns None if all fail."""
    width, height = scene.size
    left, _, right, _ = cut_out.bounds
    spare_width = max(width - (right - left), 0)

    for attempt in range(_PLACES_TRIED):
        x = int(rng.uniform(0, spare_width) - left)
        y = int(rng.normal() * height * _MAX_VERTICAL_SPREAD * attempt / _PLACES_TRIED)
        if _is_free(translate(cut_out, x, y), scene):
            return x, y
    return None
