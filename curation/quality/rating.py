"""How a dataset's degradations are rated: by whom, and from which level they count."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.llm import VisionModel
from agenticvision.core.settings import PerceiverName, settings
from agenticvision.curation.quality.measurements import LEVELS_FIELD, MeasureTask, perceived_levels
from agenticvision.engine.edit import Edit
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
    """The choices that were made in `tag_degradations`. None stands for the default.

    Those for a whole dataset are kept in its `info`, so that later steps rate as the user chose.
    """

    thresholds: dict[Kind, float] | None = None
    min_long_side: int | None = None
    perceiver: PerceiverName | None = None

    @classmethod
    def of(cls, dataset: fo.Dataset) -> "Rating":
        stored = dict(dataset.info.get(_INFO_KEY, {}))
        require_readable(stored.pop("format", FORMAT), f"The rating of {dataset.name}")
        return cls(**stored)

    def updated(self, newer: "Rating") -> "Rating":
        """Returns these choices with the newer ones laid over them."""
        thresholds = (self.thresholds or {}) | (newer.thresholds or {})
        return Rating(
            thresholds=thresholds or None,
            min_long_side=newer.min_long_side or self.min_long_side,
            perceiver=newer.perceiver or self.perceiver,
        )

    def remember(self, edit: Edit) -> None:
        if self != Rating.of(edit.dataset):
            choices = {name: value for name, value in asdict(self).items() if value is not None}
            edit.set_info(_INFO_KEY, {"format": FORMAT, **choices})

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(
            thresholds=dict(self.thresholds or {}),
            min_long_side=self.min_long_side or settings().min_long_side,
        )

    @cached_property
    def perceiver_in_use(self) -> PerceiverName:
        return self.perceiver or settings().perceiver

    @property
    def network_recipe(self) -> Document:
        """What `network_levels` depends on."""
        return {"model": perceiver_identity(), **asdict(self.calibration)}

    @property
    def recipe(self) -> Document:
        """What `levels` depends on."""
        if self.perceiver_in_use == "network":
            return self.network_recipe
        return {**self.network_recipe, self.perceiver_in_use: settings().vision_model}

    def tasks(self, kinds: Sequence[Kind] = KINDS) -> list[Task]:
        """Returns what must have run on an item before `levels` can be asked for."""
        if self.perceiver_in_use == "network":
            return [MeasureTask()]
        return [MeasureTask(), OpinionTask(self, kinds)]

    def network_levels(self, item: Item) -> Levels:
        """Returns the bundled network's levels, with the thresholds applied."""
        long_side = max(item.file.width, item.file.height)
        return self.calibration.apply(perceived_levels(item), long_side)

    def levels(self, item: Item) -> Levels:
        """Returns the levels that count. A vision-language model overrules the network."""
        levels = self.network_levels(item)
        if self.perceiver_in_use == "network":
            return levels
        opinions = item[OPINIONS_FIELD]["opinions"]
        return levels | {opinion["kind"]: opinion["severity"] for opinion in opinions}


class OpinionTask(Task):
    """Asks a vision-language model to rate the degradations."""

    key = "vlm"
    calls_endpoint = True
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
        """Returns the kinds to ask about: all, or those on which the network is in doubt."""
        if self.rating.perceiver_in_use == "vlm" or item[LEVELS_FIELD] is None:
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
