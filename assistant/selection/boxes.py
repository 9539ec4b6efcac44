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

    @staticmethod
    def each_of(first: "Boxes", *others: "Boxes") -> "Boxes":
        """Returns the boxes that are among all of these."""
        parts = first.model_dump(exclude_defaults=True)
        for other in others:
            given = other.model_dump(exclude_defaults=True)
            spared = parts.pop("but_not", []) + given.pop("but_not", [])
            if given.keys() & parts.keys() - {"field"}:
                # One key cannot hold both, but what is not outside a choice is inside it.
                spared.append({"but_not": [given]})
                given = {}
            parts |= given | {"but_not": spared}
        return Boxes.model_validate(parts)

    @staticmethod
    def either(*choices: "Boxes") -> "Boxes":
        """Returns the boxes that are among any of these."""
        rests = [choice.model_copy(update={"classes": []}) for choice in choices]
        if any(rest != rests[0] for rest in rests):
            return Boxes(any_of=list(choices))
        if not all(choice.classes for choice in choices):
            return rests[0]
        classes = [name for choice in choices for name in choice.classes]
        return rests[0].model_copy(update={"classes": list(dict.fromkeys(classes))})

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

        spared = []
        for part in self.but_not:
            if part == Boxes(but_not=part.but_not) and len(part.but_not) == 1:
                conditions.append(part.but_not[0].in_words("").strip())
            else:
                spared.append(f"other than {part}")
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
