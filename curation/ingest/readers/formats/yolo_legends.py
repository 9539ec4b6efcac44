"""What a YOLO set says of itself, in data.yaml, in Darknet's obj.data, or in a list of classes."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, model_validator

from agenticvision.core.documents import MAX_YAML_BYTES, parse_yaml
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.sniffing import NUMBER, first_lines
from agenticvision.storage.shapes import Skeleton
from agenticvision.vision.augmentation.sides import names_for

CLASS_LISTS = ("classes.txt", "_darknet.labels", "*.names", "class_names.txt", "names.txt")

_DESCRIPTIONS = ("*.yaml", "*.yml", "*.data")
_USUAL_STEMS = ("data", "dataset")
_DATASET_KEY = re.compile(r"""(?m)(^|[{,])[ \t]*["']?(names|nc|train)["']?[ \t]*[:=]""")
_COORDINATES = re.compile(rf"([\s,]{NUMBER}){{4}}")
_FOLDERS_ABOVE = 2  # data.yaml is still found when the user names train/ or train/images/.
_SPLIT_KEYS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_NULLS = ("", "~", "null", "Null", "NULL", "None")

_ByIndex = BeforeValidator(lambda value: dict(enumerate(value)) if type(value) is list else value)


class _Description(BaseModel):
    """The keys of data.yaml, all of which arrive as text."""

    path: str = ""
    names: Annotated[dict[NonNegativeInt, str], _ByIndex] | str = {}
    nc: Any = None
    kpt_shape: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=2, le=3)]] | None = None
    kpt_names: dict[str, list[str]] | list[str] = {}
    flip_idx: list[NonNegativeInt] = []
    roboflow: Any = None

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, content: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in content.items() if value not in _NULLS}


@dataclass(frozen=True)
class Legend:
    """What the numbers on a line mean, and where the splits are.

    Attributes:
        file: The file that says so.
        names: The classes, by their index.
        keypoint_shape: In a pose dataset, how many points an object has, and values for each.
        skeletons: The names of the points, by the index of the class. None stands for any class.
        base: The `path` that the splits are stated from.
        splits: The folders and lists of each split, as they are stated.
        licence: What Roboflow states in the same file.
        origin: The address of the Roboflow project.
    """

    file: Path | None = None
    names: Mapping[int, str] = field(default_factory=dict)
    keypoint_shape: tuple[int, int] | None = None
    skeletons: Mapping[int | None, Skeleton] = field(default_factory=dict)
    base: str = ""
    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    licence: str | None = None
    origin: str | None = None


