"""Says which boxes are meant."""

from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict, field_validator

from agenticvision.assistant.selection.ranges import Range

LABELS_FIELD = "ground_truth"
"""The field that holds a dataset's labels, where a step names no other."""

# For each measure of a box, the words before its range and the unit after it.
_MEASURES = {
    "side": ("whose longer side is", " px"),
    "width": ("whose width is", " px"),
    "height": ("whose height is", " px"),
    "area": ("whose area is", " px²"),
    "percent": ("that cover", "% of the image"),
    "confidence": ("whose confidence is", ""),
}


class Boxes(BaseModel):
    """Picks boxes, or labels of another kind. Every part that is given must hold.

    Attributes:
        field: The field that holds them.
        classes: They are of one of these classes.
        side: Their longer side, in pixels.
        width: Their width, in pixels.
        height: Their height, in pixels.
        area: Their area, in square pixels.
        percent: Their area, as a percentage of the image's.
        confidence: Their confidence.
        tags: They have one of these tags, such as `accepted`.
        any_of: They are among one of these. Such parts have the `field` of the whole.
        but_not: They are among none of these.
    """

    model_config = ConfigDict(extra="forbid")

    field: str = LABELS_FIELD
    classes: list[str] = []
    side: Range | None = None
    width: Range | None = None
    height: Range | None = None
    area: Range | None = None
    percent: Range | None = None
    confidence: Range | None = None
    tags: list[str] = []
    any_of: list["Boxes"] = []
    but_not: list["Boxes"] = []

    @field_validator("classes", "tags", mode="before")
    @classmethod
    def _accept_single_value(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    def __str__(self) -> str:
        return self.in_words()

    @property
    def measures(self) -> dict[str, Range]:
        """The ranges that are given, by name."""
        return {name: getattr(self, name) for name in _MEASURES if getattr(self, name)}

    @property
    def is_everything(self) -> bool:
        """Whether it picks every label of its field."""
        return not (self.classes or self.measures or self.tags or self.any_of or self.but_not)

    def walk(self) -> Iterator["Boxes"]:
        """Yields itself, and every part within it."""
        yield self
        for part in (*self.any_of, *self.but_not):
            yield from part.walk()

    def in_words(self, noun: str = "boxes") -> str:
        """Returns words such as "car or van boxes whose confidence is under 0.5"."""
        head = [" or ".join(self.classes), noun]
        if self.field != LABELS_FIELD:
            head.append(f"of {self.field}")

        conditions = []
        for name, limits in self.measures.items():
            lead, unit = _MEASURES[name]
            conditions.append(f"{lead} {limits.in_words(unit)}")
        if self.tags:
            conditions.append(f"tagged {' or '.join(self.tags)}")
        if self.any_of:
            conditions.append(f"that are either {' or '.join(map(str, self.any_of))}")

        spared = [f"other than {part}" for part in self.but_not]
        return " ".join(filter(None, [*head, " and ".join(conditions), " and ".join(spared)]))


class BoxCount(Boxes):
    """Picks the images that have a number of such boxes: at least one, unless `count` says else."""

    count: Range = Range(at_least=1)

    def __str__(self) -> str:
        if self.count == Range(at_least=1):
            return f"with {self.in_words()}"
        if self.count.at_most == 0:
            return f"with no {self.in_words()}"
        amount = self.count.in_words(above="more than", below="fewer than")
        return f"with {amount} {self.in_words('box' if amount.endswith(' 1') else 'boxes')}"
