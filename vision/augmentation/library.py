"""albumentations' transforms, applied to a scene."""

import inspect
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np

from agenticvision.core.errors import SampleError, first_line
from agenticvision.vision.augmentation.mixing import RandomSource
from agenticvision.vision.augmentation.regions import mask_of
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.augmentation.warps import coordinate_map, follow
from agenticvision.vision.images import MAX_PIXELS

# These make tensors or volumes, or need code, fonts or a box that a recipe cannot hold.
_UNFIT = frozenset(
    {"BasicTransform", "DualTransform", "ImageOnlyTransform", "FromFloat", "Lambda", "Mosaic",
     "Normalize", "OverlayElements", "RandomCropNearBBox", "TextImage", "ToFloat", "ToTensorV2"}
)  # fmt: skip
_READ_MASKS = ("ConstrainedCoarseDropout", "CropNonEmptyMaskIfExists", "MaskDropout")


@cache
def transforms() -> dict[str, Any]:
    import albumentations

    return {
        name: kind
        for name, kind in vars(albumentations).items()
        if inspect.isclass(kind)
        and issubclass(kind, albumentations.ImageOnlyTransform | albumentations.DualTransform)
        and not (name in _UNFIT or issubclass(kind, albumentations.Transform3D))
    }


class LibraryOperation:
    def __init__(self, name: str, params: dict[str, Any]) -> None:
        self.name, self.params = name, {"p": 1.0} | params
        sides = params.get("size") or (params.get("height", 1), params.get("width", 1))
        self._build()
        if np.prod(sides, dtype=float) > MAX_PIXELS:
            raise ValueError(f"an image may have {MAX_PIXELS:,} pixels at most")

    def _build(self) -> Any:
        """Anew for each image, since a transform keeps its random state and threads share us."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Advice on which transform is the more fashionable.
            return transforms()[self.name](**self.params)

    def __call__(self, scene: Scene, chance: RandomSource) -> Scene:
        transform = self._build()
        transform.set_random_seed(int(chance.rng.integers(2**32)))
        inputs: dict[str, Any] = {"image": scene.pixels}
        if key := getattr(transform, "metadata_key", None):
            inputs[key] = [(chance.partner(()) or scene).pixels]
        moves = hasattr(transform, "apply_to_mask") and self.name != "Morphological"
        if moves and (scene.objects or scene.layers):
            transform.mask_interpolation, transform.fill_mask = cv2.INTER_LINEAR, 0
            transform.add_targets({"origins": "mask"})
            inputs["origins"] = coordinate_map(*scene.size)
        inputs |= self._objects(scene)
        try:
            made = transform(**inputs)
        except Exception as error:  # Such as a crop that is larger than this image.
            raise SampleError(f"{self.name} failed ({first_line(error)})") from error
        pixels = np.atleast_3d(made["image"])
        pixels = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
        if "origins" in made:
            return follow(scene, pixels, made["origins"])
        return replace(scene, pixels=pixels)

    def _objects(self, scene: Scene) -> dict[str, Any]:
        """For the transforms that aim at objects, or spare them."""
        areas = [thing.area for thing in scene.objects if thing.area]
        if self.name in _READ_MASKS:
            mask = np.zeros(scene.pixels.shape[:2], np.uint8)
            for area in areas:
                mask |= mask_of(area, *map(slice, mask.shape))
            return {"mask": mask}
        if "BBox" in self.name:
            corners = np.reshape([area.bounds for area in areas], (-1, 4))
            return {"bboxes": (corners / (scene.size * 2)).astype(np.float32)}
        return {}