class Legends:
    """Reads each folder's legend once."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._by_folder: dict[Path, Legend | None] = {}

    def described(self) -> list[Legend]:
        """Returns the legends in the source, or else the one above it, that state splits."""
        files = self._delivery.with_suffix(".yaml", ".yml", ".data")
        inside = [self._in(folder) for folder in sorted({path.parent for path in files})]
        legends = list(filter(None, inside)) or [self.nearest(self._delivery.root)]
        return [legend for legend in legends if legend.splits]

    def nearest(self, folder: Path) -> Legend:
        """Returns the legend in a folder or nearest above it. It is empty if there is none."""
        highest = self._delivery.root.parents[_FOLDERS_ABOVE - 1 :]
        for place in (folder, *folder.parents):
            if legend := self._in(place):
                return legend
            if place in highest:
                break
        return Legend()

    def only_one(self) -> Legend:
        """Returns the source's legend if all agree, such as one in a folder called cfg."""
        patterns = (*_DESCRIPTIONS, *CLASS_LISTS)
        files = self._delivery.with_suffix(".yaml", ".yml", ".data", ".names", ".labels", ".txt")
        folders = sorted({path.parent for path in files if is_named(path.name, patterns)})
        legends = [legend for folder in folders if (legend := self._in(folder)) and legend.names]
        agree = legends and all(legend.names == legends[0].names for legend in legends)
        return legends[0] if agree else Legend()

    def _in(self, folder: Path) -> Legend | None:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._read_folder(folder)
        return self._by_folder[folder]

    def _read_folder(self, folder: Path) -> Legend | None:
        """A description with no names takes them from a list beside it."""
        files = self._files_in(folder)
        descriptions = [path for path in files if is_named(path.name, _DESCRIPTIONS)]
        descriptions.sort(key=lambda path: (path.stem.lower() != "data", path.suffix == ".data"))
        legends = list(filter(None, map(self._described_in, descriptions)))
        legend = next(
            (legend for legend in legends if legend.names), legends[0] if legends else None
        )
        if legend and legend.file:
            self._delivery.understood.add(legend.file)
        if legend and legend.names:
            return legend

        for pattern in CLASS_LISTS:
            for path in files:
                is_list = is_named(path.name, [pattern]) and is_class_list(self._delivery, path)
                if is_list and (names := self._listed_in(path)):
                    return replace(legend or Legend(path), names=names)
        return legend

    def _described_in(self, path: Path) -> Legend | None:
        is_darknet = path.suffix.lower() == ".data"
        is_usual = path.stem.lower() in _USUAL_STEMS and not is_darknet
        if not is_usual and path.stat().st_size > MAX_YAML_BYTES:
            return None

        with self._delivery.reading(path, "YAML"):
            text = self._delivery.text(path, MAX_YAML_BYTES)
            if not (is_usual or _DATASET_KEY.search(text)):
                return None
            # The base loader keeps classes such as "no" and "007" as they are written.
            content = _darknet_keys(text) if is_darknet else parse_yaml(text, yaml.CBaseLoader)
            if isinstance(content, dict) and ("names" in content or _stated_splits(content)):
                return self._legend_of(path, content)
        return None

    def _legend_of(self, path: Path, content: dict[str, Any]) -> Legend:
        description = _Description.model_validate(content)
        names = description.names
        if isinstance(names, str):
            names = self._named_file(path, names)
        stated_count = description.nc
        if names and str(stated_count).isdecimal() and int(stated_count) != len(names):
            self._delivery.skip(path, f"nc is {stated_count}, but it names {len(names)} classes")

        project = description.roboflow if isinstance(description.roboflow, dict) else {}
        return Legend(
            path,
            dict(sorted(names.items())),
            description.kpt_shape,
            _skeletons(description, names),
            description.path,
            _stated_splits(content),
            str(project.get("license", "")),
            str(project.get("url", "")),
        )

    def _named_file(self, path: Path, stated: str) -> dict[int, str]:
        """Darknet gives the path of a list, from a folder that we do not know."""
        name = stated.replace("\\", "/").rpartition("/")[2]
        namesakes = [file for file in self._delivery.files if file.name == name]
        if namesakes:
            return self._listed_in(min(namesakes, key=lambda file: file.parent != path.parent))
        self._delivery.skip(
            path, "its names are neither a list of classes nor a file in the folder"
        )
        return {}

    def _listed_in(self, path: Path) -> dict[int, str]:
        """A class's index is its line, so a blank line stands for one that is not used."""
        self._delivery.understood.add(path)
        with self._delivery.reading(path, "class list"):
            lines = [line.strip() for line in self._delivery.lines(path)]
            names = {index: line for index, line in enumerate(lines) if line}
            return _without_numbers(names)
        return {}

    def _files_in(self, folder: Path) -> list[Path]:
        """Hidden files are left out, since macOS leaves a ._data.yaml beside data.yaml."""
        try:
            names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
        except OSError:  # A folder above the source may be closed to the user.
            return []
        patterns = (*_DESCRIPTIONS, *CLASS_LISTS)
        paths = (folder / name for name in names if is_named(name, patterns))
        return list(filter(self._delivery.may_read, paths))


def is_class_list(delivery: Delivery, path: Path) -> bool:
    """An image may be called classes.jpg, and its labels are then in classes.txt."""
    if not is_named(path.name, CLASS_LISTS):
        return False
    if not delivery.names.namesakes(path.name):
        return True
    lines = first_lines(path)
    return bool(lines) and not any(map(_COORDINATES.search, lines))


def is_named(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in patterns)


def _darknet_keys(text: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(.*\S)", text))


def _stated_splits(content: Mapping[str, Any]) -> dict[str, list[str]]:
    """Only a file that says where the training images are describes a dataset."""
    splits = {}
    for key, split in _SPLIT_KEYS.items():
        value = content.get(key)
        values = value if isinstance(value, list) else [value]
        if places := [place for place in values if isinstance(place, str) and place not in _NULLS]:
            splits[split] = places
    is_dataset = "names" in content or "nc" in content or {"train", "val"}.issubset(splits)
    return splits if is_dataset else {}


def _skeletons(description: _Description, names: Mapping[int, str]) -> dict[int | None, Skeleton]:
    """Without `kpt_names`, names are made up from `flip_idx`, to say which points are a pair."""
    skeletons: dict[int | None, Skeleton] = {}
    if description.flip_idx:
        skeletons[None] = Skeleton(names_for(description.flip_idx))
    if isinstance(description.kpt_names, list):
        skeletons[None] = Skeleton(tuple(description.kpt_names))
        return skeletons

    indices = {name: index for index, name in names.items()}
    for key, points in description.kpt_names.items():
        skeletons[int(key) if key.isdecimal() else indices.get(key)] = Skeleton(tuple(points))
    return skeletons


def _without_numbers(names: dict[int, str]) -> dict[int, str]:
    """Some people number the lines of a list, as in "0: boat"."""
    matches = [re.fullmatch(r"(\d+)[:,;.\s]\s*(\D.*)", name) for name in names.values()]
    numbered = {int(match[1]): match[2] for match in matches if match}
    return numbered if list(numbered) == list(range(len(names))) else names
