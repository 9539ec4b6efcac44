"""The classes that a user asks for, as the ontology and a model know them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.crops import vectors_by_class
from agenticvision.curation.labels.survey import LabelRef, labels_shown, typical_labels
from agenticvision.curation.ontology.names import as_words, letters, same_among
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.storage.database import dataset_of
from agenticvision.storage.schema import require_field
from agenticvision.storage.views import label_path, patches_field
from agenticvision.vision.zero_shot import Concept

Classes = list[str] | dict[str, str | None]
"""Names, each with ": a definition" if it needs one, or definitions by name."""

_MOST_EXAMPLES = 24


def definitions_in(classes: Classes) -> dict[str, str | None]:
    """Returns the definition of each class, or None, by its name."""
    if isinstance(classes, list):
        parts = (text.partition(": ") for text in classes)
        classes = {name: definition for name, _, definition in parts}

    definitions = {name.strip(): definition or None for name, definition in classes.items()}
    if "" in definitions:
        raise InvalidInputError("A class needs a name.")
    return definitions


def concepts_for(classes: Classes) -> list[Concept]:
    """Returns one concept for each class that is meant.

    An alias takes the name of its class, and synonyms take that of the first of them.
    """
    ontology = Ontology.load()
    concepts: dict[str, Concept] = {}
    for given_name, definition in definitions_in(classes).items():
        known = ontology.find(given_name)
        name = known.name if known else same_among(given_name, concepts) or given_name

        earlier = concepts.get(name) or Concept(name, name)
        other_names = [*earlier.synonyms, given_name]
        concepts[name] = _concept(name, definition or earlier.definition, other_names, ontology)
    return list(concepts.values())


def concepts_named(names: Iterable[str] | Mapping[str, str | None]) -> list[Concept]:
    """Returns one concept for each name, just as it is spelt. A mapping gives definitions too."""
    ontology = Ontology.load()
    definitions = names if isinstance(names, Mapping) else {}
    return [_concept(name, definitions.get(name), [], ontology) for name in names]


def own_classes(concepts: Sequence[Concept], model_classes: Sequence[str]) -> dict[str, str]:
    """Maps a model's classes to the concepts that they are, or by the ontology are a kind of."""
    ontology = Ontology.load()
    owners = {synonym: concept.name for concept in concepts for synonym in concept.synonyms}
    owners |= {concept.name: concept.name for concept in concepts}

    renamed = {}
    for model_class in model_classes:
        known = ontology.find(model_class)
        ancestors = ontology.ancestors(known) if known else []
        for name in (model_class, *ancestors):
            match = same_among(name, owners)
            if match:
                renamed[model_class] = owners[match]
                break
    return renamed


def with_examples(
    concepts: Sequence[Concept], examples: str | SampleCollection, dataset: fo.Dataset
) -> list[Concept]:
    """Gives each concept the vectors of some boxes that show it.

    Args:
        concepts: The classes to look for.
        examples: A field of boxes in `dataset`, or a view of patches of any dataset.
        dataset: The dataset that is being labelled.
    """
    source = dataset if isinstance(examples, str) else examples
    field = examples if isinstance(examples, str) else patches_field(examples)
    if field is None:
        raise InvalidInputError("Give examples as a field's name, or as view.to_patches(field).")
    owner = dataset_of(source)
    require_field(owner, field, fo.Detections)

    concept_of = own_classes(concepts, owner.distinct(label_path(owner, field)))
    boxes: dict[str, list[LabelRef]] = defaultdict(list)
    for box in labels_shown(source, field):
        if box.name in concept_of:
            boxes[concept_of[box.name]].append(box)

    chosen = {name: typical_labels(boxes[name], _MOST_EXAMPLES) for name in boxes}
    vectors = vectors_by_class(owner, field, chosen)
    if not vectors:
        raise InvalidInputError(f"{field} has no readable box of these classes to be an example.")
    return [replace(concept, examples=vectors.get(concept.name)) for concept in concepts]


def _concept(
    name: str, definition: str | None, other_names: list[str], ontology: Ontology
) -> Concept:
    parents: list[str] = []
    known = ontology.find(name)
    if known:
        definition = definition or known.definition
        other_names = [*other_names, known.name, *known.aliases]
        parents = ontology.ancestors(known)

    synonyms = [as_words(other) for other in other_names if letters(other) != letters(name)]
    return Concept(name, as_words(name), definition, tuple(dict.fromkeys(synonyms)), tuple(parents))
