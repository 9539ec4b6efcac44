"""Trains the small detector, exports it, and scores it as a CPU will run it."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agenticvision.curation.detectors.frames import Frames, follow, usual_frame_size
from agenticvision.curation.detectors.model_labels import model_labelled
from agenticvision.curation.detectors.own_run import (
    SECONDS_TO_STORE,
    OwnRun,
    detecting_with,
    named_scores,
)
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.engine.progress import report_status
from agenticvision.engine.reports import counted
from agenticvision.storage.models import ONNX, OWN_WEIGHTS
from agenticvision.vision.learning.crops import CropSampler, input_size
from agenticvision.vision.learning.detectors import OnnxDetector
from agenticvision.vision.learning.examples import Example, rare_class_offsets
from agenticvision.vision.learning.files import (
    ONNX_8_BIT,
    Description,
    describe_onnx,
    load_weights,
    save_weights,
)

if TYPE_CHECKING:
    from agenticvision.vision.small.network import SmallNetwork

_USUAL_CONFIDENCE = 0.35
_MOST_EPOCHS = 300
_CALIBRATION_IMAGES = 16

# Exporting takes about as long as running the network so many times, on any machine.
_RUNS_TO_EXPORT = 80
_GREATEST_SHARE_FOR_SCORING = 0.1


def train_small(run: OwnRun) -> TrainedNetwork:
    from agenticvision.vision.small.export import export_small, quantise
    from agenticvision.vision.small.fitting import SmallFitting

    classes = run.examples.classes
    truths = [example.known_truth for example in run.examples.train]
    size = input_size(usual_frame_size(run), truths, run.image_size)
    network = _first_network(run, classes)

    examples = [*run.examples.train, *_with_model_labels(run)]
    frames = Frames(run, examples, size)
    sampler = CropSampler([each.known_truth for each in examples], frames.at, classes, size)

    reserve = _seconds_to_finish(run, network, size)
    fitting = SmallFitting(network, run.device, run.folder / "checkpoint.pt")
    clock = run.clock.part(1 - fitting.descent.progress, but_seconds=reserve)
    pixels_in_an_epoch = len(examples) * math.prod(size)
    most_pixels = (run.epochs or _MOST_EPOCHS) * pixels_in_an_epoch
    follow(fitting.run(sampler, most_pixels, clock.used, run.seed))

    report_status("Exporting…")
    folder = run.model_folder
    described = Description(
        kind="small", classes=classes, usual_confidence=_USUAL_CONFIDENCE, size=size
    )
    export_small(network.cpu(), described, folder / ONNX)
    quantise(folder / ONNX, frames.some(_CALIBRATION_IMAGES), described, folder / ONNX_8_BIT)

    val, test = run.scored_held_out(detecting_with(OnnxDetector(folder / ONNX_8_BIT)))
    if val:
        described.usual_confidence = val.best_confidence or described.usual_confidence
        described.sure_from = val.sure_from
    save_weights(network, described, folder / OWN_WEIGHTS)
    for name in (ONNX, ONNX_8_BIT):
        describe_onnx(folder / name, described)

    tuned = {
        "confidence": described.usual_confidence,
        "input_size": list(size),
        "steps": fitting.descent.steps,
    }
    scores = named_scores(val=val, test=test)
    unused = {each.hash for each in run.examples.unlabelled} - {each.hash for each in examples}
    return TrainedNetwork(
        folder, "small", classes, scores, tuned, notes=run.notes, unused_hashes=unused
    )


def _with_model_labels(run: OwnRun) -> list[Example]:
    labelled = model_labelled(run)
    unlabelled = counted(len(run.examples.unlabelled), "unlabelled image")
    if labelled:
        share = f"{len(labelled)} of {unlabelled}"
        run.notes.append(f"It also learned from the adapted model's labels on {share}.")
    elif run.examples.unlabelled:
        run.notes.append(f"Left out {unlabelled}, since labelling would not have paid its time.")
    return labelled


def _first_network(run: OwnRun, classes: Sequence[str]) -> "SmallNetwork":
    """Starts from ImageNet's backbone, or from all that fits of an earlier small model."""
    import torch

    from agenticvision.vision.small.network import SmallNetwork

    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        network = SmallNetwork(len(classes))

    if run.start == "small":
        network.load_backbone()
    else:
        weights, earlier = load_weights(Path(run.start))
        network.take_over(weights, earlier.classes, classes)

    truths = [example.known_truth for example in run.examples.train]
    network.class_offsets.copy_(torch.from_numpy(rare_class_offsets(truths, classes)))
    return network


def _seconds_to_finish(run: OwnRun, network: "SmallNetwork", size: tuple[int, int]) -> float:
    """Estimates how long exporting and scoring will take here, by timing the network."""
    import torch

    width, height = size
    blank = torch.zeros((1, height, width, 3), dtype=torch.uint8)
    with torch.no_grad():
        network.eval()(blank)  # The first run is slower.
        started_at = time.monotonic()
        network(blank)
    seconds = time.monotonic() - started_at

    held_out = len(run.examples.val) + len(run.examples.test)
    scoring = min(held_out * seconds, _GREATEST_SHARE_FOR_SCORING * run.clock.seconds_left)
    return _RUNS_TO_EXPORT * seconds + scoring + 2 * SECONDS_TO_STORE
