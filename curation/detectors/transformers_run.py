"""Fine-tunes a detector in transformers' layout, exports it, and scores it."""

import time
from typing import TYPE_CHECKING

from agenticvision.core.errors import StepFailedError, first_line
from agenticvision.curation.detectors.frames import Frames, follow, usual_frame_size
from agenticvision.curation.detectors.own_run import (
    SECONDS_TO_STORE,
    OwnRun,
    detecting_with,
    named_scores,
)
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.engine.progress import report_status
from agenticvision.storage.models import NETWORK_FOLDER, ONNX
from agenticvision.vision.detection.hub import HubDetector
from agenticvision.vision.learning.crops import CropSampler
from agenticvision.vision.learning.files import DESCRIPTION_FILE, Description, describe_onnx

if TYPE_CHECKING:
    from agenticvision.vision.learning.fine_tuning import TunableDetector

_USUAL_EPOCHS = 50
_EXPORTS_TO_FINISH = 2  # Writing the weights and the last checkpoint takes about as long as one.
_SHARE_FOR_SCORING = 0.1


def train_transformers(run: OwnRun) -> TrainedNetwork:
    import torch

    from agenticvision.vision.learning.fine_tuning import FineTuning, TunableDetector

    report_status("Loading the model…")
    examples = run.examples.train
    classes = run.examples.classes
    torch.manual_seed(run.seed)
    detector = TunableDetector(run.start, classes, usual_frame_size(run), run.image_size)
    reserve = _EXPORTS_TO_FINISH * _timed_export(run, detector) + SECONDS_TO_STORE

    size = detector.size
    truths = [example.known_truth for example in examples]
    sampler = CropSampler(truths, Frames(run, examples, size).at, classes, size, crop_size=size)

    tuning = FineTuning(detector, run.device, run.folder / "checkpoint.pt")
    clock = run.clock.part((1 - tuning.descent.progress) * (1 - _SHARE_FOR_SCORING), reserve)
    images = (run.epochs or _USUAL_EPOCHS) * len(examples)
    try:
        follow(tuning.run(sampler, images, clock.used, run.seed))
    except (RuntimeError, ValueError) as error:
        raise StepFailedError(f"Training failed ({first_line(error)}).") from error

    report_status("Exporting…")
    folder = run.model_folder
    detector.cpu().save(folder / NETWORK_FOLDER)
    detector.export(folder / ONNX)

    tuned = HubDetector(detector.network, detector.processor)
    val, test = run.scored_held_out(detecting_with(tuned), is_light=False)
    confidence = (val and val.best_confidence) or tuned.usual_confidence

    described = Description(
        kind="transformers", classes=classes, usual_confidence=confidence, size=size
    )
    described.sure_from = val.sure_from if val else {}
    (folder / NETWORK_FOLDER / DESCRIPTION_FILE).write_text(described.model_dump_json(indent=2))
    describe_onnx(folder / ONNX, described)

    chosen = {"confidence": confidence, "input_size": list(size), "steps": tuning.descent.steps}
    scores = named_scores(val=val, test=test)
    return TrainedNetwork(folder, "transformers", classes, scores, chosen, notes=run.notes)


def _timed_export(run: OwnRun, detector: "TunableDetector") -> float:
    """Exports the untrained network, so that one which cannot be exported fails at once."""
    started_at = time.monotonic()
    try:
        detector.export(run.model_folder / ONNX)
    except (RuntimeError, ValueError) as error:
        width, height = detector.size
        raise StepFailedError(
            f"{run.start} cannot be run and exported at {width} by {height} pixels "
            f"({first_line(error)}); give another image_size, or another model."
        ) from error
    return time.monotonic() - started_at
