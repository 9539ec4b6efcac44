"""SigLIP's image tower with 8-bit weights, which a CPU runs about three times as fast."""

import logging
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from agenticvision.core.files import atomic_path
from agenticvision.core.formats import FORMAT
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights
from agenticvision.vision.pixels import Floats
from agenticvision.vision.sessions import open_session

logger = logging.getLogger(__name__)


class QuantisedTower:
    """An image tower in 8 bits. It is made from torch's on first use, and kept in the cache."""

    def __init__(self, tower: Any, weights: HubWeights) -> None:
        path = settings().cache / "weights" / f"image-tower-{weights.sha256[:12]}-{FORMAT}.onnx"
        if not path.exists():
            logger.info("Making an 8-bit copy of %s; this happens once.", weights.name)
            with atomic_path(path) as partial:
                _quantise(tower, partial)
        self._session = open_session(path)

    def __call__(self, images: Floats) -> Floats:
        """Embeds prepared images one by one.

        Activations are scaled by their range, so in a batch a vector would depend on the others.
        """
        with ThreadPoolExecutor(cpu_count()) as pool:
            return np.concatenate(list(pool.map(self._embed, images)))

    def _embed(self, image: Floats) -> Floats:
        (pooled,) = self._session.run(["pooled"], {"image": image[None]})
        return np.asarray(pooled)


def _quantise(tower: Any, path: Path) -> None:
    import onnx
    import torch
    from onnxruntime import quantization

    side = tower.config.image_size
    example = torch.zeros(1, 3, side, side)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer warns of branches that one size never takes.
        exported = Path(folder, "full.onnx")
        optimised = Path(folder, "tidied.onnx")

        torch.onnx.export(
            tower,
            (example,),
            exported,
            input_names=["image"],
            output_names=["patches", "pooled"],
            dynamo=False,
        )
        quantization.quant_pre_process(exported, optimised, skip_symbolic_shape=True)

        nodes = onnx.load(optimised).graph.node
        head_nodes = [node.name for node in nodes if "/head/" in node.name]
        quantization.quantize_dynamic(
            optimised,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            nodes_to_exclude=head_nodes,
        )
