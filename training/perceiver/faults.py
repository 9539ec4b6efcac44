"""Random mixtures of faults, finished as cameras and websites finish photos."""

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.degrade import Degradation, degrade, in_camera_order, recompress
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, to_grey
from training.common import random_fault


def random_mixture(chances: dict[Kind, float], rng: Generator) -> list[Degradation]:
    """Each kind by its chance, mostly strong enough to count, in an order that can occur."""
    kinds = [kind for kind, chance in chances.items() if rng.random() < chance]
    faults = [random_fault(kind, rng, lowest=rng.choice([0.2, 1.5, 1.5])) for kind in kinds]
    if "noise" not in kinds and rng.random() < 0.35:
        # Real blur lies under sharp grain, which synthetic blur would wipe out.
        faults.append(Degradation("noise", rng.uniform(0.1, 1), int(rng.integers(2**32))))
    faults = in_camera_order(faults)
    if rng.random() < 0.4 and "jpeg" not in kinds:  # Scaled down later, not by the sensor.
        faults.sort(key=lambda fault: fault.kind == "low_resolution")
    return faults


def photograph(scene: Pixels, faults: list[Degradation], zoom: float, rng: Generator) -> Pixels:
    compression = [fault for fault in faults if fault.kind == "jpeg"]
    pixels = degrade(scene, [fault for fault in faults if fault.kind != "jpeg"], zoom)
    if rng.random() < 0.15:
        soft, amount = (
            cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 1.5)),
            rng.uniform(0.1, 0.6),
        )
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0), np.uint8)
    if rng.random() < 0.05:
        pixels = np.repeat(to_grey(pixels)[..., None], 3, axis=2)
    if compression:
        return degrade(pixels, compression)
    return recompress(pixels, int(rng.integers(65, 99))) if rng.random() < 0.45 else pixels
