"""Gives the agent experience of a user's own photos and tools."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.agent.exploration import Explorer
from agenticvision.core.access import allowed_path, allowed_source
from agenticvision.core.errors import InvalidInputError, NotFoundError, SampleError
from agenticvision.core.files import write_atomically
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.curation.restoration.tool_registry import Toolbox
from agenticvision.curation.restoration.tools import ToolRecord
from agenticvision.engine.effects import Effect
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.engine.step import step
from agenticvision.storage.database import load_dataset
from agenticvision.storage.projects import current_project
from agenticvision.storage.views import image_view, read_view
from agenticvision.vision.exposure import is_blank
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import PRESENT, Severity
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.pixels import Pixels, shrink_to

_MAX_PHOTOS = 100
_LONGEST_SIDE = 640


@dataclass(frozen=True)
class Exploration:
    """What `explore` found.

    Attributes:
        photos: How many clean photos it worked on.
        tools: Each tool, with its mean gain.
        path: The file that holds the experience.
        skipped: The photos that were unreadable, or not clean enough.
    """

    photos: int
    tools: list[ToolRecord]
    path: str
    skipped: list[Skipped]

    def __str__(self) -> str:
        lines = [f"Explored on {self.photos} clean photos, {len(self.skipped)} skipped."]
        lines += [f"{tool.kind}: {tool.name} gains {tool.gain:+.1f} dB" for tool in self.tools]
        return "\n".join([*lines, f"Saved as {self.path}."])


@step(
    "Explore tools and orders",
    effects=Effect.CHANGES_PROJECT | Effect.WRITES_FILES | Effect.TAKES_TIME,
)
def explore(
    photos: Annotated[
        Path | SampleCollection, Field(description="Clean photos: a folder, or a dataset's name")
    ],
    trials: Annotated[
        int, Field(ge=1, le=1000, description="Examples of each degradation, and of each pair")
    ] = 12,
    seed: Annotated[int, Field(ge=0, description="Fixes the photos and faults drawn")] = 0,
    out: Annotated[
        Path | None, Field(description="A JSON file to write, instead of the project's experience")
    ] = None,
) -> Exploration:
    """Teaches the agent, by trying every tool and order on degraded copies of clean photos.

    It takes up to 100 photos that the perceiver finds clean, and a few minutes. The project then
    uses the result in place of the shipped experience.

    Returns:
        Each tool's mean gain, and where the experience was saved.

    Raises:
        InvalidInputError: If no photo is clean, or `out` is not a .json file.
        NotFoundError: If `photos` is neither a folder nor a dataset.

    Example:
        exploration = agv.explore(dataset, trials=1)
        print(exploration)
    """
    project = current_project()
    if out:
        out = allowed_path(out, writing=True)
        if out.suffix != ".json":
            raise InvalidInputError(f"{out} is not the name of a .json file.")

    clean_photos, skipped = _load_clean_photos(_paths_of(photos), seed)
    if not clean_photos:
        example = f"; {skipped[0].path}: {skipped[0].reason}" if skipped else ""
        raise InvalidInputError(f"There are no clean photos to explore on{example}.")

    tools = Toolbox(project).all()
    for tool in tools:
        tool.load()
    explorer = Explorer(clean_photos, tools, rate, trials, seed=seed)
    with progress_bar("Exploring", explorer.examples) as advance:
        experience = explorer.explore(advance)

    if out:
        write_atomically(out, experience.as_json())
    else:
        Memory(project).keep_exploration(experience)
    records = [ToolRecord.of(tool, experience) for tool in tools]
    return Exploration(len(clean_photos), records, str(out or project.explored), skipped)


def _paths_of(photos: Path | SampleCollection) -> list[str]:
    if isinstance(photos, Path):
        folder = allowed_source(photos)
        if folder.is_dir():
            return [str(path) for path in find_images(folder)]
        if len(photos.parts) != 1:
            raise NotFoundError(f"{photos} is not a folder.")
        photos = load_dataset(str(photos))
    return [sample["filepath"] for sample in read_view(image_view(photos), ["filepath"])]


def _load_clean_photos(paths: list[str], seed: int) -> tuple[list[Pixels], list[Skipped]]:
    """Takes the files in a random order until there are enough."""
    photos = []
    skipped = []
    for index in np.random.default_rng(seed).permutation(len(paths)):
        try:
            photos.append(_load_clean_photo(paths[index]))
        except SampleError as error:
            skipped.append(Skipped.of(paths[index], error))
        if len(photos) == _MAX_PHOTOS:
            break
    return photos, skipped


def _load_clean_photo(path: str) -> Pixels:
    pixels = load_image(path).pixels
    faults = [kind for kind, level in rate(pixels).items() if Severity.of(level) >= PRESENT]
    if faults:
        raise SampleError(f"it shows {', '.join(faults)}")

    pixels = shrink_to(pixels, _LONGEST_SIDE)
    if is_blank(pixels):
        raise SampleError("it shows nothing")
    return pixels
