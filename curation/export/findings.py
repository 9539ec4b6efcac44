"""What an export can tell, at little cost, of the fitness of what it has written."""

from dataclasses import replace

import fiftyone as fo

from agenticvision.curation.checking import videos
from agenticvision.curation.checking.check import cheap_problems
from agenticvision.curation.checking.classes import missing_classes
from agenticvision.curation.checking.conditions import unseen_conditions
from agenticvision.curation.checking.problems import Problem
from agenticvision.curation.checking.splits import leaks
from agenticvision.curation.export.contents import Contents
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.sequences import SEQUENCE_WRITERS
from agenticvision.storage.database import dataset_of
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import count_samples, sample_ids

MOST_IMAGES_FOR_LEAK_TEST = 10_000
"""The test looks at the pixels of the whole dataset, whatever part of it is exported."""


def add_problems(contents: Contents, is_whole: bool, report: ExportReport) -> None:
    """Fills in the report's problems, and says what was not looked into."""
    if contents.view.media_type == "video" and contents.request.format in SEQUENCE_WRITERS:
        found = videos.leaks(contents.view, contents.request.field)
        report.problems = [_in_dataset(problem, report.dataset) for problem in found]
    if not contents.is_training_set:
        return

    field = contents.request.field
    problems: list[Problem] = []
    is_small = count_samples(dataset_of(contents.view)) <= MOST_IMAGES_FOR_LEAK_TEST
    if is_small:
        problems, notes = leaks(contents.view, field)
        report.notes += notes
    else:
        report.notes.append("A dataset this large is not tested for leaks on export; run check.")

    classes, notes = missing_classes(contents.view, contents.view, field, tries_split=is_small)
    report.notes += notes

    problems += cheap_problems(contents.view, field, is_whole)
    problems += classes
    problems += unseen_conditions(contents.view, rates=False)
    report.problems = [_in_dataset(problem, report.dataset) for problem in problems]


def _in_dataset(problem: Problem, dataset: fo.Dataset) -> Problem:
    """An earlier version is read from a copy, which is gone by the time that a view is used."""
    if dataset_of(problem.view) is dataset:
        return problem
    if dataset.media_type != problem.view.media_type:  # They are frames that were cut out.
        paths = problem.view.distinct("video_filepath")
        return replace(problem, view=dataset.select_by("filepath", paths), mends_view=False)
    return replace(problem, view=select_ids(dataset, sample_ids(problem.view)), mends_view=False)
