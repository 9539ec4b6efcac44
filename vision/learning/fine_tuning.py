"""Fine-tunes a detector in transformers' layout, with the loss that it brings."""

import copy
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.random import Generator
from torch import Tensor, nn
from torchvision.ops import box_convert

from agenticvision.core.devices import device_turn
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.libraries import quiet_transformers
from agenticvision.core.weights import unavailable
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.learning.crops import PADDING, Crop, CropSampler
from agenticvision.vision.learning.descent import Descent
from agenticvision.vision.learning.files import INPUT, OUTPUTS, trace_to_onnx
from agenticvision.vision.learning.tensors import as_image_batch
from agenticvision.vision.pixels import Pixels

_IMAGES_ON_A_CPU = 2
_IMAGES_ON_A_GPU = 8
# DETR's own settings, which its successors kept.
_RATE = 1e-4
_BACKBONE_RATE = 1e-5
_WEIGHT_DECAY = 1e-4
_GREATEST_GRADIENT = 0.1
_SIDE_STEP = 32
_OPSET = 18  # The first that resizes with antialiasing.


class TunableDetector(nn.Module):
    """A pretrained detector with outputs for new classes. It takes RGB bytes of one size.

    Attributes:
        size: The width and height to which images are stretched.
    """

    def __init__(
        self, model: str, classes: Sequence[str], frame_size: tuple[int, int], long_side: int | None
    ) -> None:
        super().__init__()
        with _source_of(model) as source:
            self.network = _with_classes(source, classes)
            self.processor = transformers.AutoImageProcessor.from_pretrained(source)

        self.size = width, height = _input_size(self.processor, frame_size, long_side)
        self.processor = self.processor.from_dict(
            self.processor.to_dict() | {"size": {"height": height, "width": width}}
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the first image's scores for each class, and its corners as shares of it."""
        outputs = self.network(pixel_values=self._prepared(pixels))
        logits = outputs.logits[0]

        has_no_object_class = logits.shape[1] > self.network.config.num_labels
        scores = logits.softmax(dim=1)[:, :-1] if has_no_object_class else logits.sigmoid()
        return scores, box_convert(outputs.pred_boxes[0], "cxcywh", "xyxy")

    def loss_of(self, crops: Sequence[Crop]) -> Tensor:
        device = self.network.device
        pixels = torch.from_numpy(np.stack([_without_regions(crop) for crop in crops])).to(device)

        labels = []
        for crop in crops:
            corners = torch.from_numpy(crop.corners) / torch.tensor(self.size * 2)
            boxes = box_convert(corners, "xyxy", "cxcywh")
            classes = torch.from_numpy(crop.classes)
            labels.append({"class_labels": classes.to(device), "boxes": boxes.to(device)})
        return self.network(pixel_values=self._prepared(pixels), labels=labels).loss

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.network.save_pretrained(folder)
        self.processor.save_pretrained(folder)

    def export(self, path: Path) -> None:
        """Writes it as ONNX. It must be on the CPU."""
        width, height = self.size
        example = torch.zeros((1, height, width, 3), dtype=torch.uint8)
        register = torch.onnx.register_custom_op_symbolic  # type: ignore[attr-defined]
        register("aten::_upsample_bicubic2d_aa", _resize, _OPSET)
        with quiet_transformers():
            trace_to_onnx(self, {INPUT: example}, OUTPUTS, path, opset=_OPSET)

    def _prepared(self, pixels: Tensor) -> Tensor:
        """Scales the colours as the model's own processor does."""
        processor = self.processor
        images = as_image_batch(pixels).contiguous()
        if processor.do_rescale:
            images = images * processor.rescale_factor
        if processor.do_normalize:
            mean = images.new_tensor(processor.image_mean).reshape(-1, 1, 1)
            images = (images - mean) / images.new_tensor(processor.image_std).reshape(-1, 1, 1)
        return images


class FineTuning:
    """One training of a detector, which goes on from `checkpoint` if that exists."""

    def __init__(self, detector: TunableDetector, device: torch.device, checkpoint: Path) -> None:
        with device_turn():
            self._detector = detector.to(device)
        self._batch_size = _IMAGES_ON_A_CPU if device.type == "cpu" else _IMAGES_ON_A_GPU

        named = [pair for pair in detector.named_parameters() if pair[1].requires_grad]
        backbone = [weights for name, weights in named if "backbone" in name]
        others = [weights for name, weights in named if "backbone" not in name]
        groups = [{"params": backbone, "lr": _BACKBONE_RATE}, {"params": others, "lr": _RATE}]
        optimiser = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY)
        self.descent = Descent(detector, optimiser, checkpoint, _GREATEST_GRADIENT)

    def run(
        self, sampler: CropSampler, images: int, time_used: Callable[[], float], seed: int
    ) -> Iterator[float]:
        """Trains until it has seen so many images or the time is up, and yields its progress."""

        def draw_batch(rng: Generator) -> list[Crop]:
            return [sampler.draw(rng) for _ in range(self._batch_size)]

        steps = math.ceil(images / self._batch_size)
        return self.descent.run(draw_batch, self._detector.loss_of, steps, time_used, seed)


