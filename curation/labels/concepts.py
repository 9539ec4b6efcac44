"""The classes that a user asks for, as the ontology and a model know them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.labels.crops import labels_by_class, looks_by_class, typical
from agenticvision.curation.ontology.names import as_words, letters, same_among
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.storage import database, schema
from agenticvision.storage.views import patches_field
from agenticvision.vision.zero_shot import Concept

Classes = list[str] | dict[str, str | None]
"""Names, each with ": a definition" if it needs one, or definitions by name."""

_MOST_EXAMPLES = 24


def concepts_for(classes: Classes) -> list[Concept]:
    """An alias takes its class's name, and synonyms take that of the first of them."""
    ontology, concepts = Ontology.load(), dict[str, Concept]()
    for given, definition in definitions_in(classes).items():
        known = ontology.find(given)
        name = known.name if known else same_among(given, concepts) or given
        earlier = concepts.get(name) or Concept(name, name)
        also = [*earlier.synonyms, given]
        concepts[name] = _concept(name, definition or earlier.definition, also, ontology)
    return list(concepts.values())


def concepts_named(names: Iterable[str] | Mapping[str, str | None]) -> list[Concept]:
    """One for each name, just as it is stored."""
    ontology, definitions = Ontology.load(), names if isinstance(names, Mapping) else {}
    return [_concept(name, definitions.get(name), [], ontology) for name in names]


def definitions_in(classes: Classes) -> dict[str, str | None]:
    pairs = (
        classes.items() if isinstance(classes, dict) else (c.partition(": ")[::2] for c in classes)
    )
    if "" in (found := {name.strip(): definition or None for name, definition in pairs}):
        raise AgenticVisionError("A class needs a name.")
    return found


def _concept(name: str, definition: str | None, also: list[str], ontology: Ontology) -> Concept:
    parents: list[str] = []
    if known := ontology.find(name):
        definition, also = definition or known.definition, [*also, known.name, *known.aliases]
        parents = ontology.ancestors(known)
    synonyms = dict.fromkeys(as_words(each) for each in also if letters(each) != letters(name))
    return Concept(name, as_words(name), definition, tuple(synonyms), tuple(parents))


def own_classes(concepts: Sequence[Concept], model_classes: Sequence[str]) -> dict[str, str]:
    """From a model's classes to the concepts that they are, or by the ontology are a kind of."""
    ontology = Ontology.load()
    by_name = {name: each.name for each in concepts for name in each.synonyms}
    by_name |= {each.name: each.name for each in concepts}
    renamed = {}
    for name in model_classes:
        lineage = [name, *(ontology.ancestors(known) if (known := ontology.find(name)) else ())]
        if same := next(filter(None, (same_among(each, by_name) for each in lineage)), None):
            renamed[name] = by_name[same]
    return renamed


def with_examples(
    concepts: Sequence[Concept], examples: str | SampleCollection, dataset: fo.Dataset
) -> list[Concept]:
    """`examples` is a field of boxes in `dataset`, or a view of patches of any dataset."""
    source = dataset if isinstance(examples, str) else examples
    field = examples if isinstance(examples, str) else patches_field(examples)
    if field is None:
        raise AgenticVisionError("Give examples as a field's name, or as view.to_patches(field).")
    schema.require_field(database.dataset_of(source), field, fo.Detections)
    boxes = labels_by_class(source, field)
    owners: Mapping[str, str] = own_classes(concepts, list(boxes))
    chosen = {
        name: typical([b for c in owners if owners[c] == name for b in boxes[c]], _MOST_EXAMPLES)
        for name in {*owners.values()}
    }
    if not (looks := looks_by_class(source, field, chosen, "auto_label")):
        raise AgenticVisionError(f"{field} has no readable box of these classes to be an example.")
    return [replace(each, examples=looks.get(each.name)) for each in concepts]
