"""How a dataset's degradations are rated: by whom, and from which level they count."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.llm import VisionModel
from agenticvision.core.settings import PerceiverName, settings
from agenticvision.curation.quality.measurements import LEVELS_FIELD, MeasureTask, perceived_levels
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.schema import embedded
from agenticvision.vision.kinds import KINDS, LEARNED_KINDS, Kind, Levels
from agenticvision.vision.perceiver.calibration import MEDIUM_FROM, Calibration
from agenticvision.vision.perceiver.rating import perceiver_identity
from agenticvision.vision.perceiver.vlm import ask_for_opinions

logger = logging.getLogger(__name__)

OPINIONS_FIELD = "vlm_opinions"

_INFO_KEY = "agenticvision_rating"
_UNCERTAIN_WITHIN = 0.35  # Levels on either side of the threshold.


@dataclass(frozen=True)
class Rating:
    """The choices that were made in `tag_degradations` for the whole dataset.

    They are kept in the dataset's `info`, so that later steps rate as the user chose to, and do
    not put the defaults back.
    """

    choices: Document

    @classmethod
    def of(cls, dataset: fo.Dataset) -> "Rating":
        stored = dict(dataset.info.get(_INFO_KEY, {}))
        require_readable(stored.pop("format", FORMAT), f"The rating of {dataset.name}")
        return cls(stored)

    def with_choices(self, thresholds: dict[Kind, float] | None, **others: object) -> "Rating":
        given = {name: value for name, value in others.items() if value is not None}
        if thresholds:
            given["thresholds"] = self.calibration.thresholds | thresholds
        return replace(self, choices=self.choices | given)

    def remember(self, dataset: fo.Dataset) -> None:
        if self.choices != Rating.of(dataset).choices:
            dataset.info[_INFO_KEY] = {"format": FORMAT, **self.choices}
            dataset.save()

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(**{k: v for k, v in self.choices.items() if k != "perceiver"})

    @cached_property
    def perceiver(self) -> PerceiverName:
        return self.choices.get("perceiver") or settings().perceiver

    @property
    def network_recipe(self) -> Document:
        return {"model": perceiver_identity(), **asdict(self.calibration)}

    @property
    def recipe(self) -> Document:
        if self.perceiver == "network":
            return self.network_recipe
        return {**self.network_recipe, self.perceiver: settings().vision_model}

    def tasks(self, kinds: Sequence[Kind] = KINDS) -> list[Task]:
        """What must have run on an item before `levels` can be asked for."""
        return (
            [MeasureTask()]
            if self.perceiver == "network"
            else [MeasureTask(), AskModel(self, kinds)]
        )

    def network_levels(self, item: Item) -> Levels:
        return self.calibration.apply(
            perceived_levels(item), max(item.file.width, item.file.height)
        )

    def levels(self, item: Item) -> Levels:
        opinions = [] if self.perceiver == "network" else item[OPINIONS_FIELD]["opinions"]
        return self.network_levels(item) | {each["kind"]: each["severity"] for each in opinions}


class AskModel(Task):
    key = "vlm"
    light = True  # It only waits for the server, so several images can wait at once.

    def __init__(self, rating: Rating, kinds: Sequence[Kind]) -> None:
        self.rating = rating
        self.kinds = [kind for kind in LEARNED_KINDS if kind in kinds]
        self.recipe = {"model": settings().vision_model}
        self.fields = {
            OPINIONS_FIELD: embedded(
                fo.DynamicEmbeddedDocument,
                "What a vision-language model said of the degradations",
                model=fo.StringField(),
                reasons=fo.StringField(),
            )
        }

    @cached_property
    def model(self) -> VisionModel:
        return VisionModel()

    def load(self) -> None:
        logger.info("Images will be sent to %s.", self.model.name)

    def inputs(self, item: Item) -> list[Kind]:
        """The kinds to ask about."""
        if self.rating.perceiver == "vlm" or item[LEVELS_FIELD] is None:
            return self.kinds
        levels = self.rating.network_levels(item)
        return [kind for kind in self.kinds if abs(levels[kind] - MEDIUM_FROM) <= _UNCERTAIN_WITHIN]

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{OPINIONS_FIELD: self._ask(item)} for item in items]

    def _ask(self, item: Item) -> fo.DynamicEmbeddedDocument:
        kinds = self.inputs(item)
        opinions = ask_for_opinions(self.model, item.pixels, kinds) if kinds else {}
        return fo.DynamicEmbeddedDocument(
            format=FORMAT,
            model=self.model.name,
            reasons="\n".join(f"{kind}: {opinion.reason}" for kind, opinion in opinions.items()),
            opinions=[
                {"kind": kind, "severity": int(opinion.severity), "reason": opinion.reason}
                for kind, opinion in opinions.items()
            ],
        )
