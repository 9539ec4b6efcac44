"""Operations as users write them, checked, and turned into something that can be run."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import ValidationError

from agenticvision.core.errors import AgenticVisionError, first_line, unknown_name
from agenticvision.vision.augmentation.library import LibraryOperation, transforms
from agenticvision.vision.augmentation.mixing import CopyPaste, CutMix, MixUp, Mosaic, RandomSource
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.augmentation.weather import WEATHER

OperationSpec = str | dict[str, Any]
"""`{"name": "Resize", "params": {"width": 128, …}}`, or `"Resize(width=128, …)"`."""

_OWN = {kind.__name__: kind for kind in (CutMix, MixUp, Mosaic, CopyPaste, *WEATHER)}
_EVERYDAY_NAMES = {"angle": "limit", "degrees": "limit"}
# By these short names people mean a plain factor, and albumentations has a scale of its own.
_FACTORS = {
    ("RandomGamma", "gamma"): (100, 0),
    ("RandomScale", "scale"): (1, -1),
    ("ShiftScaleRotate", "scale"): (1, -1),
}
_PAIR = re.compile(r"tuple\[(int|float|[\w.]*Annotated\[.*\]), \1\]")


class Recipe:
    """`operations` spells everything out, and can be given to a step again."""

    def __init__(self, written: Sequence[OperationSpec]) -> None:
        self.operations = [_spelt_out(*_parsed(each)) for each in written]
        self._steps = [_built(**each) for each in self.operations]

    @property
    def classes(self) -> set[str]:
        """Those that its operations name."""
        return {name for step in self._steps for name in getattr(step, "classes", ())}

    def __call__(self, scene: Scene, chance: RandomSource) -> Scene:
        for step in self._steps:
            scene = step(scene, chance)
        return scene


def _parsed(written: OperationSpec) -> tuple[str, Mapping[str, Any]]:
    if isinstance(written, dict):
        for key in written.keys() - {"name", "params"}:
            raise unknown_name("key of an operation,", key, ["name", "params"])
        name, params = written.get("name"), written.get("params") or {}
        if isinstance(name, str) and isinstance(params, dict):
            return name, params
        raise AgenticVisionError(f'Write {written!r} as {{"name": "…", "params": {{…}}}}.')
    name, bracket, rest = written.partition("(")
    try:
        call = ast.parse(f"f({rest if bracket else ')'}", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError
        return name, {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError):
        raise AgenticVisionError(
            f"Cannot read the operation {written!r}; write it like GaussianBlur(sigma=2.1)."
        ) from None


def _spelt_out(name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    kinds = transforms() | _OWN
    by_letters = {known.lower(): known for known in kinds}
    if (known := by_letters.get(re.sub(r"[\s_-]", "", name.lower()))) is None:
        raise unknown_name("operation", name, kinds)
    takes, exact = inspect.signature(kinds[known]).parameters, {}
    for given, value in params.items():
        spellings = (given, f"{given}_limit", f"{given}_range", _EVERYDAY_NAMES.get(given))
        if (key := next((each for each in spellings if each in takes), None)) is None:
            raise unknown_name(f"parameter of {known},", given, takes)
        if (known, given) in _FACTORS and np.asarray(value).dtype.kind in "if":
            value = np.polyval(_FACTORS[known, given], value).tolist()
        # To albumentations one number is the far end of a range, so 2.1 would be 0 to 2.1.
        is_range = _PAIR.search(str(takes[key].annotation)) and type(value) in (int, float)
        exact[key] = [value, value] if is_range else value
    for key, parameter in takes.items():
        if parameter.default is parameter.empty and key not in exact:
            raise AgenticVisionError(f"{known} needs the parameter {key}.")
    return {"name": known, "params": exact}


def _built(name: str, params: dict[str, Any]) -> Callable[[Scene, RandomSource], Scene]:
    try:
        return _OWN[name](**params) if name in _OWN else LibraryOperation(name, params)
    except (ValueError, TypeError) as error:
        cause = error if isinstance(error, ValidationError) else error.__cause__
        why = first_line(error)
        if isinstance(cause, ValidationError):
            problem = cause.errors()[0]
            why = ": ".join([*map(str, problem["loc"][:1]), problem["msg"].rstrip(".")])
        raise AgenticVisionError(f"{name} cannot take {params} ({why}).") from None
