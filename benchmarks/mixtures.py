"""AgenticIR's 16 mixtures, made with our own synthesiser."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.synthesis.faults import degrade
from training.common import random_fault

_NAMES = {
    "A": "rain+haze motion_blur+low_resolution low_light+noise defocus_blur+jpeg noise+jpeg "
    "rain+low_resolution motion_blur+low_light defocus_blur+haze",
    "B": "motion_blur+jpeg haze+noise defocus_blur+low_resolution rain+low_light",
    "C": "haze+motion_blur+low_resolution rain+noise+low_resolution low_light+defocus_blur+jpeg "
    "motion_blur+defocus_blur+noise",
}
MIXTURES = {
    group: [cast(list[Kind], name.split("+")) for name in names.split()]
    for group, names in _NAMES.items()
}


class Case(NamedTuple):
    group: str
    clean: Pixels
    degraded: Pixels


def cases(photos: Sequence[Pixels], each: int, seed: int = 0) -> Iterator[Case]:
    """`each` of every mixture."""
    rng = np.random.default_rng(seed)
    for group, mixtures in MIXTURES.items():
        for kinds in mixtures:
            for row in rng.permutation(len(photos))[:each]:
                height, width = (side // 4 * 4 for side in photos[row].shape[:2])
                clean = np.ascontiguousarray(photos[row][:height, :width])
                faults = [random_fault(kind, "paper", rng) for kind in kinds]
                yield Case(group, clean, degrade(clean, faults))
