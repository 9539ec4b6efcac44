"""CVAT's XML for images, from a job, a task or a project."""

from pathlib import Path
from xml.etree.ElementTree import Element

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.cvat_shapes import Legend, shape_of
from agenticvision.curation.ingest.readers.groups import join_groups
from agenticvision.curation.ingest.readers.layout_names import split_in_name
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.shapes import Annotation, stated_size

_SIDES = ("width", "height")


def read_cvat(delivery: Delivery) -> None:
    for path in delivery.untouched(".xml"):
        with delivery.reading(path, "CVAT XML"):
            root = delivery.xml(path)
            if root.tag == "annotations" and root.find("image") is not None:
                _read_file(delivery, path, root)


def _read_file(delivery: Delivery, path: Path, root: Element) -> None:
    legend = Legend.of(root)
    problems = Problems(delivery, path)
    delivery.understood.add(path)
    delivery.add_classes(filter(None, legend.classes))

    # A task's or a job's images all have its subset, and a project's each state their own.
    whole_subset = root.findtext("meta/task/subset") or root.findtext("meta/job/subset")
    for element in root.findall("image"):
        problems_before = problems.count
        annotation = _annotation(path, element, legend, problems)

        is_partial = problems.count > problems_before
        subset = element.get("subset") or whole_subset
        image = delivery.attach(element.get("name", ""), annotation, is_partial, subset)
        if image and not subset and (split := split_in_name(path)):
            delivery.splits.setdefault(image, split)


def _annotation(path: Path, image: Element, legend: Legend, problems: Problems) -> Annotation:
    name = image.get("name", "")
    shapes = []
    classes = []
    for element in image:
        with problems.reading(f"a {element.tag} of {name}"):
            shape = shape_of(element, legend=legend)
            if shape.is_of_whole_image and not shape.attributes:
                classes.append(shape.label)
            else:
                shapes.append(shape)
    with problems.reading(f"a group of {name}"):
        shapes = join_groups(shapes)

    width, height = (round(legend.numbers.size(image.get(side)) or 0) for side in _SIDES)
    return Annotation(path, shapes, True, stated_size(width, height), classes)
