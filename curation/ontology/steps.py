"""Lists and edits the project's classes."""

from typing import Annotated

from pydantic import Field, StringConstraints

from agenticvision.curation.ontology.ontology import ObjectClass, Ontology
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
ClassName = Annotated[Name, Field(description="The class's name")]


@step("List the ontology", effects=Effect.NONE)
def ontology() -> list[ObjectClass]:
    """Lists the project's classes, with their definitions, aliases and parents.

    A project has one ontology for all of its datasets. `ingest` renames a delivery's classes by it,
    and `auto_label` takes definitions from it.

    Returns:
        The classes, in the order in which they were defined.

    Raises:
        StorageError: If the project's `ontology.json` cannot be read.

    Example:
        for object_class in agv.ontology():
            print(object_class)
    """
    return Ontology.load().classes


@step("Define a class", effects=Effect.CHANGES_PROJECT)
def define_class(
    name: ClassName,
    definition: Annotated[
        str | None, Field(description="What it looks like, such as: a person in the water")
    ] = None,
    aliases: Annotated[
        list[str] | None, Field(description="Other names, which imports then take for this one")
    ] = None,
    parent: Annotated[str | None, Field(description="The class that it is a kind of")] = None,
) -> ObjectClass:
    """Adds a class to the project's ontology, or adds to one. Existing labels stay as they are.

    If an alias is the name of another class, that class is merged into this one. A parent that is
    not known yet is added. These aliases hold even for a delivery that uses both names.

    Returns:
        The class, as it is now.

    Raises:
        InvalidInputError: If the parent is the class itself, or one below it.

    Example:
        agv.define_class("swimmer", "a person in the water", aliases=["bather"], parent="person")
    """
    with Ontology.edit() as known:
        defined = known.define(name, definition)
        for alias in aliases or ():
            known.add_alias(defined, alias)
            if alias not in known.defined_aliases:
                known.defined_aliases.append(alias)
        if parent:
            known.set_parent(defined, parent)
    return defined


@step("Remove a class", effects=Effect.CHANGES_PROJECT)
def remove_class(name: ClassName) -> list[ObjectClass]:
    """Takes a class and its aliases out of the ontology. Existing labels stay as they are.

    The classes that were a kind of it pass to its parent.

    Returns:
        The classes that are left.

    Raises:
        NotFoundError: If no class has this name or alias.

    Example:
        agv.define_class("dinghy")
        agv.remove_class("dinghy")
    """
    with Ontology.edit() as known:
        known.remove(known.require(name))
    return known.classes
