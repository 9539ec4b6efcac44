"""How a copy is varied if the user names no operations."""

from functools import cache

from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe

# Mild enough for traffic and the sea: colours keep their names.
_RELIGHT = "ColorJitter(brightness=(0.8, 1.15), contrast=(0.85, 1.15), hue=(-0.015, 0.015))"
_CLOSE_ZOOM = (1.6, 1.8)  # Any closer, and an object is blurred and out of scale.


@cache
def everyday_recipe(may_mirror: bool) -> Recipe:
    """Returns a recipe that keeps every object, and varies the framing and the light."""
    return Recipe([_reframe(may_mirror), _RELIGHT])


@cache
def close_up_recipe(may_mirror: bool, class_name: str, pasted: int) -> Recipe:
    """Returns one that pastes up to so many objects of a class, and leaves out others."""
    operations = [_reframe(may_mirror, zoom=_CLOSE_ZOOM, classes=[class_name]), _RELIGHT]
    if pasted:
        params = {"count": pasted, "classes": [class_name], "segment": False}
        operations.insert(0, {"name": "CopyPaste", "params": params})
    return Recipe(operations)


def _reframe(may_mirror: bool, **params: object) -> OperationSpec:
    return {"name": "Reframe", "params": params if may_mirror else params | {"mirror": 0}}
