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
    """Made from the torch `tower` on first use, and kept in the cache."""

    def __init__(self, tower: Any, weights: HubWeights) -> None:
        path = settings().cache / "weights" / f"image-tower-{weights.sha256[:12]}-{FORMAT}.onnx"
        if not path.exists():
            logger.info("Making an 8-bit copy of %s; this happens once.", weights.name)
            with atomic_path(path) as partial:
                _quantise(tower, partial)
        self._session = open_session(path)

    def __call__(self, images: Floats) -> Floats:
        # Activations are scaled by their range, so in a batch a vector would depend on its company.
        with ThreadPoolExecutor(cpu_count()) as pool:
            return np.concatenate(list(pool.map(self._embed, images)))

    def _embed(self, image: Floats) -> Floats:
        return np.asarray(self._session.run(["pooled"], {"image": image[None]})[0])


def _quantise(tower: Any, path: Path) -> None:
    import onnx
    import torch
    from onnxruntime import quantization

    side = tower.config.image_size
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer warns of branches that one size never takes.
        full, tidied = Path(folder, "full.onnx"), Path(folder, "tidied.onnx")
        names: Any = {"input_names": ["image"], "output_names": ["patches", "pooled"]}
        torch.onnx.export(tower, (torch.zeros(1, 3, side, side),), full, dynamo=False, **names)
        quantization.quant_pre_process(full, tidied, skip_symbolic_shape=True)
        head = [node.name for node in onnx.load(tidied).graph.node if "/head/" in node.name]
        quantization.quantize_dynamic(
            tidied, path, op_types_to_quantize=["MatMul"], per_channel=True, nodes_to_exclude=head
        )