def require_tunable(model: str) -> None:
    """Refuses a model that cannot be had, or is no detector with a fixed list of classes."""
    with _source_of(model) as source:
        config = transformers.AutoConfig.from_pretrained(source)
    if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise InvalidInputError(
            f"{model} is a {config.model_type} model; give a detector with a fixed list of classes."
        )


def _resize(graph: Any, image: Any, size: Any, *_: Any) -> Any:
    """Writes the antialiased bicubic resizing of RF-DETR's positions, which torch cannot."""
    absent = graph.op("prim::Constant")
    absent.setType(torch._C.OptionalType.ofTensor())
    return graph.op(
        "Resize",
        *(image, absent, absent, size),
        axes_i=[2, 3],
        mode_s="cubic",
        antialias_i=1,
        cubic_coeff_a_f=-0.5,
        exclude_outside_i=1,
    )


@contextmanager
def _source_of(model: str) -> Iterator[str | Path]:
    """Yields what transformers loads a model from, and names the model if that fails."""
    try:
        with quiet_transformers():
            yield DETR.fetch() if model == DETR.name else os.path.expanduser(model)
    except (OSError, ValueError) as error:
        remedy = 'give "adapted", "small", a detector on huggingface.co, or a folder with one'
        raise unavailable(model, error, remedy) from error


def _with_classes(source: str | Path, classes: Sequence[str]) -> Any:
    """Loads a network for these classes. One that it had already keeps its weights."""
    load = transformers.AutoModelForObjectDetection.from_pretrained
    old = load(source, dtype="float32")
    new = load(
        source,
        dtype="float32",
        id2label=dict(enumerate(classes)),
        label2id={name: index for index, name in enumerate(classes)},
        ignore_mismatched_sizes=True,
    )

    old_rows = {name.lower(): row for row, name in old.config.id2label.items()}
    rows = {row: old_rows[n.lower()] for row, n in enumerate(classes) if n.lower() in old_rows}

    old_weights, new_weights = old.state_dict(), new.state_dict()
    for name in _weights_by_class(old):
        new_weights[name][list(rows)] = old_weights[name][list(rows.values())]
        new_weights[name][len(classes) :] = old_weights[name][old.config.num_labels :]  # No object
    return new


def _weights_by_class(network: Any) -> list[str]:
    """Finds the weights that have a row for each class, as those that grow with one class more."""
    config = copy.deepcopy(network.config)
    config.num_labels += 1
    with torch.device("meta"):
        larger = type(network)(config).state_dict()
    return [name for name, old in network.state_dict().items() if old.shape != larger[name].shape]


def _input_size(
    processor: Any, frame_size: tuple[int, int], long_side: int | None
) -> tuple[int, int]:
    """Returns the size that the model's processor gives such frames, or one of that shape."""
    blank = np.zeros((*frame_size[::-1], 3), np.uint8)
    prepared = processor(blank, return_tensors="pt", input_data_format="channels_last")
    height, width = prepared["pixel_values"].shape[2:]
    if long_side:
        steps = long_side / max(width, height) / _SIDE_STEP
        width, height = (max(round(side * steps), 1) * _SIDE_STEP for side in (width, height))
    return width, height


def _without_regions(crop: Crop) -> Pixels:
    """These losses can ignore nothing, so a place with unlabelled objects is painted over."""
    pixels = crop.pixels.copy()
    for left, top, right, bottom in crop.regions.clip(0).astype(int):
        pixels[top:bottom, left:right] = PADDING
    for left, top, right, bottom in crop.corners.astype(int):
        pixels[top:bottom, left:right] = crop.pixels[top:bottom, left:right]
    return pixels
