"""What `train` was asked for, and what any trainer does with that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.curation.training_rule import Include
from agenticvision.engine.reports import Skipped
from agenticvision.storage.schema import Media


@dataclass(frozen=True)
class TrainingRequest:
    """The arguments of `train`.

    Attributes:
        start: The name or the path of the network to start from.
        clock: The time that `minutes` allows, from the call on.
        seen_before: The hashes of the images that the network to start from was trained on.
    """

    start: str
    minutes: float | None
    clock: Clock
    epochs: int | None
    trials: int
    image_size: int | None
    device: str | None
    eight_bit: bool
    field: str
    media: Media
    seed: int
    options: dict[str, Any]
    include: Include
    seen_before: frozenset[str]


@dataclass(frozen=True)
class DataSummary:
    """What a trainer has read.

    Attributes:
        keys: One for each image. They tell this data from any other.
        seen_hashes: The training images' hashes, with those of the images that they were made of.
        left_out: How many images are no training data, by their state.
    """

    keys: list[str]
    seen_hashes: set[str]
    left_out: dict[str, int]
    notes: list[str]


class Trainer(Protocol):
    """Trains one kind of network. Its methods are called once each, in this order.

    Attributes:
        parameters: Its own settings that the result depends on.
    """

    parameters: dict[str, Any]

    def pin(self, images: SampleCollection) -> int:
        """Checks the images as they are now, and returns a version that holds them."""

    def read(self, pinned: SampleCollection) -> DataSummary:
        """Chooses the data, among the images as they are in that version."""

    def prepare(self, pinned: SampleCollection, folder: Path) -> list[Skipped]:
        """Takes what it still needs of the images. Returns a list of those that it cannot use."""

    def train(self, folder: Path) -> TrainedNetwork:
        """Trains in a folder, which holds what an interrupted run has left."""
