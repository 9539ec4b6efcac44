"""pyiqa's no-reference quality metrics, by name."""

import math
from functools import cache
from typing import Any

from agenticvision.core.devices import torch_device
from agenticvision.core.errors import Cause, SampleError, first_line
from agenticvision.core.libraries import import_extra, missing_package
from agenticvision.core.weights import unavailable
from agenticvision.vision.pixels import Pixels, shrink_to, to_floats
from agenticvision.vision.read_failures import is_out_of_memory

MAX_SIDE = 2048
"""Larger photos are scaled down first: some metrics need kilobytes of memory for each pixel."""

# These need a second set of images, or a caption.
_NOT_FOR_ONE_IMAGE = ("fid", "sfid", "inception_score", "clipscore")
_IN_DOUBLE_PRECISION = ("brisque", "ilniqe", "niqe", "nrqm", "pi")  # Which Apple's GPUs lack.


def metric_names() -> list[str]:
    """Returns the names of the metrics that rate one image by itself."""
    names: list[str] = import_extra("pyiqa", "iqa").list_models(metric_mode="NR")
    return [name for name in names if not name.startswith(_NOT_FOR_ONE_IMAGE)]


def lower_is_better(name: str) -> bool:
    """Returns whether the metric gives better images lower values."""
    configs = import_extra("pyiqa", "iqa").default_model_configs.DEFAULT_CONFIGS
    return bool(configs[name].get("lower_better"))


@cache
def load_metric(name: str) -> Any:
    """Loads a metric once, and downloads its weights if need be."""
    import torch

    pyiqa = import_extra("pyiqa", "iqa")
    device = torch_device()
    if device.type == "mps" and name.startswith(_IN_DOUBLE_PRECISION):
        device = torch.device("cpu")

    try:
        return pyiqa.create_metric(name, device=device)
    except ImportError as error:
        raise missing_package(f"The metric {name}", error, "iqa") from error
    except Exception as error:  # Each metric fetches its files in a way of its own.
        remedy = f"go online, or copy them from another machine into {torch.hub.get_dir()}/pyiqa"
        raise unavailable(f"the metric {name}", error, remedy) from error


def score(name: str, pixels: Pixels) -> float:
    """Returns a metric's value for an image, or raises `SampleError` if it gives none."""
    import torch

    metric = load_metric(name)
    values = to_floats(shrink_to(pixels, MAX_SIDE))
    batch = torch.from_numpy(values).permute(2, 0, 1)[None]

    try:
        value = float(metric(batch.contiguous()))
    except (AssertionError, IndexError, RuntimeError, ValueError) as error:
        cause = Cause.FAILED if is_out_of_memory(error) else Cause.UNUSABLE
        raise SampleError(first_line(error), cause) from error

    if not math.isfinite(value):
        raise SampleError("the image is too flat or too small for it", Cause.UNUSABLE)
    return value
