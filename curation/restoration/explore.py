"""Gives the agent experience of a user's own photos and tools."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.agent.exploration import Explorer
from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError, SampleError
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
from agenticvision.storage.views import image_view
from agenticvision.vision.exposure import is_blank
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import PRESENT, Severity
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.pixels import Pixels, shrink_to

_MAX_PHOTOS = 100
_LONGEST_SIDE = 640


@dataclass(frozen=True)
class Exploration:
    """`skipped` also lists the photos that were not clean enough."""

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
    """Teaches the agent, by trying every tool and order on degraded copies of clean photos."""
    project = current_project()
    if out and (out := allowed_path(out, writing=True)).suffix != ".json":
        raise AgenticVisionError(f"{out} is not the name of a .json file.")
    skipped: list[Skipped] = []
    clean = list(islice(_clean_photos(_paths_of(photos), seed, skipped), _MAX_PHOTOS))
    if not clean:
        why = f"; {skipped[0].path}: {skipped[0].reason}" if skipped else ""
        raise AgenticVisionError(f"There are no clean photos to explore on{why}.")
    toolbox = Toolbox(project).all()
    for tool in toolbox:
        tool.load()
    explorer = Explorer(clean, toolbox, rate, trials, seed=seed)
    with progress_bar("Exploring", explorer.examples) as advance:
        experience = explorer.explore(advance)
    if out:
        write_atomically(out, experience.as_json())
    else:
        Memory(project).keep_exploration(experience)
    records = [ToolRecord.of(tool, experience) for tool in toolbox]
    return Exploration(len(clean), records, str(out or project.explored), skipped)


def _paths_of(photos: Path | SampleCollection) -> list[str]:
    if isinstance(photos, Path):
        if (folder := allowed_path(photos)).is_dir():
            return [str(path) for path in find_images(folder)]
        if len(photos.parts) != 1:
            raise AgenticVisionError(f"{photos} is not a folder.")
        photos = load_dataset(str(photos))
    return list(image_view(photos).values("filepath"))


def _clean_photos(paths: list[str], seed: int, skipped: list[Skipped]) -> Iterator[Pixels]:
    for row in np.random.default_rng(seed).permutation(len(paths)):
        try:
            pixels = load_image(paths[row]).pixels
        except SampleError as error:
            skipped.append(Skipped(paths[row], str(error)))
            continue
        faults = [kind for kind, level in rate(pixels).items() if Severity.of(level) >= PRESENT]
        pixels = shrink_to(pixels, _LONGEST_SIDE)
        if faults or is_blank(pixels):
            skipped.append(Skipped(paths[row], f"it shows {', '.join(faults) or 'nothing'}"))
        else:
            yield pixels
