"""Any checkpoint that spandrel reads, as a tool; and the published ones that we know of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from agenticvision.core.devices import torch_device
from agenticvision.core.errors import InvalidInputError, NotFoundError
from agenticvision.core.libraries import import_extra
from agenticvision.core.weights import WebWeights, checksum, identify, unavailable
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.restorers.tool import RestorationTool

_TILE = 512  # Published networks need up to a few GB for this many pixels.
_MIN_TILE = 128
_GITHUB = "https://github.com"


@dataclass(frozen=True)
class PublishedRestorer:
    """A checkpoint that its authors offer for download."""

    name: str
    kind: Kind
    weights: WebWeights
    scale: int = 1

    def as_tool(self) -> RestorationTool:
        """Returns its tool, which downloads the weights on first use."""
        return _tool(self.name, self.kind, self.weights.fetch, self.scale, self.weights.url)


PUBLISHED = (
    PublishedRestorer(
        "scunet",
        "noise",
        WebWeights(
            f"{_GITHUB}/cszn/KAIR/releases/download/v1.0/scunet_color_real_psnr.pth", "Apache-2.0"
        ),
    ),
    PublishedRestorer(
        "fftformer",
        "motion_blur",
        WebWeights(
            f"{_GITHUB}/kkkls/FFTformer/releases/download/pretrain_model/fftformer_GoPro.pth", "MIT"
        ),
    ),
    PublishedRestorer(
        "fbcnn",
        "jpeg",
        WebWeights(
            f"{_GITHUB}/jiaxi-jiang/FBCNN/releases/download/v1.0/fbcnn_color.pth", "Apache-2.0"
        ),
    ),
    PublishedRestorer(
        "kbnet",
        "rain",
        WebWeights(
            f"{_GITHUB}/OpenModelDB/model-hub/releases/download/kbnet/1x-KBNet_derain.pth", "MIT"
        ),
    ),
    PublishedRestorer(
        "real_esrgan_x4",
        "low_resolution",
        WebWeights(
            f"{_GITHUB}/xinntao/Real-ESRGAN/releases/download/v0.2.5.0/realesr-general-x4v3.pth",
            "BSD-3-Clause",
            sha256="8dc7edb9ac80ccdc30c3a5dca6616509367f05fbc184ad95b731f05bece96292",
        ),
        scale=4,
    ),
)


def checkpoint_tool(name: str, kind: Kind, path: Path, scale: int | None = None) -> RestorationTool:
    """Returns the tool for a file. Without `scale`, the checkpoint is loaded now to read it."""
    scale = scale or _load(path).scale
    return _tool(name, kind, lambda: path, scale, identify(str(path)))


def _tool(
    name: str, kind: Kind, locate: Callable[[], Path], scale: int, version: str
) -> RestorationTool:
    def load() -> Any:
        return _load(locate())

    def restore(pixels: Pixels) -> Pixels:
        return _run(load(), pixels)

    tile = max(_TILE // scale, _MIN_TILE)
    return RestorationTool(name, kind, restore, scale, tile=tile, version=version, load=load)


def _run(model: Any, pixels: Pixels) -> Pixels:
    from agenticvision.vision.restorers.tensors import from_batch, to_batch

    batch = to_batch(pixels, model.device).contiguous()
    if model.input_channels == 3:
        return from_batch(model(batch))

    # A network for grey images gets the three channels as three images.
    channels = batch.transpose(0, 1)
    return from_batch(model(channels).transpose(0, 1))


def _load(path: Path) -> Any:
    if not path.is_file():
        raise NotFoundError(f"There is no checkpoint at {path}.")
    return _read(path, checksum(path), torch_device())


@lru_cache(maxsize=8)
def _read(path: Path, digest: str, device: Any) -> Any:
    """Reads a checkpoint once. `digest` only makes the cache notice a changed file."""
    spandrel = import_extra("spandrel", "spandrel")

    try:
        model = spandrel.ModelLoader().load_from_file(path)
    except Exception as error:  # Unpickling and guessing an architecture fail in many ways.
        remedy = "give a .pth, .ckpt or .safetensors file of an architecture that spandrel knows"
        raise unavailable(str(path), error, remedy) from error

    channels = (model.input_channels, model.output_channels)
    if not isinstance(model, spandrel.ImageModelDescriptor) or channels not in ((1, 1), (3, 3)):
        raise InvalidInputError(f"{path} does not turn an RGB or grey image into another.")
    return model.to(device).eval()
