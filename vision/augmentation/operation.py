"""What all augmenting operations share: where their chance comes from, and how they are called."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field
from shapely import Geometry

from agenticvision.vision.augmentation.scene import Scene, SceneObject

DrawPartner = Callable[[Sequence[str]], Scene | None]


def _no_partner(classes: Sequence[str]) -> None:
    return None


def _no_outline(partner: Scene, thing: SceneObject) -> None:
    return None


@dataclass(frozen=True)
class RandomSource:
    """All that is random in making one image.

    A seed stands for the draws in their order, so an operation must keep that order.

    Attributes:
        partner: Draws another image of the same split, with one of these classes if any are named.
            It returns None if there is no such image.
        neighbour: Does the same, among the other frames of the image's own scene.
        outline: Finds the region of an object of such an image, where it has only a box.
    """

    rng: Generator
    partner: DrawPartner = _no_partner
    neighbour: DrawPartner = _no_partner
    outline: Callable[[Scene, SceneObject], Geometry | None] = _no_outline

    def between(self, ends: tuple[float, float]) -> float:
        """Draws a number from a range, whose ends may come in either order."""
        return self.rng.uniform(min(ends), max(ends))

    def partner_or(self, scene: Scene) -> Scene:
        """Draws any other image of the same split, or returns `scene` if there is none."""
        return self.partner(()) or scene


class OwnOperation(BaseModel):
    """An operation that albumentations lacks. A pair of numbers is a range to draw from.

    Attributes:
        is_repeatable: False if where it puts the pixels depends on labels, or on another image.
        mixes_images: Whether it brings in the objects of other images.
        needs_picture: Whether it has to know the bars and captions.
        changes_light: Whether it spares them if they are known.
        p: The share of the images to which it is applied.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    is_repeatable: ClassVar[bool] = False
    mixes_images: ClassVar[bool] = False
    needs_picture: ClassVar[bool] = False
    changes_light: ClassVar[bool] = False

    p: float = Field(default=1, ge=0, le=1)

    def __call__(self, scene: Scene, source: RandomSource) -> Scene:
        if source.rng.random() >= self.p:
            return scene
        return self.apply(scene, source).tidied()

    @abstractmethod
    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        """Returns the changed scene."""
