"""The page that tells labellers what to label, and how to set up their tool."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2

from agenticvision.curation.ontology.ontology import ObjectClass, Ontology
from agenticvision.curation.vendors.examples import Examples
from agenticvision.storage.vendor_packages import CHECKED_TAG, Package

GUIDE_NAME = "guide.html"


@dataclass(frozen=True)
class _Section:
    """One class, under the name that it has in the tool."""

    name: str
    meaning: ObjectClass | None
    pictures: list[str]
    is_predicted: bool


def meanings_of(classes: Mapping[str, str]) -> dict[str, ObjectClass]:
    """Returns what the ontology knows of a package's classes, by their names in the tool."""
    known = Ontology.load().find_all(classes.values())
    return {theirs: known[ours] for theirs, ours in classes.items() if ours in known}


def write_guide(folder: Path, package: Package, examples: Examples) -> list[str]:
    """Writes one file with its pictures inside, and returns the classes that have none."""
    pictures = examples.pictures()
    meanings = meanings_of(package.classes)

    sections = []
    for theirs, ours in package.classes.items():
        shown = [example for example in examples.shown(ours) if example in pictures]
        is_predicted = any(example.is_predicted for example in shown)
        addresses = [pictures[example] for example in shown]
        sections.append(_Section(theirs, meanings.get(theirs), addresses, is_predicted))

    template = (files("agenticvision.curation.vendors") / GUIDE_NAME).read_text("utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        tool=package.tool, count=len(package.images), sections=sections, checked_tag=CHECKED_TAG
    )
    (folder / GUIDE_NAME).write_text(page, "utf-8")
    return [package.classes[section.name] for section in sections if not section.pictures]
