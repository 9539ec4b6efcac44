"""What a copy records of its making: enough to place its sources' labels on it again."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import bson
import numpy as np
import shapely
from bson import ObjectId

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.media import ORIGIN_PATH
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import value_at
from agenticvision.vision.augmentation.scene import Part

MOST_COPIES_ASKED = 100
"""The most copies of one image that one recipe can be asked for."""


@dataclass(frozen=True)
class Source:
    """An image that went into a copy, as it was when the copy last took its labels.

    Attributes:
        id: Its sample's.
        hash: Its file's.
        labels: A fingerprint of each field that had labels.
    """

    id: str
    hash: str
    width: int
    height: int
    labels: Mapping[str, str]


@dataclass(frozen=True)
class Placement:
    """Where the sources lie in a copy of this size.

    Attributes:
        inherited: The labels that the copy got from them. Where it differs now, it was edited.
    """

    size: tuple[int, int]
    parts: Sequence[Part]
    inherited: Document = field(default_factory=dict)

    def packed(self) -> str:
        """Returns it as a short text, since it holds masks and ids that JSON cannot."""
        parts = [
            {
                "source": part.source,
                "region": part.region.wkb,
                "matrix": None if part.matrix is None else part.matrix.tolist(),
            }
            for part in self.parts
        ]
        stored = {"size": self.size, "parts": parts, "inherited": self.inherited}
        return base64.b64encode(zlib.compress(bson.encode(stored))).decode()

    @classmethod
    def unpacked(cls, text: str) -> "Placement":
        stored = bson.decode(zlib.decompress(base64.b64decode(text)))
        parts = [
            Part(
                part["source"],
                shapely.from_wkb(part["region"]),
                None if part["matrix"] is None else np.array(part["matrix"]),
            )
            for part in stored["parts"]
        ]
        width, height = stored["size"]
        return cls((width, height), parts, stored["inherited"])


@dataclass(frozen=True)
class Lineage:
    """The `augmentation` field of a copy.

    Attributes:
        parent: The id of the sample that it was made from.
        number: Tells apart the copies that one recipe makes of one image.
        roots: The hashes of the images in it, through any number of steps.
        sources: The parent, then the images that were mixed in. Release 0.1.0 recorded none.
        placement: A packed `Placement`. Release 0.1.0 recorded none.
    """

    parent: str
    operations: list[Document]
    seed: int
    number: int
    roots: Sequence[str]
    sources: Sequence[Source] = ()
    placement: str | None = None

    @classmethod
    def of(cls, copy: Document) -> "Lineage":
        """Reads it from a stored copy."""
        stored = copy.get(RECIPE_FIELD) or {}
        require_readable(stored.get("format", FORMAT), f"The sample {copy['filepath']}")
        return cls(
            parent=copy[PARENT_FIELD],
            operations=stored.get("operations") or [],
            seed=stored.get("seed", 0),
            number=stored["number"] if "number" in stored else _number_by_origin(copy),
            roots=stored.get("roots") or [],
            sources=[Source(**source) for source in stored.get("sources", ())],
            placement=stored.get("placement"),
        )

    @property
    def origin(self) -> str:
        return origin_of(self.parent, self.operations, self.seed, self.number)

    @property
    def source_ids(self) -> list[str]:
        """The samples that it is known to be made of, the parent first."""
        return [source.id for source in self.sources] or [self.parent]

    def to_document(self) -> Document:
        document = {
            "format": FORMAT,
            "operations": self.operations,
            "seed": self.seed,
            "number": self.number,
            "roots": list(self.roots),
        }
        if self.placement:
            document["sources"] = [asdict(source) for source in self.sources]
            document["placement"] = self.placement
        return document


def origin_of(parent: str | ObjectId, operations: list[Document], seed: int, number: int) -> str:
    """Returns the key by which a copy is known to have been made already."""
    return fingerprint(str(parent), operations, seed, number)


def _number_by_origin(copy: Document) -> int:
    """Release 0.1.0 kept a copy's number only inside its origin. Returns -1 if none fits."""
    stored = copy.get(RECIPE_FIELD) or {}
    origin = value_at(copy, ORIGIN_PATH)
    recipe = copy[PARENT_FIELD], stored.get("operations") or [], stored.get("seed", 0)
    numbers = (n for n in range(MOST_COPIES_ASKED) if origin_of(*recipe, n) == origin)
    return next(numbers, -1)
