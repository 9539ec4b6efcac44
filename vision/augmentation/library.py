"""albumentations' transforms, applied to a scene."""

import inspect
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np

from agenticvision.core.errors import Cause, SampleError, first_line
from agenticvision.vision.augmentation import limits
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.picture import PICTURE_LAYER, with_picture_changed
from agenticvision.vision.augmentation.regions import mask_of
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.augmentation.warps import coordinate_map, follow
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.read_failures import is_out_of_memory
from agenticvision.vision.synthesis.faults import draw_seed

# These make tensors or volumes, or need code, fonts or a box that a recipe cannot hold.
_UNFIT = frozenset(
    {"BasicTransform", "DualTransform", "ImageOnlyTransform", "FromFloat", "Lambda", "Mosaic",
     "Normalize", "OverlayElements", "RandomCropNearBBox", "TextImage", "ToFloat", "ToTensorV2"}
)  # fmt: skip
_READ_MASKS = ("ConstrainedCoarseDropout", "CropNonEmptyMaskIfExists", "MaskDropout")
_WEATHER = frozenset(
    {"RandomFog", "RandomGravel", "RandomRain", "RandomShadow", "RandomSnow", "RandomSunFlare",
     "Spatter"}
)  # fmt: skip
_LIGHT = frozenset(
    {"AutoContrast", "CLAHE", "ColorJitter", "Equalize", "HueSaturationValue", "Illumination",
     "PlanckianJitter", "PlasmaBrightnessContrast", "PlasmaShadow", "RandomBrightnessContrast",
     "RandomGamma", "RandomToneCurve", "RGBShift"}
)  # fmt: skip
_COORDINATES = "coordinates"


@cache
def transforms() -> dict[str, Any]:
    """Returns the classes of albumentations that a recipe may name, by name."""
    import albumentations

    usable = albumentations.ImageOnlyTransform | albumentations.DualTransform
    return {
        name: member
        for name, member in vars(albumentations).items()
        if inspect.isclass(member)
        and issubclass(member, usable)
        and not issubclass(member, albumentations.Transform3D)
        and name not in _UNFIT
    }


class LibraryOperation:
    """One of `transforms`. Bad parameters raise `ValueError` or `TypeError` at once.

    It has the traits that `OwnOperation` describes.
    """

    mixes_images = False

    def __init__(self, name: str, params: dict[str, Any]) -> None:
        self.needs_picture = name in _WEATHER
        self.changes_light = name in _LIGHT
        self._name = name
        self._params = {"p": 1.0} | params
        limits.require_modest_parameters(self._build())

    @property
    def is_repeatable(self) -> bool:
        """False if where it puts the pixels depends on labels, or on another image."""
        reads_labels = self._name in _READ_MASKS or "BBox" in self._name
        return not reads_labels and not getattr(self._build(), "metadata_key", None)

    def __call__(self, scene: Scene, source: RandomSource) -> Scene:
        if self.needs_picture or (self.changes_light and PICTURE_LAYER in scene.layers):
            return with_picture_changed(scene, lambda part: self._apply(Scene(part), source).pixels)
        return self._apply(scene, source)

    def _apply(self, scene: Scene, source: RandomSource) -> Scene:
        # A transform keeps its random state, and threads share this operation.
        transform = self._build()
        transform.set_random_seed(draw_seed(source.rng))
        limits.require_modest_image(transform, scene.size)
        _check_before_applying(transform)

        inputs = {"image": scene.pixels, **self._object_inputs(scene)}
        reference_key = getattr(transform, "metadata_key", None)
        if reference_key:
            inputs[reference_key] = [source.partner_or(scene).pixels]
        if self._moves_pixels(transform) and (scene.objects or scene.layers or scene.parts):
            transform.mask_interpolation = cv2.INTER_LINEAR
            transform.fill_mask = 0
            transform.add_targets({_COORDINATES: "mask"})
            inputs[_COORDINATES] = coordinate_map(*scene.size)

        try:
            outputs = transform(**inputs)
        except SampleError:
            raise
        except Exception as error:  # Such as a crop that is larger than this image.
            cause = Cause.FAILED if is_out_of_memory(error) else Cause.UNUSABLE
            raise SampleError(f"{self._name} failed ({first_line(error)})", cause) from error

        pixels = _with_three_channels(outputs["image"])
        if _COORDINATES in outputs:
            return follow(scene, pixels, outputs[_COORDINATES])
        return replace(scene, pixels=pixels)

    def _build(self) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # It recommends other transforms for some of them.
            return transforms()[self._name](**self._params)

    def _moves_pixels(self, transform: Any) -> bool:
        # Morphological changes masks, but leaves every object in its place.
        return hasattr(transform, "apply_to_mask") and self._name != "Morphological"

    def _object_inputs(self, scene: Scene) -> dict[str, Any]:
        """Returns where the objects are, for the transforms that aim at them or spare them."""
        width, height = scene.size
        if self._name in _READ_MASKS:
            mask = np.zeros((height, width), np.uint8)
            for area in scene.areas:
                mask |= mask_of(area, slice(height), slice(width))
            return {"mask": mask}

        if "BBox" in self._name:
            corners = np.reshape([area.bounds for area in scene.areas], (-1, 4))
            relative_corners = corners / (width, height, width, height)
            return {"bboxes": relative_corners.astype(np.float32)}
        return {}


def _check_before_applying(transform: Any) -> None:
    """A transform draws its numbers and hands them to `apply_with_params`, all in one call."""
    apply = transform.apply_with_params

    def check_and_apply(drawn: dict[str, Any], **inputs: Any) -> Any:
        limits.require_modest_draw(transform, drawn)
        return apply(drawn, **inputs)

    transform.apply_with_params = check_and_apply


def _with_three_channels(image: Pixels) -> Pixels:
    height, width = image.shape[:2]
    return np.ascontiguousarray(np.broadcast_to(np.atleast_3d(image), (height, width, 3)))
