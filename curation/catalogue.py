"""The steps that the App and the command line offer, in the order in which they are shown."""

from typing import Any

from agenticvision.curation.step import Step
from agenticvision.curation.steps.accept_labels import accept_labels
from agenticvision.curation.steps.augment import augment
from agenticvision.curation.steps.auto_label import auto_label
from agenticvision.curation.steps.collect import collect, find_datasets
from agenticvision.curation.steps.describe import describe
from agenticvision.curation.steps.evaluate import evaluate
from agenticvision.curation.steps.explore import explore
from agenticvision.curation.steps.export import export
from agenticvision.curation.steps.fid import fid
from agenticvision.curation.steps.find_duplicates import find_duplicates
from agenticvision.curation.steps.find_label_issues import find_label_issues
from agenticvision.curation.steps.housekeeping import back_up, clean_up, restore_backup
from agenticvision.curation.steps.ingest import ingest, preview_ingest
from agenticvision.curation.steps.ontology import define_class, ontology, remove_class
from agenticvision.curation.steps.prepare import prepare
from agenticvision.curation.steps.projects import (
    add_to_project,
    create_project,
    delete_project,
    edit_project,
    projects,
)
from agenticvision.curation.steps.remove import remove_broken, remove_duplicates
from agenticvision.curation.steps.report import report
from agenticvision.curation.steps.restore import restore
from agenticvision.curation.steps.review_restoration import review_restoration
from agenticvision.curation.steps.score_quality import score_quality
from agenticvision.curation.steps.search import build_index, search, search_all
from agenticvision.curation.steps.select import select
from agenticvision.curation.steps.split import split
from agenticvision.curation.steps.standardize_labels import standardize_labels
from agenticvision.curation.steps.tag_degradations import tag_degradations
from agenticvision.curation.steps.tools import add_tool, remove_tool, tools
from agenticvision.curation.steps.train import models, train
from agenticvision.curation.steps.transform import transform
from agenticvision.curation.steps.versioning import checkout, commit, diff, versions

STEPS: tuple[Step[..., Any], ...] = (
    ingest,
    preview_ingest,
    find_datasets,
    collect,
    describe,
    prepare,
    score_quality,
    tag_degradations,
    find_duplicates,
    remove_duplicates,
    remove_broken,
    fid,
    restore,
    review_restoration,
    evaluate,
    explore,
    tools,
    add_tool,
    remove_tool,
    auto_label,
    accept_labels,
    standardize_labels,
    ontology,
    define_class,
    remove_class,
    find_label_issues,
    select,
    split,
    transform,
    augment,
    train,
    models,
    build_index,
    search,
    search_all,
    export,
    report,
    commit,
    versions,
    diff,
    checkout,
    projects,
    create_project,
    edit_project,
    add_to_project,
    delete_project,
    back_up,
    restore_backup,
    clean_up,
)
