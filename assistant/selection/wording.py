"""Says a scope in plain words."""

import re
from typing import TYPE_CHECKING

from fiftyone.core.collections import SampleCollection

from agenticvision.engine.reports import counted
from agenticvision.storage.expressions import shown_zone
from agenticvision.vision.kinds import KINDS

if TYPE_CHECKING:
    from agenticvision.assistant.selection.scope import Scope


def in_words(scope: "Scope", images: int | None = None, boxes: int | None = None) -> str:
    """Returns words such as "person boxes in images of batch vendorB", with any counts given."""
    conditions = conditions_in_words(scope)
    image_words = " ".join(filter(None, [_images(scope, images), conditions]))
    if scope.boxes is None:
        return image_words

    box_words = scope.boxes.in_words("box" if boxes == 1 else "boxes")
    if boxes is not None:
        box_words = f"{boxes:,} {box_words}"
    return box_words if image_words == "images" else f"{box_words} in {image_words}"


def with_noun(words: str, noun: str) -> str:
    """Turns a scope's words for images into those for videos, clips or frames."""
    return words if noun == "sample" else re.sub(r"\bimage(?=s?\b)", noun, words, count=1)


def in_words_for(scope: "Scope", samples: SampleCollection) -> str:
    """Like `in_words`, but it calls videos so."""
    words = in_words(scope)
    return with_noun(words, "video") if samples.media_type == "video" else words


def conditions_in_words(scope: "Scope") -> str:
    """Returns what follows "images", such as "of batch vendorB, with no boxes"."""
    parts = [*_source(scope), *_degradations(scope), *_labels(scope), *_values(scope)]
    if scope.taken or scope.hours or scope.weekdays:
        days = f"on a {_either(scope.weekdays).title().replace(' Or ', ' or ')}"
        moments = [scope.taken, scope.weekdays and days, scope.hours]
        parts.append(f"taken {' '.join(map(str, filter(None, moments)))} ({shown_zone()})")
    if scope.found:
        parts.append("that were found")

    parts += map(_part, scope.all_of)
    if scope.any_of:
        parts.append("either " + " or ".join(map(_part, scope.any_of)))
    parts += [f"except {_spared(part)}" for part in scope.but_not]
    return ", ".join(parts)


def _images(scope: "Scope", count: int | None) -> str:
    if not scope.amount:
        return "images" if count is None else counted(count, "image")

    images = counted(scope.amount if count is None else count, "image")
    if scope.random:
        return images.replace(" ", " random ")
    if scope.order_by:
        return f"the {images} with the {'lowest' if scope.first else 'highest'} {scope.order_by}"
    return f"the {'first' if scope.first else 'last'} {images}"


def _part(scope: "Scope") -> str:
    return f"among {scope}" if scope.amount else conditions_in_words(scope)


def _spared(scope: "Scope") -> str:
    if scope.keys == {"stretches"}:
        return conditions_in_words(scope)
    return str(scope) if scope.amount else f"those {conditions_in_words(scope)}"


def _source(scope: "Scope") -> list[str]:
    parts = []
    if scope.batch:
        parts.append(f"of batch {_either(scope.batch)}")
    if scope.camera:
        parts.append(f"from camera {_either(scope.camera)}")
    if scope.splits:
        splits = _either(scope.splits)
        parts.append("in no split" if splits == "none" else f"in the {splits} split")
    if scope.tags:
        parts.append(f"tagged {_either(scope.tags)}")
    if scope.names:
        parts.append(f"named {_either(scope.names)}")
    if scope.called:
        parts.append(f"of “{' '.join(scope.called)}”")
    if scope.augmented:
        parts.append("that are augmented copies")
    if scope.duplicate:
        parts.append("that are duplicates")
    return parts


def _degradations(scope: "Scope") -> list[str]:
    degradations = []
    if scope.kinds:
        degradations.append(" or ".join(scope.kinds))
    if len(scope.groups) == 1:
        degradations.append(" and ".join(scope.groups[0]))
    elif scope.groups:
        degradations.append("other degradations")
    if scope.clean:
        degradations.append("no degradation")
    parts = [f"with {words}" for words in degradations]
    if scope.stretches:
        kinds = (
            "any degradation" if len(scope.stretches) == len(KINDS) else _either(scope.stretches)
        )
        parts.append(f"during stretches of {kinds}")
    return [words.replace("_", " ") for words in parts]


def _labels(scope: "Scope") -> list[str]:
    parts = [str(boxes) for boxes in scope.having]
    if scope.unlabelled:
        parts.append("without labels")
    if scope.states:
        parts.append(f"that are {_either(scope.states).replace('_', ' ')}")
    return parts


def _values(scope: "Scope") -> list[str]:
    numbers = {name: limits.in_words() for name, limits in scope.numbers.items()}
    values = {name: _either(listed) for name, listed in scope.values.items()}
    return [f"whose {name} is {words}" for name, words in (*numbers.items(), *values.items())]


def _either(values: object) -> str:
    return " or ".join(map(str, values)) if isinstance(values, list) else str(values)
